// Blocks that run together, and reach each other's shared memory. Before Hopper none is launched.
#pragma once

#include <devarray/core/basics.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Each thread's arrival must be followed by its `await_cluster`.
__device__ inline void arrive_in_cluster() {
#  if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  __cluster_barrier_arrive();
#  endif
}

__device__ inline void await_cluster() {
#  if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  __cluster_barrier_wait();
#  endif
}

/// What `own` is in the shared memory of the cluster's block number `rank`.
template <class T>
__device__ T* in_block(T* own, [[maybe_unused]] unsigned rank) {
#  if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  return static_cast<T*>(__cluster_map_shared_rank(own, rank));
#  else
  return own;
#  endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

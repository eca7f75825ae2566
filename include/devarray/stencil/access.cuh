// Accesses to global memory that C++ can't ask for. Each has a plain form for the simulator.
#pragma once

#include <devarray/core/basics.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Starts a copy to shared memory that passes through no register. Before Ampere, and for an
/// element of under 4 bytes, the copy is done when it returns.
template <class T>
__device__ void copy_async(T* shared, const T* global) {
#  if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == alignof(T) && sizeof(T) >= 4 && sizeof(T) <= 16) {
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global), "n"(sizeof(T))
                 : "memory");
  } else
#  endif
  {
    *shared = *global;
  }
}

/// Makes one group of the copies that this thread has started since the last.
__device__ inline void commit_copies() {
#  if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#  endif
}

/// Waits for all but this thread's latest `Pending` groups.
template <int Pending>
__device__ void await_copies() {
#  if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#  endif
}

/// Brings the address into the L2 cache.
__device__ inline void prefetch([[maybe_unused]] const void* global) {
#  if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
#  endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

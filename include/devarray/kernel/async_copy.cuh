// Copies from global to shared memory that pass through no register. Before Ampere, in the
// simulator, and for other sizes than 4, 8 and 16 bytes, a copy is done when it returns.
#pragma once

#include <devarray/core/basics.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
__device__ void copy_async(T* shared, const T* global) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == alignof(T) && sizeof(T) >= 4 && sizeof(T) <= 16) {
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global), "n"(sizeof(T)) : "memory");
  } else
#endif
  {
    *shared = *global;
  }
}

/// Makes one group of the copies that this thread has started since the last.
__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but this thread's latest `Pending` groups.
template <int Pending>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

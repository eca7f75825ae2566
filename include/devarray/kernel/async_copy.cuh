// Copies from global to shared memory that pass through no register, so that a kernel can compute
// while its next tile arrives. Before sm_80, and in the simulator, a copy is done when it returns.
#pragma once

#include <devarray/kernel/pack.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

/// Starts to copy `Count` elements, or to write zero bytes in their place unless `is_inside`. Both
/// addresses must be aligned as a `pack<T, Count>` is. Only 4, 8 or 16 bytes move in the
/// background.
template <int Count = 1, class T>
  requires(Count > 0 && std::is_trivially_copyable_v<T>)
__device__ void copy_async(T* shared, const T* global, bool is_inside = true) {
#  if __CUDA_ARCH__ >= 800
  constexpr int bytes = sizeof(pack<T, Count>);
  if constexpr (bytes >= 4 && bytes == alignof(pack<T, Count>) && bytes <= 16) {
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    const int read = is_inside ? bytes : 0;
    if constexpr (bytes == 16 && Count > 1) {  // Whole packs are seldom read again, and skip L1.
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(global), "r"(read)
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(global),
                   "n"(bytes), "r"(read)
                   : "memory");
    }
  } else
#  endif
  {
    pack<T, Count> copied;
    if (is_inside) {
      copied = load_pack<Count>(global);
    } else {
      memset(static_cast<void*>(&copied), 0, sizeof copied);
    }
    store_pack(shared, copied);
  }
}

/// Makes one group of the copies that this thread has started since the last.
__device__ inline void commit_copies() {
#  if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#  endif
}

/// Waits for all but this thread's latest `Pending` groups. Other threads' copies need a barrier
/// too.
template <int Pending = 0>
  requires(Pending >= 0)
__device__ void await_copies() {
#  if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#  endif
}

/// Asks for the line of global memory at this address to be brought into the L2 cache.
__device__ inline void prefetch([[maybe_unused]] const void* global) {
#  if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
#  endif
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

// Wide accesses, and copies from global to shared memory that pass through no register.
#pragma once

#include <devarray/devarray.cuh>

#include <cstdint>

namespace examples {

/// Neighbours that move together, in accesses of up to 16 bytes.
template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) vector_of {
  __device__ T& operator[](int i) { return values[i]; }
  __device__ const T& operator[](int i) const { return values[i]; }

  T values[Count];
};

/// `from` must be aligned as the vector is.
template <int Count, class T>
__device__ vector_of<T, Count> load_vector(const T* from) {
  return *reinterpret_cast<const vector_of<T, Count>*>(from);
}

template <class T, int Count>
__device__ void store_vector(T* to, const vector_of<T, Count>& values) {
  *reinterpret_cast<vector_of<T, Count>*>(to) = values;
}

template <int Count, class T>
__host__ __device__ bool is_aligned(const T* address) {
  return reinterpret_cast<std::uintptr_t>(address) % alignof(vector_of<T, Count>) == 0;
}

/// Starts to copy `Count` elements into shared memory, or to write zeros there if not `inside`.
/// Before Ampere, and in the simulator, the copy is done when it returns.
template <int Count, class T>
__device__ void copy_async(T* shared, const T* global, bool inside = true) {
  constexpr int bytes = Count * sizeof(T);
  static_assert(bytes == 4 || bytes == 8 || bytes == 16);
#if __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(global),
                 "r"(inside ? 16 : 0));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(global), "n"(bytes),
                 "r"(inside ? bytes : 0));
  }
#else
  store_vector(shared, inside ? load_vector<Count>(global) : vector_of<T, Count>{});
#endif
}

/// Asks for the 128-byte line at `address` to be brought into the L2 cache.
__device__ inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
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

}  // namespace examples

#pragma once

#include <devarray/kernel/view.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

/// A block's scratch array, uninitialised: `__shared__ da::shared_array<float, 16, 16> tile;`.
/// A checked build checks its bounds, and that `__shared__` is there.
template <class T, int... Extents>
  requires(sizeof...(Extents) > 0 && ((Extents > 0) && ...))
class shared_array {
  static constexpr int axes = sizeof...(Extents);

 public:
  DEVARRAY_HOST_DEVICE static constexpr index_t size() { return (Extents * ...); }
  DEVARRAY_HOST_DEVICE static constexpr devarray::shape<axes> shape() { return {Extents...}; }

  __device__ T* data() { return const_cast<T*>(static_cast<const shared_array*>(this)->data()); }
  __device__ const T* data() const {
#  if defined(DEVARRAY_SIMULATOR)
    if (!simulator::claim_shared(elements_))
      detail::raise_fault({detail::fault_kind::not_in_shared_memory, 0, {}, {}});
#  elif defined(DEVARRAY_CHECKED)
    if (!__isShared(this))
      detail::raise_fault({detail::fault_kind::not_in_shared_memory, 0, {}, {}});
#  endif
    return elements_;
  }

  __device__ devarray::view<T, axes> view() { return {data(), shape()}; }
  __device__ devarray::view<const T, axes> view() const { return {data(), shape()}; }

  template <detail::integer... Ints>
    requires(sizeof...(Ints) == axes)
  __device__ T& operator()(Ints... position) {
    return data()[offset(position...)];
  }

  template <detail::integer... Ints>
    requires(sizeof...(Ints) == axes)
  __device__ const T& operator()(Ints... position) const {
    return data()[offset(position...)];
  }

  __device__ T& operator[](detail::integer auto i) { return (*this)(i); }
  __device__ const T& operator[](detail::integer auto i) const { return (*this)(i); }

 private:
  __device__ static int offset(detail::integer auto... position) {
    detail::check_bounds(indices<axes>(position...), shape());
    int flat = 0;  // Shared memory is small, and 32-bit arithmetic is half the instructions.
    ((flat = flat * Extents + static_cast<int>(position)), ...);
    return flat;
  }

  alignas(alignof(T) > 16 ? alignof(T) : 16) T elements_[(Extents * ...)];
};

/// The launch's `shared_bytes`, as many whole `T`s as fit. It is aligned to 16 bytes.
template <class T>
  requires(alignof(T) <= 16)
__device__ view<T> dynamic_shared() {
#  if defined(DEVARRAY_SIMULATOR)
  const std::size_t bytes = simulator::running_block()->work().shared_bytes;
  return {reinterpret_cast<T*>(simulator::dynamic_buffer.value), bytes / sizeof(T)};
#  else
  extern __shared__ __align__(16) unsigned char devarray_dynamic_shared[];
  unsigned bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return {reinterpret_cast<T*>(devarray_dynamic_shared), bytes / sizeof(T)};
#  endif
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

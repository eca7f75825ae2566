// Which elements a thread works on. Positions are in array order, with the last axis on CUDA's x.
#pragma once

#include <devarray/core/shape.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

/// This thread's position in a grid made by `cover`: an `index_t` for rank 1, else `indices<N>`.
/// `cover` rounds up, so compare it with the shape.
template <int N = 1>
  requires(1 <= N && N <= 3)
__device__ auto global_index() {
  const index_t x = index_t{blockIdx.x} * blockDim.x + threadIdx.x;
  [[maybe_unused]] const index_t y = index_t{blockIdx.y} * blockDim.y + threadIdx.y;
  if constexpr (N == 1) {
    return x;
  } else if constexpr (N == 2) {
    return indices<2>(y, x);
  } else {
    return indices<3>(index_t{blockIdx.z} * blockDim.z + threadIdx.z, y, x);
  }
}

namespace detail {

__device__ inline unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

__device__ inline unsigned block_thread_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline index_t grid_threads() {
  return index_t{gridDim.x} * gridDim.y * gridDim.z * block_threads();
}

__device__ inline index_t grid_thread_rank() {
  const index_t block = (index_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  return block * block_threads() + block_thread_rank();
}

/// Steps through a shape by the size of the grid. The step is split into one digit for each axis
/// up front, so that advancing is an addition with carries, and never a division.
template <int N>
class grid_stride_range {
 public:
  struct sentinel {};

  __device__ explicit grid_stride_range(const shape<N>& extents) : extents_(extents) {
    for (int axis = 1; axis < N; ++axis) {
      if (extents[axis] > 0) continue;
      extents_[0] = 0;
      return;
    }
    position_ = unravel(grid_thread_rank(), extents);
    step_ = unravel(grid_threads(), extents);
  }

  __device__ grid_stride_range begin() const { return *this; }
  __device__ sentinel end() const { return {}; }
  __device__ bool operator!=(sentinel /*end*/) const { return position_[0] < extents_[0]; }

  __device__ auto operator*() const {
    if constexpr (N == 1) {
      return position_[0];
    } else {
      return position_;
    }
  }

  __device__ grid_stride_range& operator++() {
    index_t carry = 0;
    for (int axis = N - 1; axis > 0; --axis) {
      position_[axis] += step_[axis] + carry;
      carry = position_[axis] >= extents_[axis] ? 1 : 0;
      if (carry != 0) position_[axis] -= extents_[axis];
    }
    position_[0] += step_[0] + carry;
    return *this;
  }

 private:
  shape<N> extents_;
  indices<N> position_;
  indices<N> step_;
};

}  // namespace detail

/// This thread's share of a size or a shape, for a range `for`. Any grid visits every element once.
/// It yields an `index_t` for rank 1, else `indices<N>`.
template <detail::shape_like S>
  requires(detail::rank_of_shape<S> > 0)
__device__ auto grid_stride(const S& extents) {
  return detail::grid_stride_range<detail::rank_of_shape<S>>(detail::to_shape(extents));
}

template <int N>
__device__ auto grid_stride(const detail::braced_shape<N>& extents) {
  return grid_stride(detail::to_shape(extents));
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

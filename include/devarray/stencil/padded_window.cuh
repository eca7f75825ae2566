#pragma once

#include <devarray/stencil/unroll.cuh>
#include <devarray/stencil/window.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A copy of the windows of `Count` cells along the first axis, with the boundary applied. The
/// compiler keeps only the loads that the rule reads, and as there is no branch, all of those are
/// under way at once.
template <class T, int N, int Radius, int Count>
class padded_window {
  static constexpr int side = 2 * Radius + 1;
  static constexpr int planes = Count + 2 * Radius;

 public:
  /// Cells from `end` on aren't wanted, and get values from before it.
  __device__ void fill(const grid<N>& over, const field<const T, N>& from, const side_values<T, N>& sides, const indices<N>& first, index_t end) {
    index_t offsets[N][planes];
    bool is_constant[N][planes];
    const auto locate = [&](int axis, int k) {
      index_t i = first[axis] + k - Radius;
      if (k > 2 * Radius) i = ::min(i, end - 1 + Radius);
      const index_t source = k < Radius ? over.read_before(axis, i) : k > Radius ? over.read_after(axis, i) : i;
      offsets[axis][k] = source * from.strides[axis];
      is_constant[axis][k] = over.boundary.is_constant && (k < Radius ? i < 0 : k > Radius && i >= over.extents[axis]);
    };
    unrolled<planes>([&](int k) { locate(0, k); });
    unrolled<(N - 1) * side>([&](int k) { locate(1 + k / side, k % side); });

    unrolled<stride(0)>([&](int cell) {
      const auto along = [&](int axis) { return cell / stride(axis) % side; };
      const T* line = from.origin;
      unrolled<N - 1>([&](int k) { line += offsets[k + 1][along(k + 1)]; });
      unrolled<planes>([&](int plane) {
        T value = line[offsets[0][plane]];
        unrolled<N>([&](int axis) {
          const int k = axis == 0 ? plane : along(axis);
          value = !is_constant[axis][k] ? value : k < Radius ? T(sides.before[axis]) : T(sides.after[axis]);
        });
        cells_[plane * stride(0) + cell] = value;
      });
    });
  }

  /// Of the `k`th cell.
  [[nodiscard]] __device__ neighbourhood<T, N> around(int k, const indices<N>& position) const {
    indices<N> strides;
    unrolled<N>([&](int axis) { strides[axis] = stride(axis); });
    return {cells_ + (k + Radius) * stride(0) + stride(0) / 2, strides, position};
  }

 private:
  DEVARRAY_HOST_DEVICE static constexpr int stride(int axis) { return axis == N - 1 ? 1 : axis == N - 2 ? side : side * side; }

  T cells_[planes * stride(0)];
};

template <int N, int Radius, int Count>
struct padded_windows {
  template <class T>
  using of = padded_window<T, N, Radius, Count>;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

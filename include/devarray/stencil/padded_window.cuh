#pragma once

#include <devarray/stencil/unroll.cuh>
#include <devarray/stencil/window.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The axis along which a thread takes several cells. Lanes lie along the last.
DEVARRAY_HOST_DEVICE constexpr int run_axis(int rank) { return rank == 3 ? 1 : 0; }

/// A copy of the windows of a run of `Count` cells, with the boundary applied. The compiler keeps
/// only the loads that the rule reads, and as there is no branch, all of those are under way at
/// once.
template <class T, int N, int Radius, int Count>
class padded_window {
  static constexpr int side = 2 * Radius + 1;
  static constexpr int length = Count + 2 * Radius;
  static constexpr int lines = N == 1 ? 1 : N == 2 ? side : side * side;
  static constexpr int along = run_axis(N);

 public:
  /// Cells from `end` on aren't wanted, and get values from before it.
  __device__ void fill(const grid<N>& over, const field<const T, N>& from,
                       const side_values<T, N>& sides, const indices<N>& first, index_t end) {
    index_t offsets[N][length];
    bool is_constant[N][length];
    unrolled<N>([&](int axis) {
      unrolled<length>([&](int k) {
        if (k >= side && axis != along) return;
        index_t i = first[axis] + k - Radius;
        if (k >= side) i = ::min(i, end - 1 + Radius);
        const index_t source = k < Radius   ? over.read_before(axis, i)
                               : k > Radius ? over.read_after(axis, i)
                                            : i;
        offsets[axis][k] = source * from.strides[axis];
        is_constant[axis][k] = over.boundary.is_constant &&
                               (k < Radius ? i < 0 : k > Radius && i >= over.extents[axis]);
      });
    });

    unrolled<lines>([&](int line) {
      const auto place = [&](int axis) { return axis == N - 1 ? line % side : line / side; };
      const T* start = from.origin;
      unrolled<N>([&](int axis) { start += axis == along ? 0 : offsets[axis][place(axis)]; });
      unrolled<length>([&](int cell) {
        T value = start[offsets[along][cell]];
        unrolled<N>([&](int axis) {
          const int k = axis == along ? cell : place(axis);
          value = !is_constant[axis][k] ? value
                  : k < Radius          ? T(sides.before[axis])
                                        : T(sides.after[axis]);
        });
        cells_[cell * lines + line] = value;
      });
    });
  }

  /// Of the `k`th cell.
  [[nodiscard]] __device__ neighbourhood<T, N> around(int k, const indices<N>& position) const {
    indices<N> strides;
    unrolled<N>([&](int axis) {
      strides[axis] = axis == along ? lines : axis == N - 1 ? 1 : side;
    });
    return {cells_ + (k + Radius) * lines + lines / 2, strides, position};
  }

 private:
  T cells_[length * lines];
};

template <int N, int Radius, int Count>
struct padded_windows {
  template <class T>
  using of = padded_window<T, N, Radius, Count>;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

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
  /// The run itself must be in the grid, and every offset must fit an `Index`.
  template <std::signed_integral Index>
  __device__ void fill(const grid<N>& over, const field<const T, N>& from,
                       const side_values<T, N>& sides, const indices<N>& first) {
    // For the cells before and after the run: how far from its first they are in memory.
    Index offsets[N][2 * Radius];
    bool is_constant[N][2 * Radius];
    unrolled<N * 2 * Radius>([&](int each) {
      const int axis = each / (2 * Radius);
      const int k = each % (2 * Radius);
      const auto own = static_cast<Index>(first[axis]);
      const Index i = own + k - Radius + (k < Radius ? 0 : inside(axis));
      offsets[axis][k] =
          ((k < Radius ? over[axis].read_before(i) : over[axis].read_after(i)) - own) *
          static_cast<Index>(from.strides[axis]);
      is_constant[axis][k] = k < Radius ? over[axis].is_before(i) : over[axis].is_after(i);
    });

    const T* const centre = from.template find<Index>(first);
    unrolled<lines>([&](int line) {
      unrolled<length>([&](int cell) {
        const auto place = [&](int axis) {
          return axis == along ? cell : axis == N - 1 ? line % side : line / side;
        };
        const auto outside = [&](int axis) {
          const int k = place(axis);
          return k < Radius ? k : k >= Radius + inside(axis) ? k - inside(axis) : -1;
        };
        const T* address = centre;
        unrolled<N>([&](int axis) {
          address += outside(axis) < 0 ? (place(axis) - Radius) * from.strides[axis]
                                       : offsets[axis][outside(axis)];
        });
        T value = *address;
        unrolled<N>([&](int axis) {
          const int k = outside(axis);
          if (k >= 0)
            set_if(is_constant[axis][k], value,
                   k < Radius ? sides.before[axis] : sides.after[axis]);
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
  __device__ static int inside(int axis) { return axis == along ? Count : 1; }

  T cells_[length * lines];
};

template <int N, int Radius, int Count>
struct padded_windows {
  template <class T>
  using of = padded_window<T, N, Radius, Count>;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

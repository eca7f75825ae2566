#pragma once

#include <devarray/kernel/bounds.cuh>
#include <devarray/stencil/grid.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

namespace detail {

/// What a window is made from. Its cells may be in registers, or in shared or global memory, and
/// once the rule is inlined nothing is left of what it doesn't read.
template <class T, int N>
struct neighbourhood {
  const T* centre;
  indices<N> strides;
  indices<N> position;
};

}  // namespace detail

/// What a stencil's rule sees of one array: a cell, and those up to `Radius` away on each axis.
template <detail::element T, int N, int Radius = 1>
  requires(N >= 1 && N <= 3 && Radius >= 1 && Radius <= detail::max_radius)
class window {
 public:
  using value_type = T;
  DEVARRAY_HOST_DEVICE static constexpr int rank() { return N; }
  DEVARRAY_HOST_DEVICE static constexpr int radius() { return Radius; }

  /// For the library.
  DEVARRAY_HOST_DEVICE explicit window(const detail::neighbourhood<T, N>& cells) : cells_(cells) {}

  /// The cell at these offsets. In a checked build, one past the radius is an `index_error`.
  template <detail::integer... Ints>
  [[nodiscard]] DEVARRAY_HOST_DEVICE T operator()(Ints... steps) const {
    static_assert(sizeof...(Ints) == N, "a window takes one offset for each axis");
    const indices<sizeof...(Ints)> offsets(steps...);
    check_radius(offsets);
    return cells_.centre[detail::strided_offset(offsets, cells_.strides)];
  }

  /// The cell's own index.
  [[nodiscard]] DEVARRAY_HOST_DEVICE indices<N> position() const { return cells_.position; }

 private:
  DEVARRAY_HOST_DEVICE static void check_radius([[maybe_unused]] const indices<N>& offsets) {
#  if defined(DEVARRAY_CHECKED)
    for (const index_t offset : offsets) {
      if (offset >= -Radius && offset <= Radius) continue;
      detail::fault what{detail::fault_kind::past_radius, N, {}, {Radius}};
      for (int axis = 0; axis < N; ++axis) what.index[axis] = offsets[axis];
      detail::raise_fault(what);
    }
#  endif
  }

  detail::neighbourhood<T, N> cells_;
};

}  // namespace devarray::inline DEVARRAY_ABI

#endif

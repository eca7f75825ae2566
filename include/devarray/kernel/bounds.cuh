#pragma once

#include <devarray/core/shape.cuh>
#include <devarray/runtime/check/fault.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <int N>
DEVARRAY_HOST_DEVICE constexpr bool is_inside(const indices<N>& position, const shape<N>& extents) {
  for (int axis = 0; axis < N; ++axis) {
    if (position[axis] < 0 || position[axis] >= extents[axis]) return false;
  }
  return true;
}

/// In a checked build, reports a position outside `extents` and does not return.
template <int N>
DEVARRAY_HOST_DEVICE void check_bounds([[maybe_unused]] const indices<N>& position,
                                       [[maybe_unused]] const shape<N>& extents) {
#if defined(DEVARRAY_CHECKED)
  if (is_inside(position, extents)) return;

  fault what{fault_kind::index_out_of_range, N, {}, {}};
  for (int axis = 0; axis < N; ++axis) {
    what.index[axis] = position[axis];
    what.extents[axis] = extents[axis];
  }
  raise_fault(what);
#endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

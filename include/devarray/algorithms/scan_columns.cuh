// Scans along the middle axis of three, where the columns are enough to fill the chip. A thread
// walks down one, so neighbours read neighbours.
#pragma once

#include <devarray/algorithms/inputs.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T, class Total, class Op>
__global__ void scan_columns_kernel(strided_view<const T, 3> in, Op op, view<Total, 3> out) {
  constexpr int together = 8;  // Loads in flight.
  const index_t length = in.shape(1);
  for (const auto [outer, inner] : grid_stride(shape<2>(in.shape(0), in.shape(2)))) {
    const auto column = in.row(outer);
    Total total{};
    for (index_t j = 0; j < length; j += together) {
      uninitialised<T, together> loaded;
      DEVARRAY_UNROLL
      for (int k = 0; k < together; ++k) {
        if (j + k < length) loaded.values[k] = column(j + k, inner);
      }
      DEVARRAY_UNROLL
      for (int k = 0; k < together; ++k) {
        if (j + k >= length) break;
        const auto value = convert<Total>(loaded.values[k]);
        out(outer, j + k, inner) = total = j + k == 0 ? value : op(total, value);
      }
    }
  }
}

inline bool has_many_columns(const shape<3>& extents, const call_site& where) {
  const index_t threads = 1024 * index_t{current_context(where).limits.multiprocessors};
  return extents[2] >= warp_size && extents[0] * extents[2] >= threads;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Scans along the middle axis of three. A thread walks down a column, so neighbours read
// neighbours. With too few columns to fill the chip, each is cut into segments, whose totals are
// scanned first.
#pragma once

#include <devarray/algorithms/inputs.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// `segments` has the columns' shape, but for a row for each segment. With no `out` this writes
/// their totals to it, and else starts each segment from the row before its own.
template <class T, class Total, class Op>
__global__ void scan_columns_kernel(strided_view<const T, 3> in, index_t segment, Op op,
                                    view<Total, 3> segments, view<Total, 3> out) {
  constexpr int together = 8;  // Loads in flight.
  const bool only_totals = out.size() == 0;
  const index_t length = in.shape(1);
  for (const auto [outer, part, inner] :
       grid_stride(shape<3>(in.shape(0), ceil_div(length, segment), in.shape(2)))) {
    const auto column = in.row(outer);
    const index_t end = minimum_fn()((part + 1) * segment, length);
    index_t j = part * segment;
    Total total = convert<Total>(column(j, inner));
    if (!only_totals && part > 0) total = op(segments(outer, part - 1, inner), total);
    if (!only_totals) out(outer, j, inner) = total;

    for (++j; j < end; j += together) {
      uninitialised<T, together> loaded;
      DEVARRAY_UNROLL
      for (int k = 0; k < together; ++k) loaded.values[k] = column(j + k < end ? j + k : j, inner);
      DEVARRAY_UNROLL
      for (int k = 0; k < together; ++k) {
        if (j + k >= end) break;
        total = op(total, convert<Total>(loaded.values[k]));
        if (!only_totals) out(outer, j + k, inner) = total;
      }
    }
    if (only_totals) segments(outer, part, inner) = total;
  }
}

template <class T, class Total, class Op>
void scan_columns(const device_array<const T, 3>& in, const Op& op, device_array<Total, 3>& out,
                  const call_site& where) {
  constexpr index_t shortest_segment = 64;
  const auto [outer, length, inner] = in.shape();
  const index_t wanted = 1024 * index_t{current_context(where).limits.multiprocessors};
  const index_t segment =
      std::max(ceil_div(length, ceil_div(wanted, outer * inner)), shortest_segment);
  const index_t parts = ceil_div(length, segment);

  device_array<Total, 3> none;
  device_array<Total, 3> carries;
  if (parts > 1) {
    device_array<Total, 3> totals({outer, parts, inner}, where);
    launch(scan_columns_kernel<T, Total, Op>, saturate(where), in, segment, op, totals, none);
    carries = empty_like(totals, where);
    scan_columns<Total>(totals, op, carries, where);
  }
  launch(scan_columns_kernel<T, Total, Op>, saturate(where), in, segment, op, carries, out);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

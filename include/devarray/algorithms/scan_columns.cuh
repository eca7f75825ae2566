// Scans along the middle axis of three, where the columns are enough to fill the chip. A thread
// walks down one, so neighbours read neighbours.
#pragma once

#include <devarray/algorithms/feed.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class In, class Total, class Op>
__global__ void scan_columns_kernel(In in, Op op, view<Total, 3> out) {
  constexpr int together = 8;  // Loads in flight.
  const index_t length = out.shape(1);
  for (const auto [outer, inner] : grid_stride(shape<2>(out.shape(0), out.shape(2)))) {
    const auto column = out.row(outer);
    const index_t own = inner;
    const auto top = in.place_of({outer, 0, inner});
    Total total{};
    for (index_t j = 0; j < length; j += together) {
      in.template read<together>(
          [&](int k) { return j + k < length; }, [&](int k) { return top + (j + k) * in.step(1); },
          [&](int k, const typename In::value_type& element) {
            const auto value = convert<Total>(element);
            if (j + k < length) column(j + k, own) = total = j + k == 0 ? value : op(total, value);
          });
    }
  }
}

inline bool has_many_columns(const shape<3>& extents, const call_site& where) {
  const index_t threads = 1024 * index_t{current_context(where).limits.multiprocessors};
  return extents[2] >= warp_size && extents[0] * extents[2] >= threads;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

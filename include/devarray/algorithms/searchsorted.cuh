#pragma once

#include <devarray/algorithms/inputs.cuh>
#include <devarray/algorithms/ordering.cuh>

namespace devarray::inline DEVARRAY_ABI {

namespace detail {

template <class T, class V>
__global__ void search_kernel(view<const T> sorted, view<const V> values, bool after_equals,
                              view<index_t> positions) {
  for (const index_t k : grid_stride(values.size())) {
    const V value = values[k];
    positions[k] = partition_point(sorted.size(), [&](index_t i) {
      return after_equals ? !sorts_before(value, sorted[i]) : sorts_before(sorted[i], value);
    });
  }
}

}  // namespace detail

/// Whether `searchsorted` places a value before or after those equal to it.
enum class side : std::uint8_t { left, right };

/// Where each of `values`, or one host number, would go in `sorted`. It doesn't wait.
template <detail::real_numbers Sorted, class Values>
  requires(detail::rank_of<Sorted> == 1 && detail::real_number<detail::value_t<Values>>)
[[nodiscard]] auto searchsorted(Sorted&& sorted, Values&& values, side which = side::left,
                                const detail::call_site& where = detail::call_site::current()) {
  if constexpr (detail::on_device<Values>) {
    auto positions = empty<index_t>(values.shape(), where);
    const auto table = detail::flattened(std::forward<Sorted>(sorted), where);
    if (positions.empty()) return positions;
    launch(detail::search_kernel<detail::value_t<Sorted>, detail::value_t<Values>>, saturate(where),
           table, detail::flattened(std::forward<Values>(values), where), which == side::right,
           positions.ravel(where));
    return positions;
  } else {
    return devarray::searchsorted(std::forward<Sorted>(sorted), full(shape<0>(), values, where),
                                  which, where);
  }
}

}  // namespace devarray::inline DEVARRAY_ABI

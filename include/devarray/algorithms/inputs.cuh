// How the algorithms take an array or an expression.
#pragma once

#include <devarray/devarray.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <on_device X>
using read_only_t = device_array<const value_t<X>, rank_of<X>>;

/// The elements in C order, copied only if they don't lie so.
template <on_device X>
device_array<const value_t<X>> flattened(X&& x, const call_site& where) {
  const read_only_t<X> array = evaluated(std::forward<X>(x), where);
  if (array.is_contiguous()) return array.ravel(where);
  return array.copy(where).ravel(where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

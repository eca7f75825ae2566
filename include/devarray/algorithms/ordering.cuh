// Comparing and searching sorted values, in a kernel.
#pragma once

#include <devarray/core/arithmetic.cuh>

#include <cmath>

namespace devarray::inline DEVARRAY_ABI::detail {

/// NumPy's order, in which a NaN comes after every number.
template <real_number A, real_number B>
DEVARRAY_HOST_DEVICE bool sorts_before(A a, B b) {
  if constexpr (std::integral<A> && std::integral<B>) {
    return less_fn()(a, b);
  } else {
    using T = std::conditional_t<std::same_as<A, B>, compute_t<A>, double>;
    return convert<T>(a) < convert<T>(b) ||
           (std::isnan(convert<T>(b)) && !std::isnan(convert<T>(a)));
  }
}

/// The first `i` below `count` for which `is_before(i)` is false. All after it must be false too.
template <class IsBefore>
DEVARRAY_HOST_DEVICE index_t partition_point(index_t count, const IsBefore& is_before) {
  index_t first = 0;
  while (count > 0) {
    const index_t half = count / 2;
    const bool before = is_before(first + half);
    first += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  return first;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

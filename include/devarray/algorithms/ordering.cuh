// Comparing and searching sorted values, in a kernel.
#pragma once

#include <devarray/expr/maths.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The type in which an `A` and a `B` that aren't both integers are compared.
template <real_number A, real_number B>
using compared_t = std::conditional_t<std::same_as<A, B>, compute_t<A>, double>;

template <real_number A, real_number B>
DEVARRAY_HOST_DEVICE bool is_less(A a, B b) {
  if constexpr (std::integral<A> && std::integral<B>) {
    return less_fn()(a, b);
  } else {
    return convert<compared_t<A, B>>(a) < convert<compared_t<A, B>>(b);
  }
}

/// NumPy's order, in which a NaN comes after every number.
template <real_number A, real_number B>
DEVARRAY_HOST_DEVICE bool sorts_before(A a, B b) {
  return is_less(a, b) || (isnan_maths_fn()(b) && !isnan_maths_fn()(a));
}

/// The first `i` below `count` for which `is_before(i)` is false. All after it must be false too.
template <std::signed_integral Index, std::predicate<Index> IsBefore>
DEVARRAY_HOST_DEVICE Index partition_point(Index count, const IsBefore& is_before) {
  Index first = 0;
  while (count > 0) {
    const Index half = count / 2;
    const bool before = is_before(first + half);
    first += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  return first;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

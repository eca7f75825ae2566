// How the algorithms take an array or an expression.
#pragma once

#include <devarray/devarray.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <on_device X>
inline constexpr int rank_of = std::remove_cvref_t<X>::rank();

template <on_device X>
using read_only_t = device_array<const value_t<X>, rank_of<X>>;

/// An array as it is, and an expression evaluated.
template <on_device X>
read_only_t<X> evaluated(X&& x, const call_site& where) {
  if constexpr (lazy<X>) {
    return eval(std::forward<X>(x), where);
  } else {
    access::of(x).require_elements(where);
    return x;
  }
}

/// The elements in C order, copied only if they don't lie so.
template <on_device X>
device_array<const value_t<X>> flattened(X&& x, const call_site& where) {
  const read_only_t<X> array = evaluated(std::forward<X>(x), where);
  if (array.is_contiguous()) return array.ravel(where);
  return array.copy(where).ravel(where);
}

/// NumPy's order, in which a NaN comes after every number.
template <real_number A, real_number B>
DEVARRAY_HOST_DEVICE bool sorts_before(A a, B b) {
  if constexpr (std::integral<A> && std::integral<B>) {
    const auto is_negative = []<class T>(T value) {
      return std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0;
    };
    if (is_negative(a) != is_negative(b)) return is_negative(a);
    return static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b);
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

// Host values that must fit an element type.
#pragma once

#include <devarray/core/error.cuh>
#include <devarray/core/number.cuh>
#include <devarray/core/shape.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <std::integral To, std::integral From>
bool fits(From value) {
  return std::cmp_greater_equal(+value, +lowest<To>) && std::cmp_less_equal(+value, +highest<To>);
}

template <std::integral T, class Value>
[[noreturn]] void throw_outside_range(Value value, const call_site& where) {
  throw error(
      concat(value, " is outside the element type's range of ", lowest<T>, " to ", highest<T>),
      where);
}

/// A host value as an element. As in NumPy, an integer must fit an integer type.
template <class T, class Scalar>
T checked_scalar(const Scalar& value, [[maybe_unused]] const call_site& where) {
  if constexpr (integer<T> && integer<Scalar>) {
    if (!fits<T>(value)) throw_outside_range<T>(value, where);
  }
  return convert<T>(value);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#pragma once

#include <devarray/algorithms/inputs.cuh>
#include <devarray/algorithms/ordering.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class Knot, class Value, class Result>
struct interp_fn {
  __device__ Result operator()(real_number auto element) const {
    using wide = precise_t<Result>;
    const auto x = convert<double>(element);
    if (std::isnan(x)) return convert<Result>(x);
    const auto knot = [&](index_t i) { return convert<double>(knots[i]); };
    const index_t after = partition_point(knots.size(), [&](index_t i) { return knot(i) <= x; });
    if (after == 0) return convert<Result>(values[0]);
    const auto low = convert<wide>(values[after - 1]);
    if (after == knots.size() || knot(after - 1) == x) return convert<Result>(low);
    const auto high = convert<wide>(values[after]);
    if (low == high) return convert<Result>(low);  // Perhaps both infinite.
    const wide slope = (high - low) / (knot(after) - knot(after - 1));
    const wide from_low = low + slope * (x - knot(after - 1));
    return convert<Result>(isnan_maths_fn()(from_low) ? high + slope * (x - knot(after))
                                                      : from_low);
  }

  view<const Knot> knots;
  view<const Value> values;
};

}  // namespace detail

/// The line through the points `(knots[i], values[i])` at each of `x`, and past either end that
/// end's value. The knots must rise, which as in NumPy isn't checked. It doesn't wait, and throws
/// `shape_error` unless there is a value for each knot, and at least one.
template <detail::real_numbers X, detail::real_numbers Knots, detail::numbers Values>
  requires(detail::rank_of<Knots> == 1 && detail::rank_of<Values> == 1)
[[nodiscard]] auto interp(X&& x, Knots&& knots, Values&& values,
                          const detail::call_site& where = detail::call_site::current()) {
  if (knots.size() != values.size() || knots.size() == 0) {
    throw shape_error(
        detail::concat("can't interpolate ", values.size(), " values at ", knots.size(), " knots"),
        where);
  }
  const auto at = detail::flattened(std::forward<Knots>(knots), where);
  const auto known = detail::flattened(std::forward<Values>(values), where);
  using result = detail::maths_t<detail::value_t<X>, detail::value_t<Values>>;
  const detail::interp_fn<detail::value_t<Knots>, detail::value_t<Values>, result> line{
      at.view(where), known.view(where)};
  return eval(detail::make_expression(where, line, std::forward<X>(x)), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

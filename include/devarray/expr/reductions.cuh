// Reductions of an array or an expression, whole or along `axis(k)`, `axes(j, k)` or `keepdims(k)`.
// Each is one kernel, fused with its expression, and returns a device array (of rank 0 for the
// whole) without waiting. They throw `shape_error` for an axis out of range.
#pragma once

#include <devarray/engine/variance.cuh>
#include <devarray/expr/accumulator.cuh>
#include <devarray/expr/reduction.cuh>
#include <devarray/expr/select.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// What `var` and `stddev` take from the count before they divide: `ddof(1)` for a sample.
class ddof {
 public:
  constexpr explicit ddof(detail::integer auto count) : count_(detail::saturated(count)) {}
  constexpr explicit ddof(std::floating_point auto count) : value_(static_cast<double>(count)) {}

  /// The integer that was given, or else 0.
  [[nodiscard]] constexpr index_t count() const noexcept { return count_; }
  [[nodiscard]] constexpr double value() const noexcept { return value_; }

 private:
  index_t count_ = 0;
  double value_ = static_cast<double>(count_);
};

namespace detail {

template <class X>
concept numbers = on_device<X> && number<value_t<X>>;

template <class X>
concept real_numbers = on_device<X> && real_number<value_t<X>>;

template <class T>
struct multiply_as_fn {
  DEVARRAY_HOST_DEVICE auto operator()(number auto a, number auto b) const {
    return multiply_fn()(convert<T>(a), convert<T>(b));
  }
};

inline double checked_ddof(ddof lost, const call_site& where) {
  if (lost.value() >= 0) return lost.value();
  throw error(concat(lost.value() < 0 ? "ddof is negative: " : "ddof is ", lost.value()), where);
}

template <class Reducer, numbers X, class Axis>
auto variance(X&& x, const Axis& along, ddof lost, bool takes_root, const call_site& where) {
  return run_reduction(std::forward<X>(x), along,
                       Reducer{{}, checked_ddof(lost, where), takes_root}, where);
}

}  // namespace detail

/// Integers sum in 64 bits, and floats keep their type: short runs of them are added up in double.
/// `sum<double>(x)` picks the type.
template <class Accumulator = void, detail::numbers X, class Axis = detail::all_axes,
          class Reducer = detail::sum_reducer<
              detail::value_t<X>, detail::accumulator_t<Accumulator, detail::value_t<X>>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type sum(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer(), where);
}

/// Of the same type as `sum`. Integers wrap.
template <
    class Accumulator = void, detail::numbers X, class Axis = detail::all_axes,
    class Result = detail::accumulator_t<Accumulator, detail::value_t<X>>,
    class Reducer = detail::fold_reducer<detail::multiply_fn, detail::compute_t<Result>, Result>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type prod(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer{{}, detail::compute_t<Result>(1)},
                               where);
}

/// Integers average in double. The mean of nothing is NaN.
template <class Accumulator = void, detail::numbers X, class Axis = detail::all_axes,
          class Reducer = detail::mean_reducer<
              detail::value_t<X>, detail::accumulator_t<Accumulator, detail::value_t<X>,
                                                        detail::maths_t<detail::value_t<X>>>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type mean(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer(), where);
}

/// The mean squared distance from the mean, computed in double in one pass.
template <detail::numbers X, class Axis = detail::all_axes,
          class Reducer = detail::variance_reducer<
              detail::value_t<X>, detail::real_t<detail::maths_t<detail::value_t<X>>>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type var(
    X&& x, Axis along = {}, ddof lost = ddof(0),
    const detail::call_site& where = detail::call_site::current()) {
  return detail::variance<Reducer>(std::forward<X>(x), along, lost, false, where);
}

template <detail::numbers X,
          class Reducer = detail::variance_reducer<
              detail::value_t<X>, detail::real_t<detail::maths_t<detail::value_t<X>>>>>
[[nodiscard]] typename detail::reduced<X, detail::all_axes, Reducer>::type var(
    X&& x, ddof lost, const detail::call_site& where = detail::call_site::current()) {
  return detail::variance<Reducer>(std::forward<X>(x), detail::all_axes(), lost, false, where);
}

/// The square root of `var`.
template <detail::numbers X, class Axis = detail::all_axes,
          class Reducer = detail::variance_reducer<
              detail::value_t<X>, detail::real_t<detail::maths_t<detail::value_t<X>>>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type stddev(
    X&& x, Axis along = {}, ddof lost = ddof(0),
    const detail::call_site& where = detail::call_site::current()) {
  return detail::variance<Reducer>(std::forward<X>(x), along, lost, true, where);
}

template <detail::numbers X,
          class Reducer = detail::variance_reducer<
              detail::value_t<X>, detail::real_t<detail::maths_t<detail::value_t<X>>>>>
[[nodiscard]] typename detail::reduced<X, detail::all_axes, Reducer>::type stddev(
    X&& x, ddof lost, const detail::call_site& where = detail::call_site::current()) {
  return detail::variance<Reducer>(std::forward<X>(x), detail::all_axes(), lost, true, where);
}

/// NaN if any element is. Like the next three, it throws `shape_error` if there are no elements.
template <detail::real_numbers X, class Axis = detail::all_axes,
          class Reducer = detail::extreme_reducer<false, detail::value_t<X>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type min(
    X&& x, const Axis& along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer(), where);
}

template <detail::real_numbers X, class Axis = detail::all_axes,
          class Reducer = detail::extreme_reducer<true, detail::value_t<X>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type max(
    X&& x, const Axis& along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer(), where);
}

/// The index of the first NaN, or else of the first minimum. For the whole, it counts in C order.
template <detail::real_numbers X, class Axis = detail::all_axes,
          class Reducer = detail::arg_extreme_reducer<false, detail::value_t<X>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type argmin(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer(), where);
}

template <detail::real_numbers X, class Axis = detail::all_axes,
          class Reducer = detail::arg_extreme_reducer<true, detail::value_t<X>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type argmax(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer(), where);
}

/// Whether any element is other than zero. A NaN is.
template <detail::numbers X, class Axis = detail::all_axes,
          class Reducer = detail::fold_reducer<detail::bit_or_fn, bool>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type any_of(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer{{}, false}, where);
}

template <detail::numbers X, class Axis = detail::all_axes,
          class Reducer = detail::fold_reducer<detail::bit_and_fn, bool>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type all_of(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer{{}, true}, where);
}

template <detail::numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto count_nonzero(X&& x, Axis along = {},
                                 const detail::call_site& where = detail::call_site::current()) {
  return devarray::sum(astype<bool>(std::forward<X>(x), where), along, where);
}

/// The sum of `a * b`, with the products in the accumulator's type and no conjugate. Along an axis
/// the two broadcast; for the whole, it throws `shape_error` unless their shapes are the same.
template <class Accumulator = void, detail::numbers A, detail::numbers B,
          class Axis = detail::all_axes>
[[nodiscard]] auto dot(A&& a, B&& b, Axis along = {},
                       const detail::call_site& where = detail::call_site::current()) {
  if constexpr (std::same_as<Axis, detail::all_axes>) {
    static_assert(std::remove_cvref_t<A>::rank() == std::remove_cvref_t<B>::rank(),
                  "dot isn't a matrix product: for a matrix by a vector, add da::axis(1)");
    if (a.shape() != b.shape()) {
      throw shape_error(detail::concat("dot needs one shape, not ", a.shape(), " and ", b.shape()),
                        where);
    }
  }
  using result =
      detail::accumulator_t<Accumulator, detail::common_t<detail::value_t<A>, detail::value_t<B>>>;
  const detail::multiply_as_fn<detail::compute_t<result>> multiply;
  return devarray::sum<result>(
      detail::make_expression(where, multiply, std::forward<A>(a), std::forward<B>(b)), along,
      where);
}

/// The square root of the sum of squared magnitudes.
template <detail::numbers X, class Axis = detail::all_axes,
          class Reducer = detail::norm_reducer<detail::real_t<detail::maths_t<detail::value_t<X>>>>>
[[nodiscard]] typename detail::reduced<X, Axis, Reducer>::type norm(
    X&& x, Axis along = {}, const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along, Reducer(), where);
}

/// Combines `init`, once, and the elements with `op`, which must be associative and commutative.
template <detail::on_device X, detail::element Init, class Op, class Axis = detail::all_axes>
[[nodiscard]] auto reduce(X&& x, const Init& init, const Op& op, Axis along = {},
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::run_reduction(std::forward<X>(x), along,
                               detail::make_reducer<detail::value_t<X>>(init, op, where), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

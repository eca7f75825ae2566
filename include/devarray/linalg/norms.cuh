#pragma once

#include <devarray/linalg/matrices.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// The steps of a norm of any order. Each magnitude is divided by the one that counts most, so that
/// no power overflows or vanishes.
struct norm_order {
  [[nodiscard]] DEVARRAY_HOST_DEVICE double divisor(double peak) const {
    return peak > 0 && std::isfinite(peak) && p != 0 && p != 1 ? peak : 1;
  }

  double p;
};

struct magnitude_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE double operator()(T x) const {
    return abs_fn()(convert<precise_t<T>>(x));
  }
};

struct norm_peak_fn : norm_order {
  DEVARRAY_HOST_DEVICE double operator()(double a, double b) const {
    return p < 0 ? minimum_fn()(a, b) : maximum_fn()(a, b);
  }
};

struct norm_term_fn : norm_order {
  DEVARRAY_HOST_DEVICE double operator()(number auto element, double peak) const {
    const double x = magnitude_fn()(element) / divisor(peak);
    return p == 2 ? x * x : p == 1 ? x : p == 0 ? (x != 0 ? 1 : 0) : std::pow(x, p);
  }
};

template <class Result>
struct norm_root_fn : norm_order {
  DEVARRAY_HOST_DEVICE Result operator()(double total, double peak) const {
    if (std::isinf(p)) return convert<Result>(peak);
    return convert<Result>(divisor(peak) * (p == 2   ? std::sqrt(total)
                                            : p == 0 ? total
                                                     : std::pow(total, 1 / p)));
  }
};

}  // namespace detail

/// `sum(abs(x)^p)^(1/p)`, along the same axes as a reduction. An `order` of 0 counts the elements
/// that aren't zero, and an infinite one gives the largest or the least magnitude. Unlike `norm` it
/// reads `x` twice, and nothing in it overflows. It doesn't wait.
template <detail::numbers X, detail::axis_choice Axis = detail::all_axes>
[[nodiscard]] auto vector_norm(X&& x, const Axis& along = {}, double order = 2,
                               const detail::call_site& where = detail::call_site::current()) {
  if (std::isnan(order)) throw error("a norm's order is NaN", where);
  const auto values = detail::evaluated(std::forward<X>(x), where);
  const auto peaks =
      devarray::reduce(detail::make_expression(where, detail::magnitude_fn(), values),
                       order < 0 ? HUGE_VAL : 0, detail::norm_peak_fn{{order}}, along, where);
  const auto beside =
      detail::chosen_axes<detail::rank_of<X>>(along, where).collapsed(values.shape());
  const auto terms = [&] {
    return detail::make_expression(where, detail::norm_term_fn{{order}}, values,
                                   peaks.reshape(beside, where));
  };
  const detail::norm_root_fn<detail::real_t<detail::maths_t<detail::value_t<X>>>> root{{order}};
  auto totals = peaks.share();
  if (!std::isinf(order)) totals = devarray::sum(terms(), along, where);
  return eval(detail::make_expression(where, root, totals, peaks), where);
}

/// Of all the elements.
template <detail::numbers X>
[[nodiscard]] auto vector_norm(X&& x, detail::real_number auto order,
                               const detail::call_site& where = detail::call_site::current()) {
  return devarray::vector_norm(std::forward<X>(x), detail::all_axes(), double(order), where);
}

/// The Frobenius norm of the last two axes.
template <detail::matrix_stack X>
[[nodiscard]] auto matrix_norm(X&& x,
                               const detail::call_site& where = detail::call_site::current()) {
  return devarray::vector_norm(std::forward<X>(x), axes(-2, -1), 2, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

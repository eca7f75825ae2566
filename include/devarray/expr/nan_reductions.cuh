// Reductions that skip NaNs. They take the same axes as the others, and integers too.
#pragma once

#include <devarray/expr/maths.cuh>
#include <devarray/expr/reductions.cuh>
#include <devarray/expr/reshape.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

struct nan_as_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE T operator()(T x) const {
    return isnan_maths_fn()(x) ? convert<T>(stand_in) : x;
  }

  double stand_in;
};

/// Of the numbers so far.
template <class Value>
struct tally {
  Value sum;
  index_t count;
};

template <class Value>
struct tally_fn {
  DEVARRAY_HOST_DEVICE tally<Value> operator()(number auto x) const {
    return isnan_maths_fn()(x) ? tally<Value>{} : tally<Value>{convert<Value>(x), 1};
  }
  DEVARRAY_HOST_DEVICE tally<Value> operator()(const tally<Value>& a, const tally<Value>& b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
};

template <class Result>
struct tally_mean_fn {
  template <class Value>
  DEVARRAY_HOST_DEVICE Result operator()(const tally<Value>& all) const {
    return convert<Result>(all.sum / static_cast<double>(all.count));
  }
};

struct moments {
  double count;
  double mean;
  double spread;  ///< The sum of squared distances from the mean.
};

/// Merges as Chan, Golub and LeVeque do, which is stable with a large mean.
struct moments_fn {
  DEVARRAY_HOST_DEVICE moments operator()(real_number auto element) const {
    const auto x = convert<double>(element);
    // NOLINTNEXTLINE(misc-redundant-expression): an infinity makes the spread NaN.
    return std::isnan(x) ? moments{} : moments{1, x, x - x};
  }
  DEVARRAY_HOST_DEVICE moments operator()(const moments& a, const moments& b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const double gap = b.mean - a.mean;
    const double share = b.count / (a.count + b.count);
    return {a.count + b.count, a.mean + gap * share,
            a.spread + b.spread + gap * gap * a.count * share};
  }
};

template <class Result>
struct moments_spread_fn {
  DEVARRAY_HOST_DEVICE Result operator()(const moments& all) const {
    const double variance = all.count > lost ? all.spread / (all.count - lost) : double{NAN};
    return convert<Result>(takes_root ? std::sqrt(variance) : variance);
  }

  double lost;
  bool takes_root;
};

template <bool Largest>
struct extreme_number_fn {
  template <real_number T>
  DEVARRAY_HOST_DEVICE T operator()(T a, T b) const {
    return isnan_maths_fn()(a) ? b : isnan_maths_fn()(b) ? a : extreme_fn<Largest>()(a, b);
  }
};

/// `finish` of the states that `fold` makes of elements, and merges.
template <class State, on_device X, class Along, class Fold, class Finish>
auto fold_and_finish(X&& x, const Along& along, const Fold& fold, const Finish& finish,
                     const call_site& where) {
  auto result = make_expression(where, finish,
                                devarray::reduce(make_expression(where, fold, std::forward<X>(x)),
                                                 State{}, fold, along, where));
  if constexpr (symbolic<X>) {
    return result;
  } else {
    return eval(std::move(result), where);
  }
}

template <real_numbers X, class Along>
auto nan_variance(X&& x, const Along& along, ddof lost, bool takes_root, const call_site& where) {
  const moments_spread_fn<maths_t<value_t<X>>> finish{checked_ddof(lost, where), takes_root};
  return fold_and_finish<moments>(std::forward<X>(x), along, moments_fn(), finish, where);
}

template <bool Largest, real_numbers X, class Along>
auto nan_extreme(X&& x, const Along& along, const call_site& where) {
  using T = value_t<X>;
  if constexpr (std::integral<T>) {
    return run_reduction(std::forward<X>(x), along, extreme_reducer<Largest, T>(), where);
  } else {
    require_elements_along(chosen_axes<rank_of<X>>(along, where), x.shape(), where);
    return devarray::reduce(std::forward<X>(x), convert<T>(NAN), extreme_number_fn<Largest>(),
                            along, where);
  }
}

template <bool Largest, real_numbers X, class Along>
auto nan_arg_extreme(X&& x, const Along& along, const call_site& where) {
  const auto values = evaluated(std::forward<X>(x), where);
  const auto best = nan_extreme<Largest>(values, along, where);
  if (devarray::any_of(isnan(best), all_axes(), where).item(where)) {
    throw error("every element along the axis is NaN, so none is the least or the largest", where);
  }
  const auto chosen = chosen_axes<rank_of<X>>(along, where);
  return devarray::argmax(values == best.reshape(chosen.collapsed(values.shape()), where), along,
                          where);
}

}  // namespace detail

template <detail::numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nansum(X&& x, Axis along = {},
                          const detail::call_site& where = detail::call_site::current()) {
  return devarray::sum(detail::make_expression(where, detail::nan_as_fn{0}, std::forward<X>(x)),
                       along, where);
}

template <detail::numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanprod(X&& x, Axis along = {},
                           const detail::call_site& where = detail::call_site::current()) {
  return devarray::prod(detail::make_expression(where, detail::nan_as_fn{1}, std::forward<X>(x)),
                        along, where);
}

/// NaN if every element is, as are the next four.
template <detail::numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanmean(X&& x, Axis along = {},
                           const detail::call_site& where = detail::call_site::current()) {
  using result = detail::maths_t<detail::value_t<X>>;
  using value = detail::precise_t<result>;
  return detail::fold_and_finish<detail::tally<value>>(
      std::forward<X>(x), along, detail::tally_fn<value>(), detail::tally_mean_fn<result>(), where);
}

template <detail::real_numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanvar(X&& x, Axis along = {}, ddof lost = ddof(0),
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_variance(std::forward<X>(x), along, lost, false, where);
}

template <detail::real_numbers X>
[[nodiscard]] auto nanvar(X&& x, ddof lost,
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_variance(std::forward<X>(x), detail::all_axes(), lost, false, where);
}

template <detail::real_numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanstd(X&& x, Axis along = {}, ddof lost = ddof(0),
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_variance(std::forward<X>(x), along, lost, true, where);
}

template <detail::real_numbers X>
[[nodiscard]] auto nanstd(X&& x, ddof lost,
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_variance(std::forward<X>(x), detail::all_axes(), lost, true, where);
}

template <detail::real_numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanmin(X&& x, Axis along = {},
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_extreme<false>(std::forward<X>(x), along, where);
}

template <detail::real_numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanmax(X&& x, Axis along = {},
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_extreme<true>(std::forward<X>(x), along, where);
}

/// These two wait, and throw `error` if every element along the axis is NaN.
template <detail::real_numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanargmin(X&& x, Axis along = {},
                             const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_arg_extreme<false>(std::forward<X>(x), along, where);
}

template <detail::real_numbers X, class Axis = detail::all_axes>
[[nodiscard]] auto nanargmax(X&& x, Axis along = {},
                             const detail::call_site& where = detail::call_site::current()) {
  return detail::nan_arg_extreme<true>(std::forward<X>(x), along, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

// Ufuncs that choose among their operands, or change their type.
#pragma once

#include <devarray/expr/expression.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

struct where_fn {
  template <number Condition, number A, number B>
  DEVARRAY_HOST_DEVICE auto operator()(Condition condition, A a, B b) const {
    using T = common_t<A, B>;
    return convert<bool>(condition) ? convert<T>(a) : convert<T>(b);
  }
};

template <bool Largest>
struct extreme_fn {
  template <real_number A, real_number B>
  DEVARRAY_HOST_DEVICE auto operator()(A a, B b) const {
    using T = common_t<A, B>;
    const auto x = computed_as<T>(a);
    const auto y = computed_as<T>(b);
    // NOLINTNEXTLINE(misc-redundant-expression): true for a NaN. One in `y` fails the comparison.
    return convert<T>((Largest ? x >= y : x <= y) || x != x ? x : y);
  }
};

using minimum_fn = extreme_fn<false>;
using maximum_fn = extreme_fn<true>;

struct clip_fn {
  DEVARRAY_HOST_DEVICE auto operator()(real_number auto x, real_number auto low,
                                       real_number auto high) const {
    return minimum_fn()(maximum_fn()(x, low), high);
  }
};

template <class T>
struct convert_fn {
  template <class From>
  DEVARRAY_HOST_DEVICE T operator()(const From& value) const {
    return convert<T>(value);
  }
};

}  // namespace detail

/// `a` where `condition` holds, and `b` elsewhere. Both are computed.
template <class Condition, class A, class B>
  requires detail::ufunc_arguments<Condition, A, B>
[[nodiscard]] auto where(Condition&& condition, A&& a, B&& b) {
  return detail::make_expression(detail::where_fn(), std::forward<Condition>(condition),
                                 detail::beside<A, B>(std::forward<A>(a)),
                                 detail::beside<A, B>(std::forward<B>(b)));
}

/// Converts as `static_cast` does. A complex number gives its real part.
template <detail::element T, detail::on_device X>
[[nodiscard]] auto astype(X&& x) {
  return detail::make_expression(detail::convert_fn<T>(), std::forward<X>(x));
}

/// `minimum(a, b)` and `maximum(a, b)` give NaN if either is NaN, as NumPy's do.
DEVARRAY_UFUNC(minimum, minimum_fn)
DEVARRAY_UFUNC(maximum, maximum_fn)

/// `clip(x, low, high)`
DEVARRAY_UFUNC(clip, clip_fn)

}  // namespace devarray::inline DEVARRAY_ABI

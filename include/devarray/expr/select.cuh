// Ufuncs that choose among their operands, or change their type.
#pragma once

#include <devarray/expr/operators.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

struct where_fn {
  template <number Condition, number A, number B>
  DEVARRAY_HOST_DEVICE auto operator()(Condition condition, A a, B b) const {
    using T = common_t<A, B>;
    return convert<bool>(condition) ? convert<T>(a) : convert<T>(b);
  }
};

struct clip_fn {
  DEVARRAY_HOST_DEVICE auto operator()(real_number auto x, real_number auto low,
                                       real_number auto high) const {
    return minimum_fn()(maximum_fn()(x, low), high);
  }
};

/// An integer as one of 64 bits with the same sign, and the same value if that is negative.
template <std::integral T>
DEVARRAY_HOST_DEVICE index_t sign_keeping(T value) {
  return is_negative(value) ? static_cast<index_t>(value) : 0;
}

/// `F`, which picks one of its arguments, and reports a negative pick.
template <class F>
struct unsigned_pick_fn {
  template <std::integral... Ts>
  __device__ auto operator()(Ts... values) const -> decltype(F()(values...)) {
    const index_t pick = F()(sign_keeping(values)...);
    if (pick < 0) report(faults, pick, data_fault::no_axis, 0);
    return F()(values...);
  }

  fault_reporter faults;
};

template <class F, class... Ts>
concept picks_unsigned =
    (std::integral<Ts> && ...) && std::unsigned_integral<std::invoke_result_t<F, Ts...>>;

/// With integers of both signs the result may be unsigned, and the value that `F` picks negative.
/// That throws at once if a scalar is to blame, and else at the next wait.
template <class F, class... Xs>
auto apply_picking(const call_site& where, Xs&&... xs) {
  if constexpr (!picks_unsigned<F, value_t<Xs>...>) {
    return apply_ufunc<F>(where, std::forward<Xs>(xs)...);
  } else if constexpr (((on_device<Xs> && std::is_signed_v<value_t<Xs>>) || ...)) {
    const unsigned_pick_fn<F> pick{fault_mailbox::reporter(current_context(where), where)};
    return make_expression<false>(where, pick, std::forward<Xs>(xs)...);
  } else {
    const auto least = []<class X>([[maybe_unused]] const X& x) -> index_t {
      if constexpr (on_device<X>) {
        return 0;
      } else {
        return sign_keeping(x);
      }
    };
    checked_scalar<std::invoke_result_t<F, value_t<Xs>...>>(F()(least(xs)...), where);
    return apply_ufunc<F>(where, std::forward<Xs>(xs)...);
  }
}

}  // namespace detail

/// `a` where `condition` holds, and `b` elsewhere. Both are computed.
template <class Condition, class A, class B>
  requires detail::ufunc_arguments<Condition, A, B>
[[nodiscard]] auto where(Condition&& condition, A&& a, B&& b,
                         const detail::call_site& site = detail::call_site::current()) {
  return detail::make_expression(site, detail::where_fn(), std::forward<Condition>(condition),
                                 detail::beside<A, B>(std::forward<A>(a)),
                                 detail::beside<A, B>(std::forward<B>(b)));
}

/// Converts as `static_cast` does. A complex number gives its real part. A floating value past an
/// integer type's range gives the nearest end of it, and a NaN gives 0.
template <detail::element T, detail::on_device X>
[[nodiscard]] auto astype(X&& x, const detail::call_site& site = detail::call_site::current()) {
  return detail::make_expression(site, detail::convert_fn<T>(), std::forward<X>(x));
}

/// `minimum(a, b)`, `maximum(a, b)` and `clip(x, low, high)` choose by value, and give NaN if any
/// argument is NaN, as NumPy's do. A negative result of an unsigned type is an `error`.
DEVARRAY_UFUNC_BY(apply_picking, minimum, 2, minimum_fn)
DEVARRAY_UFUNC(maximum, 2, maximum_fn)
DEVARRAY_UFUNC_BY(apply_picking, clip, 3, clip_fn)

}  // namespace devarray::inline DEVARRAY_ABI

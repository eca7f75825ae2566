// Operators on arrays, expressions and scalars.
#pragma once

#include <devarray/expr/ufunc.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class X>
concept ufunc_argument = on_device<X> || host_scalar<X>;

template <class Signed>
[[deprecated(
    "a signed array is divided as unsigned, so its negative elements wrap: convert the "
    "unsigned side with da::astype<T> or a cast")]] constexpr void
warn_of_unsigned_division() {}

template <class F, class A, class B>
auto apply_operator(const call_site& where, A&& a, B&& b) {
  using left = value_t<A>;
  using right = value_t<B>;
  static_assert(!std::same_as<F, bit_xor_fn> || !(inexact<left> || inexact<right>),
                "^ is exclusive or: for a power, write da::square(a) or da::pow(a, n)");
  if constexpr (std::same_as<F, divide_fn> || std::same_as<F, remainder_fn>) {
    if constexpr (mixed_signs<left, right> &&
                  (std::is_signed_v<left> ? on_device<A> : on_device<B>)) {
      warn_of_unsigned_division<left>();
    }
  }
  return apply_ufunc<F>(where, std::forward<A>(a), std::forward<B>(b));
}

/// `target op= b`
template <class F, class Target, class B>
void update(const call_site& where, Target&& target, B&& b) {
  if constexpr (array<Target>) {
    target.assign(apply_operator<F>(where, target, std::forward<B>(b)), where);
  } else if constexpr (requires { target.whole(); }) {
    target.require_value(b, where);
    target.store(apply_operator<F>(where, target.whole(), std::forward<B>(b)), where);
  } else {
    static_assert(never<Target>,
                  "only an array, a slice or a[mask] can be updated: for a[indices] += v, "
                  "write da::add_at(a, indices, v)");
  }
}

}  // namespace detail

#define DEVARRAY_UNARY(op, functor)                                          \
  template <class A>                                                         \
  [[nodiscard]] auto operator op(detail::mixin::located_operand<A> a) {      \
    return detail::apply_ufunc<detail::functor>(line_of(a), argument_of(a)); \
  }

#define DEVARRAY_BINARY(op, functor)                                                            \
  template <class A, class B>                                                                   \
  [[nodiscard]] auto operator op(detail::mixin::located_operand<A> a,                           \
                                 detail::mixin::located_operand<B> b) {                         \
    return detail::apply_operator<detail::functor>(line_of(a), argument_of(a), argument_of(b)); \
  }                                                                                             \
  template <class A, detail::host_scalar B>                                                     \
  [[nodiscard]] auto operator op(detail::mixin::located_operand<A> a, B&& b) {                  \
    return detail::apply_operator<detail::functor>(line_of(a), argument_of(a),                  \
                                                   std::forward<B>(b));                         \
  }                                                                                             \
  template <detail::host_scalar A, class B>                                                     \
  [[nodiscard]] auto operator op(A&& a, detail::mixin::located_operand<B> b) {                  \
    return detail::apply_operator<detail::functor>(line_of(b), std::forward<A>(a),              \
                                                   argument_of(b));                             \
  }

#define DEVARRAY_UPDATING(op, functor)                                               \
  DEVARRAY_BINARY(op, functor)                                                       \
  template <class A, detail::ufunc_argument B>                                       \
  void operator op## = (detail::mixin::operators<A> a, B && b) {                     \
    detail::update<detail::functor>(line_of(a), argument_of(a), std::forward<B>(b)); \
  }

DEVARRAY_UNARY(-, negate_fn)
DEVARRAY_UNARY(+, promote_fn)
DEVARRAY_UNARY(~, invert_fn)
DEVARRAY_UNARY(!, not_fn)

DEVARRAY_UPDATING(+, add_fn)
DEVARRAY_UPDATING(-, subtract_fn)
DEVARRAY_UPDATING(*, multiply_fn)
DEVARRAY_UPDATING(/, divide_fn)
DEVARRAY_UPDATING(%, remainder_fn)
DEVARRAY_UPDATING(&, bit_and_fn)
DEVARRAY_UPDATING(|, bit_or_fn)
DEVARRAY_UPDATING(^, bit_xor_fn)
DEVARRAY_UPDATING(<<, shift_fn<true>)
DEVARRAY_UPDATING(>>, shift_fn<false>)

DEVARRAY_BINARY(==, equal_fn)
DEVARRAY_BINARY(!=, not_equal_fn)
DEVARRAY_BINARY(<, less_fn)
DEVARRAY_BINARY(<=, less_equal_fn)
DEVARRAY_BINARY(>, greater_fn)
DEVARRAY_BINARY(>=, greater_equal_fn)
DEVARRAY_BINARY(&&, logical_fn<true>)
DEVARRAY_BINARY(||, logical_fn<false>)

#undef DEVARRAY_UNARY
#undef DEVARRAY_BINARY
#undef DEVARRAY_UPDATING

}  // namespace devarray::inline DEVARRAY_ABI

// Operators on arrays, expressions and scalars.
//
// An operator has no default arguments, so it learns its line from a conversion: each is a friend
// of one operand's type, and takes that operand as a `located_operand`. Operands of rank 0 always
// broadcast, and need no line.
#pragma once

#include <devarray/expr/ufunc.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class X>
concept has_axes = on_device<X> && rank_of<X> > 0;

template <class X>
concept ufunc_argument = on_device<X> || host_scalar<X>;

/// `From` is an `X`, or an `a[indices]` that reads as one.
template <class From, class X>
concept kind_of = on_device<From> && std::is_base_of_v<X, std::remove_cvref_t<From>>;

template <class X, bool IsWritten = false>
class located_operand {
 public:
  template <kind_of<X> From>
    requires(IsWritten || has_axes<From>)
  located_operand(From&& x,
                  const call_site& site =
                      call_site::current())  // NOLINT(bugprone-forwarding-reference-overload)
      : where(site), x_(const_cast<X*>(static_cast<const X*>(&x))) {
    require_temporary<From>();
    static_assert(!IsWritten || !std::is_const_v<std::remove_reference_t<From>>,
                  "the array is read-only");
  }

  [[nodiscard]] decltype(auto) get() const {
    if constexpr (array<X> || symbolic<X>) {
      return *x_;
    } else {
      return std::move(*x_);
    }
  }

  call_site where;

 private:
  X* x_;
};

template <class T>
constexpr std::string_view spelling() {
  return __PRETTY_FUNCTION__;
}

/// C++ also tries `a == b` as `b == a`, so only one of the two types may have the operator.
template <class X, class Other>
concept compares_for =
    !has_axes<Other> ||
    (!kind_of<Other, X> &&
     spelling<X>() < spelling<typename std::remove_cvref_t<Other>::operand_type>());

/// Two types that neither `compares_for`, such as those of two lambdas' expressions.
template <class A, class B>
concept spelled_alike =
    has_axes<A> && has_axes<B> && !kind_of<A, typename std::remove_cvref_t<B>::operand_type> &&
    spelling<typename std::remove_cvref_t<A>::operand_type>() ==
        spelling<typename std::remove_cvref_t<B>::operand_type>();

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

// clang-format off
#define DEVARRAY_UNARY_OPERATORS(define) \
  define(-, negate_fn) define(+, promote_fn) define(~, invert_fn) define(!, not_fn)
#define DEVARRAY_UPDATING_OPERATORS(define)                                     \
  define(+, add_fn) define(-, subtract_fn) define(*, multiply_fn)               \
  define(/, divide_fn) define(%, remainder_fn)                                  \
  define(&, bit_and_fn) define(|, bit_or_fn) define(^, bit_xor_fn)              \
  define(<<, shift_fn<true>) define(>>, shift_fn<false>)
#define DEVARRAY_BINARY_OPERATORS(define)                                       \
  DEVARRAY_UPDATING_OPERATORS(define)                                           \
  define(<, less_fn) define(<=, less_equal_fn)                                  \
  define(>, greater_fn) define(>=, greater_equal_fn)                            \
  define(&&, logical_fn<true>) define(||, logical_fn<false>)
#define DEVARRAY_EQUALITY_OPERATORS(define) define(==, equal_fn) define(!=, not_equal_fn)
// clang-format on

namespace mixin {

template <class Derived>
class operators {  // NOLINT(bugprone-crtp-constructor-accessibility): it never casts to Derived.
  using self = located_operand<Derived>;

 public:
  using operand_type = Derived;

  template <std::same_as<bool> Flag, class X = Derived>
    requires(!has_axes<X>)
  explicit operator Flag() const {
    static_assert(never<Flag>,
                  "the condition is on the device: fetch it with .item(), as in while "
                  "(da::max(e).item() > tol)");
    return false;
  }

#define DEVARRAY_UNARY(op, functor) \
  [[nodiscard]] friend auto operator op(self a) { return apply_ufunc<functor>(a.where, a.get()); }
#define DEVARRAY_LEFT(op, functor, condition)                             \
  template <ufunc_argument B>                                             \
    requires(condition)                                                   \
  [[nodiscard]] friend auto operator op(self a, B&& b) {                  \
    return apply_operator<functor>(a.where, a.get(), std::forward<B>(b)); \
  }
#define DEVARRAY_RIGHT(op, functor, condition)                            \
  template <ufunc_argument A>                                             \
    requires(condition)                                                   \
  [[nodiscard]] friend auto operator op(A&& a, self b) {                  \
    return apply_operator<functor>(b.where, std::forward<A>(a), b.get()); \
  }
#define DEVARRAY_BINARY(op, functor) \
  DEVARRAY_LEFT(op, functor, true) DEVARRAY_RIGHT(op, functor, !has_axes<A>)
#define DEVARRAY_EQUALITY(op, functor)                         \
  DEVARRAY_LEFT(op, functor, (compares_for<Derived, B>))       \
  DEVARRAY_RIGHT(op, functor, (compares_for<Derived, A>))      \
  [[nodiscard]] friend auto operator op(self a, self b) {      \
    return apply_operator<functor>(a.where, a.get(), b.get()); \
  }
#define DEVARRAY_UPDATE(op, functor)                                       \
  template <ufunc_argument B>                                              \
  friend void operator op## = (located_operand<Derived, true> a, B && b) { \
    update<functor>(a.where, a.get(), std::forward<B>(b));                 \
  }

  DEVARRAY_UNARY_OPERATORS(DEVARRAY_UNARY)
  DEVARRAY_BINARY_OPERATORS(DEVARRAY_BINARY)
  DEVARRAY_EQUALITY_OPERATORS(DEVARRAY_EQUALITY)
  DEVARRAY_UPDATING_OPERATORS(DEVARRAY_UPDATE)

#undef DEVARRAY_UNARY
#undef DEVARRAY_LEFT
#undef DEVARRAY_RIGHT
#undef DEVARRAY_BINARY
#undef DEVARRAY_EQUALITY
#undef DEVARRAY_UPDATE
};

}  // namespace mixin
}  // namespace detail

#define DEVARRAY_UNARY(op, functor)                                      \
  template <detail::on_device A>                                         \
    requires(!detail::has_axes<A>)                                       \
  [[nodiscard]] auto operator op(A&& a) {                                \
    return detail::apply_ufunc<detail::functor>({}, std::forward<A>(a)); \
  }
#define DEVARRAY_UNLOCATED(op, functor, condition)                                              \
  template <class A, class B>                                                                   \
    requires(detail::ufunc_arguments<A, B> &&                                                   \
             (!(detail::has_axes<A> || detail::has_axes<B>) || (condition)))                    \
  [[nodiscard]] auto operator op(A&& a, B&& b) {                                                \
    return detail::apply_operator<detail::functor>({}, std::forward<A>(a), std::forward<B>(b)); \
  }
#define DEVARRAY_BINARY(op, functor) DEVARRAY_UNLOCATED(op, functor, false)
#define DEVARRAY_EQUALITY(op, functor) \
  DEVARRAY_UNLOCATED(op, functor, (detail::spelled_alike<A, B>))

DEVARRAY_UNARY_OPERATORS(DEVARRAY_UNARY)
DEVARRAY_BINARY_OPERATORS(DEVARRAY_BINARY)
DEVARRAY_EQUALITY_OPERATORS(DEVARRAY_EQUALITY)

#undef DEVARRAY_UNARY
#undef DEVARRAY_UNLOCATED
#undef DEVARRAY_BINARY
#undef DEVARRAY_EQUALITY
#undef DEVARRAY_UNARY_OPERATORS
#undef DEVARRAY_UPDATING_OPERATORS
#undef DEVARRAY_BINARY_OPERATORS
#undef DEVARRAY_EQUALITY_OPERATORS

}  // namespace devarray::inline DEVARRAY_ABI

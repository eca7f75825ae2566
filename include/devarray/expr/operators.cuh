// Operators on arrays, expressions and scalars. Each means what it does on one element in C++, but
// signed integers wrap, dividing an integer by 0 gives 0, and `& | ^ ~` keep bool.
#pragma once

#include <devarray/expr/expression.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// `value` as a `T`, ready for arithmetic that must wrap rather than overflow.
template <class T, class From>
DEVARRAY_HOST_DEVICE auto wrapping(const From& value) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return computed_as<T>(value);
  }
}

struct negate_fn {
  template <number A>
  DEVARRAY_HOST_DEVICE auto operator()(A a) const {
    return convert<arithmetic_t<A>>(-wrapping<arithmetic_t<A>>(a));
  }
};

struct promote_fn {
  template <number A>
  DEVARRAY_HOST_DEVICE auto operator()(A a) const {
    return convert<arithmetic_t<A>>(a);
  }
};

struct invert_fn {
  DEVARRAY_HOST_DEVICE bool operator()(std::same_as<bool> auto a) const { return !a; }
  DEVARRAY_HOST_DEVICE auto operator()(integer auto a) const { return ~a; }
};

struct not_fn {
  DEVARRAY_HOST_DEVICE bool operator()(number auto a) const { return !convert<bool>(a); }
};

// `where(b != 0, a / b, 0)` computes both sides, so no divisor may trap.
struct divide_fn {
  template <number A, number B, class T = arithmetic_t<A, B>>
  DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {
    if constexpr (std::integral<T>) {
      if (T(b) == 0) return 0;
      if (std::is_signed_v<T> && T(b) == T(-1)) return negate_fn()(T(a));
    }
    if constexpr (complex_number<T> && real_number<B>) {
      return computed_as<T>(a) / computed_as<real_t<T>>(b);
    } else {
      return convert<T>(computed_as<T>(a) / computed_as<T>(b));
    }
  }
};

struct remainder_fn {
  template <std::integral A, std::integral B, class T = arithmetic_t<A, B>>
  DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {
    return T(b) == 0 || (std::is_signed_v<T> && T(b) == T(-1)) ? 0 : T(a) % T(b);
  }
};

/// A count that is negative, or the width or more, shifts every bit out, as in NumPy.
template <bool Left>
struct shift_fn {
  template <std::integral A, std::integral B, class T = arithmetic_t<A>>
  DEVARRAY_HOST_DEVICE T operator()(A a, B count) const {
    constexpr unsigned width = 8 * sizeof(T);
    if (static_cast<std::uint64_t>(count) < width) return Left ? T(a) << count : T(a) >> count;
    return Left ? 0 : T(a) >> (width - 1) >> 1;
  }
};

template <class A, class B>
using bitwise_t = std::conditional_t<std::same_as<common_t<A, B>, bool>, bool, arithmetic_t<A, B>>;

}  // namespace detail

#define DEVARRAY_UNARY_OPERATOR(op, functor)                         \
  template <detail::on_device A>                                     \
  [[nodiscard]] auto operator op(A&& a) {                            \
    return detail::apply_ufunc<detail::functor>(std::forward<A>(a)); \
  }

#define DEVARRAY_OPERATOR(op, functor)                                                   \
  template <class A, class B>                                                            \
    requires detail::ufunc_arguments<A, B>                                               \
  [[nodiscard]] auto operator op(A&& a, B&& b) {                                         \
    return detail::apply_ufunc<detail::functor>(std::forward<A>(a), std::forward<B>(b)); \
  }

// Defines the functor too. `value` is in terms of `a`, `b` and the type `T` they are computed in.
#define DEVARRAY_DEFINE_OPERATOR(op, functor, kind, type, value) \
  namespace detail {                                             \
  struct functor {                                               \
    template <kind A, kind B>                                    \
    DEVARRAY_HOST_DEVICE auto operator()(A a, B b) const {       \
      using T = type<A, B>;                                      \
      return value;                                              \
    }                                                            \
  };                                                             \
  }                                                              \
  DEVARRAY_OPERATOR(op, functor)

#define DEVARRAY_ARITHMETIC(op, functor)                      \
  DEVARRAY_DEFINE_OPERATOR(op, functor, number, arithmetic_t, \
                           convert<T>(wrapping<T>(a) op wrapping<T>(b)))
#define DEVARRAY_COMPARISON(op, functor, kind) \
  DEVARRAY_DEFINE_OPERATOR(op, functor, kind, arithmetic_t, computed_as<T>(a) op computed_as<T>(b))
#define DEVARRAY_BITWISE(op, functor) \
  DEVARRAY_DEFINE_OPERATOR(op, functor, std::integral, bitwise_t, T(T(a) op T(b)))
#define DEVARRAY_LOGICAL(op, functor) \
  DEVARRAY_DEFINE_OPERATOR(           \
      op, functor, number, common_t,  \
      computed_as<T>(a) != compute_t<T>() op computed_as<T>(b) != compute_t<T>())

// clang-format off
#define DEVARRAY_COMPOUND(op)                               \
  template <detail::array A, class B>                       \
    requires detail::ufunc_arguments<A, B>                         \
  void operator op##=(A&& a, B&& b) {                       \
    a.assign(a op std::forward<B>(b), detail::call_site()); \
  }
// clang-format on

DEVARRAY_UNARY_OPERATOR(-, negate_fn)
DEVARRAY_UNARY_OPERATOR(+, promote_fn)
DEVARRAY_UNARY_OPERATOR(~, invert_fn)
DEVARRAY_UNARY_OPERATOR(!, not_fn)

DEVARRAY_ARITHMETIC(+, add_fn)
DEVARRAY_ARITHMETIC(-, subtract_fn)
DEVARRAY_ARITHMETIC(*, multiply_fn)
DEVARRAY_OPERATOR(/, divide_fn)
DEVARRAY_OPERATOR(%, remainder_fn)

DEVARRAY_COMPARISON(==, equal_fn, number)
DEVARRAY_COMPARISON(!=, not_equal_fn, number)
DEVARRAY_COMPARISON(<, less_fn, real_number)
DEVARRAY_COMPARISON(<=, less_equal_fn, real_number)
DEVARRAY_COMPARISON(>, greater_fn, real_number)
DEVARRAY_COMPARISON(>=, greater_equal_fn, real_number)

DEVARRAY_BITWISE(&, bit_and_fn)
DEVARRAY_BITWISE(|, bit_or_fn)
DEVARRAY_BITWISE(^, bit_xor_fn)
DEVARRAY_OPERATOR(<<, shift_fn<true>)
DEVARRAY_OPERATOR(>>, shift_fn<false>)
DEVARRAY_LOGICAL(&&, and_fn)
DEVARRAY_LOGICAL(||, or_fn)

DEVARRAY_COMPOUND(+)
DEVARRAY_COMPOUND(-)
DEVARRAY_COMPOUND(*)
DEVARRAY_COMPOUND(/)
DEVARRAY_COMPOUND(%)
DEVARRAY_COMPOUND(&)
DEVARRAY_COMPOUND(|)
DEVARRAY_COMPOUND(^)
DEVARRAY_COMPOUND(<<)
DEVARRAY_COMPOUND(>>)

#undef DEVARRAY_UNARY_OPERATOR
#undef DEVARRAY_OPERATOR
#undef DEVARRAY_DEFINE_OPERATOR
#undef DEVARRAY_ARITHMETIC
#undef DEVARRAY_COMPARISON
#undef DEVARRAY_BITWISE
#undef DEVARRAY_LOGICAL
#undef DEVARRAY_COMPOUND

}  // namespace devarray::inline DEVARRAY_ABI

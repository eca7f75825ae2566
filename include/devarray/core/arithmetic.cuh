// What each operator does to elements. It is what C++ does, but signed integers wrap, dividing an
// integer by 0 gives 0, integers compare by value, and `& | ^ ~` keep bool.
#pragma once

#include <devarray/core/promotion.cuh>
#include <devarray/core/shape.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// `value` as a `T`, ready for arithmetic that must wrap rather than overflow.
template <class T, class From>
DEVARRAY_HOST_DEVICE auto wrapping(const From& value) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return computed_as<T>(value);
  }
}

// Half and bfloat16 have instructions that round just as a trip through float does.
#if defined(__CUDA_ARCH__)
inline constexpr bool has_narrow_arithmetic = true;
#else
inline constexpr bool has_narrow_arithmetic = false;
#endif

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
    if constexpr (narrow_float<T> && has_narrow_arithmetic) {
      return __hdiv(convert<T>(a), convert<T>(b));
    } else if constexpr (complex_number<T> && real_number<B>) {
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

/// C++ would make the signed one of these unsigned.
template <class A, class B>
concept mixed_signs =
    std::integral<A> && std::integral<B> && std::is_unsigned_v<arithmetic_t<A, B>> &&
    (std::is_signed_v<A> || std::is_signed_v<B>);

#define DEVARRAY_ARITHMETIC(op, functor, narrow_op)             \
  struct functor {                                              \
    template <number A, number B, class T = arithmetic_t<A, B>> \
    DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {         \
      if constexpr (narrow_float<T> && has_narrow_arithmetic) { \
        return narrow_op(convert<T>(a), convert<T>(b));         \
      } else {                                                  \
        return convert<T>(wrapping<T>(a) op wrapping<T>(b));    \
      }                                                         \
    }                                                           \
  };

#define DEVARRAY_COMPARISON(op, functor, kind)                                                   \
  struct functor {                                                                               \
    template <kind A, kind B, class T = arithmetic_t<A, B>>                                      \
    DEVARRAY_HOST_DEVICE bool operator()(A a, B b) const {                                       \
      if constexpr (mixed_signs<A, B>) {                                                         \
        if (is_negative(a) || is_negative(b)) return int{is_negative(b)} op int{is_negative(a)}; \
      }                                                                                          \
      return computed_as<T>(a) op computed_as<T>(b);                                             \
    }                                                                                            \
  };

#define DEVARRAY_BITWISE(op, functor)                                      \
  struct functor {                                                         \
    template <std::integral A, std::integral B, class T = bitwise_t<A, B>> \
    DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {                    \
      return T(T(a) op T(b));                                              \
    }                                                                      \
  };

DEVARRAY_ARITHMETIC(+, add_fn, __hadd_rn)
DEVARRAY_ARITHMETIC(-, subtract_fn, __hsub_rn)
DEVARRAY_ARITHMETIC(*, multiply_fn, __hmul_rn)
DEVARRAY_COMPARISON(==, equal_fn, number)
DEVARRAY_COMPARISON(!=, not_equal_fn, number)
DEVARRAY_COMPARISON(<, less_fn, real_number)
DEVARRAY_COMPARISON(<=, less_equal_fn, real_number)
DEVARRAY_COMPARISON(>, greater_fn, real_number)
DEVARRAY_COMPARISON(>=, greater_equal_fn, real_number)
DEVARRAY_BITWISE(&, bit_and_fn)
DEVARRAY_BITWISE(|, bit_or_fn)
DEVARRAY_BITWISE(^, bit_xor_fn)

#undef DEVARRAY_ARITHMETIC
#undef DEVARRAY_COMPARISON
#undef DEVARRAY_BITWISE

template <bool Both>
struct logical_fn {
  DEVARRAY_HOST_DEVICE bool operator()(number auto a, number auto b) const {
    return Both ? convert<bool>(a) && convert<bool>(b) : convert<bool>(a) || convert<bool>(b);
  }
};

/// The larger or the smaller by value, or a NaN if either is one.
template <bool Largest>
struct extreme_fn {
  template <real_number A, real_number B, class T = common_t<A, B>>
  DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {
    const auto x = computed_as<T>(a);
    const auto y = computed_as<T>(b);
    if constexpr (mixed_signs<A, B>) {
      return greater_fn()(a, b) == Largest ? x : y;
    } else {
      // NOLINTNEXTLINE(misc-redundant-expression): true for a NaN. One in `y` fails the comparison.
      return convert<T>((Largest ? x >= y : x <= y) || x != x ? x : y);
    }
  }
};

using minimum_fn = extreme_fn<false>;
using maximum_fn = extreme_fn<true>;

template <class T>
struct convert_fn {
  template <class From>
  DEVARRAY_HOST_DEVICE T operator()(const From& value) const {
    return convert<T>(value);
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// NumPy's ufuncs that <cmath> lacks. Like those, each also takes plain numbers.
#pragma once

#include <devarray/expr/maths.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

struct square_fn {
  DEVARRAY_HOST_DEVICE auto operator()(number auto x) const { return multiply_fn()(x, x); }
};

struct sign_fn {
  template <number A, class T = arithmetic_t<A>>
  DEVARRAY_HOST_DEVICE T operator()(A x) const {
    if constexpr (complex_number<T>) {
      return convert<bool>(x) ? divide_fn()(x, abs_fn()(x)) : T();
    } else {
      if (isnan_maths_fn()(x)) return convert<T>(x);
      return convert<T>(int{greater_fn()(x, 0)} - int{less_fn()(x, 0)});
    }
  }
};

struct reciprocal_fn {
  template <number A>
  DEVARRAY_HOST_DEVICE auto operator()(A x) const {
    return divide_fn()(convert<A>(1), x);
  }
};

/// Python's `divmod`: the quotient rounds down, and the remainder has the divisor's sign.
template <bool Quotient>
struct floored_fn {
  template <real_number A, real_number B,
            class T = std::conditional_t<mixed_signs<A, B>, std::int64_t, arithmetic_t<A, B>>>
  DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {
    if constexpr (std::integral<T>) {
      // By magnitudes, which every pair of signs and sizes has.
      using word = std::make_unsigned_t<T>;
      const word n = is_negative(a) ? -word(a) : word(a);
      const word d = is_negative(b) ? -word(b) : word(b);
      if (d == 0) return 0;
      const bool opposite = is_negative(a) != is_negative(b);
      const bool rounds = opposite && n % d != 0;
      if (Quotient) return T(opposite ? -(n / d + rounds) : n / d);
      const word left = rounds ? d - n % d : n % d;
      return T(is_negative(b) ? -left : left);
    } else {
      using real = compute_t<T>;
      const real n = computed_as<T>(a);
      const real d = computed_as<T>(b);
      const real left = std::fmod(n, d);
      const bool rounds = left != 0 && (left < 0) != (d < 0);
      if (!Quotient)
        return convert<T>(left == 0 ? std::copysign(real{0}, d) : rounds ? left + d : left);
      if (d == 0) return convert<T>(n / d);
      const real whole = std::rint((n - left) / d) - (rounds ? 1 : 0);
      return convert<T>(whole == 0 ? std::copysign(real{0}, n / d) : whole);
    }
  }
};

/// As in NumPy, a signed host scalar beside unsigned elements takes their type, and must fit it.
template <class F, class A, class B>
auto apply_floored(const call_site& where, A&& a, B&& b) {
  using T = arithmetic_t<value_t<A>, value_t<B>>;
  if constexpr (mixed_signs<value_t<A>, value_t<B>> && host_scalar<A> &&
                std::is_signed_v<value_t<A>>) {
    return apply_ufunc<F>(where, checked_scalar<T>(a, where), std::forward<B>(b));
  } else if constexpr (mixed_signs<value_t<A>, value_t<B>> && host_scalar<B> &&
                       std::is_signed_v<value_t<B>>) {
    return apply_ufunc<F>(where, std::forward<A>(a), checked_scalar<T>(b, where));
  } else {
    return apply_ufunc<F>(where, std::forward<A>(a), std::forward<B>(b));
  }
}

struct logaddexp_fn {
  template <real_number A, real_number B, class T = maths_t<A, B>>
  DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {
    const auto x = computed_as<T>(a);
    const auto y = computed_as<T>(b);
    const auto gap = x == y ? 0 : std::fabs(x - y);  // Equal infinities have no difference.
    return convert<T>(maximum_fn()(x, y) + std::log1p(std::exp(-gap)));
  }
};

struct isclose_fn {
  template <number A, number B, class T = compute_t<maths_t<A, B>>>
  DEVARRAY_HOST_DEVICE bool operator()(A a, B b) const {
    const auto size = abs_fn()(convert<T>(b));
    const auto gap = abs_fn()(convert<T>(a) - convert<T>(b));
    return equal_fn()(a, b) ||
           (std::isfinite(size) && gap <= real_t<T>(atol) + real_t<T>(rtol) * size);
  }

  double rtol;
  double atol;
};

struct nan_to_num_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE T operator()(T x) const {
    if constexpr (complex_number<T>) {
      return T((*this)(x.real()), (*this)(x.imag()));
    } else if constexpr (real_float<T>) {
      if (isfinite_maths_fn()(x)) return x;
      const bool is_nan = isnan_maths_fn()(x);
      const T value = convert<T>(is_nan ? nan : signbit_maths_fn()(x) ? neginf : posinf);
      // The bits just below an infinity's are those of the largest number.
      return is_nan || !isinf_maths_fn()(value)
                 ? value
                 : copy_bits<T>(bits_t<T>(copy_bits<bits_t<T>>(value) - 1));
    } else {
      return x;
    }
  }

  double nan;
  double posinf;
  double neginf;
};

}  // namespace detail

/// These three keep integers integers, and so are exact. The `sign` of a complex number is `z /
/// |z|`.
DEVARRAY_UFUNC(square, 1, square_fn)
DEVARRAY_UFUNC(sign, 1, sign_fn)
DEVARRAY_UFUNC(reciprocal, 1, reciprocal_fn)

/// Python's `%` and `//`. An integer divided by 0 gives 0.
DEVARRAY_UFUNC_BY(apply_floored, mod, 2, floored_fn<false>)
DEVARRAY_UFUNC_BY(apply_floored, floor_divide, 2, floored_fn<true>)

/// `log(exp(a) + exp(b))`, with no overflow.
DEVARRAY_UFUNC(logaddexp, 2, logaddexp_fn)

/// Whether `abs(a - b) <= atol + rtol * abs(b)`. A NaN is close to nothing.
template <class A, class B>
  requires detail::ufunc_arguments<A, B>
[[nodiscard]] auto isclose(A&& a, B&& b, double rtol = 1e-5, double atol = 1e-8,
                           const detail::call_site& where = detail::call_site::current()) {
  return detail::make_expression(where, detail::isclose_fn{rtol, atol},
                                 detail::beside<A, B>(std::forward<A>(a)),
                                 detail::beside<A, B>(std::forward<B>(b)));
}

template <detail::number A, detail::number B>
[[nodiscard]] DEVARRAY_HOST_DEVICE bool isclose(A a, B b, double rtol = 1e-5, double atol = 1e-8) {
  return detail::isclose_fn{rtol, atol}(a, b);
}

/// Replaces NaNs and infinities. By default an infinity becomes the largest number of its sign.
template <detail::on_device X>
  requires detail::number<detail::value_t<X>>
[[nodiscard]] auto nan_to_num(X&& x, double nan = 0, double posinf = HUGE_VAL,
                              double neginf = -HUGE_VAL,
                              const detail::call_site& where = detail::call_site::current()) {
  return detail::make_expression(where, detail::nan_to_num_fn{nan, posinf, neginf},
                                 std::forward<X>(x));
}

template <detail::number T>
[[nodiscard]] DEVARRAY_HOST_DEVICE T nan_to_num(T x, double nan = 0, double posinf = HUGE_VAL,
                                                double neginf = -HUGE_VAL) {
  return detail::nan_to_num_fn{nan, posinf, neginf}(x);
}

}  // namespace devarray::inline DEVARRAY_ABI

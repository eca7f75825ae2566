// The <cmath> functions as ufuncs. Integers are taken as `double`, and half and bfloat16 are
// computed in float. Each also takes plain numbers, on the host or in a kernel.
#pragma once

#include <devarray/core/complex.cuh>
#include <devarray/expr/operators.cuh>

#include <cmath>

namespace devarray::inline DEVARRAY_ABI {

// `cuda::std::complex` has its functions found by argument-dependent lookup. Where it has none, the
// last argument is the value for a complex `z`.
#define DEVARRAY_MATHS(name, arity, kind, result, ...)                                 \
  namespace detail {                                                                   \
  struct name##_maths_fn {                                                             \
    template <kind... Ts>                                                              \
      requires(sizeof...(Ts) == (arity))                                               \
    DEVARRAY_HOST_DEVICE auto operator()(Ts... values) const {                         \
      using std::name;                                                                 \
      using T = maths_t<Ts...>;                                                        \
      return convert<result>(name(computed_as<T>(values)...));                         \
    }                                                                                  \
    __VA_OPT__(template <complex_number T> DEVARRAY_HOST_DEVICE result operator()(T z) \
                   const { return __VA_ARGS__; })                                      \
  };                                                                                   \
  }                                                                                    \
  DEVARRAY_UFUNC(name, arity, name##_maths_fn)

DEVARRAY_MATHS(exp, 1, number, T)
DEVARRAY_MATHS(log, 1, number, T)
DEVARRAY_MATHS(log10, 1, number, T)
DEVARRAY_MATHS(sin, 1, number, T)
DEVARRAY_MATHS(cos, 1, number, T)
DEVARRAY_MATHS(tan, 1, number, T)
DEVARRAY_MATHS(asin, 1, number, T)
DEVARRAY_MATHS(acos, 1, number, T)
DEVARRAY_MATHS(atan, 1, number, T)
DEVARRAY_MATHS(sinh, 1, number, T)
DEVARRAY_MATHS(cosh, 1, number, T)
DEVARRAY_MATHS(tanh, 1, number, T)
DEVARRAY_MATHS(asinh, 1, number, T)
DEVARRAY_MATHS(acosh, 1, number, T)
DEVARRAY_MATHS(atanh, 1, number, T)

DEVARRAY_MATHS(cbrt, 1, real_number, T)
DEVARRAY_MATHS(exp2, 1, real_number, T)
DEVARRAY_MATHS(expm1, 1, real_number, T, complex_expm1(z))
DEVARRAY_MATHS(log2, 1, real_number, T, log_maths_fn()(z) * convert<real_t<T>>(1.4426950408889634))
DEVARRAY_MATHS(log1p, 1, real_number, T, complex_log1p(z))
DEVARRAY_MATHS(logb, 1, real_number, T)
DEVARRAY_MATHS(erf, 1, real_number, T)
DEVARRAY_MATHS(erfc, 1, real_number, T)
DEVARRAY_MATHS(tgamma, 1, real_number, T)
DEVARRAY_MATHS(lgamma, 1, real_number, T)
DEVARRAY_MATHS(fabs, 1, real_number, T)
DEVARRAY_MATHS(floor, 1, real_number, T)
DEVARRAY_MATHS(ceil, 1, real_number, T)
DEVARRAY_MATHS(trunc, 1, real_number, T)
DEVARRAY_MATHS(round, 1, real_number, T)
DEVARRAY_MATHS(rint, 1, real_number, T, T((*this)(z.real()), (*this)(z.imag())))
DEVARRAY_MATHS(nearbyint, 1, real_number, T)
DEVARRAY_MATHS(atan2, 2, real_number, T)
DEVARRAY_MATHS(hypot, 2, real_number, T)
DEVARRAY_MATHS(fmod, 2, real_number, T)
DEVARRAY_MATHS(remainder, 2, real_number, T)
DEVARRAY_MATHS(fmin, 2, real_number, T)
DEVARRAY_MATHS(fmax, 2, real_number, T)
DEVARRAY_MATHS(fdim, 2, real_number, T)
DEVARRAY_MATHS(copysign, 2, real_number, T)
DEVARRAY_MATHS(nextafter, 2, std::floating_point, T)
DEVARRAY_MATHS(fma, 3, real_number, T)

DEVARRAY_MATHS(isnan, 1, real_number, bool, (*this)(z.real()) || (*this)(z.imag()))
DEVARRAY_MATHS(isinf, 1, real_number, bool, (*this)(z.real()) || (*this)(z.imag()))
DEVARRAY_MATHS(isfinite, 1, real_number, bool, (*this)(z.real()) && (*this)(z.imag()))
DEVARRAY_MATHS(signbit, 1, real_number, bool)

#undef DEVARRAY_MATHS

namespace detail {

struct real_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE auto operator()(T z) const {
    return convert<real_t<T>>(z);
  }
};

struct imag_fn {
  DEVARRAY_HOST_DEVICE auto operator()(complex_number auto z) const { return z.imag(); }
};

struct conj_fn {
  template <complex_number T>
  DEVARRAY_HOST_DEVICE T operator()(T z) const {
    return T(z.real(), -z.imag());
  }
};

struct arg_fn {
  DEVARRAY_HOST_DEVICE auto operator()(complex_number auto z) const {
    return atan2_maths_fn()(z.imag(), z.real());
  }
};

struct abs_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE auto operator()(T x) const {
    if constexpr (complex_number<T>) {
      return hypot_maths_fn()(x.real(), x.imag());
    } else if constexpr (real_float<T>) {
      return fabs_maths_fn()(x);
    } else if constexpr (std::is_signed_v<T>) {
      return x < 0 ? negate_fn()(x) : +x;
    } else {
      return +x;
    }
  }
};

struct ldexp_fn {
  template <real_number T>
  DEVARRAY_HOST_DEVICE auto operator()(T x, int exponent) const {
    return convert<maths_t<T>>(std::ldexp(computed_as<maths_t<T>>(x), exponent));
  }
};

struct sqrt_fn {
  template <number A, class T = maths_t<A>>
  DEVARRAY_HOST_DEVICE T operator()(A a) const {
    if constexpr (complex_number<T>) {
      return complex_root(a);
    } else {
      return convert<T>(std::sqrt(computed_as<T>(a)));
    }
  }
};

struct rsqrt_fn {
  template <real_number A, class T = maths_t<A>>
  DEVARRAY_HOST_DEVICE T operator()(A a) const {
#if defined(__CUDA_ARCH__)
    return convert<T>(::rsqrt(computed_as<T>(a)));
#else
    return convert<T>(1 / std::sqrt(computed_as<T>(a)));
#endif
  }
};

struct pow_fn {
  template <number A, number B, class T = maths_t<A, B>>
  DEVARRAY_HOST_DEVICE T operator()(A a, B b) const {
    if constexpr (complex_number<T>) {
      return complex_power(convert<T>(a), convert<T>(b));
    } else {
      return convert<T>(std::pow(computed_as<T>(a), computed_as<T>(b)));
    }
  }
};

}  // namespace detail

DEVARRAY_UFUNC(sqrt, 1, sqrt_fn)

/// CUDA's `1 / sqrt(x)`: within two units in the last place, and several times as quick.
DEVARRAY_UFUNC(rsqrt, 1, rsqrt_fn)
DEVARRAY_UFUNC(pow, 2, pow_fn)

/// Integers stay integers, and a complex number gives its magnitude.
DEVARRAY_UFUNC(abs, 1, abs_fn)
DEVARRAY_UFUNC(real, 1, real_fn)
DEVARRAY_UFUNC(imag, 1, imag_fn)
DEVARRAY_UFUNC(conj, 1, conj_fn)
DEVARRAY_UFUNC(arg, 1, arg_fn)

/// `x` times 2 to the integer `exponent`.
template <class X, class Exponent>
  requires(detail::ufunc_arguments<X, Exponent> && std::integral<detail::value_t<Exponent>>)
[[nodiscard]] auto ldexp(X&& x, Exponent&& exponent,
                         const detail::call_site& where = detail::call_site::current()) {
  return detail::make_expression(where, detail::ldexp_fn(), std::forward<X>(x),
                                 std::forward<Exponent>(exponent));
}

}  // namespace devarray::inline DEVARRAY_ABI

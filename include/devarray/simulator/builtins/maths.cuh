// The maths functions and intrinsics that CUDA has beyond <cmath>. The fast ones are exact here.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels call these unqualified.

#include <algorithm>
#include <bit>
#include <concepts>
#include <numbers>
#include <type_traits>

template <class Left, class Right>
  requires(std::is_arithmetic_v<Left> && std::is_arithmetic_v<Right>)
auto min(Left a, Right b) {
  using common = decltype(a + b);
  if constexpr (std::floating_point<common>) {
    return std::fmin(common(a), common(b));
  } else {
    return common{std::min(common(a), common(b))};
  }
}

template <class Left, class Right>
  requires(std::is_arithmetic_v<Left> && std::is_arithmetic_v<Right>)
auto max(Left a, Right b) {
  using common = decltype(a + b);
  if constexpr (std::floating_point<common>) {
    return std::fmax(common(a), common(b));
  } else {
    return common{std::max(common(a), common(b))};
  }
}

// Newer versions of glibc have these themselves.
#if !__GLIBC_PREREQ(2, 41)
inline double sinpi(double x) { return std::sin(std::numbers::pi * std::remainder(x, 2.0)); }
inline double cospi(double x) { return std::cos(std::numbers::pi * std::remainder(x, 2.0)); }
inline float sinpif(float x) { return static_cast<float>(sinpi(x)); }
inline float cospif(float x) { return static_cast<float>(cospi(x)); }
#endif
#if !__GLIBC_PREREQ(2, 42)
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
inline float rsqrtf(float x) { return static_cast<float>(rsqrt(x)); }
#endif

inline double rcbrt(double x) { return 1 / std::cbrt(x); }
inline float rcbrtf(float x) { return static_cast<float>(rcbrt(x)); }
inline double normcdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
inline float normcdff(float x) { return static_cast<float>(normcdf(x)); }
inline double norm3d(double x, double y, double z) { return std::hypot(x, y, z); }
inline float norm3df(float x, float y, float z) { return std::hypot(x, y, z); }
inline double norm4d(double x, double y, double z, double w) {
  return std::hypot(norm3d(x, y, z), w);
}
inline float norm4df(float x, float y, float z, float w) {
  return static_cast<float>(norm4d(x, y, z, w));
}
inline double rhypot(double x, double y) { return 1 / std::hypot(x, y); }
inline float rhypotf(float x, float y) { return static_cast<float>(rhypot(x, y)); }
inline double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
inline float rnorm3df(float x, float y, float z) { return static_cast<float>(rnorm3d(x, y, z)); }

/// By bisection, which needs no table and reaches the last bit.
inline double erfcinv(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? HUGE_VAL : y == 2 ? -HUGE_VAL : NAN;
  if (y >= 1) return y == 1 ? 0 : -erfcinv(2 - y);
  double low = 0;
  double high = 28;
  double middle = high / 2;
  while (low < middle && middle < high) {
    (std::erfc(middle) > y ? low : high) = middle;
    middle = (low + high) / 2;
  }
  return high;
}

inline double erfinv(double y) {
  double x = std::copysign(erfcinv(1 - std::abs(y)), y);
  // Near 0, the subtraction has lost digits, which a step of Newton's method brings back.
  if (std::abs(y) < 0.5) x -= (std::erf(x) - y) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
  return x;
}

inline double normcdfinv(double p) { return -std::numbers::sqrt2 * erfcinv(2 * p); }
inline float erfcinvf(float y) { return static_cast<float>(erfcinv(y)); }
inline float erfinvf(float y) { return static_cast<float>(erfinv(y)); }
inline float normcdfinvf(float p) { return static_cast<float>(normcdfinv(p)); }

inline void sincospi(double x, double* sine, double* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}

inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}

// glibc declares these names but doesn't export them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf

inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return std::fmin(std::fmax(x, 0.0F), 1.0F); }
inline float __frsqrt_rn(float x) { return static_cast<float>(1 / std::sqrt(double{x})); }

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }

inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(static_cast<long long>(high) << 32 | static_cast<unsigned>(low));
}

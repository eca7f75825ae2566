// The maths functions and intrinsics that CUDA has beyond <cmath>. The fast ones are exact here.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels call these unqualified.

#include <algorithm>
#include <bit>
#include <concepts>
#include <numbers>
#include <type_traits>

template <class A, class B>
  requires(std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)
auto min(A a, B b) {
  using common = decltype(a + b);
  if constexpr (std::floating_point<common>) {
    return std::fmin(common(a), common(b));
  } else {
    return common{std::min(common(a), common(b))};
  }
}

template <class A, class B>
  requires(std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)
auto max(A a, B b) {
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
#define __sincosf sincosf

inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return std::fmin(std::fmax(x, 0.0F), 1.0F); }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return std::fma(a, b, c); }
inline float __fsqrt_rn(float x) { return std::sqrt(x); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clz(int x) { return std::countl_zero(static_cast<unsigned>(x)); }
inline int __clzll(long long x) { return std::countl_zero(static_cast<unsigned long long>(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned>(static_cast<unsigned long long>(a) * b >> 32);
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__extension__ static_cast<unsigned __int128>(a) * b >> 64);
}

inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1U) << (31 - bit);
  return reversed;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T __ldg(const T* address) {
  return *address;
}

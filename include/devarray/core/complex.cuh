// The complex functions that `cuda::std` takes through polar form, and so gets wrong on the axes.
#pragma once

#include <devarray/core/number.cuh>

#include <cmath>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Kahan's formula, in double, with C's results for zeros and infinities.
template <complex_number T>
DEVARRAY_HOST_DEVICE T complex_root(const T& z) {
  using part = typename T::value_type;
  const auto x = convert<double>(z.real());
  const auto y = convert<double>(z.imag());
  if (std::isinf(y)) return T(convert<part>(std::fabs(y)), z.imag());
  if (x == 0 && y == 0) return T(part(), z.imag());

  // Scaled so that the sum neither overflows nor goes subnormal.
  const bool is_large = std::fmax(std::fabs(x), std::fabs(y)) > 1;
  const double scale = is_large ? 0x1p-2 : 0x1p108;
  const double a = std::fabs(x) * scale;
  const double larger = std::sqrt((a + std::hypot(a, y * scale)) / 2) * (is_large ? 2 : 0x1p-54);
  const double smaller = std::fabs(y) / (2 * larger);
  return T(convert<part>(x >= 0 ? larger : smaller),
           convert<part>(std::copysign(x >= 0 ? smaller : larger, y)));
}

/// As in NumPy, a small whole exponent multiplies, so that `pow(i, 2)` is exactly -1.
template <complex_number T>
DEVARRAY_HOST_DEVICE T complex_power(T base, const T& exponent) {
  const auto power = convert<double>(exponent.real());
  const bool is_real = !convert<bool>(exponent.imag());
  if (is_real && power == 0.5) return complex_root(base);
  if (!is_real || std::fabs(power) >= 100 || power != std::floor(power)) {
    return !convert<bool>(base) && power > 0 ? T() : pow(base, exponent);
  }
  const T one = convert<T>(1);
  T product = one;
  bool is_first = true;
  for (auto left = static_cast<unsigned>(std::fabs(power)); left != 0; left >>= 1, base *= base) {
    if ((left & 1U) == 0) continue;
    product = is_first ? base : product * base;  // 1 times an infinity has a NaN in it.
    is_first = false;
  }
  return power < 0 ? one / product : product;
}

/// `exp(z) - 1`, with no cancellation near 0.
template <complex_number T>
DEVARRAY_HOST_DEVICE T complex_expm1(const T& z) {
  using part = typename T::value_type;
  const auto x = convert<double>(z.real());
  const auto y = convert<double>(z.imag());
  if (!(std::fabs(x) < 1)) return exp(z) - convert<T>(1);
  const double half_sine = std::sin(y / 2);
  return T(convert<part>(std::expm1(x) * std::cos(y) - 2 * half_sine * half_sine),
           convert<part>(std::exp(x) * std::sin(y)));
}

/// `log(1 + z)`, likewise.
template <complex_number T>
DEVARRAY_HOST_DEVICE T complex_log1p(const T& z) {
  using part = typename T::value_type;
  const auto x = convert<double>(z.real());
  const auto y = convert<double>(z.imag());
  const bool is_small = std::fabs(x) < 0.5 && std::fabs(y) < 0.5;
  return T(convert<part>(is_small ? std::log1p(x * (2 + x) + y * y) / 2
                                  : std::log(std::hypot(1 + x, y))),
           convert<part>(std::atan2(y, 1 + x)));
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

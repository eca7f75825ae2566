// From random bits to numbers.
#pragma once

#include <devarray/core/number.cuh>
#include <devarray/core/shape.cuh>
#include <devarray/kernel/divisor.cuh>

#include <cmath>
#include <numbers>

namespace devarray::inline DEVARRAY_ABI {

/// Two independent draws.
template <class T>
struct random_pair {
  T first;
  T second;
};

namespace detail {

template <class S>
concept bit_source = requires(S& source) {
  { source.bits() } -> std::same_as<std::uint32_t>;
};

DEVARRAY_HOST_DEVICE std::uint64_t draw_64_bits(bit_source auto& source) {
  const std::uint64_t low = source.bits();
  return std::uint64_t{source.bits()} << 32 | low;
}

/// As many bits as `T` holds exactly, so that nothing rounds up to 1.
template <real_float T>
DEVARRAY_HOST_DEVICE T draw_uniform(bit_source auto& source) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return static_cast<double>(draw_64_bits(source) >> 11) * 0x1p-53;
  } else {
    constexpr int digits = std::same_as<T, float> ? 24 : std::same_as<T, __half> ? 11 : 8;
    return convert<T>(static_cast<float>(source.bits() >> (32 - digits)) * (1.0F / (1 << digits)));
  }
}

/// Box and Muller's transform. The logarithm's argument is never 0, and has all the bits drawn, so
/// the tails reach 6.7 in float and 9.4 in double.
template <real_float T>
DEVARRAY_HOST_DEVICE random_pair<T> draw_normal_pair(bit_source auto& source) {
  using real = std::conditional_t<sizeof(T) == sizeof(double), double, float>;
  real above_zero = 0;
  if constexpr (std::same_as<real, double>) {
    above_zero = (static_cast<double>(draw_64_bits(source)) + 0.5) * 0x1p-64;
  } else {
    above_zero = (static_cast<float>(source.bits()) + 0.5F) * 0x1p-32F;
  }
  const real radius = std::sqrt(-2 * std::log(above_zero));
  const real half_turns = 2 * draw_uniform<real>(source);
  real sine = 0;
  real cosine = 0;
#if defined(__CUDA_ARCH__)
  ::sincospi(half_turns, &sine, &cosine);
#else
  sine = static_cast<real>(std::sin(std::numbers::pi * half_turns));
  cosine = static_cast<real>(std::cos(std::numbers::pi * half_turns));
#endif
  return {convert<T>(radius * cosine), convert<T>(radius * sine)};
}

/// One of `count` integers from `low`: the whole part of a random fraction times `count`. The
/// fraction has twice the bits of a 32- or 64-bit `T`, which bounds the bias with no retries.
template <integer T>
DEVARRAY_HOST_DEVICE T draw_integer(bit_source auto& source, T low, std::uint64_t count) {
  const std::uint64_t fraction = draw_64_bits(source);
  std::uint64_t offset = multiply_high(fraction, count);
  if constexpr (sizeof(T) == sizeof(std::uint64_t)) {
    const std::uint64_t rest = multiply_high(draw_64_bits(source), count);
    if (fraction * count + rest < rest) ++offset;
  }
  return static_cast<T>(static_cast<std::uint64_t>(low) + offset);
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

// The element types that arithmetic works on, and conversion between them.
#pragma once

#include <devarray/core/basics.cuh>

#include <concepts>
#include <cstring>
#include <limits>
#include <type_traits>

// Named but not included: only programs that use these types pay for their headers.
struct __half;
struct __nv_bfloat16;

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
concept element = std::is_trivially_copyable_v<T> && !std::is_array_v<T>;

template <class T>
concept narrow_float = std::same_as<T, __half> || std::same_as<T, __nv_bfloat16>;

template <class T>
concept real_float = std::floating_point<T> || narrow_float<T>;

template <class T>
concept real_number = std::integral<T> || real_float<T>;

template <class T>
concept complex_number = real_float<typename T::value_type> && requires(const T& z) {
  z.real();
  z.imag();
};

template <class T>
concept inexact = real_float<T> || complex_number<T>;

template <class T>
concept number = real_number<T> || complex_number<T>;

/// A conversion that drops a fraction or an imaginary part.
template <class From, class To>
concept needs_astype =
    (inexact<From> && std::integral<To>) || (complex_number<From> && real_number<To>);

template <class From, class To>
constexpr void require_implicit() {
  static_assert(!needs_astype<From, To>,
                "this would drop a fraction or an imaginary part: say so with da::astype<T>");
}

/// The unsigned integer of `T`'s size.
template <class T>
using bits_t = std::conditional_t<(sizeof(T) <= 2),
                                  std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class To, class From>
  requires(sizeof(To) == sizeof(From))
DEVARRAY_HOST_DEVICE To copy_bits(const From& from) {
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

template <class T>
DEVARRAY_HOST_DEVICE constexpr bool is_negative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>) {
    return value < 0;
  } else {
    return false;
  }
}

template <std::integral T>
inline constexpr T highest = std::numeric_limits<T>::max();
template <std::integral T>
inline constexpr T lowest = std::numeric_limits<T>::min();

/// The value that none is above, if `Largest`, or else below.
template <bool Largest, class T, class Limits = std::numeric_limits<T>>
inline constexpr T extreme_value =
    Limits::has_infinity ? T(Largest ? Limits::infinity() : -Limits::infinity())
                         : (Largest ? Limits::max() : Limits::min());

/// Truncates towards 0. Past `To`'s range it gives the nearest end, and for a NaN 0, where a cast
/// gives one thing on a GPU and another on the host.
template <std::integral To, std::floating_point From>
DEVARRAY_HOST_DEVICE To saturating_cast(From value) {
  if (value >= static_cast<From>(highest<To>)) return highest<To>;
  if (value > static_cast<From>(lowest<To>)) return static_cast<To>(value);
  return value < 0 ? lowest<To> : To{0};
}

/// `static_cast`, with the routes that half, bfloat16 and complex lack or have twice.
template <class To, class From>
DEVARRAY_HOST_DEVICE To convert(const From& from) {
  if constexpr (std::same_as<To, From>) {
    return from;
  } else if constexpr (complex_number<From> && complex_number<To>) {
    using part = typename To::value_type;
    return To(convert<part>(from.real()), convert<part>(from.imag()));
  } else if constexpr (complex_number<From> && std::same_as<To, bool>) {
    return convert<bool>(from.real()) || convert<bool>(from.imag());
  } else if constexpr (complex_number<From> && real_number<To>) {
    return convert<To>(from.real());
  } else if constexpr (real_number<From> && complex_number<To>) {
    return To(convert<typename To::value_type>(from));
  } else if constexpr (narrow_float<From>) {
    return convert<To>(static_cast<float>(from));
  } else if constexpr (narrow_float<To> && std::integral<From>) {
    return To(static_cast<std::conditional_t<(sizeof(From) < 4), float, double>>(from));
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    return saturating_cast<To>(from);
  } else {
    return static_cast<To>(from);
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

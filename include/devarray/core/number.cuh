// The element types that arithmetic works on, and conversion between them.
#pragma once

#include <devarray/core/basics.cuh>

#include <concepts>
#include <type_traits>

// Named but not included: only programs that use these types pay for their headers.
struct __half;
struct __nv_bfloat16;

namespace devarray::inline DEVARRAY_ABI::detail {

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
  } else {
    return static_cast<To>(from);
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

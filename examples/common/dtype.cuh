// From the element type that a .npy file names at run time to a template argument.
#pragma once

#include <devarray/npy.cuh>

#include <cuda_fp16.h>
#include <cuda/std/complex>

#include <cstdint>
#include <string>

namespace examples {

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<cuda::std::complex<T>> = true;

/// Calls `fn(std::type_identity<T>())` for the `T` that the file holds.
template <class Fn>
void with_dtype(const devarray::npy_header& header, Fn fn) {
  [&]<class... Ts>(std::type_identity<std::tuple<Ts...>>) {
    ((header.holds<Ts>() ? fn(std::type_identity<Ts>()) : void()), ...);
  }(std::type_identity<
      std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                 std::uint16_t, std::uint32_t, std::uint64_t, __half, float, double,
                 cuda::std::complex<float>, cuda::std::complex<double>>>());
}

/// "float32 (3, 4)"
inline std::string describe(const devarray::npy_header& header) {
  std::string text = header.dtype + " (";
  for (const auto extent : header.shape) {
    text += (text.back() == '(' ? "" : ", ") + std::to_string(extent);
  }
  return text + (header.shape.size() == 1 ? ",)" : ")");
}

/// Equality in which a NaN matches a NaN, and nothing else.
template <class T>
bool same_value(const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    return same_value(a.real(), b.real()) && same_value(a.imag(), b.imag());
  } else if constexpr (std::integral<T>) {
    return a == b;
  } else {
    return double(a) == double(b) || (std::isnan(double(a)) && std::isnan(double(b)));
  }
}

}  // namespace examples

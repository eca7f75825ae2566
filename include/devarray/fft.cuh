// NumPy's Fourier transforms, on cuFFT. Link `devarray::fft`, or add -lcufft.
//
// Each takes an array or an expression with any strides, leaves it as it is, and returns a new
// array without waiting. Integers are taken as doubles, and halves as floats. They throw
// `shape_error` for an axis that is out of range or named twice, and for a length below 1.
#pragma once

#include <devarray/fft/transforms.cuh>

namespace devarray::inline DEVARRAY_ABI::fft {

// Declares `name(x, axes, options)`, and `name(x, options)` for the last `Count` axes.
#define DEVARRAY_FFT(name, transform, inverse, Count)                                              \
  template <detail::numbers X, detail::named_axes Along>                                           \
  [[nodiscard]] auto name(X&& x, const Along& along, const options& how = {},                      \
                          const detail::call_site& where = detail::call_site::current()) {         \
    return detail::fourier::transform(std::forward<X>(x), detail::numbers_of(along), how, inverse, \
                                      where);                                                      \
  }                                                                                                \
  template <detail::numbers X>                                                                     \
  [[nodiscard]] auto name(X&& x, const options& how = {},                                          \
                          const detail::call_site& where = detail::call_site::current()) {         \
    return detail::fourier::transform(                                                             \
        std::forward<X>(x), detail::axes_from<Count>(-Count).numbers(), how, inverse, where);      \
  }

/// From real or complex numbers to complex ones.
DEVARRAY_FFT(fft, complex_to_complex, false, 1)
DEVARRAY_FFT(fft2, complex_to_complex, false, 2)
DEVARRAY_FFT(fftn, complex_to_complex, false, detail::rank_of<X>)
DEVARRAY_FFT(ifft, complex_to_complex, true, 1)
DEVARRAY_FFT(ifft2, complex_to_complex, true, 2)
DEVARRAY_FFT(ifftn, complex_to_complex, true, detail::rank_of<X>)

/// From real numbers to the first `n / 2 + 1` frequencies of the last axis that is named.
DEVARRAY_FFT(rfft, real_to_half, false, 1)
DEVARRAY_FFT(rfft2, real_to_half, false, 2)
DEVARRAY_FFT(rfftn, real_to_half, false, detail::rank_of<X>)
DEVARRAY_FFT(ihfft, real_to_half, true, 1)

/// Back to real numbers: by default `2 * (m - 1)` of them, from `m` frequencies.
DEVARRAY_FFT(irfft, half_to_real, true, 1)
DEVARRAY_FFT(irfft2, half_to_real, true, 2)
DEVARRAY_FFT(irfftn, half_to_real, true, detail::rank_of<X>)
DEVARRAY_FFT(hfft, half_to_real, false, 1)

#undef DEVARRAY_FFT

/// The frequency of each of `fft`'s results, for `n` samples that are `spacing` apart.
template <std::floating_point T = double>
[[nodiscard]] device_array<T> fftfreq(
    detail::any_index n, double spacing = 1,
    const detail::call_site& where = detail::call_site::current()) {
  return detail::fourier::frequencies<T>(n.value, n.value, (n.value - 1) / 2, spacing, where);
}

template <std::floating_point T = double>
[[nodiscard]] device_array<T> rfftfreq(
    detail::any_index n, double spacing = 1,
    const detail::call_site& where = detail::call_site::current()) {
  return detail::fourier::frequencies<T>(n.value, n.value / 2 + 1, n.value, spacing, where);
}

/// An expression with frequency 0 in the middle of the axes that are named, or else of all.
template <detail::on_device X, detail::axis_choice Along = detail::all_axes>
[[nodiscard]] auto fftshift(X&& x, const Along& along = {},
                            const detail::call_site& where = detail::call_site::current()) {
  return detail::fourier::shifted(std::forward<X>(x), along, 1, where);
}

template <detail::on_device X, detail::axis_choice Along = detail::all_axes>
[[nodiscard]] auto ifftshift(X&& x, const Along& along = {},
                             const detail::call_site& where = detail::call_site::current()) {
  return detail::fourier::shifted(std::forward<X>(x), along, -1, where);
}

}  // namespace devarray::inline DEVARRAY_ABI::fft

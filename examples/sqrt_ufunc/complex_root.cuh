#pragma once

#include "ufuncs.cuh"

#include <cuda/std/complex>

namespace examples {

/// Kahan's formula. cuda::std::sqrt goes through polar form, so its root of -1 isn't exactly i.
template <class T>
struct square_root<cuda::std::complex<T>> {
  __host__ __device__ cuda::std::complex<T> operator()(cuda::std::complex<T> z) const {
    const double x = z.real();
    const double y = z.imag();
    if (da::isinf(y)) return {T(da::fabs(y)), T(y)};
    if (x == 0 && y == 0) return {T(0), T(y)};

    // Scaled so that the sum neither overflows nor goes subnormal.
    const int half_shift = da::fmax(da::fabs(x), da::fabs(y)) > 1 ? -1 : 54;
    const double a = ::ldexp(da::fabs(x), 2 * half_shift);
    const double b = ::ldexp(y, 2 * half_shift);
    const double larger = ::ldexp(da::sqrt((a + da::hypot(a, b)) / 2), -half_shift);
    const double smaller = da::fabs(y) / (2 * larger);
    return {T(x >= 0 ? larger : smaller), T(da::copysign(x >= 0 ? smaller : larger, y))};
  }
};

}  // namespace examples

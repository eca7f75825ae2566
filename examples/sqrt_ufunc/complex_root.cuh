#pragma once

#include "ufuncs.cuh"

#include <cuda/std/complex>

namespace examples {

template <class T>
struct square_root<cuda::std::complex<T>> {
  __host__ __device__ cuda::std::complex<T> operator()(cuda::std::complex<T> z) const {
    return da::sqrt(z);
  }
};

}  // namespace examples

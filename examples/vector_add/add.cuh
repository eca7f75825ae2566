#pragma once

#include <devarray/devarray.cuh>

namespace examples {

namespace da = devarray;

/// NumPy's sum: it keeps the type, integers wrap, and for bool it is "or".
template <class T>
__host__ __device__ T plus(T x, T y) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(x) + static_cast<std::uint64_t>(y));
  } else {
    return x + y;
  }
}

/// For `da::cover(out.shape())`.
template <class T>
__global__ void add_kernel(da::view<const T> x, da::view<const T> y, da::view<T> out) {
  const da::index_t i = da::global_index();
  if (i < out.size()) out[i] = plus(x[i], y[i]);
}

}  // namespace examples

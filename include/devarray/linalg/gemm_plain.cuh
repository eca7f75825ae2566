// The simulator's stand-in for gemm_cublas.cuh.
#pragma once

#include <devarray/devarray.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
__global__ void gemm_kernel(strided_view<const T, 3> a, strided_view<const T, 3> b, view<T, 3> c) {
  for (const auto [batch, i, j] : grid_stride(c.shape())) {
    const auto left = a.row(batch % a.shape(0)).row(i);
    const auto right = b.row(batch % b.shape(0));
    compute_t<T> sum = 0;
    for (index_t k = 0; k < left.size(); ++k)
      sum += computed_as<T>(left[k]) * computed_as<T>(right(k, j));
    c(batch, i, j) = convert<T>(sum);
  }
}

template <inexact T>
void gemm(const handle<T, 3>& a, const handle<T, 3>& b, const handle<T, 3>& c,
          const call_site& where) {
  launch(gemm_kernel<T>, saturate(where), access::make<T>(a), access::make<T>(b),
         access::make<T>(c));
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

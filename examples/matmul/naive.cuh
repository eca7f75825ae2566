// A thread for each element of the product, reading its row and column from global memory.
#pragma once

#include "common/tiles.cuh"
#include "product.cuh"

namespace examples {

template <class T>
__global__ void naive_matmul_kernel(da::view<const T, 2> a, da::view<const T, 2> b,
                                    da::view<T, 2> c) {
  const auto [row, col] = tiling<16>::position(c.shape());
  if (row >= c.shape(0) || col >= c.shape(1)) return;
  T sum = 0;
  for (da::index_t k = 0; k < a.shape(1); ++k) sum += a(row, k) * b(k, col);
  c(row, col) = sum;
}

template <std::floating_point T>
void naive_matmul(const matrix<T>& a, const matrix<T>& b, matrix<T>& c) {
  if (!prepare_product(a, b, c)) return;
  da::launch(naive_matmul_kernel<T>, tiling<16>::over(c.shape()), a, b, c);
}

}  // namespace examples

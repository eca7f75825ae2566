// A block loads a tile of each input into shared memory, so that 16 threads share each load.
#pragma once

#include "common/tiles.cuh"
#include "product.cuh"

namespace examples {

inline constexpr int matmul_tile = 16;

template <class T>
__global__ void tiled_matmul_kernel(da::view<const T, 2> a, da::view<const T, 2> b,
                                    da::view<T, 2> c) {
  __shared__ da::shared_array<T, matmul_tile, matmul_tile> a_tile;
  __shared__ da::shared_array<T, matmul_tile, matmul_tile> b_tile;
  const auto [row, col] = tiling<matmul_tile>::position(c.shape());
  const unsigned y = threadIdx.y;
  const unsigned x = threadIdx.x;
  const da::index_t depth = a.shape(1);

  // Threads past the edge stay, for the barriers.
  T sum = 0;
  for (da::index_t first = 0; first < depth; first += matmul_tile) {
    // Load, with zeros past the edges.
    a_tile(y, x) = row < c.shape(0) && first + x < depth ? a(row, first + x) : 0;
    b_tile(y, x) = first + y < depth && col < c.shape(1) ? b(first + y, col) : 0;
    __syncthreads();

    // Multiply.
    for (int k = 0; k < matmul_tile; ++k) sum += a_tile(y, k) * b_tile(k, x);
    __syncthreads();
  }
  if (row < c.shape(0) && col < c.shape(1)) c(row, col) = sum;
}

template <std::floating_point T>
void tiled_matmul(const matrix<T>& a, const matrix<T>& b, matrix<T>& c) {
  if (!prepare_product(a, b, c)) return;
  da::launch(tiled_matmul_kernel<T>, tiling<matmul_tile>::over(c.shape()), a, b, c);
}

}  // namespace examples

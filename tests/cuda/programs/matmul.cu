// A tiled product, as a template with two-dimensional blocks and shared arrays.
// Prints: 37 x 29 x 45 matches
#include <vector>

#include "helper.h"

template <int Tile, typename T>
__global__ void multiply(const T* a, const T* b, T* c, int rows, int inner, int cols) {
  __shared__ T left[Tile][Tile], right[Tile][Tile + 1];
  static_assert(sizeof(left) == Tile * Tile * sizeof(T) && sizeof(decltype(right)) > sizeof(left));
  const int row = blockIdx.y * Tile + threadIdx.y, col = blockIdx.x * Tile + threadIdx.x;
  T sum = 0;
  for (int k0 = 0; k0 < inner; k0 += Tile) {
    const int across = k0 + threadIdx.x, down = k0 + threadIdx.y;
    left[threadIdx.y][threadIdx.x] = row < rows && across < inner ? a[row * inner + across] : 0;
    right[threadIdx.y][threadIdx.x] = down < inner && col < cols ? b[down * cols + col] : 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Tile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  if (row < rows && col < cols) c[row * cols + col] = sum;
}

int main() {
  const int rows = 37, inner = 29, cols = 45;
  float *a = managed<float>(rows * inner), *b = managed<float>(inner * cols),
        *c = managed<float>(rows * cols);
  for (int i = 0; i < rows * inner; ++i) a[i] = next_random() % 10;
  for (int i = 0; i < inner * cols; ++i) b[i] = next_random() % 10;
  dim3 block(16, 16), grid((cols + 15) / 16, (rows + 15) / 16);
  multiply<16><<<grid, block>>>(a, b, c, rows, inner, cols);
  CHECK(cudaPeekAtLastError());
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < rows * cols; ++i) {
    float sum = 0;
    for (int k = 0; k < inner; ++k) sum += a[i / cols * inner + k] * b[k * cols + i % cols];
    EXPECT(c[i] == sum);
  }
  printf("%d x %d x %d matches\n", rows, inner, cols);
}

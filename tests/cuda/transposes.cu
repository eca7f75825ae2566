// Three transposes, for --profile and for ncu.
#include "programs/helper.h"

constexpr int n = 128;

__global__ void naive(const float* in, float* out) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

template <int Padding>
__global__ void tiled(const float* in, float* out) {
  __shared__ float tile[32][32 + Padding];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32;
  tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * n + left + threadIdx.x];
  __syncthreads();
  out[(left + threadIdx.y) * n + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

int main() {
  float *in = managed<float>(n * n), *out = managed<float>(n * n);
  for (const auto kernel : {naive, tiled<0>, tiled<1>}) {
    for (int i = 0; i < n * n; ++i) in[i] = float(next_random());
    kernel<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(in, out);
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < n * n; ++i) EXPECT(out[i] == in[i % n * n + i / n]);
  }
}

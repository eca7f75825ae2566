// The first program of every course: C's style, with no header of CUDA's.
// Prints: max error 0
// Prints: 0.75 at the end
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 1003

__global__ void saxpy(int n, float a, const float* __restrict__ x, float* __restrict__ y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

__global__ void scale(float* y, float scale) { y[threadIdx.x] *= scale; }

int main(void) {
  float *x = (float*)malloc(N * sizeof(float)), *y = (float*)malloc(N * sizeof(float)), *d_x, *d_y;
  for (int i = 0; i < N; i++) x[i] = i % 7, y[i] = 2.0f;
  cudaMalloc((void**)&d_x, N * sizeof(float));
  cudaMalloc((void**)&d_y, N * sizeof(float));
  cudaMemcpy(d_x, x, N * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(d_y, y, N * sizeof(float), cudaMemcpyHostToDevice);

  // clang-format off
  saxpy << <(N + 255) / 256,
            256 >> > (N, 4.0f, d_x, d_y);
  // clang-format on
  cudaMemcpy(y, d_y, N * sizeof(float), cudaMemcpyDeviceToHost);
  float worst = 0;
  for (int i = 0; i < N; i++) worst += fabsf(y[i] - (4.0f * x[i] + 2.0f));
  printf("max error %g\n", worst);

  scale<<<1, 1>>>(d_y + N - 1, 0.125f);
  cudaMemcpy(y, d_y + N - 1, sizeof(float), cudaMemcpyDeviceToHost);
  printf("%g at the end\n", y[0]);
  cudaFree(d_x), cudaFree(d_y), free(x), free(y);
  return cudaDeviceReset();
}

// __constant__ and __device__ variables: an array, a scalar, a struct and a pointer.
// Prints: 36 43 50 57, 4 calls, 16 bytes, table 9
#include "helper.h"

struct line {
  float slope, intercept;
};

__constant__ float weights[3];
__constant__ line fit;
__device__ float gain;
__device__ float* destination;
__device__ int calls;
__device__ int table[4] = {1, 2, 3, 4};

__global__ void evaluate() {
  const float x = threadIdx.x;
  destination[threadIdx.x] =
      gain * (weights[0] + weights[1] + weights[2]) + fit.slope * x + fit.intercept;
  atomicAdd(&calls, 1);
}

__global__ void triple(int* values) { values[threadIdx.x] *= 3; }

int main() {
  const float first[] = {1, 2}, last = 3, five = 5;
  const line given{7, 6};
  float* out = managed<float>(4);
  CHECK(cudaMemcpyToSymbol(weights, first, sizeof first));
  CHECK(cudaMemcpyToSymbol(weights, &last, sizeof last, sizeof first, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyToSymbol(gain, &five, sizeof five));
  CHECK(cudaMemcpyToSymbolAsync(fit, &given, sizeof given));
  CHECK(cudaMemcpyToSymbol(destination, static_cast<void*>(&out), sizeof out));
  evaluate<<<1, 4>>>();

  int count = 0, third = 0;
  void* address = nullptr;
  size_t bytes = 0;
  CHECK(cudaMemcpyFromSymbol(&count, calls, sizeof count));
  CHECK(cudaGetSymbolAddress(&address, table));
  CHECK(cudaGetSymbolSize(&bytes, table));
  triple<<<1, 4>>>(static_cast<int*>(address));
  CHECK(cudaMemcpy(&third, static_cast<int*>(address) + 2, sizeof third, cudaMemcpyDeviceToHost));
  printf("%g %g %g %g, %d calls, %zu bytes, table %d\n", out[0], out[1], out[2], out[3], count,
         bytes, third);
}

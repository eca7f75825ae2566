// cuRAND's generators in a kernel.
// Prints: pi is about 3.1
#include <curand_kernel.h>

#include "helper.h"

__global__ void seed(curandStatePhilox4_32_10_t* states) {
  curand_init(7, threadIdx.x, 0, &states[threadIdx.x]);
}

__global__ void throw_darts(curandStatePhilox4_32_10_t* states, int each, int* hits) {
  curandStatePhilox4_32_10_t own = states[threadIdx.x];
  int inside = 0;
  for (int k = 0; k < each; ++k) {
    const float x = curand_uniform(&own), y = curand_uniform(&own);
    inside += x * x + y * y <= 1;
  }
  states[threadIdx.x] = own;
  atomicAdd(hits, inside);
}

int main() {
  auto* states = managed<curandStatePhilox4_32_10_t>(64);
  int* hits = managed<int>(1);
  *hits = 0;
  seed<<<1, 64>>>(states);
  throw_darts<<<1, 64>>>(states, 8000, hits);
  CHECK(cudaDeviceSynchronize());
  printf("pi is about %.1f\n", 4.0 * *hits / (64 * 8000));
}

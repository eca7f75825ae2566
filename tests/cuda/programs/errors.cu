// Calls that CUDA refuses, a barrier that it lets pass, and a fault that it never forgets.
// Prints: no threads: refused, then cudaSuccess
// Prints: 2048 threads: refused, then cudaSuccess
// Prints: past its bounds: refused, then cudaSuccess
// Prints: shared memory with no opt-in: refused, then cudaSuccess
// Prints: the wrong direction: refused, then cudaSuccess
// Prints: setting past the end: refused, then cudaSuccess
// Prints: freeing twice: refused, then cudaSuccess
// Prints: no such device: refused, then cudaSuccess
// Prints: too much memory: cudaErrorMemoryAllocation
// Prints: a barrier after a return: 10
// Prints: cudaErrorAssert cudaErrorAssert cudaErrorAssert: device-side assert triggered
#undef NDEBUG
#include <cassert>

#include "helper.h"

__global__ void __launch_bounds__(32) small() {}

__global__ void sum_first(int n, int* out) {
  __shared__ int values[64];
  if (int(threadIdx.x) >= n) return;
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (int k = 0; k < n && threadIdx.x == 0; ++k) *out += values[k];
}

__global__ void insist(int value) { assert(value > 0); }

void show(const char* what) {
  const bool refused = cudaPeekAtLastError() != cudaSuccess && cudaGetLastError() != cudaSuccess;
  printf("%s: %s, then %s\n", what, refused ? "refused" : "accepted",
         cudaGetErrorName(cudaGetLastError()));
}

int main() {
  small<<<1, 0>>>(), show("no threads");
  insist<<<1, 2048>>>(1), show("2048 threads");
  small<<<1, 256>>>(), show("past its bounds");
  small<<<1, 1, 60000>>>(), show("shared memory with no opt-in");

  int on_host[4] = {}, *memory = nullptr;
  CHECK(cudaMalloc(&memory, sizeof on_host));
  cudaMemcpy(memory, on_host, sizeof on_host, cudaMemcpyDeviceToHost), show("the wrong direction");
  cudaMemset(memory, 0, 1 << 30), show("setting past the end");
  CHECK(cudaFree(memory));
  cudaFree(memory), show("freeing twice");
  cudaSetDevice(1000), show("no such device");
  cudaMalloc(&memory, size_t{1} << 50);
  printf("too much memory: %s\n", cudaGetErrorName(cudaGetLastError()));

  int* out = managed<int>(1);
  *out = 0;
  sum_first<<<1, 64>>>(5, out);
  CHECK(cudaDeviceSynchronize());
  printf("a barrier after a return: %d\n", *out);

  insist<<<1, 1>>>(0);
  const cudaError_t waited = cudaDeviceSynchronize();
  cudaGetLastError();
  const cudaError_t later = cudaMalloc(&memory, 4);
  printf("%s %s %s: %s\n", cudaGetErrorName(waited), cudaGetErrorName(later),
         cudaGetErrorName(cudaDeviceSynchronize()), cudaGetErrorString(waited));
}

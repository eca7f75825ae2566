// Asks about the card, and takes all the shared memory that it has.
// Prints: warp 32, 1024 threads, block 1024 1024 64, grid 2147483647 65535 65535, 49152 shared
// Prints: the attributes agree, and all the shared memory works
#include <cuda.h>

#include "helper.h"

__global__ void __launch_bounds__(96) fill_shared(int words, int* last) {
  extern __shared__ int every[];
  for (int i = threadIdx.x; i < words; i += blockDim.x) every[i] = i;
  __syncthreads();
  if (threadIdx.x == 0) *last = every[words - 1];
}

int main() {
  int count = 0, value = 0;
  cudaDeviceProp p;
  CHECK(cudaGetDeviceCount(&count));
  CHECK(cudaSetDevice(count - 1));
  CHECK(cudaGetDeviceProperties(&p, count - 1));
  printf("warp %d, %d threads, block %d %d %d, grid %d %d %d, %zu shared\n", p.warpSize,
         p.maxThreadsPerBlock, p.maxThreadsDim[0], p.maxThreadsDim[1], p.maxThreadsDim[2],
         p.maxGridSize[0], p.maxGridSize[1], p.maxGridSize[2], p.sharedMemPerBlock);
  CHECK(cudaDeviceGetAttribute(&value, cudaDevAttrComputeCapabilityMajor, count - 1));
  EXPECT(p.major >= 6 && value == p.major && p.multiProcessorCount > 0);
  size_t free = 0, total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  EXPECT(free > 0 && free <= total);

  cudaFuncAttributes kernel;
  CHECK(cudaFuncGetAttributes(&kernel, fill_shared));
  EXPECT(kernel.maxThreadsPerBlock == 96);
  const int bytes = p.sharedMemPerBlockOptin;
  int* last = managed<int>(1);
  CHECK(cudaFuncSetAttribute(fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  fill_shared<<<1, 96, bytes>>>(bytes / 4, last);
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  EXPECT(*last == bytes / 4 - 1);
  puts("the attributes agree, and all the shared memory works");
}

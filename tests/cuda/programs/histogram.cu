// Atomics: in shared memory, by compare and swap, after a look, at each scope, and under a lock.
// Prints: counts match
// Prints: maximum matches, 640 under the lock, found 1
#include <algorithm>
#include <vector>

#include "helper.h"

constexpr int bins = 40;
__shared__ unsigned local_counts[bins];

__global__ void histogram(const unsigned char* data, int n, unsigned long long* counts) {
  if (threadIdx.x < bins) local_counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd_block(&local_counts[data[i] % bins], 1);
  }
  __syncthreads();
  if (threadIdx.x < bins) atomicAdd(&counts[threadIdx.x], local_counts[threadIdx.x]);
}

__device__ float atomic_max(float* address, float value) {
  int* word = (int*)address;
  int old = *word, assumed;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (assumed != old);
  return __int_as_float(old);
}

__managed__ float largest = 0;
__managed__ int lock = 0, guarded_count = 0, smallest = 1000, found = 0;

__global__ void extremes(const unsigned char* data) {
  const int value = data[blockIdx.x * blockDim.x + threadIdx.x];
  atomic_max(&largest, value);
  if (value < smallest) atomicMin_system(&smallest, value);
  if (value > 100) found = 1;
  for (bool is_done = false; !is_done;) {
    if (atomicCAS(&lock, 0, 1) != 0) continue;
    __threadfence();
    *(volatile int*)&guarded_count = *(volatile int*)&guarded_count + 1;
    __threadfence();
    atomicExch(&lock, 0);
    is_done = true;
  }
}

int main() {
  const int n = 4099;
  auto* data = managed<unsigned char>(n);
  auto* counts = managed<unsigned long long>(bins);
  std::vector<unsigned long long> expected(bins);
  for (int i = 0; i < n; ++i) ++expected[(data[i] = next_random()) % bins];
  CHECK(cudaMemset(counts, 0, bins * sizeof *counts));
  histogram<<<5, 96>>>(data, n, counts);
  extremes<<<10, 64>>>(data);
  CHECK(cudaDeviceSynchronize());
  EXPECT(std::equal(expected.begin(), expected.end(), counts));
  puts("counts match");
  EXPECT(largest == *std::max_element(data, data + 640) &&
         smallest == *std::min_element(data, data + 640));
  printf("maximum matches, %d under the lock, found %d\n", guarded_count, found);
}

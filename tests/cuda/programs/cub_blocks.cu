// CUB's reductions and scans for a warp and a block.
// Prints: reductions match
// Prints: scans match, over 3 tiles
#include <cub/cub.cuh>

#include <algorithm>
#include <numeric>
#include <vector>

#include "helper.h"

constexpr int threads = 80, items = 3, tile = threads * items;

struct larger {
  __device__ int operator()(int a, int b) const { return a > b ? a : b; }
};

__global__ void reductions(const int* in, int* out) {
  using block = cub::BlockReduce<int, threads>;
  using warp = cub::WarpReduce<int, 16>;
  __shared__ typename block::TempStorage storage;
  __shared__ warp::TempStorage warps[threads / 16];
  int own[items];
  for (int k = 0; k < items; ++k) own[k] = in[threadIdx.x * items + k];
  const int all = block(storage).Sum(own);
  __syncthreads();
  const int largest = block(storage).Reduce(in[threadIdx.x], larger(), 50);
  const int sixteen = warp(warps[threadIdx.x / 16]).Sum(in[threadIdx.x]);
  if (threadIdx.x == 0) out[0] = all, out[1] = largest;
  if (threadIdx.x % 16 == 0) out[2 + threadIdx.x / 16] = sixteen;
}

struct running_total {
  int so_far = 0;
  __device__ int operator()(int total) { return (so_far += total) - total; }
};

__global__ void scans(const int* in, int* before, int* highest, int* total) {
  using block = cub::BlockScan<int, threads>;
  __shared__ block::TempStorage storage;
  running_total carry;
  for (int first = threadIdx.x * items; first < 3 * tile; first += tile) {
    int own[items];
    for (int k = 0; k < items; ++k) own[k] = in[first + k];
    block(storage).ExclusiveSum(own, own, carry);
    for (int k = 0; k < items; ++k) before[first + k] = own[k];
    __syncthreads();
  }
  block(storage).InclusiveScan(in[threadIdx.x], highest[threadIdx.x], larger());
  __syncthreads();
  int unused = 0, sum = 0;
  block(storage).InclusiveSum(in[threadIdx.x], unused, sum);
  if (threadIdx.x == threads - 1) *total = sum;
}

int main() {
  int *in = managed<int>(3 * tile), *out = managed<int>(3 * tile),
      *highest = managed<int>(threads + 1);
  std::generate(in, in + 3 * tile, [] { return next_random() % 1000; });
  reductions<<<1, threads>>>(in, out);
  CHECK(cudaDeviceSynchronize());
  EXPECT(out[0] == std::accumulate(in, in + tile, 0) && out[1] == *std::max_element(in, in + 50));
  for (int k = 0; k < threads / 16; ++k)
    EXPECT(out[2 + k] == std::accumulate(in + 16 * k, in + 16 * k + 16, 0));
  puts("reductions match");

  scans<<<1, threads>>>(in, out, highest, highest + threads);
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < 3 * tile; ++i) EXPECT(out[i] == std::accumulate(in, in + i, 0));
  for (int i = 0; i < threads; ++i) EXPECT(highest[i] == *std::max_element(in, in + i + 1));
  EXPECT(highest[threads] == std::accumulate(in, in + threads, 0));
  puts("scans match, over 3 tiles");
}

// Many steps in one kernel: with the grid's barrier, and with one made of atomics.
// Prints: cooperative: 9 steps match
// Prints: by hand: 9 steps match
#include <cooperative_groups.h>

#include <vector>

#include "helper.h"

constexpr int threads = 48, steps = 9;

__device__ void hand_made_barrier(unsigned* arrived, unsigned round) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < round * gridDim.x) {}
    __threadfence();
  }
  __syncthreads();
}

template <bool Cooperative>
__global__ void evolve(unsigned* now, unsigned* next, int n, unsigned* arrived) {
  __shared__ unsigned own[threads];  // It must outlast the other blocks' turns.
  extern __shared__ unsigned salt[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  own[threadIdx.x] = now[i];
  salt[threadIdx.x] = blockIdx.x;
  for (int step = 1; step <= steps; ++step) {
    next[i] = own[threadIdx.x] =
        own[threadIdx.x] * 3 + now[(i + threads + 1) % n] + salt[threadIdx.x];
    if (Cooperative) {
      cooperative_groups::this_grid().sync();
    } else {
      hand_made_barrier(arrived, step);
    }
    unsigned* const old = now;
    now = next, next = old;
  }
}

int main() {
  int can = 0, resident = 0;
  CHECK(cudaDeviceGetAttribute(&can, cudaDevAttrCooperativeLaunch, 0));
  CHECK(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, evolve<true>, threads, threads * 4));
  EXPECT(can == 1 && resident >= 1);

  int n = 4 * threads;
  unsigned *a = managed<unsigned>(n), *b = managed<unsigned>(n), *arrived = managed<unsigned>(1);
  for (const bool cooperative : {true, false}) {
    std::vector<unsigned> expected(n);
    for (int i = 0; i < n; ++i) expected[i] = a[i] = next_random();
    for (int step = 0; step < steps; ++step) {
      const std::vector<unsigned> old = expected;
      for (int i = 0; i < n; ++i)
        expected[i] = old[i] * 3 + old[(i + threads + 1) % n] + i / threads;
    }
    *arrived = 0;
    void* arguments[] = {static_cast<void*>(&a), static_cast<void*>(&b), &n,
                         static_cast<void*>(&arrived)};
    if (cooperative) {
      CHECK(cudaLaunchCooperativeKernel((void*)evolve<true>, 4, threads, arguments, threads * 4));
    } else {
      evolve<false><<<4, threads, threads * 4>>>(a, b, n, arrived);
    }
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < n; ++i) EXPECT(b[i] == expected[i]);
    printf("%s: %d steps match\n", cooperative ? "cooperative" : "by hand", steps);
  }
}

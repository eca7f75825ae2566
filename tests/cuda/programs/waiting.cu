// Threads that wait for each other by spinning, as older code does.
// Prints: 42 from another warp, 2 blocks met, 3 in a chain
#include "helper.h"

__global__ void from_another_warp(int* out) {
  __shared__ volatile int message;
  if (threadIdx.x == 0) message = 0;
  __syncthreads();
  __threadfence_block();
  if (threadIdx.x == 32) message = 42;
  if (threadIdx.x == 0) {
    while (!message) {}
    *out = message;
  }
}

__global__ void meet(volatile int* arrived) {
  atomicAdd(const_cast<int*>(arrived), 1);
  int seen = 0;
  do seen = *arrived;
  while (seen != 2);
}

__global__ void chain(volatile int* turn) {
  if (threadIdx.x % 32 != 0) return;
  for (;;) {
    if (*turn == 2 - int(threadIdx.x) / 32) break;
  }
  *turn = *turn + 1;
}

int main() {
  int* x = managed<int>(3);
  x[1] = x[2] = 0;
  from_another_warp<<<1, 64>>>(x);
  meet<<<2, 1>>>(x + 1);
  chain<<<1, 96>>>(x + 2);
  CHECK(cudaDeviceSynchronize());
  printf("%d from another warp, %d blocks met, %d in a chain\n", x[0], x[1], x[2]);
}

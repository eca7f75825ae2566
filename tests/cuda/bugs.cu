// Planted bugs, and correct code that looks like them. The argument names the case to run. A line
// that a report must give has the case's name in its comment.
#include <cooperative_groups.h>

#include <string>

#include "programs/helper.h"

__global__ void write_at(int* p, int i) {
  p[i] = 1;  // host_pointer freed_pointer null_pointer overrun underrun
}

__global__ void read_at(const int* p, int* out) {
  *out = p[threadIdx.x];  // unwritten_global
}

__global__ void shared_overrun(int* out, int i) {
  __shared__ int s[32];
  s[threadIdx.x + i] = 1;  // shared_overrun
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

__global__ void dynamic_overrun(int* out) {
  extern __shared__ int s[];
  s[threadIdx.x] = 1;  // dynamic_overrun
  __syncthreads();
  out[threadIdx.x] = s[0];
}

__global__ void misaligned(const int* p, int4* out) {
  *out = *reinterpret_cast<const int4*>(p + 1);  // misaligned
}

__global__ void unwritten_shared(float* out) {
  __shared__ float s[4];
  s[0] += 1;  // unwritten_shared
  out[blockIdx.x] = s[0];
}

__global__ void missing_barrier(int* out) {
  __shared__ int s[64];
  s[threadIdx.x] = threadIdx.x;            // missing_barrier
  out[threadIdx.x] = s[63 - threadIdx.x];  // missing_barrier
}

__global__ void between_blocks(int* p) {
  *p += 1;  // between_blocks
}

__global__ void volatile_warp(int* out) {
  __shared__ volatile int s[64];
  s[threadIdx.x] = 1;
  s[threadIdx.x + 32] = 1;
  __syncthreads();
  for (int step = 16; step > 0; step /= 2)
    s[threadIdx.x] = s[threadIdx.x] + s[threadIdx.x + step];  // volatile_warp
  if (threadIdx.x == 0) *out = s[0];
}

__global__ void outside_mask(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_sync(0xffff, 1, 20);  // outside_mask
}

__global__ void early_return(int* out, unsigned n) {
  if (threadIdx.x >= n) return;
  __syncthreads();  // early_return
  out[threadIdx.x] = 1;
}

/// The last block to finish adds up the parts. It is a race without the fence.
__global__ void last_block(int* parts, unsigned* ticket, int* total, bool fence) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = blockIdx.x + 1;  // missing_fence
    if (fence) __threadfence();
    is_last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, parts[threadIdx.x]);  // missing_fence
}

__global__ void locked(int* lock, int* p) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *p += 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void raise_flag(int* flag) { *flag = 1; }

__global__ void across_grid(int* p) {
  p[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  p[gridDim.x + blockIdx.x] = p[gridDim.x - 1 - blockIdx.x];
}

__global__ void __launch_bounds__(32) small() {}

__global__ void trap() { __trap(); }

int main(int argc, char** argv) {
  int *p = nullptr, *fresh = nullptr, on_host[64] = {};
  CHECK(cudaMalloc(&p, sizeof on_host));
  CHECK(cudaMalloc(&fresh, sizeof on_host));
  CHECK(cudaMemset(p, 0, sizeof on_host));
  auto* const ticket = reinterpret_cast<unsigned*>(p + 1);

  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "host_pointer") write_at<<<1, 1>>>(on_host, 0);
  if (name == "freed_pointer") cudaFree(fresh), write_at<<<1, 1>>>(fresh, 0);
  if (name == "null_pointer") write_at<<<1, 1>>>(nullptr, 0);
  if (name == "overrun") write_at<<<1, 1>>>(p, 64);
  if (name == "underrun") write_at<<<1, 1>>>(p, -1);
  if (name == "shared_overrun") shared_overrun<<<1, 32>>>(p, 1);
  if (name == "dynamic_overrun") dynamic_overrun<<<1, 32, 32>>>(p);
  if (name == "misaligned") misaligned<<<1, 1>>>(p, reinterpret_cast<int4*>(fresh));
  if (name == "unwritten_global") read_at<<<1, 1>>>(fresh, p);
  if (name == "unwritten_shared") unwritten_shared<<<3, 1>>>(reinterpret_cast<float*>(p));
  if (name == "missing_barrier") missing_barrier<<<1, 64>>>(p);
  if (name == "between_blocks") between_blocks<<<8, 1>>>(p);
  if (name == "volatile_warp") volatile_warp<<<1, 32>>>(p);
  if (name == "outside_mask") outside_mask<<<1, 32>>>(p);
  if (name == "early_return") early_return<<<1, 64>>>(p, 5);
  if (name == "missing_fence") last_block<<<8, 32>>>(fresh, ticket, p, false);
  if (name == "past_bounds") small<<<1, 256>>>();                               // past_bounds
  if (name == "wrong_kind") cudaMemcpy(p, on_host, 4, cudaMemcpyDeviceToHost);  // wrong_kind
  if (name == "set_past_end") cudaMemset(p, 0, 1 << 30);                        // set_past_end
  if (name == "trap") trap<<<1, 1>>>();
  if (name == "correct") {
    last_block<<<8, 32>>>(fresh, ticket, p, true);
    locked<<<8, 2>>>(p + 2, p);
    raise_flag<<<4, 64>>>(p + 3);
    void* arguments[] = {static_cast<void*>(&fresh)};
    CHECK(cudaLaunchCooperativeKernel(across_grid, 4, 1, arguments));
  }

  const cudaError_t waited = cudaDeviceSynchronize();
  cudaMemcpy(on_host, p, sizeof on_host, cudaMemcpyDeviceToHost);
  printf("%s %d\n", cudaGetErrorName(waited), on_host[0]);
}

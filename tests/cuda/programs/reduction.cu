// Sums with dynamic shared memory in a template, and in one pass with a fence and the last block.
// Prints: int: 2 passes agree
// Prints: double: 2 passes agree
// Prints: the last block agrees, twice
#include "helper.h"

template <class T>
struct shared_memory {
  __device__ operator T*() {
    extern __shared__ __align__(sizeof(double)) unsigned char raw[];
    return reinterpret_cast<T*>(raw);
  }
};

template <class T>
__device__ T block_total(T mine) {
  T* partial = shared_memory<T>();
  partial[threadIdx.x] = mine;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half >= 32; half >>= 1) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x >= 32) return 0;
  mine = partial[threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2)
    mine += __shfl_down_sync(0xffffffff, mine, offset);
  return mine;
}

template <class T>
__device__ T own_share(const T* in, int n, int first, int step) {
  T sum = 0;
  for (int i = first; i < n; i += step) sum += in[i];
  return sum;
}

template <class T>
__global__ void reduce(const T* in, T* out, int n) {
  const T total =
      block_total(own_share(in, n, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x));
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}

__device__ unsigned retired = 0;

__global__ void reduce_once(const int* in, int* out, int n) {
  static __shared__ bool is_last;
  const int total =
      block_total(own_share(in, n, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x));
  if (threadIdx.x == 0) {
    out[blockIdx.x] = total;
    __threadfence();
    is_last = atomicInc(&retired, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  const int all = block_total(own_share(out, gridDim.x, threadIdx.x, blockDim.x));
  if (threadIdx.x == 0) out[0] = all, retired = 0;
}

template <class T>
T* check(const char* name, int n, T* expected) {
  T *in = managed<T>(n), *out = managed<T>(13);
  for (int i = 0; i < n; ++i) *expected += in[i] = next_random() % 100;
  reduce<<<12, 128, 128 * sizeof(T)>>>(in, out, n);
  reduce<T><<<1, 64, 64 * sizeof(T)>>>(out, out + 12, 12);
  CHECK(cudaDeviceSynchronize());
  EXPECT(out[12] == *expected);
  printf("%s: 2 passes agree\n", name);
  return in;
}

int main() {
  int whole = 0;
  double real = 0;
  const int* in = check("int", 5003, &whole);
  check("double", 777, &real);
  int* out = managed<int>(7);
  for (int round = 0; round < 2; ++round) {
    reduce_once<<<7, 64, 64 * sizeof(int)>>>(in, out, 5003);
    CHECK(cudaDeviceSynchronize());
    EXPECT(out[0] == whole);
  }
  puts("the last block agrees, twice");
}

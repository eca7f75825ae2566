// The ways in which a kernel is named, and given its arguments.
// Prints: 1 2 30 7 8 45 12 6 7 100 5 9 4 2 11
// Prints: who, thread 0
#include <device_launch_parameters.h>

#include "helper.h"

struct pair {
  int a, b;
};

namespace ops {
__global__ void put(int* out, int value = 2, const int* extra = nullptr) {
  *out = value + (extra ? *extra : 0);
}
}  // namespace ops

__global__ void overloaded(int* out, int value) { *out = value; }
__global__ void overloaded(int* out, pair p) { *out = p.a * p.b; }

template <int Factor, class T>
__global__ void __launch_bounds__(Factor * 8) times(T* out, T value) {
  *out = Factor * value;
}

template <>
__global__ void times<0, int>(int* out, int) {
  *out = 7;
}

template <class... Ints>
static __global__ void add_all(int* out, Ints... values) {
  *out = (values + ...);
}

template <class F>
__global__ void apply(int* out, F f) {
  *out = f(10);
}

extern "C" __global__ void count_down(int* out, int left) {
  while (left > 0) left -= 2;  // Each thread has a copy.
  atomicAdd(out, 1 + left);
}

__global__ void who() { printf("%s, thread %d\n", __func__, threadIdx.x); }

#define LAUNCH_ONE(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

int main() {
  int* out = managed<int>(15);
  CHECK(cudaMemset(out, 0, 15 * sizeof(int)));
  int* next = out;
  ops::put<<<1, 1>>>(next++, 1, NULL);          // NOLINT(modernize-use-nullptr)
  ::ops::put<<<dim3(1, 1), 1, 0, 0>>>(next++);  // NOLINT(modernize-use-nullptr)
  overloaded<<<1, 1>>>(next++, {5, 6});
  times<0><<<1, 1>>>(next++, 0);
  times<(4 >> 1)><<<(16 >> 4), 1 << 3>>>(next++, 4);
  add_all<<<1, 1>>>(next++, 10, 15, 20);

  void (*table[])(int*, int) = {overloaded, times<3, int>};
  table[1]<<<1, 1>>>(next++, 4);
  if (next != out) (*table[0])<<<1, 1>>>(next++, 6);
  LAUNCH_ONE(overloaded, next++, 7);
  const int offset = 90;
  apply<<<1, 1>>>(next++, [=] __device__(int x) { return x + offset; });
  count_down<<<1, 5>>>(next++, 4);

  int value = 3;
  void* arguments[] = {static_cast<void*>(&next), &value};
  CHECK(cudaLaunchKernel((void*)times<3, int>, 1, 1, arguments, 0, nullptr));
  cudaLaunchConfig_t config{};
  config.gridDim = 2, config.blockDim = 2;
  CHECK(cudaLaunchKernelEx(&config, count_down, ++next, 0));
  next > out ? ops::put<<<1, 1>>>(next + 1) : overloaded<<<1, 1>>>(next + 1, 0);
  switch (value) {
    case 3: overloaded<<<1, 1>>>(next + 2, 11); break;
    default: break;
  }

  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < 15; ++i) printf(i < 14 ? "%d " : "%d\n", out[i]);
  who<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
}

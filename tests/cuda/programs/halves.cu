// A dot product in half2, and bfloat16's functions.
// Prints: dot matches
// Prints: 64 2.719 3 1.414 3 2
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "helper.h"

__global__ void dot(const half2* a, const half2* b, int n, float* result, half* count) {
  half2 sum = __float2half2_rn(0);
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum = __hfma2(__ldg(a + i), b[i], sum);
  sum = __hadd2(sum, __shfl_xor_sync(0xffffffff, sum, 1));
  if (threadIdx.x % 2 == 0) atomicAdd(result, __low2float(sum) + __high2float(sum));
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
  atomicAdd(count, __int2half_rn(1));
#else
  if (threadIdx.x == 0) *count = __int2half_rn(blockDim.x);
#endif
}

__global__ void show(const half* count, float one) {
  printf("%g %.3f %g %.3f %d %d\n", __half2float(*count), __half2float(hexp(__float2half(one))),
         __high2float(h2sqrt(__floats2half2_rn(4 * one, 9))),
         __bfloat162float(hsqrt(__float2bfloat16(2 * one))),
         __half2int_ru(__float2half(2.25f * one)), __half2int_rn(__float2half(2.5f * one)));
}

int main() {
  const int n = 301;
  half2 *a = managed<half2>(n), *b = managed<half2>(n);
  float *result = managed<float>(1), expected = *result = 0;
  half* count = managed<half>(2);
  count[0] = count[1] = __float2half(0);
  for (int i = 0; i < n; ++i) {
    const float x = next_random() % 8, y = next_random() % 8;
    a[i] = __floats2half2_rn(x, 1), b[i] = __floats2half2_rn(y, x);
    expected += x * y + x;
  }
  dot<<<1, 64>>>(a, b, n, result, count);
  CHECK(cudaDeviceSynchronize());
  EXPECT(*result == expected);
  puts("dot matches");
  show<<<1, 1>>>(count, 1);
  CHECK(cudaDeviceSynchronize());
}

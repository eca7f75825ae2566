// Thrust's containers and algorithms, with kernels between them and no wait.
// Prints: sum 328350, largest 9801, first 9801
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "helper.h"

__global__ void square(int* x) { x[threadIdx.x] *= x[threadIdx.x]; }

int main() {
  thrust::device_vector<int> x(100);
  thrust::sequence(x.begin(), x.end());
  square<<<1, 100>>>(thrust::raw_pointer_cast(x.data()));
  const int sum = thrust::reduce(thrust::cuda::par.on(cudaStreamLegacy), x.begin(), x.end());
  const int largest = x.back();
  thrust::sort(x.begin(), x.end(), [] __host__ __device__(int a, int b) { return a > b; });
  int first = 0;
  CHECK(cudaMemcpy(&first, x.data().get(), sizeof first, cudaMemcpyDeviceToHost));
  printf("sum %d, largest %d, first %d\n", sum, largest, first);
}

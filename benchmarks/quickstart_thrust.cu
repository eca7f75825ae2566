// examples/quickstart.cu, written with Thrust: the peer for the compile-time row.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/transform.h>

#include <iostream>

__global__ void add(const float* x, const float* y, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    out[i] = x[i] + y[i];
  }
}

int main() {
  thrust::device_vector<float> x{1, 2, 3};
  thrust::device_vector<float> y(x.size());
  thrust::transform(x.begin(), x.end(), y.begin(), 2 * thrust::placeholders::_1);
  thrust::device_vector<float> out(x.size());
  add<<<1, 256>>>(x.data().get(), y.data().get(), out.data().get(), static_cast<int>(x.size()));
  for (const float value : thrust::host_vector<float>(out)) std::cout << value << ' ';
  std::cout << '\n';
}

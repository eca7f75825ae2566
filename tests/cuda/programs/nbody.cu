// A class that owns its buffers, float4 tiles, and a block size from the occupancy calculator.
// Prints: 150 accelerations match
#include <cmath>
#include <iostream>
#include <vector>

#include "helper.h"

template <class T>
class buffer {
 public:
  explicit buffer(const std::vector<T>& values) : size_(values.size()) {
    CHECK(cudaMalloc(&data_, size_ * sizeof(T)));
    CHECK(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyDefault));
  }
  buffer(const buffer&) = delete;
  ~buffer() { cudaFree(data_); }

  T* data() const { return data_; }
  std::vector<T> fetch() const {
    std::vector<T> values(size_);
    CHECK(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t size_;
};

__device__ __noinline__ float3 pull(float4 on, float4 from, float3 sum) {
  const float3 r = make_float3(from.x - on.x, from.y - on.y, from.z - on.z);
  const float inverse = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + 0.01f);
  const float scale = from.w * inverse * inverse * inverse;
  return {sum.x + r.x * scale, sum.y + r.y * scale, sum.z + r.z * scale};
}

__global__ void __launch_bounds__(64, 2)
    accelerate(const float4* bodies, float3* out, const __grid_constant__ int n) {
  extern __shared__ float4 tile[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = bodies[min(i, n - 1)];
  float3 sum = {0, 0, 0};
  for (int first = 0; first < n; first += blockDim.x) {
    tile[threadIdx.x] =
        first + int(threadIdx.x) < n ? bodies[first + threadIdx.x] : make_float4(0, 0, 0, 0);
    __syncthreads();
    for (unsigned k = 0; k < blockDim.x; ++k) sum = pull(own, tile[k], sum);
    __syncthreads();
  }
  if (i < n) out[i] = sum;
}

struct room_for {
  __host__ __device__ size_t operator()(int threads) const { return threads * sizeof(float4); }
};

int main() {
  const int n = 150;
  const auto uniform = [] { return next_random() % 1000 / 1000.0f; };
  std::vector<float4> bodies(n);
  for (float4& body : bodies) body = {uniform(), uniform(), uniform(), uniform()};
  const buffer<float4> in(bodies);
  const buffer<float3> out{std::vector<float3>(n)};

  int least_grid = 0, block = 0;
  CHECK(cudaFuncSetCacheConfig(accelerate, cudaFuncCachePreferShared));
  CHECK(
      cudaOccupancyMaxPotentialBlockSizeVariableSMem(&least_grid, &block, accelerate, room_for()));
  EXPECT(block > 0 && block <= 64);
  accelerate<<<(n + block - 1) / block, block, block * sizeof(float4)>>>(in.data(), out.data(), n);

  const std::vector<float3> found = out.fetch();
  for (int i = 0; i < n; ++i) {
    double along_y = 0;
    for (const float4& other : bodies) {
      const double distance =
          std::hypot(other.x - bodies[i].x, other.y - bodies[i].y, other.z - bodies[i].z);
      along_y += other.w * (other.y - bodies[i].y) / std::pow(distance * distance + 0.01, 1.5);
    }
    EXPECT(std::abs(found[i].y - along_y) < 0.01);
  }
  std::cout << n << " accelerations match\n";
}

// The nearest of 100 centres to each of 1,000,000 points in 100 dimensions: a step of k-means.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;

constexpr int dimensions = 100;
constexpr int centre_count = 100;

__global__ void find_nearest(da::view<const float, 2> points, da::view<const float, 2> centres,
                             da::view<int> nearest) {
  // Every thread reads every centre, so the block keeps them in shared memory.
  __shared__ da::shared_array<float, centre_count, dimensions> cached;
  for (auto k = threadIdx.x; k < centres.size(); k += blockDim.x) {
    cached.view().flat(k) = centres.flat(k);
  }
  __syncthreads();

  for (auto i : da::grid_stride(nearest.size())) {
    float point[dimensions];  // Numba's cuda.local.array. Unrolled loops keep it in registers.
#pragma unroll
    for (int d = 0; d < dimensions; ++d) point[d] = points(i, d);

    float least = INFINITY;
    int best = 0;
    for (int c = 0; c < centre_count; ++c) {
      float squared = 0;
#pragma unroll
      for (int d = 0; d < dimensions; ++d) {
        const float gap = point[d] - cached(c, d);
        squared += gap * gap;
      }
      if (squared < least) least = squared, best = c;
    }
    nearest[i] = best;
  }
}

void assign_points() {
  const da::index_t n = examples::default_size(1'000'000, 203);
  da::generator random(1);
  const auto points = random.normal<float>({n, dimensions});
  const auto centres = random.normal<float>({centre_count, dimensions});
  da::device_array<int> nearest(n);
  da::launch(find_nearest, da::saturate(), points, centres, nearest);
  std::cout << "nearest centres: " << nearest.slice(da::range(10)) << '\n';

  // On 200 of the points. Rounding may settle a near tie either way, so compare the distances.
  const auto p = points.copy_to_host();
  const auto c = centres.copy_to_host();
  const auto found = nearest.copy_to_host();
  const auto distance = [&](da::index_t i, int centre) {
    double squared = 0;
    for (int d = 0; d < dimensions; ++d) squared += std::pow(double{p(i, d)} - c(centre, d), 2);
    return squared;
  };
  examples::verify("find_nearest", 200, [&](da::index_t sample) {
    const da::index_t i = sample * (n - 1) / 199;
    double least = INFINITY;
    for (int k = 0; k < centre_count; ++k) least = std::min(least, distance(i, k));
    return distance(i, found(i)) <= least * (1 + 1e-5);
  });
}

int main() { return examples::run_recipe(assign_points); }

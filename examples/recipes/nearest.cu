// The nearest of 100 centres to each of 1,000,000 points in 100 dimensions. No distance is stored.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;
using da::_, da::axis, da::newaxis;

constexpr int dimensions = 100;
constexpr int centre_count = 100;

void assign_points() {
  const auto find_nearest = da::fuse([](auto points, auto centres) {
    return argmin(sum(square(points(_, newaxis) - centres), axis(2)), axis(1));
  });

  const da::index_t n = examples::default_size(1'000'000, 203);
  da::generator random(1);
  const auto points = random.normal<float>({n, dimensions});
  const auto centres = random.normal<float>({centre_count, dimensions});
  const da::device_array nearest = find_nearest(points, centres);
  std::cout << explain(find_nearest(points, centres)) << "nearest centres: " << nearest({_, 10})
            << '\n';

  // On 200 of the points. Rounding may settle a near tie either way, so compare the distances.
  const auto p = points.copy_to_host();
  const auto c = centres.copy_to_host();
  const auto found = nearest.copy_to_host();
  const auto distance = [&](da::index_t i, da::index_t centre) {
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

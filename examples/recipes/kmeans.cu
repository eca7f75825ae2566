// Lloyd's k-means, with no kernel: a fused search for the nearest centre, and two scatters.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;
using da::_, da::axis, da::newaxis;

using matrix = da::device_array<double, 2>;

/// Moves each centre to the mean of its points. One that has none stays.
void lloyd_step(const matrix& points, matrix& centres) {
  const auto nearest = da::fuse(
      [](auto p, auto c) { return argmin(sum(square(p(_, newaxis) - c), axis(2)), axis(1)); });
  const da::device_array labels = nearest(points, centres);
  auto sums = da::zeros_like(centres);
  auto counts = da::zeros<int>(centres.shape(0));
  add_at(sums, labels, points);
  add_at(counts, labels, 1);
  centres[counts > 0] = sums / counts(_, newaxis);
}

void host_step(const da::host_array<double, 2>& points, da::host_array<double, 2>& centres) {
  const auto [k, dimensions] = centres.shape();
  std::vector<double> sums(centres.size());
  std::vector<int> counts(k);
  for (da::index_t i = 0; i < points.shape(0); ++i) {
    std::vector<double> squared(k);
    for (da::index_t j = 0; j < centres.size(); ++j)
      squared[j / dimensions] += std::pow(points(i, j % dimensions) - centres[j], 2);
    const auto label = std::min_element(squared.begin(), squared.end()) - squared.begin();
    ++counts[label];
    for (da::index_t d = 0; d < dimensions; ++d) sums[label * dimensions + d] += points(i, d);
  }
  for (da::index_t j = 0; j < centres.size(); ++j) {
    if (counts[j / dimensions] > 0) centres[j] = sums[j] / counts[j / dimensions];
  }
}

void cluster() {
  const da::index_t n = examples::default_size(50'000, 150);
  const int k = 12, dimensions = 5;
  da::generator random(4);
  const auto sources = random.normal<double>({k, dimensions});
  const matrix points =
      3 * sources[random.integers<int>(0, k, n)] + random.normal<double>({n, dimensions});
  matrix centres = points({_, k}).copy();

  const auto host_points = points.copy_to_host();
  auto expected = centres.copy_to_host();
  for (int step = 0; step < 5; ++step) {
    lloyd_step(points, centres);
    host_step(host_points, expected);
  }
  std::cout << "first centre: " << centres[0] << '\n';
  const auto found = centres.copy_to_host();
  examples::verify("lloyd_step", found.size(),
                   [&](da::index_t i) { return examples::is_close(found[i], expected[i], 1e-9); });
}

int main() { return examples::run_recipe(cluster); }

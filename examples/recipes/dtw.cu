// Dynamic time warping between every pair of time series. Each thread needs a row of scratch whose
// length is known only at run time, so the rows are one array, with a column for each thread.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;

__global__ void warp_distances(da::view<const float, 2> series, da::strided_view<float, 2> scratch,
                               da::view<float, 2> distances) {
  const auto costs = scratch.row(da::global_index());
  const da::index_t length = series.shape(1);
  for (auto [a, b] : da::grid_stride(distances.shape())) {
    if (b < a) continue;
    for (da::index_t j = 0; j < length; ++j) costs[j] = INFINITY;
    for (da::index_t i = 0; i < length; ++i) {
      float diagonal = i == 0 ? 0 : INFINITY;
      float left = INFINITY;
      for (da::index_t j = 0; j < length; ++j) {
        const float above = costs[j];
        left = fabsf(series(a, i) - series(b, j)) + fminf(diagonal, fminf(above, left));
        costs[j] = left;
        diagonal = above;
      }
    }
    distances(a, b) = distances(b, a) = costs[length - 1];
  }
}

/// The textbook's whole table.
double reference_distance(const da::host_array<float, 2>& series, da::index_t a, da::index_t b) {
  const da::index_t length = series.shape(1);
  da::host_array<double, 2> table({length + 1, length + 1});
  std::ranges::fill(table, INFINITY);
  table(0, 0) = 0;
  for (da::index_t i = 0; i < length; ++i) {
    for (da::index_t j = 0; j < length; ++j) {
      table(i + 1, j + 1) = std::abs(double{series(a, i)} - series(b, j)) +
                            std::min({table(i, j), table(i + 1, j), table(i, j + 1)});
    }
  }
  return table(length, length);
}

void compare_series() {
  const da::index_t count = examples::default_size(1'001, 25);
  const da::index_t length = examples::default_size(150, 13);
  const auto series = da::generator(5).normal<float>({count, length});

  const int blocks = 2 * da::current_device().multiprocessors;
  const int threads = 64;
  da::device_array<float, 2> scratch({length, blocks * threads});
  da::device_array<float, 2> distances({count, count});
  // Transposed, a thread's scratch is a row, while a warp's accesses still lie side by side.
  da::launch(warp_distances, {blocks, threads}, series, scratch.transpose(), distances);
  std::cout << distances({0, 4}, {0, 4}) << '\n';

  const auto host = series.copy_to_host();
  const auto found = distances.copy_to_host();
  examples::verify("warp_distances", 300, [&](da::index_t sample) {
    const da::index_t pair = sample * (count * count - 1) / 299;
    const double expected = reference_distance(host, pair / count, pair % count);
    return examples::is_close(found[pair], expected, 1e-5 * expected);
  });
}

int main() { return examples::run_recipe(compare_series); }

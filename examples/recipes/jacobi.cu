// Jacobi sweeps for Laplace's equation, in NumPy's slices. Each sweep is one kernel.
#include <devarray/devarray.cuh>

#include "recipe.cuh"

namespace da = devarray;
using da::_;

void sweep(const da::device_array<double, 2>& u, da::device_array<double, 2>& next) {
  next({1, -1}, {1, -1}) =
      0.25 * (u({_, -2}, {1, -1}) + u({2, _}, {1, -1}) + u({1, -1}, {_, -2}) + u({1, -1}, {2, _}));
}

void relax() {
  const da::index_t rows = examples::default_size(301, 7);
  const da::index_t cols = examples::default_size(203, 10);
  auto u = da::zeros<double>({rows, cols});
  u(0, _) = sin(da::linspace<double>(0, M_PI, cols));
  u(_, -1) = 0.5;
  auto expected = u.copy_to_host();

  auto next = u.copy();
  int sweeps = 0;
  do {
    sweep(u, next);
    std::swap(u, next);
    ++sweeps;
  } while (max(abs(u - next)).item() > 1e-3);
  std::cout << sweeps << " sweeps\n";

  for (int k = 0; k < sweeps; ++k) {
    const std::vector<double> old(expected.begin(), expected.end());
    for (da::index_t i = 1; i < rows - 1; ++i) {
      for (da::index_t at = i * cols + 1; at < (i + 1) * cols - 1; ++at) {
        expected[at] = (old[at - cols] + old[at + cols] + old[at - 1] + old[at + 1]) / 4;
      }
    }
  }
  const auto found = u.copy_to_host();
  examples::verify("sweep", found.size(),
                   [&](da::index_t i) { return examples::is_close(found[i], expected[i], 1e-12); });
}

int main() { return examples::run_recipe(relax); }

// Solves Poisson's equation by conjugate gradients, with ufuncs and reductions only. The scalars
// stay on the device, so an iteration never waits, and is captured once as a graph.
#include <devarray/devarray.cuh>

#include <random>

#include "recipe.cuh"

namespace da = devarray;
using da::_, da::ellipsis;

/// The x with 4 x - (its four neighbours) = b, and zeros beyond the edges.
da::device_array<double, 2> solve(const da::device_array<const double, 2>& b, double tolerance) {
  const auto [rows, cols] = b.shape();
  auto x = da::zeros_like(b);
  auto r = b.copy();
  auto framed = da::zeros<double>({rows + 2, cols + 2});
  auto p = framed({1, -1}, {1, -1});
  p(_) = r;
  auto residual = da::dot(r, r);

  da::graph iteration = da::capture([&] {
    const da::device_array q = 4 * p - framed({_, -2}, {1, -1}) - framed({2, _}, {1, -1}) -
                               framed({1, -1}, {_, -2}) - framed({1, -1}, {2, _});
    const da::device_array alpha = where(residual > 0, residual / dot(p, q), 0);
    x += alpha * p;
    r -= alpha * q;
    const auto next = da::dot(r, r);
    p(_) = r + where(residual > 0, next / residual, 0) * p;
    residual(ellipsis) = next;  // In place: a replay writes the same memory each time.
  });

  const double goal = tolerance * tolerance * residual.item();
  da::index_t count = 0;
  for (; residual.item() > goal && count < b.size(); count += 10) {
    for (int i = 0; i < 10; ++i) iteration.launch();
  }
  std::cout << count << " iterations\n";
  return x;
}

void recover_a_known_field() {
  const da::index_t rows = examples::default_size(513, 7);
  const da::index_t cols = examples::default_size(1'001, 10);
  std::mt19937 engine(9);
  da::host_array<double, 2> known({rows, cols});
  for (double& value : known) value = std::normal_distribution()(engine);

  const auto at = [&](da::index_t i, da::index_t j) {
    return i >= 0 && i < rows && j >= 0 && j < cols ? known(i, j) : 0;
  };
  da::host_array<double, 2> b({rows, cols});
  for (da::index_t i = 0; i < rows; ++i) {
    for (da::index_t j = 0; j < cols; ++j) {
      b(i, j) = 4 * at(i, j) - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1);
    }
  }

  const auto x = solve(da::to_device(b), 1e-12).copy_to_host();
  examples::verify("solve", x.size(),
                   [&](da::index_t i) { return examples::is_close(x[i], known[i], 1e-6); });
}

int main() { return examples::run_recipe(recover_a_known_field); }

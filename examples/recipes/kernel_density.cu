// The log of a Gaussian kernel density estimate, by log-sum-exp. No matrix of distances is stored.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;
using da::_, da::axis, da::keepdims, da::newaxis;

constexpr int dimensions = 4;

void estimate() {
  const auto log_density = da::fuse([](auto queries, auto samples, double bandwidth) {
    auto z = sum(square(queries(_, newaxis) - samples), axis(2)) * (-0.5 / (bandwidth * bandwidth));
    auto top = max(z, keepdims(1));
    return log(mean(exp(z - top), axis(1))) + top(_, 0) -
           dimensions * std::log(bandwidth * std::sqrt(2 * M_PI));
  });

  const da::index_t n = examples::default_size(100'000, 150);
  const double bandwidth = 0.3;
  da::generator random(3);
  const auto samples = random.normal<float>({n, dimensions});
  const da::device_array queries =
      2 * random.normal<float>({examples::default_size(20'000, 20), dimensions});
  const da::device_array result = log_density(queries, samples, bandwidth);
  std::cout << explain(log_density(queries, samples, bandwidth)) << result({_, 4}) << '\n';

  // At 20 of the queries. In double, even a far query's terms don't vanish.
  const auto q = queries.copy_to_host();
  const auto s = samples.copy_to_host();
  examples::verify("log_density", 20, [&](da::index_t sample) {
    const da::index_t i = sample * (q.shape(0) - 1) / 19;
    double total = 0;
    for (da::index_t j = 0; j < n; ++j) {
      double squared = 0;
      for (int d = 0; d < dimensions; ++d) squared += std::pow(double{q(i, d)} - s(j, d), 2);
      total += std::exp(-squared / (2 * bandwidth * bandwidth));
    }
    const double volume = std::pow(2 * M_PI * bandwidth * bandwidth, dimensions / 2.0);
    return examples::is_close(result.at(i), std::log(total / double(n) / volume), 1e-4);
  });
}

int main() { return examples::run_recipe(estimate); }

// Leapfrog steps of bodies under gravity. Every pair's pull is one fused formula, and one kernel.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;
using da::_, da::axis, da::keepdims, da::newaxis;

constexpr float softening = 0.01F;
constexpr float dt = 0.01F;

void orbit() {
  const auto accelerations = da::fuse([](auto x, auto mass) {
    auto d = x - x(_, newaxis);  // d(i, j) points from body i to body j.
    auto r2 = sum(square(d), keepdims(2)) + softening;
    return sum(d * (mass(_, newaxis) * rsqrt(r2 * r2 * r2)), axis(1));
  });

  const da::index_t n = examples::default_size(30'001, 70);
  da::generator random(2);
  const da::device_array mass = random.uniform<float>(n) / n;
  auto x = random.normal<float>({n, 3});
  auto v = da::zeros_like(x);
  for (int step = 0; step < 5; ++step) {
    v += dt * accelerations(x, mass);
    x += dt * v;
  }
  std::cout << "momentum: " << sum(mass(_, newaxis) * v, axis(0)) << '\n';

  // The pull on 50 of the bodies, where they are now.
  const auto found = accelerations(x, mass).copy_to_host();
  const auto p = x.copy_to_host();
  const auto m = mass.copy_to_host();
  examples::verify("accelerations", 150, [&](da::index_t sample) {
    const da::index_t i = sample / 3 * (n - 1) / 49;
    double pull = 0;
    for (da::index_t j = 0; j < n; ++j) {
      double r2 = softening;
      for (int k = 0; k < 3; ++k) r2 += std::pow(double{p(j, k)} - p(i, k), 2);
      pull += (double{p(j, sample % 3)} - p(i, sample % 3)) * m(j) * std::pow(r2, -1.5);
    }
    return examples::is_close(found(i, sample % 3), pull, 1e-6);
  });
}

int main() { return examples::run_recipe(orbit); }

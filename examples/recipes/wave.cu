// A wave in three dimensions, through a medium whose speed varies: two fields and a coefficient.
#include <devarray/random.cuh>
#include <devarray/stencil.cuh>

#include "recipe.cuh"

#include <cuda/std/tuple>

namespace da = devarray;

struct leapfrog {
  using field = da::window<float, 3>;

  __device__ cuda::std::tuple<float, float> operator()(field u, field before, field speed) const {
    const float curvature = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) +
                            u(0, 0, 1) - 6 * u(0, 0, 0);
    return {2 * u(0, 0, 0) - before(0, 0, 0) + da::square(speed(0, 0, 0)) * curvature, u(0, 0, 0)};
  }
};

void propagate() {
  const da::index_t n = examples::default_size(150, 7);
  const int steps = examples::default_size(100, 6);
  auto u = da::zeros<float>({n, n, n});
  u(n / 2, n / 3, n / 2) = 1;
  auto before = u.copy();
  da::device_array speed = 0.2F + 0.1F * da::generator(1).uniform<float>(u.shape());
  speed({n / 2, da::_}) += 0.2F;  // A faster layer.

  const auto start = u.to_vector();
  da::stencil(leapfrog(), da::boundary::fixed).iterate(steps, u, before, speed);
  std::cout << "the largest displacement is " << max(abs(u)).item() << '\n';

  std::vector<double> now(start.begin(), start.end());
  std::vector<double> other = now;
  const auto c = speed.to_vector();
  for (int step = 0; step < steps; ++step, std::swap(now, other)) {
    for (da::index_t line = n; line < n * n - n; ++line) {
      if (line % n == 0 || line % n == n - 1) continue;
      for (da::index_t at = line * n + 1; at < line * n + n - 1; ++at) {
        double curvature = 0;
        for (const da::index_t stride : {n * n, n, da::index_t{1}})
          curvature += now[at - stride] - 2 * now[at] + now[at + stride];
        other[at] = 2 * now[at] - other[at] + double{c[at]} * c[at] * curvature;
      }
    }
  }
  const auto found = u.to_vector();
  examples::verify("the wave", u.size(),
                   [&](da::index_t i) { return examples::is_close(found[i], now[i], 1e-5); });
}

int main() { return examples::run_recipe(propagate); }

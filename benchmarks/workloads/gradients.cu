// A fixed number of conjugate-gradient steps on Poisson's equation, with zeros past the edges.
#include <devarray/stencil.cuh>

#include "workload.cuh"

namespace da = devarray;

using grid = da::device_array<double, 2>;

grid solve(grid r, int steps) {
  const auto rule = [] DEVARRAY_LAMBDA(da::window<double, 2> w) {
    return 4 * w(0, 0) - (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
  };
  const auto laplacian = da::stencil(rule, da::boundary::constant(0));
  const auto turn = da::fuse([](auto sum, auto way, auto rest, auto alpha, auto beta) {
    return std::tuple(sum + alpha * way, rest + beta * way);
  });
  auto x = da::zeros_like(r), p = r.copy();
  auto residual = dot(r, r);
  for (int step = 0; step < steps; ++step) {
    const da::device_array alpha = residual / dot(p, laplacian(p));
    r -= alpha * laplacian(p);
    const auto before = std::exchange(residual, dot(r, r));
    std::tie(x, p) = eval(turn(x, p, r, alpha, residual / before));
  }
  return x;
}

int main() { return workloads::run(solve); }

// A fixed number of conjugate-gradient steps on Poisson's equation, with zeros past the edges.
#include <devarray/stencil.cuh>

#include "workload.cuh"

namespace da = devarray;

using grid = da::device_array<double, 2>;

grid solve(grid r, int steps) {
  const auto laplacian = [] DEVARRAY_LAMBDA(da::window<double, 2> w) {
    return 4 * w(0, 0) - (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
  };
  auto x = da::zeros_like(r), p = r.copy();
  auto residual = dot(r, r);
  for (int step = 0; step < steps; ++step) {
    const grid q = da::stencil(laplacian, da::boundary::constant(0))(p);
    const da::device_array alpha = residual / dot(p, q);
    x += alpha * p;
    r -= alpha * q;
    const auto before = std::exchange(residual, dot(r, r));
    p = r + residual / before * p;
  }
  return x;
}

int main() { return workloads::run(solve); }

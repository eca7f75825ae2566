// Flow in a cavity whose first row slides, with Jacobi sweeps for pressure. Cells are 1 wide.
#include <cuda/std/tuple>
#include <devarray/stencil.cuh>

#include "workload.cuh"

namespace da = devarray;

using grid = da::device_array<double, 2>;
using field = da::window<double, 2>;

constexpr double dt = 0.1;

__host__ __device__ inline double dx(field a) { return 0.5 * (a(0, 1) - a(0, -1)); }
__host__ __device__ inline double dy(field a) { return 0.5 * (a(1, 0) - a(-1, 0)); }
__host__ __device__ inline double around(field a) {
  return a(-1, 0) + a(1, 0) + a(0, -1) + a(0, 1);
}

grid solve(grid u, int steps, int sweeps) {
  const auto source = [] DEVARRAY_LAMBDA(field, field x, field y) {
    return (dx(x) + dy(y)) / dt - dx(x) * dx(x) - 2 * dy(x) * dx(y) - dy(y) * dy(y);
  };
  const auto relax = [] DEVARRAY_LAMBDA(field q, field f) { return 0.25 * (around(q) - f(0, 0)); };
  const auto advance = [] DEVARRAY_LAMBDA(field x, field y, field q) {
    const auto moved = [&](field a, double slope) {
      return a(0, 0) + dt * (around(a) - 4 * a(0, 0) - x(0, 0) * dx(a) - y(0, 0) * dy(a) - slope);
    };
    return cuda::std::tuple(moved(x, dx(q)), moved(y, dy(q)));
  };

  auto v = da::zeros_like(u), p = da::zeros_like(u), b = da::zeros_like(u);
  for (int step = 0; step < steps; ++step) {
    b = da::stencil(source, da::boundary::fixed)(b, u, v);
    da::stencil(relax, da::boundary::edge).iterate(sweeps, p, b);
    std::tie(u, v) = eval(da::stencil(advance, da::boundary::fixed)(u, v, p));
  }
  return v;
}

int main() { return workloads::run(solve); }

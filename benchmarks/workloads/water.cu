// Shallow water on a staggered grid that wraps.
#include <cuda/std/tuple>
#include <devarray/stencil.cuh>

#include "workload.cuh"

namespace da = devarray;

using grid = da::device_array<float, 2>;
using field = da::window<float, 2>;

grid solve(grid height, int steps) {
  const auto flow = [] DEVARRAY_LAMBDA(field h, field u, field v) {
    const auto next = [&](int i, int j) {
      return h(i, j) - 0.1F * (u(i, j) - u(i, j - 1) + v(i, j) - v(i - 1, j));
    };
    const float here = next(0, 0);
    return cuda::std::tuple(here, u(0, 0) - 0.98F * (next(0, 1) - here),
                            v(0, 0) - 0.98F * (next(1, 0) - here));
  };
  auto right = da::zeros_like(height), down = da::zeros_like(height);
  da::stencil(flow, da::boundary::wrap).iterate(steps, height, right, down);
  return height;
}

int main() { return workloads::run(solve); }

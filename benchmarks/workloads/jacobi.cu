// Jacobi sweeps for Laplace's equation, with fixed edges.
#include <devarray/stencil.cuh>

#include "workload.cuh"

namespace da = devarray;

using plate = da::device_array<double, 2>;

plate solve(plate u, int sweeps) {
  const auto relax = [] DEVARRAY_LAMBDA(da::window<double, 2> w) {
    return 0.25 * (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
  };
  da::stencil(relax, da::boundary::fixed).iterate(sweeps, u);
  return u;
}

int main() { return workloads::run(solve); }

// Explicit steps of the heat equation in a cube whose faces are held at 0.
#include <devarray/stencil.cuh>

#include "workload.cuh"

namespace da = devarray;

using cube = da::device_array<float, 3>;

cube solve(cube u, int steps) {
  const auto diffuse = [] DEVARRAY_LAMBDA(da::window<float, 3> w) {
    return 0.4F * w(0, 0, 0) +
           0.1F * (w(-1, 0, 0) + w(1, 0, 0) + w(0, -1, 0) + w(0, 1, 0) + w(0, 0, -1) + w(0, 0, 1));
  };
  da::stencil(diffuse, da::boundary::constant(0)).iterate(steps, u);
  return u;
}

int main() { return workloads::run(solve); }

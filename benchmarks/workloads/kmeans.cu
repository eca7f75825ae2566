// Lloyd's steps of k-means. A centre with no points stays where it is.
#include <devarray/devarray.cuh>

#include "workload.cuh"

namespace da = devarray;
using da::_, da::axis, da::newaxis;

using matrix = da::device_array<float, 2>;

matrix solve(matrix points, matrix centres, int steps) {
  const auto nearest = da::fuse(
      [](auto p, auto c) { return argmin(sum(square(p(_, newaxis) - c), axis(2)), axis(1)); });
  for (int step = 0; step < steps; ++step) {
    const da::device_array labels = nearest(points, centres);
    auto sums = da::zeros_like(centres);
    auto counts = da::zeros<int>(centres.shape(0));
    add_at(sums, labels, points);
    add_at(counts, labels, 1);
    centres[counts > 0] = sums / counts(_, newaxis);
  }
  return centres;
}

int main() { return workloads::run(solve); }

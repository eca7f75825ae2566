// The velocities of bodies that fall together from rest, under softened gravity.
#include <devarray/devarray.cuh>

#include "workload.cuh"

namespace da = devarray;
using da::_, da::axis, da::keepdims, da::newaxis;

using vectors = da::device_array<float, 2>;

vectors solve(vectors x, da::device_array<float> mass, int steps) {
  const auto pull = da::fuse([](auto p, auto m) {
    auto d = p - p(_, newaxis);
    auto r2 = sum(square(d), keepdims(2)) + 0.01F;
    return sum(d * (m(_, newaxis) * rsqrt(r2 * r2 * r2)), axis(1));
  });
  auto v = da::zeros_like(x);
  for (int step = 0; step < steps; ++step) {
    v += 0.01 * pull(x, mass);
    x += 0.01 * v;
  }
  return v;
}

int main() { return workloads::run(solve); }

// Monte Carlo prices of Asian calls on a stock that starts at 1, for a year at 5% and 20%.
#include <devarray/random.cuh>

#include "workload.cuh"

namespace da = devarray;
using da::_, da::axis, da::newaxis;

da::device_array<float> solve(da::device_array<float> strikes, int paths, int steps) {
  const double dt = 1.0 / steps;
  const auto advance = da::fuse([=](auto s, auto mean_so_far, auto z) {
    auto next = s * exp(0.03 * dt + 0.2 * std::sqrt(dt) * z);
    return std::tuple(next, mean_so_far + dt * next);
  });
  da::generator random(1);
  auto price = da::ones<float>(paths), average = da::zeros<float>(paths);
  for (int step = 0; step < steps; ++step)
    std::tie(price, average) = eval(advance(price, average, random.normal<float>(paths, da::lazy)));
  return std::exp(-0.05) * mean(maximum(average - strikes(_, newaxis), 0), axis(1));
}

int main() { return workloads::run(solve); }

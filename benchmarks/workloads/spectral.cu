// Semi-implicit spectral steps of the Cahn-Hilliard equation. `k2` has the squared wavenumbers.
#include <devarray/fft.cuh>

#include "workload.cuh"

namespace da = devarray;

using grid = da::device_array<float, 2>;

grid solve(grid u, grid k2, int steps) {
  auto spectrum = da::fft::rfft2(u);
  for (int step = 0; step < steps; ++step) {
    spectrum = (spectrum - 0.1 * k2 * da::fft::rfft2(u * u * u - u)) / (1 + 0.1 * square(k2));
    u = da::fft::irfft2(spectrum);
  }
  return u;
}

int main() { return workloads::run(solve); }

// A weather model's horizontal diffusion: fourth order, with limited fluxes, on each level.
#include <devarray/stencil.cuh>

#include "workload.cuh"

namespace da = devarray;
using da::_;

using field = da::device_array<double, 3>;

struct diffusion {
  __device__ double operator()(da::window<double, 3, 2> u, da::window<double, 3> rate) const {
    const auto laplacian = [&](int i, int j) {
      return 4 * u(0, i, j) - (u(0, i - 1, j) + u(0, i + 1, j) + u(0, i, j - 1) + u(0, i, j + 1));
    };
    const auto flux = [&](int i, int j) {
      const double f = laplacian(i, j) - laplacian(0, 0);
      return f * (u(0, i, j) - u(0, 0, 0)) > 0 ? 0 : f;
    };
    return u(0, 0, 0) - rate(0, 0, 0) * (flux(-1, 0) + flux(1, 0) + flux(0, -1) + flux(0, 1));
  }
};

field solve(field u, field rate) {
  return eval(da::stencil(diffusion(), da::boundary::edge)(u, rate))(_, {2, -2}, {2, -2});
}

int main() { return workloads::run(solve); }

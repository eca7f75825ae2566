// Ours allocate, and find or make their plans. The peers have everything ready.
#include "harness.cuh"

#include <devarray/fft.cuh>
#include <devarray/linalg.cuh>

namespace bench {
namespace {

void require_zero(int status) {
  if (status != 0)
    throw std::runtime_error("the peer's call failed with " + std::to_string(status));
}

result transform_square() {
  constexpr int side = 4096;
  using complex = cuda::std::complex<float>;
  const da::device_array<complex> flat =
      random_array<float>(side * side, 1) + complex(0, 1) * random_array<float>(side * side, 1);
  const auto x = flat.reshape({side, side});
  auto out = da::empty_like(x);
  cufftHandle plan = 0;
  require_zero(cufftPlan2d(&plan, side, side, CUFFT_C2C));
  const auto theirs = [plan, from = const_cast<complex*>(x.data()), to = out.data()] {
    require_zero(cufftXtExec(plan, from, to, CUFFT_FORWARD));
  };
  theirs();
  require_near("fft2", da::fft::fft2(x).at(0, 0).real(), sum(real(x)).item(), 1e-5);
  examples::verify("fft2", 1,
                   [&](da::index_t) { return max(abs(da::fft::fft2(x) - out)).item() < 1; });
  const result timed = compare([&] { static_cast<void>(da::fft::fft2(x)); }, theirs);
  cufftDestroy(plan);
  return timed;
}

result solve_one_side() {
  constexpr int n = 8192;
  const auto a = random_array<double>(n * n, 1).reshape({n, n});
  const auto b = random_array<double>(n, 1);
  // cuSOLVER overwrites its inputs, so each call copies them back, already by columns.
  const auto by_columns = a.transpose().copy();
  auto factors = da::empty_like(a);
  auto x = da::empty_like(b);
  da::device_array<int> pivots(n + 1);
  cusolverDnHandle_t solver = nullptr;
  require_zero(cusolverDnCreate(&solver));
  int room = 0;
  require_zero(cusolverDnDgetrf_bufferSize(solver, n, n, factors.data(), n, &room));
  da::device_array<double> space(room);
  const auto theirs = [&] {
    factors(_) = by_columns;
    x(_) = b;
    require_zero(cusolverDnDgetrf(solver, n, n, factors.data(), n, space.data(), pivots.data(),
                                  pivots.data() + n));
    require_zero(cusolverDnDgetrs(solver, CUBLAS_OP_N, n, 1, factors.data(), n, pivots.data(),
                                  x.data(), n, pivots.data() + n));
  };
  const auto verify = [&](const char* side, const da::device_array<double>& found) {
    examples::verify(
        side, 1, [&](da::index_t) { return max(abs(dot(a, found, axis(1)) - b)).item() < 1e-7; });
  };
  theirs();
  verify("cuSOLVER", x);
  verify("solve", da::solve(a, b));
  const result timed = compare([&] { static_cast<void>(da::solve(a, b)); }, theirs, sweep_rounds);
  cusolverDnDestroy(solver);
  return timed;
}

}  // namespace

std::vector<row> vendor_rows() {
  return {{"fft/c64/4096x4096", "cuFFT with a ready plan", transform_square},
          {"solve/f64/8192", "cuSOLVER's getrf and getrs", solve_one_side}};
}

}  // namespace bench

// Poisson's equation on a periodic square, by Fourier transform: in frequencies, the Laplacian is a
// product.
#include <devarray/fft.cuh>

#include "recipe.cuh"

namespace da = devarray;
using da::_, da::newaxis;

/// The `u` of mean 0 whose Laplacian is `f`, on the unit square.
da::device_array<double, 2> solve_poisson(const da::device_array<double, 2>& f) {
  const auto [rows, cols] = f.shape();
  const auto ky = da::fft::fftfreq(rows, 1 / (2 * M_PI * double(rows)));
  const auto kx = da::fft::rfftfreq(cols, 1 / (2 * M_PI * double(cols)));
  auto spectrum = da::fft::rfft2(f);
  spectrum /= -(square(ky(_, newaxis)) + square(kx));
  spectrum(0, 0) = 0;
  return da::fft::irfft2(spectrum, {.n = {rows, cols}});
}

void recover_waves() {
  const da::index_t rows = examples::default_size(2'048, 12);
  const da::index_t cols = examples::default_size(3'001, 15);
  const auto [x, y] = meshgrid(da::linspace<double>(0, 2 * M_PI, cols, da::endpoint::excluded),
                               da::linspace<double>(0, 2 * M_PI, rows, da::endpoint::excluded));
  const auto u = solve_poisson(-4 * M_PI * M_PI * 13 * sin(2 * x) * cos(3 * y)).copy_to_host();
  std::cout << "u(0, 1) = " << u(0, 1) << '\n';

  examples::verify("solve_poisson", u.size(), [&](da::index_t at) {
    const da::index_t row = at / cols;
    const double expected = std::sin(4 * M_PI * double(at % cols) / double(cols)) *
                            std::cos(6 * M_PI * double(row) / double(rows));
    return examples::is_close(u[at], expected, 1e-12);
  });
}

int main() { return examples::run_recipe(recover_waves); }

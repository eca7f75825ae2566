// The Mandelbrot set by masks: only the points that haven't escaped are written.
#include <devarray/devarray.cuh>

#include <complex>
#include <cuda/std/complex>

#include "recipe.cuh"

namespace da = devarray;
using da::_, da::newaxis;

using complex = cuda::std::complex<double>;
constexpr int most_steps = 20;

/// How many steps each point takes to leave the circle of radius 2.
da::device_array<int, 2> escape_times(const da::device_array<complex, 2>& c) {
  auto z = da::zeros_like(c);
  auto times = da::zeros<int>(c.shape());
  for (int step = 0; step < most_steps; ++step) {
    const da::device_array inside = abs(z) <= 2;
    z[inside] = square(z) + c;
    times[inside] += 1;
  }
  return times;
}

void draw() {
  const auto x = da::linspace<double>(-1.9, 0.6, examples::default_size(1'200, 60));
  const auto y = da::linspace<double>(-1.1, 1.1, examples::default_size(880, 22));
  const da::device_array c = x + y(_, newaxis) * complex(0, 1);
  const auto times = escape_times(c);

  const auto shown = times({_, _, times.shape(0) / 22}, {_, _, times.shape(1) / 60}).copy_to_host();
  for (da::index_t i = 0; i < shown.size(); ++i) {
    std::cout << " .:-=+#"[shown[i] * 6 / most_steps] << (i % 60 == 59 ? "\n" : "");
  }

  const auto points = c.copy_to_host();
  const auto found = times.copy_to_host();
  examples::verify("escape_times", found.size(), [&](da::index_t i) {
    const std::complex<double> point(points[i].real(), points[i].imag());
    int steps = 0;
    for (std::complex<double> z; steps < most_steps && std::abs(z) <= 2; ++steps) z = z * z + point;
    return found[i] == steps;
  });
}

int main() { return examples::run_recipe(draw); }

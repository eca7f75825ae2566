// The Lomb-Scargle periodogram of unevenly spaced samples, in float and double from one template.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;

template <std::floating_point T>
__global__ void lomb_scargle(da::view<const T> t, da::view<const T> y, da::view<const T> omega,
                             da::view<T> power) {
  for (auto k : da::grid_stride(omega.size())) {
    T yc = 0, ys = 0, cc = 0, ss = 0, cs = 0;
    for (da::index_t i = 0; i < t.size(); ++i) {
      const T c = da::cos(omega[k] * t[i]);
      const T s = da::sin(omega[k] * t[i]);
      yc += y[i] * c, ys += y[i] * s, cc += c * c, ss += s * s, cs += c * s;
    }
    // Half the sum of squares that the best-fitting sinusoid explains.
    power[k] = (yc * yc * ss - 2 * yc * ys * cs + ys * ys * cc) / (2 * (cc * ss - cs * cs));
  }
}

/// Scargle's own form, with the shift in time that makes the sine and cosine orthogonal.
template <std::floating_point T>
double reference_power(const std::vector<T>& t, const std::vector<T>& y, double omega) {
  double sines = 0, cosines = 0, yc = 0, ys = 0, cc = 0, ss = 0;
  for (const T time : t) sines += sin(2 * omega * time), cosines += cos(2 * omega * time);
  for (std::size_t i = 0; i < t.size(); ++i) {
    const double phase = omega * t[i] - atan2(sines, cosines) / 2;
    yc += y[i] * cos(phase), cc += cos(phase) * cos(phase);
    ys += y[i] * sin(phase), ss += sin(phase) * sin(phase);
  }
  return (yc * yc / cc + ys * ys / ss) / 2;
}

template <std::floating_point T>
void find_period(const char* type, double tolerance) {
  const da::index_t samples = examples::default_size(2'001, 101);
  const da::index_t count = examples::default_size(100'003, 203);
  da::generator random(4);
  const da::device_array t = 30 * random.uniform<T>(samples);
  const da::device_array y = 2 * sin(1.7 * t + 1) + random.normal<T>(samples);
  const auto omega = da::linspace<T>(0.1, 10, count);

  da::device_array<T> power(count);
  const int blocks = 8 * da::current_device().multiprocessors;
  const auto best = da::autotune(lomb_scargle<T>, {{blocks, 64}, {blocks, 128}, {blocks, 256}}, t,
                                 y, omega, power);
  da::launch(lomb_scargle<T>, best, t, y, omega, power);
  std::cout << type << ": blocks of " << best.block.x << ", "
            << da::kernel_info(lomb_scargle<T>).registers
            << " registers a thread; a signal at 1.7 peaks at "
            << omega.at(da::argmax(power).item()) << '\n';

  const auto times = t.to_vector();
  const auto values = y.to_vector();
  examples::verify(type, 100, [&](da::index_t sample) {
    const da::index_t k = sample * (count - 1) / 99;
    const double expected = reference_power(times, values, omega.at(k));
    return examples::is_close(power.at(k), expected, tolerance * (1 + expected));
  });
}

void find_period_in_both_types() {
  find_period<float>("float", 1e-3);
  find_period<double>("double", 1e-10);
}

int main() { return examples::run_recipe(find_period_in_both_types); }

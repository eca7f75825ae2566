// Square roots through `vectorize`, and a waveform built in one fused kernel.
#include "common/command_line.hpp"
#include "common/dtype.cuh"
#include "common/image.hpp"
#include "common/report.cuh"
#include "ufuncs.cuh"

#include <cuda/std/complex>

#include <complex>
#include <random>

namespace examples {
namespace {

/// NumPy's result type: a floating type stays, and an integer takes one twice its size.
template <class T>
using root_t = std::conditional_t<
    !std::integral<T>, T,
    std::conditional_t<sizeof(T) == 1, __half, std::conditional_t<sizeof(T) == 2, float, double>>>;

template <class T>
T reference_root(T x) {
  if constexpr (is_complex<T>) {
    const auto root = std::sqrt(std::complex<double>(x.real(), x.imag()));
    return T(typename T::value_type(root.real()), typename T::value_type(root.imag()));
  } else if constexpr (std::same_as<T, __half>) {
    return T(std::sqrt(float(x)));
  } else {
    return std::sqrt(x);
  }
}

/// Real roots are correctly rounded, so they must be equal. Complex ones may differ in the last
/// bits.
template <class T>
bool matches(T root, T expected) {
  if constexpr (is_complex<T>) {
    const double tolerance = 4 * std::numeric_limits<typename T::value_type>::epsilon() *
                             std::hypot(double(expected.real()), double(expected.imag()));
    if (std::isfinite(tolerance)) {
      return is_close(root.real(), expected.real(), tolerance) &&
             is_close(root.imag(), expected.imag(), tolerance);
    }
  }
  return same_value(root, expected);
}

template <class T>
da::device_array<T> take_roots(const da::device_array<T>& x) {
  const double bytes = 2.0 * static_cast<double>(x.nbytes());
  const auto root = da::vectorize(square_root<T>());
  auto out = da::zeros_like(x);
  print_rate("vectorize", device_seconds([&] { out(da::_) = root(x); }), bytes, "GB/s");

  auto expected = x.copy_to_host();
  const double seconds = wall_seconds([&] {
    for (T& value : expected) value = reference_root(value);
  });
  print_rate("CPU loop, one thread", seconds, bytes, "GB/s");

  const auto roots = out.copy_to_host();
  verify("the ufunc", x.size(), [&](da::index_t i) { return matches(roots[i], expected[i]); });
  std::printf("verified: every element matches the CPU's root\n");
  return out;
}

void roots_of_file(const std::string& path, const std::string& output) {
  const da::npy_header header = da::npy_info(path);
  std::printf("sqrt(x): %s\n", describe(header).c_str());
  with_dtype(header, [&]<class T>(std::type_identity<T>) {
    const auto roots = [&] {
      if constexpr (std::integral<T>) {
        std::printf("the roots of integers are floating, as in NumPy\n");
        return take_roots(da::eval(da::astype<root_t<T>>(da::load_npy_flat<T>(path))));
      } else {
        return take_roots(da::load_npy_flat<T>(path));
      }
    }();
    if (!output.empty()) da::save_npy(output, roots, header.shape);
  });
}

void roots_of_range(da::index_t n, const std::string& output) {
  std::printf("sqrt(x): %lld float32, x = arange\n", static_cast<long long>(n));
  const auto roots = take_roots(da::arange<float>(n));
  if (!output.empty()) da::save_npy(output, roots);
}

void build_pulses(da::index_t n, const std::string& output, const std::string& png) {
  if (n == 0) throw std::runtime_error("--pulses needs at least one sample");
  std::printf("maximum(sin(t / period) - 0.3, 0) * 100 + noise: %lld samples\n",
              static_cast<long long>(n));
  const float period = static_cast<float>(n) / 23;
  const auto t = da::arange<float>(n);
  da::host_array<float> host_noise(n);
  std::mt19937 engine(1);
  std::normal_distribution<float> normal(0, 3);
  for (float& value : host_noise) value = normal(engine);
  const auto noise = da::to_device(host_noise);

  auto waveform = da::zeros_like(t);
  const double seconds = device_seconds([&] { waveform(da::_) = pulses(t, period, noise); });
  print_rate("one fused kernel", seconds, 3.0 * static_cast<double>(t.nbytes()), "GB/s");

  const auto samples = waveform.copy_to_host();
  verify("the fused kernel", n, [&](da::index_t i) {
    const double pulse = std::max(std::sin(static_cast<double>(i) / period) - 0.3, 0.0);
    return is_close(samples[i], pulse * 100 + host_noise[i], 1e-3);
  });
  std::printf("verified: every sample is within 0.001 of the CPU's, in double\n");
  if (!output.empty()) da::save_npy(output, samples);
  if (!png.empty()) save_plot(png, {samples.begin(), samples.end()});
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  std::string path;
  std::string output;
  std::string png;
  bool pulses = false;
  devarray::index_t n = examples::default_size(10'000'000, 200'000);

  examples::command_line cli("Takes square roots with a ufunc, and checks them on the CPU.");
  cli.add_text("x", path, "A .npy file");
  cli.add_count("--n", n, "With no file, the number of elements (100000 with --pulses)", 0);
  cli.add_output("-o,--output", output, "Save the result as a .npy file");
  cli.add_flag("--pulses", pulses, "Build a noisy train of pulses instead");
  cli.add_output("--png", png, "Plot the pulses");
  cli.excludes("--n", "x");
  cli.excludes("--pulses", "x");
  cli.needs("--png", "--pulses");
  return cli.run(argc, argv, [&] {
    examples::print_back_end();
    if (pulses) {
      examples::build_pulses(cli.given("--n") ? n : 100'000, output, png);
    } else if (cli.given("x")) {
      examples::roots_of_file(path, output);
    } else {
      examples::roots_of_range(n, output);
    }
  });
}

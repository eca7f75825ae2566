// Adds two vectors with a hand-written kernel and with the ufunc, and shows what transfers cost.
#include "add.cuh"
#include "common/command_line.hpp"
#include "common/dtype.cuh"
#include "common/report.cuh"

namespace examples {
namespace {

template <class T>
T reference_sum(T x, T y) {
  if constexpr (std::same_as<T, bool>) {
    return x || y;
  } else if constexpr (std::integral<T>) {
    T wrapped{};
    __builtin_add_overflow(x, y, &wrapped);
    return wrapped;
  } else if constexpr (is_complex<T>) {
    return {x.real() + y.real(), x.imag() + y.imag()};
  } else {
    return T(double(x) + double(y));
  }
}

template <class T>
da::device_array<T> add_every_way(const da::device_array<T>& x, const da::device_array<T>& y) {
  const auto host_x = x.copy_to_host();
  const auto host_y = y.copy_to_host();
  const auto report = [&](const char* way, double seconds, const da::host_array<T>& sum) {
    verify(way, x.size(),
           [&](da::index_t i) { return same_value(sum[i], reference_sum(host_x[i], host_y[i])); });
    print_rate(way, seconds, 3.0 * static_cast<double>(x.nbytes()), "GB/s");
  };
  // C++ adds small integers as int, and NumPy doesn't.
  const auto sum = [](const auto& a, const auto& b) { return da::astype<T>(a + b); };

  da::host_array<T> fetched;
  double seconds = device_seconds(
      [&] { fetched = sum(da::to_device(host_x), da::to_device(host_y)).copy_to_host(); });
  report("ufunc, host arrays in and out", seconds, fetched);

  da::device_array<T> fresh;
  seconds = device_seconds([&] { fresh = sum(x, y); });
  report("ufunc, device arrays, new output", seconds, fresh.copy_to_host());

  auto out = da::zeros_like(x);
  seconds = device_seconds([&] { out(da::_) = sum(x, y); });
  report("ufunc, preallocated output", seconds, out.copy_to_host());

  out(da::_) = T();
  seconds = device_seconds([&] { da::launch(add_kernel<T>, da::cover(out.shape()), x, y, out); });
  report("hand-written kernel", seconds, out.copy_to_host());

  std::printf("verified: every element of all four equals the CPU's sum\n");
  return fresh;
}

void add_files(const std::string& x_path, const std::string& y_path, const std::string& output) {
  const da::npy_header x = da::npy_info(x_path);
  const da::npy_header y = da::npy_info(y_path);
  if (x.dtype != y.dtype || x.shape != y.shape) {
    throw std::runtime_error("the files must have the same type and shape, but " + x_path + " is " +
                             describe(x) + " and " + y_path + " is " + describe(y));
  }
  std::printf("x + y: %s\n", describe(x).c_str());
  with_dtype(x, [&]<class T>(std::type_identity<T>) {
    const auto sum = add_every_way(da::load_npy_flat<T>(x_path), da::load_npy_flat<T>(y_path));
    if (!output.empty()) da::save_npy(output, sum, x.shape);
  });
}

void add_generated(da::index_t n, const std::string& output) {
  std::printf("x + y: %lld int32, x = arange, y = 2x\n", static_cast<long long>(n));
  da::device_array<std::int32_t> y(n);
  const auto x = da::arange<std::int32_t>(n);
  y(da::_) = 2 * x;
  const auto sum = add_every_way(x, y);
  if (!output.empty()) da::save_npy(output, sum);
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  std::string x_path;
  std::string y_path;
  std::string output;
  devarray::index_t n = examples::default_size(20'000'000, 200'000);

  examples::command_line cli("Adds two vectors on the device, and checks the sum on the CPU.");
  cli.add_text("x", x_path, "A .npy file");
  cli.add_text("y", y_path, "Another, of the same type and shape");
  cli.add_count("--n", n, "With no files, the number of elements", 0);
  cli.add_output("-o,--output", output, "Save the sum as a .npy file");
  cli.needs("x", "y");
  cli.excludes("--n", "x");
  return cli.run(argc, argv, [&] {
    examples::print_back_end();
    if (cli.given("x")) {
      examples::add_files(x_path, y_path, output);
    } else {
      examples::add_generated(n, output);
    }
  });
}

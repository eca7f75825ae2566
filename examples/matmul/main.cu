// Multiplies random matrices with the naive kernel and the shared-memory one.
#include "common/command_line.hpp"
#include "common/report.cuh"
#include "naive.cuh"
#include "tiled.cuh"

#include <limits>
#include <random>

namespace examples {
namespace {

struct options {
  da::index_t m = default_size(6000, 150);
  da::index_t k = default_size(4800, 120);
  da::index_t n = default_size(4000, 100);
  std::string dtype = "f64";
  std::string kernel = "all";
};

/// The corners and a sample of the rest, against sums in long double.
template <class T>
void verify_product(const char* kernel, const da::host_array<T, 2>& a,
                    const da::host_array<T, 2>& b, const da::host_array<T, 2>& c) {
  std::mt19937_64 engine(2);
  const auto pick = [&](da::index_t extent, bool corner, bool last) {
    if (corner) return last ? extent - 1 : 0;
    return std::uniform_int_distribution<da::index_t>(0, extent - 1)(engine);
  };
  verify(std::string("a sample of the ") + kernel + " product", 1000, [&](da::index_t sample) {
    const da::index_t row = pick(c.shape(0), sample < 4, sample % 2 == 1);
    const da::index_t col = pick(c.shape(1), sample < 4, sample / 2 == 1);
    long double sum = 0;
    long double magnitude = 0;
    for (da::index_t k = 0; k < a.shape(1); ++k) {
      const long double term = static_cast<long double>(a(row, k)) * b(k, col);
      sum += term;
      magnitude += std::abs(term);
    }
    return std::abs(c(row, col) - sum) <= 16 * std::numeric_limits<T>::epsilon() * magnitude;
  });
}

template <class T>
void multiply(const options& given) {
  // On the device first, so that a size it can't hold is refused at once.
  da::device_array<T, 2> a({given.m, given.k});
  da::device_array<T, 2> b({given.k, given.n});
  da::device_array<T, 2> c({given.m, given.n});

  std::mt19937_64 engine(1);
  const auto randomize = [&](da::device_array<T, 2>& matrix) {
    da::host_array<T, 2> host(matrix.shape());
    for (T& value : host) value = std::uniform_real_distribution<T>(-1, 1)(engine);
    matrix.copy_from_host(host);
    return host;
  };
  const auto host_a = randomize(a);
  const auto host_b = randomize(b);

  const auto run = [&](const char* name, auto product) {
    if (given.kernel != "all" && given.kernel != name) return;
    c.assign(std::numeric_limits<T>::quiet_NaN());
    const double seconds = device_seconds([&] { product(a, b, c); });
    verify_product(name, host_a, host_b, c.copy_to_host());
    print_rate(name, seconds, 2 * double(c.size()) * double(given.k), "GFLOP/s");
  };
  run("naive", naive_matmul<T>);
  run("tiled", tiled_matmul<T>);
  std::printf("verified: 1,000 sampled elements match the CPU's, in long double\n");
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  examples::options given;
  examples::command_line cli("Multiplies random matrices, and checks a sample on the CPU.");
  cli.add_count("--m", given.m, "Rows of A");
  cli.add_count("--k", given.k, "Columns of A and rows of B", 0);
  cli.add_count("--n", given.n, "Columns of B");
  cli.add_text("--dtype", given.dtype, "Element type", {"f32", "f64"});
  cli.add_text("--kernel", given.kernel, "Which kernel to run", {"naive", "tiled", "all"});
  return cli.run(argc, argv, [&] {
    examples::print_back_end();
    std::printf("(%lld, %lld) times (%lld, %lld), %s\n", static_cast<long long>(given.m),
                static_cast<long long>(given.k), static_cast<long long>(given.k),
                static_cast<long long>(given.n), given.dtype.c_str());
    given.dtype == "f32" ? examples::multiply<float>(given) : examples::multiply<double>(given);
  });
}

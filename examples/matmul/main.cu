// Multiplies matrices with each rung of the ladder, and with cuBLAS.
#include "common/command_line.hpp"
#include "common/dtype.cuh"
#include "common/report.cuh"
#include "naive.cuh"
#include "reference.cuh"
#include "tiled.cuh"
#include "tuned.cuh"

#include <devarray/linalg.cuh>
#include <devarray/random.cuh>

namespace examples {
namespace {

struct options {
  std::string a_path;
  std::string b_path;
  da::index_t m = default_size(6000, 150);
  da::index_t k = default_size(4800, 120);
  da::index_t n = default_size(4000, 100);
  std::string dtype = "f64";
  std::string kernel = "all";
  std::string output;
};

/// Takes the sizes from the files and, unless `keeps_dtype`, the wider of their types.
void read_headers(options& given, bool keeps_dtype) {
  const da::npy_header a = da::npy_info(given.a_path);
  const da::npy_header b = da::npy_info(given.b_path);
  const auto is_matrix = [](const da::npy_header& h) {
    return h.shape.size() == 2 && (h.holds<float>() || h.holds<double>());
  };
  if (!is_matrix(a) || !is_matrix(b) || a.shape[1] != b.shape[0]) {
    throw std::runtime_error("can't multiply " + given.a_path + ", which is " + describe(a) +
                             ", by " + given.b_path + ", which is " + describe(b) +
                             ": they must be float32 or float64, and (m, k) and (k, n)");
  }
  std::tie(given.m, given.k, given.n) = std::tuple(a.shape[0], a.shape[1], b.shape[1]);
  if (!keeps_dtype) given.dtype = a.holds<float>() && b.holds<float>() ? "f32" : "f64";
}

template <class T>
matrix<T> load_or_draw(const std::string& path, const da::shape<2>& extents,
                       da::generator& random) {
  using other = std::conditional_t<std::same_as<T, float>, double, float>;
  if (path.empty()) return da::eval(2 * random.uniform<T>(extents.size()) - 1).reshape(extents);
  if (da::npy_info(path).holds<T>()) return da::load_npy<T, 2>(path);
  return da::eval(da::astype<T>(da::load_npy_flat<other>(path))).reshape(extents);
}

template <class T>
void multiply(const options& given) {
  matrix<T> c({given.m, given.n});
  da::generator random(1);
  const matrix<T> a = load_or_draw<T>(given.a_path, {given.m, given.k}, random);
  const matrix<T> b = load_or_draw<T>(given.b_path, {given.k, given.n}, random);
  const auto host_a = a.copy_to_host();
  const auto host_b = b.copy_to_host();

  std::printf("  %-10s %12s %10s %10s %10s\n", "kernel", "ms", "TFLOP/s", "of cuBLAS", "error");
  double cublas_seconds = 0;
  const auto run = [&](const std::string& name, const std::function<void()>& product) {
    if (given.kernel != "all" && given.kernel != name) return;
    c(da::_) = std::numeric_limits<T>::quiet_NaN();
    const double seconds = device_seconds(product);
    if (name == "cublas" && !da::is_simulated) cublas_seconds = seconds;
    const double error = sampled_error(host_a, host_b, c.copy_to_host());
    const std::string share =
        cublas_seconds > 0 ? std::to_string(std::lround(100 * cublas_seconds / seconds)) + "%"
                           : "-";
    std::printf("  %-10s %12.3f %10.2f %10s %10.1e\n", name.c_str(), seconds * 1e3,
                2 * double(c.size()) * double(given.k) / seconds / 1e12, share.c_str(), error);
    if (error > error_bound<T>(given.k)) throw std::runtime_error("wrong result from " + name);
  };
  run("cublas", [&] { c = da::matmul(a, b); });
  run("naive", [&] { naive_matmul(a, b, c); });
  run("tiled", [&] { tiled_matmul(a, b, c); });
  run("registers", [&] { register_matmul(a, b, c); });
  run("tuned", [&] { tuned_matmul(a, b, c); });
  std::printf("verified: 1,000 sampled elements match the CPU's, in long double\n");
  if (!given.output.empty()) da::save_npy(given.output, c);
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  examples::options given;
  examples::command_line cli("Multiplies two matrices, and checks a sample on the CPU.");
  cli.add_text("a", given.a_path, "A float32 or float64 .npy matrix; random if not given");
  cli.add_text("b", given.b_path, "The matrix on the right");
  cli.add_count("--m", given.m, "Rows of A", 0);
  cli.add_count("--k", given.k, "Columns of A and rows of B", 0);
  cli.add_count("--n", given.n, "Columns of B", 0);
  cli.add_text("--dtype", given.dtype, "Element type; with files, the wider of theirs by default",
               {"f32", "f64"});
  cli.add_text("--kernel", given.kernel, "Which kernel to run",
               {"naive", "tiled", "registers", "tuned", "cublas", "all"});
  cli.add_output("-o,--output", given.output, "Write the product to this .npy file");
  cli.needs("a", "b");
  for (const char* size : {"--m", "--k", "--n"}) cli.excludes(size, "a");
  return cli.run(argc, argv, [&] {
    examples::print_back_end();
    if (!given.a_path.empty()) examples::read_headers(given, cli.given("--dtype"));
    std::printf("(%lld, %lld) times (%lld, %lld), %s\n", static_cast<long long>(given.m),
                static_cast<long long>(given.k), static_cast<long long>(given.k),
                static_cast<long long>(given.n), given.dtype.c_str());
    given.dtype == "f32" ? examples::multiply<float>(given) : examples::multiply<double>(given);
  });
}

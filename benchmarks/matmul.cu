#include "harness.cuh"
#include "matmul/reference.cuh"
#include "matmul/tuned.cuh"

#include <devarray/linalg.cuh>

namespace bench {
namespace {

using examples::matrix;
using sizes = std::array<int, 3>;

template <class T>
using product_fn = void (*)(const matrix<T>&, const matrix<T>&, matrix<T>&);

template <class T>
result against_cublas(const sizes& size, product_fn<T> product) {
  const int m = size[0];
  const int k = size[1];
  const int n = size[2];
  const auto centred = [](da::index_t rows, da::index_t columns) {
    return da::eval(random_array<T>(rows * columns, 2) - 1).reshape({rows, columns});
  };
  const matrix<T> a = centred(m, k);
  const matrix<T> b = centred(k, n);
  matrix<T> c({m, n});
  matrix<T> peer_c({m, n});

  const cublas_handle cublas = make_cublas();  // Its default mode has no TF32.
  const call theirs = [&, left = a.data(), right = b.data(), to = peer_c.data()] {
    const T one = 1;
    const T zero = 0;
    const auto gemm = std::get<std::same_as<T, double>>(std::pair(&cublasSgemm, &cublasDgemm));
    check(gemm(cublas.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, right, n, left, k, &zero, to,
               n));
  };
  const call ours = [&] { product(a, b, c); };

  const auto host_a = a.copy_to_host();
  const auto host_b = b.copy_to_host();
  const auto verify = [&](const char* side, const call& run, matrix<T>& found) {
    found.ravel().assign(T{NAN});
    run();
    examples::verify(side, 1, [&](da::index_t) {
      return examples::sampled_error(host_a, host_b, found.copy_to_host(), 200) <
             8 * std::numeric_limits<T>::epsilon();
    });
  };
  verify("devarray", ours, c);
  verify("cuBLAS", theirs, peer_c);
  return compare(ours, theirs);
}

template <class T>
void library_matmul(const matrix<T>& a, const matrix<T>& b, matrix<T>& c) {
  c = da::matmul(a, b);
}

template <class T>
row matmul_row(const std::string& name, const sizes& size,
               product_fn<T> product = examples::tuned_matmul<T>) {
  constexpr bool is_double = std::same_as<T, double>;
  return {name + (is_double ? "/f64/" : "/f32/") + std::to_string(size[0]) + "x" +
              std::to_string(size[1]) + "x" + std::to_string(size[2]),
          is_double ? "cublasDgemm" : "cublasSgemm, no TF32",
          [=] { return against_cublas(size, product); }};
}

}  // namespace

std::vector<row> matmul_rows() {
  constexpr sizes usual{6000, 4800, 4000};
  constexpr sizes odd{4097, 4099, 4101};
  constexpr sizes middling{1024, 1024, 1024};
  return {
      matmul_row<double>("matmul", usual),
      matmul_row<float>("matmul", usual),
      matmul_row<double>("matmul", odd),
      matmul_row<float>("matmul", odd),
      matmul_row<double>("matmul", middling),
      matmul_row<float>("matmul", middling),
      matmul_row<double>("matmul", {512, 512, 512}),
      matmul_row<double>("linalg", usual, library_matmul),
      matmul_row<float>("linalg", usual, library_matmul),
      matmul_row<double>("linalg", middling, library_matmul),
  };
}

}  // namespace bench

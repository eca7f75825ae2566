// The examples' kernels at awkward sizes, against plain loops.
#include "matmul/naive.cuh"
#include "matmul/tiled.cuh"
#include "support.cuh"

namespace {

// More rows of tiles than a grid's y can have. That is too slow for the simulator.
constexpr index_t tall = da::is_simulated ? 2'200 : 2'200'000;

}  // namespace

TEST_CASE("both matmul kernels are right at any size") {
  dice roll(1);
  using sizes = std::array<index_t, 3>;
  for (const sizes& size : {sizes{1, 1, 1}, {17, 33, 5}, {32, 16, 48}, {3, 0, 4}, {tall, 3, 3}}) {
    const index_t m = size[0];
    const index_t k = size[1];
    const index_t n = size[2];
    const auto a = roll.values<double>(m * k, -1, 1);
    const auto b = roll.values<double>(k * n, -1, 1);
    for (const auto product : {examples::naive_matmul<double>, examples::tiled_matmul<double>}) {
      auto c = da::full({m, n}, double{NAN});
      product(da::to_device(a, {m, k}), da::to_device(b, {k, n}), c);
      const auto result = c.copy_to_host();
      CAPTURE(m, k, n);
      CHECK(first_wrong(m * n, [&](index_t at) {
              double sum = 0;
              for (index_t p = 0; p < k; ++p) sum += a[at / n * k + p] * b[p * n + at % n];
              return std::abs(result[at] - sum) < 1e-13;
            }) == -1);
    }
  }
}

TEST_CASE("matmul counts ones exactly, and refuses what it can't do") {
  const auto a = da::ones<float>({17, 33});
  auto c = da::zeros<float>({17, 5});
  examples::tiled_matmul(a, da::ones<float>({33, 5}), c);
  CHECK(c.to_vector() == std::vector<float>(85, 33));
  CHECK_ERROR(shape_error, "(17, 33) by (17, 33)", examples::tiled_matmul(a, a, c));
  CHECK_ERROR(shape_error, "overwrite its input", examples::tiled_matmul(c, da::eye<float>(5), c));
}

TEST_CASE("a tall matrix transposes") {
  const index_t rows = 2'200'000;
  const auto t = da::arange<int>(3 * rows).reshape({rows, 3}).transpose().copy_to_host();
  CHECK(first_wrong(t.size(), [&](index_t i) { return t[i] == i % rows * 3 + i / rows; }) == -1);
}

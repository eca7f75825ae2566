// Every rung of the matmul example, against sums in long double.
#include "matmul/naive.cuh"
#include "matmul/reference.cuh"
#include "matmul/tiled.cuh"
#include "matmul/tuned.cuh"
#include "support.cuh"

namespace {

using examples::matrix;
using examples::tile_size;
using sizes = std::array<index_t, 3>;

template <class T>
using product_fn = std::function<void(const matrix<T>&, const matrix<T>&, matrix<T>&)>;

/// Those that take any strides.
template <class T>
std::vector<product_fn<T>> tuned_rungs() {
  std::vector<product_fn<T>> rungs;
  for (const tile_size size : {tile_size::small, tile_size::large}) {
    rungs.push_back([=](auto& a, auto& b, auto& c) { examples::register_matmul(a, b, c, size); });
    if constexpr (std::same_as<T, double>) {
      if (da::is_simulated ? shared_limit() < 200'000 : !examples::has_fp64_tensor_cores())
        continue;
      rungs.push_back([=](auto& a, auto& b, auto& c) { examples::tensor_matmul(a, b, c, size); });
    }
  }
  return rungs;
}

template <class T>
std::vector<product_fn<T>> all_rungs() {
  auto rungs = tuned_rungs<T>();
  rungs.insert(rungs.end(),
               {examples::naive_matmul<T>, examples::tiled_matmul<T>, examples::tuned_matmul<T>});
  return rungs;
}

template <class T>
matrix<T> random_matrix(dice& roll, index_t rows, index_t columns) {
  return da::to_device(roll.values<T>(rows * columns, -1, 1), {rows, columns});
}

/// Every element must be written, and a sample of them right.
template <class T>
void check_product(const product_fn<T>& product, const matrix<T>& a, const matrix<T>& b,
                   matrix<T> c) {
  c.assign(T{NAN});
  product(a, b, c);
  const auto found = c.copy_to_host();
  CAPTURE(a.shape(), a.strides(), b.shape(), b.strides(), c.strides());
  CHECK(std::ranges::none_of(found, [](T x) { return std::isnan(x); }));
  CHECK(examples::sampled_error(a.copy_to_host(), b.copy_to_host(), found, 3000) <=
        8 * std::numeric_limits<T>::epsilon());
}

template <class T>
void check_sizes(std::initializer_list<sizes> all) {
  dice roll(1);
  for (const auto& [m, k, n] : all) {
    const auto a = random_matrix<T>(roll, m, k);
    const auto b = random_matrix<T>(roll, k, n);
    for (const auto& product : all_rungs<T>()) check_product(product, a, b, matrix<T>({m, n}));
  }
}

}  // namespace

TEMPLATE_TEST_CASE("every matmul kernel is right at any size", "", float, double) {
  check_sizes<TestType>({{1, 1, 1}, {3, 0, 4}, {0, 2, 2}, {17, 83, 5}, {66, 20, 132}});
}

TEMPLATE_TEST_CASE("every matmul kernel is right on many tiles", "[large]", float, double) {
  if (da::is_simulated) return check_sizes<TestType>({{1090, 3, 3}});
  check_sizes<TestType>(
      {{2'200'000, 3, 3}, {3, 3, 300'001}, {5, 9000, 7}, {1157, 515, 389}, {1280, 256, 512}});
}

TEMPLATE_TEST_CASE("the tuned kernels take slices and transposes, and stay inside them", "", float,
                   double) {
  dice roll(2);
  auto a = random_matrix<TestType>(roll, 40, 40);
  auto b = random_matrix<TestType>(roll, 40, 40);
  for (const auto& product : tuned_rungs<TestType>()) {
    auto c = da::zeros<TestType>({40, 40});
    check_product(product, a.slice(range(3, 12), range(4, 16)), b.slice(range(12), range(1, 9)),
                  c.slice(range(1, 10), range(4, 12)));
    check_product(product, a.slice(range(11), range(9)).transpose(),
                  b.slice(range(21, none, -2), range(8)),
                  c.slice(range(20, 28), range(1, 10)).transpose());
    CHECK(std::ranges::count(c.to_vector(), 0) == 1600 - 2 * 72);
  }
}

TEST_CASE("matmul counts ones exactly, and refuses what it can't do") {
  const auto a = da::ones<float>({17, 33});
  for (const auto& product : all_rungs<float>()) {
    auto c = da::zeros<float>({17, 5});
    product(a, da::ones<float>({33, 5}), c);
    CHECK(c.to_vector() == std::vector<float>(85, 33));
    CHECK_ERROR(shape_error, "(17, 33) by (17, 33)", product(a, a, c));
    CHECK_ERROR(shape_error, "overwrite its input", product(c.flip(), da::eye<float>(5), c));
  }
}

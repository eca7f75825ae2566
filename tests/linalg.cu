#include "stream_support.cuh"

#include <devarray/linalg.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

TEST_CASE("batches of products are right however their operands lie") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    dice roll(seed);
    const auto side = [&] { return roll.between(0, 3) == 0 ? 1 : roll.between(2, 20); };
    const index_t batches = roll.between(1, 3);
    const da::shape<3> left(roll.between(0, 2) == 0 ? 1 : batches, side(), side());
    const da::shape<3> right(left[0] > 1 && roll.between(0, 2) == 0 ? 1 : batches, left[2], side());
    const auto a = roll.values<double>(left.size(), -1, 1);
    const auto b = roll.values<double>(right.size(), -1, 1);
    const auto c = da::matmul(scattered(roll, a, left), scattered(roll, b, right)).copy_to_host();
    CAPTURE(seed, left, right);
    REQUIRE(c.shape() == da::shape(batches, left[1], right[2]));
    CHECK(first_wrong(c.size(), [&](index_t at) {
            const index_t batch = at / right[2] / left[1];
            const index_t row = batch % left[0] * left[1] + at / right[2] % left[1];
            long double sum = 0;
            for (index_t k = 0; k < left[2]; ++k) {
              sum += a[row * left[2] + k] *
                     b[(batch % right[0] * left[2] + k) * right[2] + at % right[2]];
            }
            return std::abs(c[at] - sum) < 1e-13;
          }) == -1);
  }
}

TEST_CASE("vectors, empty arrays and bad shapes follow NumPy") {
  const auto m = da::arange<float>(6).reshape({2, 3});
  const auto v = da::to_device({1.0F, 10.0F, 100.0F});
  CHECK(da::matmul(m, v).to_vector() == std::vector<float>{210, 543});
  CHECK(da::matmul(2 * v, m.transpose()).to_vector() == std::vector<float>{420, 1086});
  CHECK(da::matmul(v, v).item() == 10101);
  CHECK(da::matmul(m.broadcast_to({4, 2, 3}), v).shape() == da::shape(4, 2));
  CHECK(da::matmul(da::ones<float>({2, 0}), da::ones<float>({0, 2})).to_vector() ==
        std::vector<float>(4, 0));
  CHECK(da::matmul(da::ones<float>({0, 2}), m).shape() == da::shape(0, 3));
  CHECK_ERROR(shape_error, "(2, 3) and (2, 3)", da::matmul(m, m));
  CHECK_ERROR(shape_error, "(2, 1, 1) and (3, 1, 1)",
              da::matmul(da::ones<float>({2, 1, 1}), da::ones<float>({3, 1, 1})));
}

TEMPLATE_TEST_CASE("narrow types are summed in float", "", __half, __nv_bfloat16) {
  const auto a = da::ones<TestType>(2 * 4096).reshape({2, 4096});
  CHECK(float(da::matmul(a, a.transpose()).at(1, 0)) == 4096);
}

TEST_CASE("floats keep all their bits") {
  const float fine = 1 + 0x1p-20F;
  CHECK(da::matmul(da::full({64, 64}, fine), da::eye<float>(64)).to_vector() ==
        std::vector(4096, fine));
}

TEST_CASE("a product is ordered across streams, and replays from a graph") {
  const da::stream writer;
  const da::stream reader;
  auto a = da::zeros<float>({8, 8});
  on(writer, [&] { delay(), a += 1; });
  CHECK(on(reader, [&] { return da::matmul(a, a).at(7, 7); }) == 8);
  const da::graph square = da::capture([&] { a.assign(da::matmul(a, a)); });
  square.launch(writer);
  square.launch(reader);
  CHECK(a.to_vector() == std::vector<float>(64, 512));
}

TEST_CASE("the manual's matrix product") {
  const auto a = da::arange<float>(6).reshape({2, 3});
  const auto b = da::ones<float>({1, 3});
#include "docs/linalg_1.inc"
  CHECK(c.to_vector() == std::vector<float>{3, 12});
}

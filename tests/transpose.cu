// Elementwise work on operands that lie in different orders.
#include "support.cuh"

#include <cuda/std/complex>

TEMPLATE_TEST_CASE("a transposed copy is right at every shape", "", std::uint8_t, float,
                   cuda::std::complex<double>) {
  using extents = da::shape<2>;
  for (const extents& s : std::initializer_list<extents>{{64, 64},
                                                         {65, 129},
                                                         {127, 63},
                                                         {8, 700},
                                                         {700, 9},
                                                         {31, 300},
                                                         {3, 2000},
                                                         {2000, 3},
                                                         {5, 5},
                                                         {1, 50},
                                                         {0, 9}}) {
    const auto values =
        tabulate(s.size(), [](index_t i) { return TestType(std::uint8_t(i % 251)); });
    const auto turned = da::to_device(values, s).transpose().copy().copy_to_host();
    CAPTURE(s);
    CHECK(first_wrong(s.size(),
                      [&](index_t i) { return turned(i % s[1], i / s[1]) == values[i]; }) == -1);
  }
}

TEST_CASE("an expression is right however its operands lie") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    dice roll(seed);
    const da::shape<3> s(roll.between(1, 3), roll.between(1, 90), roll.between(1, 90));
    const auto a = roll.values<float>(s.size(), -100, 100);
    const auto b = roll.values<double>(s.size(), -100, 100);
    const auto row = roll.values<float>(s[2], -100, 100);
    auto out = scattered(roll, b, s);
    out += scattered(roll, a, s) - scattered(roll, b, s) + da::to_device(row);
    const auto result = out.to_vector();
    CAPTURE(seed, s);
    CHECK(first_wrong(s.size(), [&](index_t i) {
            return result[i] == b[i] + (a[i] - b[i] + row[i % s[2]]);
          }) == -1);
  }
}

TEST_CASE("a tall matrix transposes", "[large]") {
  const index_t rows = 2'200'000;
  const auto t = da::arange<float>(3 * rows).reshape({rows, 3}).transpose().copy_to_host();
  CHECK(first_wrong(t.size(),
                    [&](index_t i) { return index_t(t[i]) == i % rows * 3 + i / rows; }) == -1);
}

TEST_CASE("a row too long for the cache is added in pieces", "[large]") {
  using wide = cuda::std::complex<double>;
  const index_t n = 262'147;
  const auto row = da::eval(da::astype<wide>(da::arange<int>(n)));
  const auto sums = (row + da::arange<double>(8).expand_dims(1)).copy_to_host();
  CHECK(first_wrong(8 * n, [&](index_t i) {
          return sums[i] == wide(double(i % n) + double(index_t{i / n}));
        }) == -1);
}

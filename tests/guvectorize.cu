#include "stream_support.cuh"

namespace {

struct matrix_times_vector {
  __device__ void operator()(da::strided_view<const int, 2> m, da::strided_view<const int> v,
                             int add, da::strided_view<int> out, std::int64_t& total) const {
    total = 0;
    for (index_t i = 0; i < m.shape(0); ++i) {
      out[i] = add;
      for (index_t j = 0; j < m.shape(1); ++j) out[i] += m(i, j) * v[j];
      total += out[i];
    }
  }
};

struct reverse_row {
  __device__ void operator()(da::view<const float> x, da::view<float> out) const {
    for (index_t i = 0; i < x.size(); ++i) out[x.size() - 1 - i] = x[i];
  }
};

struct count_above {
  template <class Row, class Limit, class Count>
  __device__ void operator()(Row row, Limit limit, Count& count) const {
    count = 0;
    for (index_t i = 0; i < row.size(); ++i) count += row[i] > limit;
  }
};

}  // namespace

TEST_CASE("a gufunc broadcasts its outer axes, on any strides") {
  const auto apply = da::guvectorize<2, 1, 0, 1, 0>(matrix_times_vector());
  dice roll(3);
  for (int round = 0; round < 20; ++round) {
    const index_t a = roll.between(1, 7), b = roll.between(1, 40), rows = roll.between(1, 5),
                  cols = roll.between(0, 5);
    const auto m = roll.values<int>(b * rows * cols, -9, 9);
    const auto v = roll.values<int>(a * cols, -9, 9);
    const auto add = roll.values<int>(b, -9, 9);
    auto out = scattered(roll, std::vector<int>(a * b * rows), {a, b, rows});
    da::device_array<std::int64_t, 2> totals({a, b});
    apply(scattered(roll, m, {b, rows, cols}), scattered(roll, v, {a, 1, cols}), da::to_device(add),
          out, totals);

    const auto expected = tabulate(a * b * rows, [&](index_t at) {
      const auto row = m.begin() + at % (b * rows) * cols;
      return std::inner_product(row, row + cols, v.begin() + at / (b * rows) * cols,
                                add[at / rows % b]);
    });
    CAPTURE(round);
    CHECK(out.to_vector() == expected);
    CHECK(totals.to_vector() == tabulate(a * b, [&](index_t at) {
            return std::accumulate(expected.begin() + at * rows, expected.begin() + (at + 1) * rows,
                                   std::int64_t{0});
          }));
  }
}

TEST_CASE("a gufunc takes expressions, other types, scalars, and no outer axes") {
  const auto reverse = da::guvectorize<1, 1>(reverse_row());
  const auto x = da::arange<int>(6).reshape({2, 3});
  auto out = da::zeros<float>({2, 3});
  reverse(2 * x, out);
  CHECK(out.to_vector() == std::vector<float>{4, 2, 0, 10, 8, 6});
  reverse(x[1], out[0]);
  CHECK_COST(1, 0, reverse(out[0], out[1]));
  CHECK(out.to_vector() == std::vector<float>{5, 4, 3, 3, 4, 5});
  CHECK_COST(0, 0, reverse(out({0, 0}), out({0, 0})));

  da::device_array<int> counts(2);
  da::guvectorize<1, 0, 0>(count_above())(x, 1.5, counts);
  CHECK(counts.to_vector() == std::vector{1, 3});
}

TEST_CASE("a gufunc reads its inputs before it writes, and after other streams do") {
  const auto reverse = da::guvectorize<1, 1>(reverse_row());
  auto x = da::arange<float>(6).reshape({3, 2});
  reverse(x, x);
  CHECK(x.to_vector() == std::vector<float>{1, 0, 3, 2, 5, 4});
  reverse(x({0, 2}), x({1, 3}));
  CHECK(x.to_vector() == std::vector<float>{1, 0, 0, 1, 2, 3});

  const da::stream other;
  auto out = da::zeros_like(x);
  on(other, [&] { delay(), x += 1; });
  reverse(x, out);
  CHECK(on(other, [&] { return out.to_vector(); }) == std::vector<float>{1, 2, 2, 1, 4, 3});
}

TEST_CASE("a gufunc refuses what doesn't fit, and writes nothing") {
  const auto reverse = da::guvectorize<1, 1>(reverse_row());
  const auto x = da::ones<float>({3, 3});
  auto out = da::zeros<float>({3, 3});
  CHECK_ERROR(shape_error, "(3,) and (2,) can't be broadcast", reverse(x, out({0, 2})));
  CHECK_ERROR(shape_error,
              "argument 2 is an output of shape (3,), but the outer axes broadcast to (3,)",
              reverse(x, out[0]));
  CHECK_ERROR(launch_error, "each core of argument 1 has shape (3,) and strides (3,)",
              reverse(x.transpose(), out));
  CHECK_ERROR(shape_error, "holds nothing",
              da::guvectorize<1, 0, 0>(count_above())(x, 1.0F, da::device_array<int, 0>()));
  CHECK(out.to_vector() == std::vector<float>(9));
}

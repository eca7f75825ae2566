// Masks, gathers and scatters.
#include "model.cuh"

#include <cuda_fp16.h>
#include <cuda/std/complex>

namespace {

using picked = host_model<int>;

/// Indices into an axis of extent `n`, from either end.
picked random_indices(dice& roll, const place& extents, index_t n) {
  return picked::of(extents, [&](const place&) { return roll.between(-n, n - 1); });
}

struct triple {
  int a;
  int b;
  int c;
};

struct thrice {
  __host__ __device__ triple operator()(int i) const { return {i, i, i}; }
};

}  // namespace

TEST_CASE("masked writes match the model") {
  for (unsigned seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s = random_place(roll);
    const auto x = picked::random(roll, s, -99, 99);
    const auto y = picked::random(roll, s, -99, 99);
    const auto planes = picked::random(roll, {s[0]}, 0, 2);
    auto a = x.upload<3>(roll);
    const auto b = y.upload<3>(roll);
    a[a > b] = square(a) + b.flip(2);
    a[planes.upload<1>(roll) == 1] = b(0, 0);
    const da::device_array odd = b % 2 != 0;
    a[odd] -= 7;
    a[b > 90] = 0;
    REQUIRE(picked::of(s, [&](place p) {
              int value = x(p) > y(p) ? x(p) * x(p) + y({p[0], p[1], s[2] - 1 - p[2]}) : x(p);
              if (planes({p[0]}) == 1) value = y({0, 0, p[2]});
              return y(p) > 90 ? 0 : value - (y(p) % 2 != 0 ? 7 : 0);
            }).matches(a));
  }
}

TEST_CASE("a mask or a value that doesn't fit is refused, and nothing is written") {
  auto a = da::to_device({5, 6, 7});
  const auto short_mask = da::to_device({true, false});
  const auto two = da::to_device({1, 2});
  CHECK_LOCATED(shape_error, "a mask of shape (2,) doesn't fit shape (3,)", a[short_mask] = 0);
  CHECK_LOCATED(shape_error, "a mask of shape (1,) doesn't fit", a[two({1, _}) > 0] = 0);
  CHECK_LOCATED(shape_error, "flatten both and write a[nonzero(mask)]", a[a > 5] = two);
  CHECK_LOCATED(shape_error, "compress", a[a > 5] += two);
  auto m = da::zeros<int>({2, 2});
  CHECK_LOCATED(shape_error, "compress", m[m == 0] = two);
  CHECK(a.to_vector() == std::vector{5, 6, 7});
}

TEST_CASE("gathers from arrays and expressions match the model") {
  for (unsigned seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s = random_place(roll);
    const auto x = picked::random(roll, s, -99, 99);
    const auto row = picked::random(roll, {s[2]}, -99, 99);
    const place t{roll.between(0, 9), roll.between(1, 12)};
    const auto i = random_indices(roll, t, s[0]);
    const auto j = random_indices(roll, {t[1]}, s[1]);
    const auto a = x.upload<3>(roll);
    const auto r = row.upload<1>(roll);
    const auto rows = i.upload<2>(roll);
    const auto cols = j.upload<1>(roll);
    const auto at = [&](const place& p, index_t last) {
      return x({wrapped(i({p[0], p[1]}), s[0]), wrapped(j({p[1]}), s[1]), last});
    };

    REQUIRE(picked::of({t[0], t[1], s[1], s[2]}, [&](place p) {
              return x({wrapped(i({p[0], p[1]}), s[0]), p[2], p[3]}) - row(p);
            }).matches(a[rows] - r));
    REQUIRE(picked::of({t[0], t[1], s[2]}, [&](place p) {
              return at(p, p[2]) * row(p);
            }).matches(gather(a * r, rows, cols + 0L)));
    REQUIRE(picked::of({t[1], t[0]}, [&](place p) {
              return at({p[1], p[0]}, s[2] - 1);
            }).matches(gather(a, rows, cols, -1).transpose()));
    REQUIRE(picked::of({t[1], s[2]}, [&](place p) {
              return x({0, wrapped(j({p[0]}), s[1]), p[1]}) + 1;
            }).matches((a[0] + 1)[cols]));
  }
}

TEST_CASE("an index out of range touches nothing, and is thrown at the next wait") {
  auto padded = da::to_device({4, 5, 6, 7, 8});
  auto a = padded({1, -1});
  const auto past = da::to_device({0, 3});
  const auto back = da::to_device({-1, -3});
  CHECK_LOCATED(index_error, "index 3 is outside axis 0, which has extent 3", a[past].to_vector());
  CHECK(a[back].to_vector() == std::vector{7, 5});
  CHECK(back.to_vector() == std::vector{-1, -3});

  CHECK_NOTHROW(a[back - 1] = 0);
  CHECK_ERROR(index_error, "index -4 is outside", da::synchronize());
  CHECK_LOCATED(index_error, "index 3 is outside", add_at(a, past, 10), da::synchronize());
  CHECK(padded.to_vector() == std::vector{4, 25, 0, 7, 8});
  CHECK_ERROR(index_error, "index 18446744073709551615 is",
              a[da::full(9000, UINT64_MAX)].to_vector());
  CHECK_LOCATED(index_error, "axis 1, which has extent 1",
                gather(a(_, newaxis), 0, past).to_vector());
  CHECK_ERROR(index_error, "which has extent 0", a({0, 0})[past].to_vector());

  const da::graph replayed = da::capture([&] { a[past] = 1; });
  for (int turn = 0; turn < 2; ++turn)
    CHECK_ERROR(index_error, "index 3", replayed.launch(), a.at(0));
}

TEST_CASE("scatters match the model") {
  for (unsigned seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s = random_place(roll);
    const index_t n = roll.between(0, 40);
    const auto i = random_indices(roll, {n}, s[0]);
    const auto j = random_indices(roll, {n}, s[1]);
    const auto v = picked::random(roll, {n, s[2]}, -99, 99);
    auto expected = picked::random(roll, s, -99, 99);
    auto a = expected.upload<3>(roll);
    const auto rows = i.upload<1>(roll);
    const auto cols = j.upload<1>(roll);
    const auto values = v.upload<2>(roll);
    const auto for_each_write = [&](const auto& write) {
      for (index_t k = 0; k < n * s[2]; ++k) {
        const index_t at = k / s[2];
        write(
            expected
                .values[expected.flat({wrapped(i({at}), s[0]), wrapped(j({at}), s[1]), k % s[2]})],
            v({at, k % s[2]}));
      }
    };

    add_at(a, std::tie(rows, cols), values);
    for_each_write([](int& to, int value) { to += value; });
    max_at(a, std::tie(rows, cols), values);
    for_each_write([](int& to, int value) { to = std::max(to, value); });
    min_at(a, std::tie(rows, cols), values + 50);
    for_each_write([](int& to, int value) { to = std::min(to, value + 50); });
    REQUIRE(expected.matches(a));

    // Repeated indices have equal values, so it doesn't matter which wins.
    a[rows] = mod(rows, s[0])(_, newaxis, newaxis) + 1000;
    REQUIRE(picked::of(s, [&](place p) {
              const auto hits = [&](int index) { return wrapped(index, s[0]) == p[0]; };
              return std::ranges::any_of(i.values, hits) ? int(p[0]) + 1000 : expected(p);
            }).matches(a));
  }
}

TEMPLATE_TEST_CASE("add_at adds every repeat", "", std::uint8_t, std::int64_t, float, __half,
                   cuda::std::complex<float>) {
  auto a = da::zeros<TestType>(4);
  add_at(a, da::to_device({2, 2, 2}), 1);
  add_at(a, da::arange<int>(500) % 4, 1);
  CHECK(da::astype<int>(a).to_vector() == std::vector{125, 125, 128, 125});
}

TEMPLATE_TEST_CASE("many updates of a small array are gathered by each block", "", float,
                   std::int64_t) {
  using T = TestType;
  dice roll(9);
  for (const auto& [rows, width] : {std::pair(3, 1), std::pair(41, 5)}) {
    constexpr index_t count = 7001;
    const auto picks = roll.values<int>(count, -rows + 2, rows - 2);  // Some rows are left alone.
    const auto values = roll.values<int>(count * width, -99, 99);
    std::vector<T> sums(rows * width, 5);
    std::vector<T> least = sums;
    for (index_t k = 0; k < count * width; ++k) {
      const index_t at = wrapped(picks[k / width], rows) * width + k % width;
      sums[at] += T(values[k]);
      least[at] = std::min(least[at], T(values[k]));
    }

    auto whole = da::full<T>({rows, 2 * width}, 5);
    const auto indices = da::to_device(picks);
    const auto amounts = da::to_device(values).reshape({count, width});
    CHECK_COST(1, 0, add_at(whole(_, {0, _, 2}), indices, amounts));
    min_at(whole(_, {1, _, 2}), indices, amounts);
    CHECK(whole(_, {0, _, 2}).to_vector() == sums);
    CHECK(whole(_, {1, _, 2}).to_vector() == least);
  }
  auto few = da::zeros<T>(3);
  const auto past = eval(da::arange<int>(9000) / 2999);
  CHECK_LOCATED(index_error, "index 3 is outside", add_at(few, past, 1), da::synchronize());
}

TEST_CASE("where scattered indices repeat, one value wins, whole") {
  const auto zeros = da::zeros<int>(100'000);
  auto a = da::full(2, -1);
  a[zeros] = da::arange<int>(100'000);
  CHECK((a.at(0) >= 0 && a.at(0) < 100'000 && a.at(1) == -1));

  auto wide = da::full(3, triple{-1, -1, -1});
  wide[da::arange<int>(20'001) % 2] = da::vectorize(thrice())(da::arange<int>(20'001));
  const auto written = wide.to_vector();
  for (const triple& t : written) CHECK((t.a == t.b && t.b == t.c));
  CHECK((written[0].a % 2 == 0 && written[1].a % 2 == 1 && written[2].a == -1));
}

TEST_CASE("a gather or scatter that overlaps its output reads first") {
  const int n = 5000;
  const da::device_array reversed = n - 1 - da::arange<int>(n);
  auto a = da::arange<int>(n);
  a(_) = a[reversed];
  CHECK(a.to_vector() == reversed.to_vector());
  a[reversed] = a;
  CHECK(a.to_vector() == da::arange<int>(n).to_vector());
  a[n - 1 - a] = a[a] * 2;
  CHECK(a.to_vector() == (reversed * 2).to_vector());
  a[a.flip() >= n] = a.flip();
  CHECK(a.at(-1) == 2 * (n - 1));
}

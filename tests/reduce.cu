// Reductions against plain loops.
#include "model.cuh"
#include "stream_support.cuh"

#include <cuda_fp16.h>
#include <cuda/std/complex>

#include <thread>

namespace {

/// The elements behind each output, in order. Axis -1 stands for the whole.
template <class T>
std::vector<std::vector<T>> rows_of(const std::vector<T>& values, const da::shape<3>& s, int k) {
  if (k < 0) return {values};
  const index_t inner = k == 0 ? s[1] * s[2] : k == 1 ? s[2] : 1;
  std::vector<std::vector<T>> rows(s.size() / s[k]);
  for (index_t i = 0; i < s.size(); ++i) {
    rows[i / (inner * s[k]) * inner + i % inner].push_back(values[i]);
  }
  return rows;
}

/// Each extent is tiny, a multiple of a pack or neither, and one may be long.
da::shape<3> random_shape(dice& roll) {
  da::shape<3> s;
  for (int k = 0; k < 3; ++k) s[k] = roll.between(1, 4) * std::array{1, 4, 3}[roll.between(0, 2)];
  const int longest = int(roll.between(0, 2));
  if (roll.between(0, 2) > 0) s[longest] *= roll.between(1, 20'000 / s.size());
  return s;
}

/// Compares `on_device(array, [axis])` with `on_host(row)` over random shapes and strides.
template <class T, class OnDevice, class OnHost>
void sweep(unsigned seeds, double low, double high, double tolerance, OnDevice on_device,
           OnHost on_host) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    dice roll(seed);
    const da::shape<3> s = random_shape(roll);
    const auto values = roll.values<T>(s.size(), low, high);
    const auto array = scattered(roll, values, s);
    for (int k = -1; k < 3; ++k) {
      const auto result =
          k < 0 ? on_device(array).to_vector() : on_device(array, axis(k)).to_vector();
      const auto rows = rows_of(values, s, k);
      CAPTURE(seed, s, array.strides(), k);
      REQUIRE(result.size() == rows.size());
      REQUIRE(first_wrong(std::ssize(rows), [&](index_t i) {
                const auto expected = static_cast<double>(on_host(rows[i]));
                return std::abs(double(result[i]) - expected) <= tolerance * std::abs(expected);
              }) == -1);
    }
  }
}

template <class T>
double host_sum(const std::vector<T>& row) {
  return std::accumulate(row.begin(), row.end(), 0.0);
}

struct interval {
  int low;
  int high;
  __host__ __device__ interval(int from, int to) : low(from), high(to) {}
  __host__ __device__ explicit interval(int point) : interval(point, point) {}
};

struct hull {
  __device__ interval operator()(interval a, interval b) const {
    return {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
  }
};

struct plus {
  __device__ float operator()(float a, float b) const { return a + b; }
};

}  // namespace

TEST_CASE("float sums are right for any shape, strides and axis") {
  sweep<float>(40, 0.5, 2, 1e-6, [](const auto&... x) { return da::sum(x...); }, host_sum<float>);
}

TEST_CASE("sums of bytes are exact for any shape, strides and axis") {
  sweep<std::int8_t>(
      12, -128, 128, 0, [](const auto&... x) { return da::sum(x...); }, host_sum<std::int8_t>);
}

TEST_CASE("argmax finds the first of equal values for any shape, strides and axis") {
  sweep<int>(
      20, 0, 40, 0, [](const auto&... x) { return da::argmax(x...); },
      [](const std::vector<int>& row) { return std::ranges::max_element(row) - row.begin(); });
}

TEST_CASE("var is stable with a large mean") {
  sweep<double>(
      8, 1e12, 1e12 + 1, 1e-10, [](const auto&... x) { return da::var(x...); },
      [](std::vector<double> row) {
        for (double& x : row) x -= 1e12;  // This is exact.
        const double mean = host_sum(row) / double(row.size());
        for (double& x : row) x = (x - mean) * (x - mean);
        return host_sum(row) / double(row.size());
      });
}

TEST_CASE("sums with enough outputs to fill the chip", "[large]") {
  constexpr index_t many = da::is_simulated ? 70'000 : 2'400'000;
  for (const da::shape<3> s :
       std::initializer_list<da::shape<3>>{{1, 3, many + 1}, {many / 256, 5, 256}}) {
    const auto values = dice(3).values<std::int8_t>(s.size(), -128, 128);
    const auto sums = da::sum(da::to_device(values, s), axis(1)).to_vector();
    const auto rows = rows_of(values, s, 1);
    CHECK(first_wrong(std::ssize(rows),
                      [&](index_t i) { return double(sums[i]) == host_sum(rows[i]); }) == -1);
  }
}

TEST_CASE("a reduction is fused with its expression, which may broadcast") {
  dice roll(1);
  for (const da::shape<2> s :
       std::initializer_list<da::shape<2>>{{3000, 3}, {7, 1300}, {40, 40}, {1, 5}}) {
    const auto a = roll.values<float>(s.size(), -1, 1);
    const auto row = roll.values<float>(s[1], -1, 1);
    const double expected =
        host_sum(tabulate(s.size(), [&](index_t i) { return std::abs(a[i] - row[i % s[1]]); }));
    const auto matrix = da::to_device(a, s);
    const auto vector = da::to_device(row);
    static_cast<void>(da::sum(matrix));  // The stream's first reduction in parts makes its scratch.
    da::device_array<float, 0> total;
    CHECK_COST(1, 1, total = da::sum(da::abs(vector - matrix)));
    CHECK(std::abs(total.item() / expected - 1) < 1e-6);
  }
}

TEST_CASE("several axes, with operands that lie any way, match the model") {
  using model = host_model<int>;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s = seed % 2 == 0
                        ? random_place(roll)
                        : place{roll.between(16, 20), roll.between(16, 40), roll.between(16, 40)};
    const auto x = model::random(roll, s, -99, 99);
    const auto y = model::random(roll, s, -99, 99);
    const auto column = model::random(roll, {s[1], 1}, -99, 99);
    const auto a = x.upload<3>(roll);
    const auto b = y.upload<3>(roll);
    const auto c = column.upload<2>(roll);
    const auto k = static_cast<int>(roll.between(0, 2));
    const int low = k == 0 ? 1 : 0;
    const int high = k == 2 ? 1 : 2;
    const auto products = model::of(s, [&](place p) { return x(p) * y(p) - column(p); });

    // For each index on axis `k`: the other elements' sum, and the place of their first maximum.
    std::vector<index_t> sums(s[k]);
    std::vector<index_t> firsts(s[k]);
    std::vector<int> largest(s[k], INT32_MIN);
    const auto along_k = host_model<index_t>::of(
        {k == 0 ? 1 : s[0], k == 1 ? 1 : s[1], k == 2 ? 1 : s[2]}, [&](place p) {
          index_t total = 0;
          for (p[k] = 0; p[k] < s[k]; ++p[k]) {
            total += products(p);
            sums[p[k]] += products(p);
            if (products(p) <= largest[p[k]]) continue;
            largest[p[k]] = products(p);
            firsts[p[k]] = p[low] * s[high] + p[high];
          }
          return total;
        });
    REQUIRE(along_k.matches(sum(a * b - c, keepdims(k))));
    REQUIRE(sum(a * b - c, da::axes(high - 3, low)).to_vector() == sums);
    REQUIRE(argmax(a * b - c, da::axes(high, low)).to_vector() == firsts);
    REQUIRE(sum(a * b - c).item() == std::accumulate(sums.begin(), sums.end(), index_t{0}));
  }
}

TEST_CASE("every reduction takes axes and keepdims") {
  const auto a = da::arange<int>(24).reshape({2, 3, 4});
  const auto kept = keepdims(-1, 0);
  CHECK(host_model<index_t>{{1, 3, 1}, {60, 92, 124}}.matches(sum(a, kept)));
  CHECK(sum(a, keepdims()).shape() == da::shape(1, 1, 1));
  CHECK(sum(a, da::axes(0, 1, 2)).item() == 276);
  CHECK(mean(a, kept).at(0, 2, 0) == 15.5);
  CHECK(da::min(a, kept).at(0, 1, 0) == 4);
  CHECK(std::abs(stddev(a, da::axes(0, 2), da::ddof(1)).at(0) - std::sqrt(298 / 7.0)) < 1e-14);
  CHECK(count_nonzero(a, kept).at(0, 0, 0) == 7);
  CHECK(dot(a, a > 13, kept).at(0, 0, 0) == 29);
  CHECK_LOCATED(shape_error, "axes (2, -1) name axis 2 twice", sum(a, da::axes(2, -1)));
  CHECK_LOCATED(shape_error, "axis 2 of shape (2, 3, 0) is empty",
                da::max(a(ellipsis, {0, 0}), kept));
}

TEST_CASE("a variance overflows only if its value does") {
  CHECK(da::var(da::to_device({1e200, -1e200})).item() == HUGE_VAL);
  CHECK(da::stddev(da::to_device({1.5e308, -1.5e308})).item() == 1.5e308);
  for (const int repeats : {1, 3000}) {
    const auto x = da::to_device({0.0, 1.2e154, 1.2e154});
    CHECK(std::abs(da::var(da::eval(repeat(x, repeats))).item() / 3.2e307 - 1) < 1e-12);
  }
  CHECK(std::abs(da::var(da::to_device({1e-150, 3e-150})).item() / 1e-300 - 1) < 1e-14);
  CHECK(std::isnan(da::var(da::to_device({1.0, HUGE_VAL})).item()));
}

TEST_CASE("each reduction has NumPy's value and type") {
  const auto m = da::to_device({3, -1, 4, 0, 5, 7}, {2, 3});
  const auto v = m.ravel();
  STATIC_CHECK(std::same_as<decltype(da::sum(m, axis(0))), da::device_array<std::int64_t, 1>>);
  STATIC_CHECK(std::same_as<decltype(da::mean(v)), da::device_array<double, 0>>);
  CHECK(da::sum(m, axis(-1)).to_vector() == std::vector<std::int64_t>{6, 12});
  CHECK(da::prod(v.slice(range(0, 3))).item() == -12);
  CHECK(da::min(v).item() == -1);
  CHECK(da::max(m, axis(0)).to_vector() == std::vector{3, 5, 7});
  CHECK(da::mean(v).item() == 3);
  CHECK(std::abs(da::var(v).item() - 46.0 / 6) < 1e-14);
  CHECK(std::abs(da::stddev(v, da::ddof(1)).item() - std::sqrt(46.0 / 5)) < 1e-14);
  CHECK(da::count_nonzero(v).item() == 5);
  CHECK(da::dot(v, v).item() == 100);
  CHECK(da::dot(m, m[0], axis(1)).to_vector() == std::vector<std::int64_t>{26, 23});
  CHECK(da::norm(v).item() == 10);
  CHECK(da::sum(v[2]).item() == 4);

  const auto large = da::full(3, INT32_MAX);
  CHECK(da::dot(large.slice(range(2)), large.slice(range(2))).item() ==
        2LL * INT32_MAX * INT32_MAX);
  CHECK(da::norm(da::to_device({3e30F, 4e30F})).item() == 5e30F);
  CHECK(da::sum<double>(da::to_device({0x1p24F, 1.0F})).item() == 0x1p24 + 1);
}

TEST_CASE("half and complex reduce in wider types") {
  CHECK(float(da::sum(da::ones<__half>(5000)).item()) == 5000);
  CHECK(float(da::max(da::arange<__half>(-9, -2)).item()) == -3);

  using complex = cuda::std::complex<float>;
  const auto z = da::to_device({complex(1, 2), complex(3, -2), complex(2, 3)});
  CHECK((da::mean(z).item() == complex(2, 1)));
  CHECK((da::dot(z, z).item() == complex(-3, 4)));
  CHECK(da::var(z).item() == 16.0F / 3);
}

TEST_CASE("bools reduce") {
  std::vector<bool> flags(1000, true);
  flags[617] = false;
  const auto array = da::to_device(flags);
  CHECK(!da::all_of(array).item());
  CHECK(da::all_of(array.slice(range(617))).item());
  CHECK(da::any_of(array).item());
  CHECK(!da::any_of(array[617]).item());
  CHECK(da::sum(array).item() == 999);
}

TEST_CASE("a NaN wins wherever it is") {
  for (const index_t at : {0, 2, 30'000, 49'999}) {
    auto x = da::arange<float>(50'000);
    x[at].assign(NAN);
    x[-1].assign(NAN);
    CHECK(std::isnan(da::min(x).item()));
    CHECK(std::isnan(da::max(x).item()));
    CHECK(std::isnan(da::sum(x).item()));
    CHECK(std::isnan(da::var(x).item()));
    CHECK(da::argmin(x).item() == at);
  }
  CHECK(da::argmin(da::full(5000, INFINITY)).item() == 0);
}

TEST_CASE("empty reductions give the identity, or throw") {
  const da::device_array<int, 2> m({0, 3});
  CHECK(da::sum(m, axis(0)).to_vector() == std::vector<std::int64_t>(3, 0));
  CHECK(da::prod(m, axis(0)).to_vector() == std::vector<std::int64_t>(3, 1));
  CHECK(da::max(m, axis(1)).empty());
  CHECK(da::prod(m.ravel()).item() == 1);
  CHECK(std::isnan(da::mean(m.ravel()).item()));
  CHECK(std::isnan(da::var(m.ravel()).item()));
  CHECK_ERROR(shape_error, "shape (0,) is empty", da::min(m.ravel()));
  CHECK_ERROR(shape_error, "axis 0 of shape (0, 3) is empty", da::max(m, axis(0)));
  CHECK_ERROR(shape_error, "axis 2 is out of range for rank 2", da::sum(m, axis(2)));
  CHECK_ERROR(shape_error, "(3,) and (1,)", da::dot(da::ones<int>(3), da::ones<int>(1)));
}

TEST_CASE("reduce applies init once, and takes any element type") {
  const auto halves = da::full(30'000, 0.5F);
  CHECK(da::reduce(halves, 7, plus()).item() == 15'007);
  CHECK(da::reduce(halves.slice(range(0)), 7, plus()).item() == 7);

  const auto columns =
      da::reduce(da::arange<int>(9000).reshape({3000, 3}), interval(1), hull(), axis(0));
  CHECK(columns.at(0).low == 0);
  CHECK(columns.at(2).low == 1);
  CHECK(columns.at(2).high == 8999);
}

TEST_CASE("the bits of a sum don't depend on the run or on alignment") {
  const auto values = dice(2).values<float>(60'000, -1e3, 1e3);
  const auto sums = [&](index_t offset) {
    auto x = da::device_array<float>(60'003).slice(range(offset, offset + 60'000));
    x.copy_from_host(values);
    return std::tuple(da::sum(x).item(), da::dot(x, x).item(),
                      da::sum(x.reshape({5000, 12}), axis(0)).to_vector(),
                      da::sum(x.reshape({12, 5000}), axis(1)).to_vector());
  };
  const auto first = sums(0);
  for (const index_t offset : {0, 1, 2, 3}) CHECK(sums(offset) == first);
  CHECK(da::sum(da::ones<float>(1003).slice(range(1, none))).item() == 1002);
}

TEST_CASE("reductions work on many streams, and in graphs that replay on others") {
  constexpr int n = da::is_simulated ? 20'000 : 2'000'000;
  const auto x = da::ones<float>(n);
  std::array<da::stream, 3> streams;
  auto totals = da::zeros<float>(4);
  const da::graph add_one =
      on(streams[0], [&] { return da::capture([&] { totals[3] += da::sum(x); }); });
  for (int turn = 0; turn < 4; ++turn) {
    for (int k = 0; k < 3; ++k) on(streams[k], [&] { totals[k] += da::sum(x); });
    add_one.launch(streams[1 + turn % 2]);
  }
  CHECK(totals.to_vector() == std::vector<float>(4, 4 * n));

  std::array<float, 4> found{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (float& total : found) threads.emplace_back([&] { total = da::sum(x).item(); });
  }
  CHECK(std::ranges::count(found, n) == 4);
}

#if defined(DEVARRAY_SIMULATOR)  // A GPU has no long double.
TEST_CASE("argmin keeps the whole of a value that is aligned past its position") {
  auto values = tabulate(1000, [](index_t i) { return 100.0L + static_cast<long double>(i); });
  values[777] = 1.5L;
  CHECK(argmin(da::to_device(values)).item() == 777);
}
#endif

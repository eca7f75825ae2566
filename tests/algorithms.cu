// The algorithms against the standard library's, and NumPy's rules.
#include "stream_support.cuh"

#include <devarray/algorithms.cuh>

namespace {

using indices = std::vector<index_t>;
constexpr std::array<index_t, 4> lengths{0, 1, 1000, da::is_simulated ? 9'001 : 300'007};

bool numpy_less(float a, float b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

/// Many ties, with both zeros, both infinities and NaNs of both signs.
std::vector<float> awkward(dice& roll, index_t count) {
  const std::array specials{0.0F, -0.0F, NAN, -NAN, INFINITY, -INFINITY};
  return tabulate(count, [&](index_t) {
    return roll.between(0, 9) == 0 ? specials[roll.between(0, 5)]
                                   : float(roll.between(-99, 99)) / 4;
  });
}

struct wide_plus {
  __device__ std::int64_t operator()(std::int64_t a, std::int64_t b) const { return a + b; }
};

/// Associative, but not commutative.
struct latest_nonzero {
  __device__ int operator()(int a, int b) const { return b != 0 ? b : a; }
};

}  // namespace

TEST_CASE("a long float cumsum doesn't drift") {
  CHECK(std::abs(da::cumsum(da::full(3'000'000, 0.1F)).at(-1) / 300'000 - 1) < 1e-3);
}

TEST_CASE("sort, argsort, unique and searchsorted follow NumPy's order") {
  dice roll(1);
  for (const index_t n : lengths) {
    CAPTURE(n);
    const auto values = awkward(roll, n);
    const auto x = da::to_device(values);
    auto order = tabulate(n, std::identity());
    std::ranges::stable_sort(order, numpy_less, [&](index_t i) { return values[i]; });
    const auto sorted = tabulate(n, [&](index_t i) { return values[order[i]]; });
    CHECK(da::argsort(x).to_vector() == order);
    CHECK(same_values(da::sort(x).to_vector(), sorted));

    auto distinct = sorted;
    distinct.erase(std::unique(distinct.begin(), distinct.end(), std::not_fn(numpy_less)),
                   distinct.end());
    CHECK(same_values(da::unique(x).to_vector(), distinct));

    const auto wanted = awkward(roll, 200);
    const auto table = da::to_device(sorted);
    CHECK(da::searchsorted(table, da::to_device(wanted)).to_vector() ==
          tabulate(200, [&](index_t i) {
            return std::ranges::lower_bound(sorted, wanted[i], numpy_less) - sorted.begin();
          }));
    CHECK(da::searchsorted(table, da::to_device(wanted), da::side::right).to_vector() ==
          tabulate(200, [&](index_t i) {
            return std::ranges::upper_bound(sorted, wanted[i], numpy_less) - sorted.begin();
          }));
  }
  CHECK(same_values(da::sort(da::to_device({3.0F, NAN, 1.0F, -NAN, 2.0F})).to_vector(),
                    {1, 2, 3, NAN, NAN}));
  CHECK(da::sort(-da::arange<float>(1, 4).flip()).to_vector() == std::vector<float>{-3, -2, -1});
  CHECK(da::searchsorted(da::to_device({1U, 5U}), -1).item() == 0);
}

TEST_CASE("a matrix is sorted row by row") {
  dice roll(2);
  for (const da::shape<2> s :
       std::initializer_list<da::shape<2>>{{37, 29}, {1, 9}, {9, 1}, {0, 4}, {4, 0}}) {
    const auto values = roll.values<int>(s.size(), -9, 9);
    auto order = tabulate(s.size(), [&](index_t i) { return i % s[1]; });
    auto sorted = values;
    for (index_t first = 0; first < s.size(); first += s[1]) {
      std::stable_sort(order.begin() + first, order.begin() + first + s[1],
                       [&](index_t a, index_t b) { return values[first + a] < values[first + b]; });
      std::sort(sorted.begin() + first, sorted.begin() + first + s[1]);
    }
    const auto m = da::to_device(values, s);
    CHECK(da::argsort(m).to_vector() == order);
    CHECK(da::sort(m).to_vector() == sorted);
    CHECK(da::sort(m).shape() == s);
  }
}

TEST_CASE("scans widen integers, and keep the order of their operands") {
  dice roll(3);
  for (const index_t n : lengths) {
    const auto values = roll.values<int>(n, -1e9, 2e9);
    const auto x = da::to_device(values);
    indices expected(values.size());
    std::inclusive_scan(values.begin(), values.end(), expected.begin(), std::plus(), index_t{0});
    CHECK(da::cumsum(x).to_vector() == expected);
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), index_t{0});
    CHECK(da::exclusive_scan(x).to_vector() == expected);

    int latest = 77;
    CHECK(da::exclusive_scan(x % 3, 77, latest_nonzero()).to_vector() ==
          tabulate(n, [&](index_t i) {
            return std::exchange(latest, values[i] % 3 != 0 ? values[i] % 3 : latest);
          }));
  }
  CHECK(da::cumsum(da::arange<int>(4).reshape({2, 2}).transpose()).to_vector() ==
        indices{0, 2, 3, 6});
}

TEST_CASE("compress and nonzero keep the order") {
  dice roll(4);
  for (const index_t n : lengths) {
    const auto values = awkward(roll, n);
    const auto x = da::to_device(values);
    std::vector<float> positive;
    std::ranges::copy_if(values, std::back_inserter(positive), [](float v) { return v > 0; });
    CHECK(da::compress(x > 0, x).to_vector() == positive);
    auto positions = tabulate(n, std::identity());
    std::erase_if(positions, [&](index_t i) { return values[i] == 0; });
    CHECK(da::nonzero(x).to_vector() == positions);
  }
  const auto m = da::to_device({0, 7, 0, 0, 8, 9}, {3, 2});
  CHECK(da::nonzero(m).to_vector() == indices{0, 2, 2, 1, 0, 1});
  CHECK(da::compress(m.slice(range(), 1), m).to_vector() == std::vector{0, 7, 8, 9});
  CHECK(da::compress(da::zeros<int>(3), m).shape() == da::shape(0, 2));
  CHECK_ERROR(shape_error, "(2,) doesn't fit the first axis of shape (3, 2)",
              da::compress(m[0], m));
}

TEST_CASE("take gathers rows, and names an index that is out of range") {
  const auto m = da::arange<int>(6).reshape({2, 3}).transpose();
  const auto rows = da::take(m, da::to_device({2, -3, 1, 1}, {2, 2}));
  CHECK(rows.shape() == da::shape(2, 2, 2));
  CHECK(rows.to_vector() == std::vector{2, 5, 0, 3, 1, 4, 1, 4});
  CHECK(da::take(m, da::zeros<int>(0)).shape() == da::shape(0, 2));

  CHECK_ERROR(index_error, "index 3, at position 1", da::take(m, da::to_device({0, 3, 1 << 30})));
  CHECK_ERROR(index_error, "index -4,", da::take(m, da::to_device({-4})));
  CHECK_ERROR(index_error, "18446744073709551615", da::take(m, da::to_device({UINT64_MAX})));
  CHECK_ERROR(index_error, "shape (3, 0)", da::take(da::zeros<int>({3, 0}), da::to_device({3})));
}

TEST_CASE("concatenate joins along any axis") {
  const auto m = da::arange<int>(4).reshape({2, 2});
  CHECK(da::concatenate(m[1], m[0].slice(range(0)), m[0] + 7).to_vector() ==
        std::vector{2, 3, 7, 8});
  CHECK(da::concatenate(m, m.transpose(), da::axis(-1)).to_vector() ==
        std::vector{0, 1, 0, 2, 2, 3, 1, 3});
  std::vector<da::device_array<const int, 2>> parts{m, m[0].expand_dims(0)};
  CHECK(da::concatenate(parts).shape() == da::shape(3, 2));
  CHECK_ERROR(shape_error, "(2, 2) and (1, 2) along axis 1", da::concatenate(parts, da::axis(1)));
  parts.clear();
  CHECK_ERROR(shape_error, "no arrays", da::concatenate(parts));
}

TEST_CASE("segment_reduce takes empty, tiny and huge segments together") {
  for (const index_t huge : {0, 40, 5000, da::is_simulated ? 30'000 : 3'000'000}) {
    dice roll(5);
    indices offsets{3};
    for (int i = 0; i < 300; ++i) {
      offsets.push_back(offsets.back() + (i % 150 == 70 ? huge : roll.between(0, i % 9 ? 3 : 70)));
    }
    const auto values = roll.values<int>(offsets.back() + 2, -1e9, 1e9);
    const auto sums =
        da::segment_reduce(da::to_device(values), da::to_device(offsets), index_t{11}, wide_plus());
    CHECK(sums.to_vector() == tabulate(300, [&](index_t i) {
            return std::accumulate(&values[offsets[i]], &values[offsets[i + 1]], index_t{11});
          }));
  }

  const auto sum = [](const indices& offsets) {
    return da::segment_reduce(da::ones<int>(9), da::to_device(offsets), index_t{0}, wide_plus());
  };
  CHECK(sum({9}).empty());
  CHECK_ERROR(shape_error, "there are none", sum({}));
  CHECK_ERROR(index_error, "offset 2 is 3, below the 5 before it", sum({0, 5, 3, 1}));
  CHECK_ERROR(index_error, "offset 1 is 10, outside the array's 0 to 9", sum({0, 10}));
  CHECK_ERROR(index_error, "offset 0 is -1, outside", sum({-1, 4}));
}

TEST_CASE("algorithms are ordered across streams, and replay from a graph") {
  const da::stream writer;
  const da::stream reader;
  auto x = da::zeros<float>(3);
  da::device_array<float> sorted(3);
  const da::graph sort = da::capture([&] { sorted.assign(da::sort(x)); });
  const auto steps = da::to_device({3.0F, 1.0F, 2.0F});
  on(writer, [&] { delay(), x += steps; });
  CHECK(on(reader, [&] { return da::sort(x).to_vector(); }) == std::vector<float>{1, 2, 3});
  for (const float factor : {2.0F, 3.0F}) {
    x += steps;
    sort.launch(reader);
    CHECK(sorted.to_vector() == std::vector{factor, 2 * factor, 3 * factor});
  }
}

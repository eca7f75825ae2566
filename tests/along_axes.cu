// Sorts, selections and scans on lines long enough for each of their kernels. tests/numpy holds the
// short ones to NumPy.
#include "stream_support.cuh"

#include <devarray/algorithms.cuh>
#include <devarray/random.cuh>

#include <cuda_fp16.h>

#include <map>

namespace {

template <class T>
bool comes_before(T a, T b) {
  return a < b || (std::isnan(double(b)) && !std::isnan(double(a)));
}

/// Many ties, and for floats both zeros, both infinities and NaNs.
template <class T>
std::vector<T> with_ties(dice& roll, index_t count, bool has_nans = true) {
  const std::array<double, 6> specials{0.0, -0.0, HUGE_VAL, -HUGE_VAL, NAN, -NAN};
  return tabulate(count, [&](index_t) {
    if (std::integral<T> || roll.between(0, 19) > 0) return T(double(roll.between(-120, 120)));
    return T(specials[roll.between(0, has_nans ? 5 : 3)]);
  });
}

template <class T>
std::vector<index_t> stable_order(std::span<const T> line, bool descending) {
  std::vector<index_t> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](index_t a, index_t b) {
    return descending ? comes_before(line[b], line[a]) : comes_before(line[a], line[b]);
  });
  return order;
}

/// The `count` lines of `values`, along each axis of three in turn.
template <class T>
da::device_array<T, 3> lying_along(int along, const std::vector<T>& values, index_t count) {
  return moveaxis(da::to_device(values).reshape({count, 1, -1}), axis(2), axis(along)).copy();
}

template <class T>
std::vector<T> lines_of(const da::device_array<T, 3>& x, int along) {
  return moveaxis(x, axis(along), axis(2)).to_vector();
}

/// Along the middle axis. Small arrays get random strides.
template <std::integral Total>
void check_scans(std::initializer_list<da::shape<3>> shapes) {
  dice roll(6);
  for (const da::shape<3>& extents : shapes) {
    auto values = roll.values<int>(extents.size(), -1000, 1000);
    std::vector<Total> expected(values.begin(), values.end());
    for (index_t at = 0; at < extents.size(); ++at) {
      if (at / extents[2] % extents[1] > 0) expected[at] += expected[at - extents[2]];
    }
    const auto x = extents.size() > 99'999 ? da::to_device(values).reshape(extents)
                                           : scattered(roll, values, extents);
    const auto found = da::cumsum<Total>(x, axis(1)).to_vector();
    CAPTURE(extents);
    CHECK(first_wrong(extents.size(), [&](index_t at) { return found[at] == expected[at]; }) == -1);
  }
}

struct ranked {
  explicit ranked(float given) : score(given) {}
  float score;
};

struct score_fn {
  __device__ float operator()(ranked one) const { return one.score; }
};

struct counting_fn {
  __device__ float operator()(float x) const {
    da::atomic_add(*calls, 1);
    return x;
  }
  int* calls;
};

}  // namespace

TEMPLATE_TEST_CASE("sort, argsort and topk are stable in a thread, a warp, a block and beyond", "",
                   std::int8_t, float, double) {
  using T = TestType;
  dice roll(4);
  for (int round = 0;
       const index_t length : {3, 17, 300, 513, 2049, sizeof(T) == 4 ? 12'301 : 4100}) {
    const index_t count = length < 20 ? 301 : 3;
    const int along = ++round % 3;
    const bool descending = (round + sizeof(T) / 4) % 2 == 0;
    const auto order = descending ? da::sort_order::descending : da::sort_order::ascending;
    const auto values = with_ties<T>(roll, count * length);
    const auto x = lying_along(along, values, count);
    const auto sorted = lines_of(sort(x, axis(along), order), along);
    const auto places = lines_of(argsort(x, axis(along), order), along);
    const index_t k = std::min<index_t>(length, round == 5 ? 33 : 7);
    const auto top = topk(x, k, axis(along));
    const auto top_places = lines_of(top.indices, along);
    const auto top_values = lines_of(top.values, along);

    CAPTURE(length, along, descending);
    const auto same = [](const T& a, const T& b) {
      using bytes = std::array<std::byte, sizeof(T)>;
      return std::bit_cast<bytes>(a) == std::bit_cast<bytes>(b) || (a != a && b != b);
    };
    CHECK(first_wrong(count, [&](index_t i) {
            const std::span line(values.data() + i * length, length);
            const auto expected = stable_order(line, descending);
            const auto largest = stable_order(line, true);
            return first_wrong(length, [&](index_t j) {
                     return places[i * length + j] == expected[j] &&
                            same(sorted[i * length + j], line[expected[j]]) &&
                            (j >= k || (top_places[i * k + j] == largest[j] &&
                                        same(top_values[i * k + j], line[largest[j]])));
                   }) == -1;
          }) == -1);
  }
}

TEST_CASE("a formula is sorted and selected from as its stored values are") {
  dice roll(7);
  for (const index_t length : {5, 300, 4100}) {
    const auto x = da::to_device(with_ties<float>(roll, 6 * length)).reshape({2, 3, length});
    const auto signs =
        da::to_device(tabulate(length, [&](index_t) { return float(roll.between(-1, 1)); }));
    const auto stored = eval(x * signs);
    const auto same = [](const auto& a, const auto& b) {
      return all_of((a == b && signbit(a) == signbit(b)) || (isnan(a) && isnan(b))).item();
    };
    for (const axis along : {axis(2), axis(1)}) {  // The middle axis is stored first.
      if (along.number() == 1 && length > 5) continue;
      CAPTURE(length, along.number());
      CHECK(same(sort(x * signs, along), sort(stored, along)));
      CHECK(same(nanmedian(x * signs, along)(newaxis), nanmedian(stored, along)(newaxis)));
      const auto top = topk(x * signs, 3, along);
      const auto expected = topk(stored, 3, along);
      CHECK(same(top.values, expected.values));
      CHECK(top.indices.to_vector() == expected.indices.to_vector());
    }
  }
}

TEST_CASE("a formula is scanned as its stored values are") {
  dice roll(8);
  const index_t columns = 512 * index_t{da::current_device().multiprocessors};
  for (const da::shape<3>& extents :
       std::vector<da::shape<3>>{{3, 3001, 1}, {900, 7, 3}, {2, 300, 70}, {2, 3, columns}}) {
    const auto x = da::to_device(roll.values<int>(extents.size(), -99, 99)).reshape(extents);
    const auto weights = da::to_device(roll.values<int>(extents[1], -9, 9)).reshape({-1, 1});
    const auto stored = eval(x * weights);
    CAPTURE(extents);
    CHECK(cumsum(x * weights, axis(1)).to_vector() == cumsum(stored, axis(1)).to_vector());
    CHECK(cumsum(x * weights).to_vector() == cumsum(stored).to_vector());
  }
}

TEST_CASE("a formula may read structs, or be no more than a fused view") {
  const auto all = da::to_device(std::vector{ranked(2), ranked(3), ranked(1)});
  CHECK(cumprod(da::vectorize(score_fn())(all)).to_vector() == std::vector<float>{2, 6, 6});
  const auto turned = da::fuse([](auto x) { return x.transpose(); });
  CHECK(cumsum(turned(da::to_device({1, 2, 3, 4}, {2, 2})), axis(1)).to_vector() ==
        std::vector<std::int64_t>{1, 4, 2, 6});
  CHECK_LOCATED(shape_error, "holds nothing", median(da::device_array<float, 0>()));
}

TEST_CASE("a formula costs a sort, a selection or a scan no kernel and no memory") {
  const auto x = da::ones<float>({2, 3, 300});
  const auto row = da::ones<float>(300);
  CHECK_COST(1, 1, sort(x * row, axis(2)));
  CHECK_COST(3, 3, topk(x * row, 3, axis(2)));
  CHECK_COST(2, 2, nanmedian(x * row, axis(2)));
  const auto whole = da::ones<int>({2, 300, 3});
  const auto weights = da::ones<int>({300, 1});
  CHECK_COST(2, 2, cumsum(whole * weights, axis(1)));  // One of each is for the tiles' notes.
}

TEST_CASE("a user's function is called once for each element that is ranked") {
  auto calls = da::zeros<int>(1);
  const auto counted = da::vectorize(counting_fn{calls.data()});
  const auto x =
      da::to_device({0.0F, -0.0F, NAN, 3.0F}).broadcast_to({75, 4}).copy().reshape({1, 300});
  CHECK(std::signbit(sort(counted(x)).at(0, 1)));
  CHECK(calls.item() == 300);
  CHECK(topk(counted(x), 2).indices.to_vector() == std::vector<index_t>{2, 6});
  CHECK(calls.item() == 600);
}

TEST_CASE("lines too long to merge are sorted one at a time", "[large]") {
  if (da::is_simulated) SKIP("too large for the simulator");
  constexpr index_t length = da::detail::longest_merged_line + 1;
  const auto x = eval(da::arange<int>(2 * length) / 2).reshape({2, length});
  const auto top = argsort(x, da::sort_order::descending)(_, {0, 3}).to_vector();
  CHECK(top == std::vector{length - 1, length - 3, length - 2, length - 2, length - 1, length - 4});
  CHECK(all_of(sort(flip(x, axis(1))) == x).item());
}

TEST_CASE("ties keep their order in a descending argsort, and topk needs enough elements") {
  const auto x = da::to_device({1, 3, 3, 2});
  CHECK(argsort(x, da::sort_order::descending).to_vector() == std::vector<index_t>{1, 2, 3, 0});
  CHECK(topk(x, 0).values.empty());
  CHECK_LOCATED(shape_error, "top 5 along axis 0 of shape (4,)", topk(x, 5));
  CHECK_LOCATED(shape_error, "axis 1 is out of range", sort(x, axis(1)));
  CHECK(topk(da::arange<int>(40'000) % 39'998, 32).indices.at(-1) == 39'966);
}

TEMPLATE_TEST_CASE("quantiles of long lines are selected", "", std::int16_t, float, double) {
  using T = TestType;
  dice roll(5);
  constexpr index_t count = 3;
  const index_t length = sizeof(T) == 4 ? 20'011 : 4'100;
  auto values =
      std::integral<T> ? with_ties<T>(roll, count * length) : roll.values<T>(count * length, -3, 5);
  if constexpr (std::floating_point<T>) values[length + 5] = values[length + 9] = NAN;
  const std::vector<double> qs{0, 0.3, 1};
  const auto found = nanquantile(lying_along(0, values, count), qs, axis(0)).to_vector();
  CHECK(first_wrong(std::ssize(found), [&](index_t at) {
          std::vector<double> line(values.begin() + at % count * length,
                                   values.begin() + (at % count + 1) * length);
          std::erase_if(line, [](double x) { return std::isnan(x); });
          std::ranges::sort(line);
          const double place = qs[at / count] * double(line.size() - 1);
          const double expected = std::lerp(line[index_t(place)], line[index_t(std::ceil(place))],
                                            place - std::floor(place));
          return std::abs(found[at] - expected) <=
                 std::abs(expected) * (sizeof(T) == 4 ? 2e-7 : 1e-15);
        }) == -1);
  const auto medians = median(lying_along(2, values, count), axis(2)).to_vector();
  CHECK(std::isnan(medians[1]) == std::floating_point<T>);
  CHECK(!std::isnan(medians[0]));
}

TEST_CASE("a median is right whether a warp's matching keys fit its room or not") {
  // Runs of values that share their first digits, so that some warps match everything.
  dice roll(9);
  auto values = tabulate(30'001, [&](index_t j) {
    const auto noise = float(roll.between(0, 9999));
    return j / 32 % 8 < 3 ? 1 + noise * 1e-6F : noise * 3e-4F - 0.5F;
  });
  const float found = median(da::to_device(values)).item();
  std::ranges::sort(values);
  CHECK(found == values[15'000]);
}

TEST_CASE("medians and quantiles at the edges") {
  CHECK(std::isnan(median(da::to_device({7.0, double{NAN}, 1.0, 3.0, 5.0})).item()));
  CHECK(median(da::full(2, INT32_MAX)).item() == 2147483647);
  const auto x = da::to_device({1.0, 2.0, HUGE_VAL});
  CHECK(quantile(x, 0.5).item() == 2);
  CHECK(median(da::to_device({-1.7e308, 1.7e308})).item() == 0);
  CHECK(std::isnan(median(x({0, 0})).item()));
  CHECK_LOCATED(error, "from 0 to 1, not 1.5", quantile(x, 1.5));
  CHECK_LOCATED(error, "from 0 to 1, not nan", quantile(x, NAN));
}

TEMPLATE_TEST_CASE("scans along an axis, by tiles of every width and by columns", "", std::int32_t,
                   std::int64_t) {
  const index_t columns = 1024 * index_t{da::current_device().multiprocessors};
  check_scans<TestType>({{2, 5000, 3},
                         {3, 70, 200},
                         {5, 4001, 1},
                         {3000, 7, 1},
                         {1, 1700, 65},
                         {700, 33, 2},
                         {40, 1, 5},
                         {2, 3, columns / 2}});
}

TEMPLATE_TEST_CASE("scans look back over many tiles", "[large]", std::int32_t, std::int64_t) {
  if (da::is_simulated) SKIP("its blocks run one at a time, and never look back far");
  check_scans<TestType>({{1, 3'000'001, 7}, {3, 9'000'001, 1}, {2, 100'003, 64}, {1, 19, 300'000}});
}

TEST_CASE("a scan of halves doesn't stall at 2,048") {
  CHECK(float(cumsum(da::ones<__half>({4096, 2}), axis(0)).at(-1, 1)) == 4096);
}

TEST_CASE("the algorithms along an axis replay from a graph") {
  auto x = da::to_device({3, 1, 2, 9, 7, 8}, {2, 3});
  auto middle = da::zeros<double>(2);
  const da::graph step = da::capture([&] {
    x(_) = cumsum(sort(x), axis(0));
    middle(_) = median(x, axis(1));
  });
  step.launch();
  step.launch();
  CHECK(middle.to_vector() == std::vector<double>{2, 12});
}

TEST_CASE("counts and joins say what is wrong") {
  const auto x = da::to_device({2, -1});
  CHECK_LOCATED(index_error, "negative value, such as -1", bincount(x));
  CHECK_LOCATED(shape_error, "not 9223372036854775807", bincount(da::full(1, UINT64_MAX)));
  CHECK_LOCATED(error, "range from nan", histogram(da::full(2, NAN), 3));
  CHECK_LOCATED(shape_error, "repeats is negative: -1", repeat(x, x));
  CHECK_LOCATED(index_error, "index 2 is outside axis 1, which has extent 2",
                take(x(newaxis), x, axis(1)));
  CHECK_ERROR(shape_error, "can't stack shapes (2,) and (1,)", stack(x, x({1, _})));
  CHECK_LOCATED(shape_error, "2 values at 1 knots", interp(x, x({1, _}), x));
  CHECK_LOCATED(error, "every element along the axis is NaN", nanargmax(da::full(2, NAN)));
}

TEST_CASE("stack, meshgrid and take_along_axis fuse") {
  const auto v = da::to_device({1, 2, 3});
  auto out = da::zeros<int>({3, 3, 2});
  const auto picks = da::to_device({1, 0}, {1, 1, 2});
  CHECK_COST(1, 0, [&] {
    const auto [columns, rows] = meshgrid(v, v);
    out(_) = take_along_axis(stack(10 * rows, columns, axis(-1)), picks);
  }());
  CHECK(out(2, 0).to_vector() == std::vector{1, 30});
}

TEST_CASE("every permutation of four is as likely as another") {
  da::generator random(1);
  std::map<std::vector<index_t>, int> seen;
  constexpr int draws = 960;
  for (int k = 0; k < draws; ++k) ++seen[random.permutation(4).to_vector()];
  double chi_squared = 0;
  for (const auto& [order, count] : seen)
    chi_squared += std::pow(count - draws / 24, 2) / (draws / 24.0);
  CHECK(seen.size() == 24);
  CHECK(chi_squared < 50);  // Above the 99.9th percentile for 23 degrees of freedom.
}

TEST_CASE("shuffle and choice") {
  da::generator random(2);
  const auto rows = da::arange<int>(2 * 1001).reshape({1001, 2});
  auto mixed = rows.copy();
  random.shuffle(mixed);
  CHECK(count_nonzero(mixed == rows).item() < 20);
  CHECK(all_of(mixed(_, 1) == mixed(_, 0) + 1).item());
  CHECK(sort(mixed, axis(0)).to_vector() == rows.to_vector());

  const auto x = da::arange<int>(4);
  CHECK(unique(random.choice(rows(_, 0), 900, da::sampling::without_replacement)).size() == 900);
  CHECK(all_of(abs(bincount(random.choice(x, 4000)) - 1000) < 150).item());
  const auto counts = bincount(random.choice(x, 4000, da::to_device({0, 3, 1, 0})), 4).to_vector();
  CHECK((counts[0] == 0 && counts[3] == 0 && std::abs(counts[1] - 3000) < 150));
  CHECK_LOCATED(shape_error, "can't choose 5 of 4",
                random.choice(x, 5, da::sampling::without_replacement));
  CHECK_LOCATED(error, "not negative", random.choice(x, 5, x - 1));
}

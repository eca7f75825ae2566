#include "support.cuh"

#include <devarray/algorithms.cuh>

namespace {

using counts = std::vector<index_t>;

/// NumPy's rule, by a search of the edges.
template <class Weight>
auto host_histogram(const std::vector<float>& values, const std::vector<float>& edges,
                    Weight weight) {
  std::vector<decltype(weight(0))> totals(edges.size() - 1);
  for (index_t i = 0; i < std::ssize(values); ++i) {
    if (!(values[i] >= edges.front() && values[i] <= edges.back())) continue;
    const auto above = std::upper_bound(edges.begin(), edges.end() - 1, values[i]);
    totals[above - edges.begin() - 1] += weight(i);
  }
  return totals;
}

index_t one(index_t /*i*/) { return 1; }

}  // namespace

TEST_CASE("equal bins agree with their edges, on and beside each") {
  struct setting {
    index_t bins;
    double low;
    double high;
  };
  dice roll(1);
  for (const setting& s : std::initializer_list<setting>{{256, 0, 1},
                                                         {1, -2, 3},
                                                         {7, -0.1, 0.6},
                                                         {1000, 1e4, 1e4 + 3},
                                                         {9001, -5, 5},
                                                         {5, -3e38, 3e38}}) {
    const double step = (s.high - s.low) / double(s.bins);
    const auto edges = tabulate(s.bins + 1, [&](index_t i) {
      return static_cast<float>(i == s.bins ? s.high : s.low + double(i) * step);
    });
    auto values = roll.values<float>(9000, s.low, s.high);
    for (const float edge : edges) {
      values.insert(values.end(),
                    {std::nextafter(edge, -INFINITY), edge, std::nextafter(edge, INFINITY)});
    }
    values.insert(values.end(), {NAN, INFINITY, -INFINITY});
    CAPTURE(s.bins, s.low, s.high);
    const auto x = da::to_device(values);
    const auto expected = host_histogram(values, edges, one);
    CHECK(da::histogram(x, s.bins, s.low, s.high).to_vector() == expected);
    CHECK(da::histogram(x, da::to_device(edges)).to_vector() == expected);
  }
}

TEST_CASE("integers fall into NumPy's bins") {
  CHECK(da::histogram(da::arange<int>(10), 4, 0, 10).to_vector() == counts{3, 2, 3, 2});
  CHECK(da::histogram(da::full({2, 2}, 5), 2, 5, 5).to_vector() == counts{0, 4});
  CHECK(da::histogram(da::zeros<int>(0), 2, 0, 1).to_vector() == counts{0, 0});
}

TEST_CASE("weights are summed in uneven bins") {
  dice roll(2);
  const std::vector<float> edges{-INFINITY, -1, 0, 0, 0.25, 3};
  const auto values = roll.values<float>(20'001, -4, 4);
  const auto weights = roll.values<double>(20'001, -1, 2);
  const auto totals =
      da::histogram(da::to_device(values), da::to_device(edges), da::to_device(weights))
          .to_vector();
  const auto expected = host_histogram(values, edges, [&](index_t i) { return weights[i]; });
  CHECK(first_wrong(5, [&](index_t i) { return std::abs(totals[i] - expected[i]) < 1e-8; }) == -1);
}

TEST_CASE("bad bins are refused with the reason") {
  const auto x = da::ones<float>(3);
  CHECK_ERROR(shape_error, "bins, not 0", da::histogram(x, 0, 0, 1));
  CHECK_ERROR(error, "is 2 to 1", da::histogram(x, 4, 2, 1));
  CHECK_ERROR(error, "must be finite", da::histogram(x, 4, 0, NAN));
  CHECK_ERROR(error, "too narrow", da::histogram(x, 100, 1e8, 1e8 + 16));
  CHECK_ERROR(shape_error, "bins, not 0", da::histogram(x, da::ones<float>(1)));
  CHECK_ERROR(error, "1 and 2 are 5 and 3", da::histogram(x, da::to_device({0.0F, 5.0F, 3.0F})));
  CHECK_ERROR(error, "0 and 1 are 0 and nan", da::histogram(x, da::to_device({0.0F, NAN})));
  CHECK_ERROR(shape_error, "(2,) don't match", da::histogram(x, x, da::ones<double>(2)));
}

#include "support.cuh"

#include <devarray/random.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace {

constexpr index_t samples = da::is_simulated ? 100'000 : 4'000'000;

/// Chi-square of equally likely cells, in standard deviations from its mean.
template <class T, class Cell>
double chi_square_score(const std::vector<T>& values, int cells, Cell cell_of) {
  std::vector<double> found(cells);
  for (const T& value : values) ++found.at(static_cast<std::size_t>(cell_of(value)));
  const double expected = double(values.size()) / cells;
  double total = 0;
  for (const double count : found) total += (count - expected) * (count - expected) / expected;
  return std::abs(total - (cells - 1)) / std::sqrt(2.0 * (cells - 1));
}

/// The mean of `term(i)`, in standard errors from `mean`.
template <class Term>
double score(double mean, double variance, Term term) {
  double total = 0;
  for (index_t i = 0; i + 1 < samples; ++i) total += term(i) - mean;
  return std::abs(total) / std::sqrt(variance * samples);
}

struct constant_bits {
  std::uint32_t word;
  [[nodiscard]] __host__ __device__ std::uint32_t bits() const { return word; }
};

__global__ void walk(da::random_sequences sequences, da::view<int> ends) {
  for (const index_t i : da::grid_stride(ends.size())) {
    da::random_sequence draws = sequences[i];
    ends[i] = 0;
    for (int step = 0; step < 9; ++step) ends[i] += draws.integer<int>(-3, 4);
  }
}

}  // namespace

// The vectors are those published with Random123, the authors' implementation.
TEST_CASE("Philox gives its known answers") {
  using words = std::array<std::uint32_t, 4>;
  const auto first_block = [](da::random_sequence s) {
    return words{s.bits(), s.bits(), s.bits(), s.bits()};
  };
  CHECK(first_block({0, 0, 0}) == words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(first_block({UINT64_MAX, UINT64_MAX, UINT64_MAX}) ==
        words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(first_block({0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88}) ==
        words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
  CHECK(da::generator(0).uniform<float>(2).to_vector() ==
        std::vector{0x6627e8p-24F, 0xe169c5p-24F});
}

TEST_CASE("an array holds the draws that the host makes from its sequence") {
  da::generator g(42);
  da::random_sequence first(42, 0);
  CHECK(g.uniform<double>({7, 1001}).to_vector() ==
        tabulate(7007, [&](index_t) { return first.uniform<double>(); }));
  da::random_sequence second(42, 1);
  CHECK(g.integers<std::int64_t>(INT64_MIN, 5, 333).to_vector() ==
        tabulate(333, [&](index_t) { return second.integer<std::int64_t>(INT64_MIN, 5); }));
  for (const index_t n : {1, 7}) {
    auto next = da::generator(g).sequences(1)[0];
    const auto drawn = g.normal<float>(n).to_vector();
    for (index_t i = 0; i < n; i += 2) CHECK(std::abs(drawn[i] - next.normal<float>()) < 1e-5);
  }
  CHECK(g.uniform<float>({0, 3}).shape() == da::shape(0, 3));
}

TEMPLATE_TEST_CASE("uniform and normal draws have the right moments and cells", "", float, double) {
  da::generator g(7);
  const auto u = g.uniform<TestType>(samples).to_vector();
  CHECK(score(0.5, 1.0 / 12, [&](index_t i) { return u[i]; }) < 4);
  CHECK(score(0, 1.0 / 144, [&](index_t i) { return (u[i] - 0.5) * (u[i + 1] - 0.5); }) < 4);
  CHECK(chi_square_score(u, 100, [](double x) { return x * 100; }) < 4);

  const auto z = g.normal<TestType>(samples).to_vector();
  CHECK(score(0, 1, [&](index_t i) { return z[i]; }) < 4);
  CHECK(score(1, 2, [&](index_t i) { return z[i] * z[i]; }) < 4);
  CHECK(score(3, 96, [&](index_t i) { return std::pow(z[i], 4); }) < 4);
  CHECK(score(0, 1, [&](index_t i) { return z[i] * z[i + 1]; }) < 4);
  CHECK(chi_square_score(z, 100, [](double x) { return 50 * std::erfc(x / std::sqrt(2)); }) < 4);
}

TEST_CASE("integers are even over their range, and a bad range is refused") {
  da::generator g(3);
  const auto bytes = g.integers<std::uint8_t>(0, 256, samples).to_vector();
  CHECK(chi_square_score(bytes, 256, std::identity()) < 4);
  const auto wide =
      g.integers<std::int64_t>(-3 * (1LL << 61), 3 * (1LL << 61), samples).to_vector();
  CHECK(chi_square_score(wide, 48, [](std::int64_t x) { return (x >> 58) + 24; }) < 4);

  CHECK_ERROR(error, "at least 5 and below 5", g.integers<std::uint8_t>(5, 5, 1));
  CHECK_ERROR(error, "256 is outside", g.integers<std::uint8_t>(0, 257, 1));
  CHECK_ERROR(error, "-1 is outside", g.integers<std::uint8_t>(-1, 9, 1));
}

TEMPLATE_TEST_CASE("the extreme bits convert to values in range", "", __half, __nv_bfloat16, float,
                   double) {
  for (constant_bits source : {constant_bits{0}, constant_bits{~0U}}) {
    const auto u = static_cast<double>(da::detail::draw_uniform<TestType>(source));
    CHECK((source.word == 0 ? u == 0 : u > 0.99 && u < 1));
    const auto [first, second] = da::detail::draw_normal_pair<TestType>(source);
    CHECK(std::isfinite(double(first) + double(second)));
    CHECK(da::detail::draw_integer<long>(source, -5, 10) == (source.word == 0 ? -5 : 4));
  }
}

TEST_CASE("draws in a kernel don't depend on the grid") {
  da::generator g(5);
  const auto sequences = g.sequences(1000);
  da::device_array<int> ends(1000);
  const auto expected = tabulate(1000, [](index_t i) {
    da::random_sequence draws(5, i);
    const auto steps = tabulate(9, [&](index_t) { return draws.integer<int>(-3, 4); });
    return std::accumulate(steps.begin(), steps.end(), 0);
  });
  for (const int threads : {1, 96}) {
    da::launch(walk, {3, threads}, sequences, ends);
    CHECK(ends.to_vector() == expected);
  }
  da::launch(walk, {1, 32}, g.sequences(1000), ends);
  CHECK(ends.to_vector() != expected);
}

TEMPLATE_TEST_CASE("lazy draws are the stored ones, in every schedule", "", float, double) {
  using T = TestType;
  constexpr da::shape<2> extents(37, 53);
  const auto lazy = [&] { return da::generator(8).uniform<T>(extents, da::lazy); };
  const auto stored = da::generator(8).uniform<T>(extents);
  auto out = da::zeros<T>(extents);
  CHECK_COST(1, 0, out(_) = lazy());
  CHECK(out.to_vector() == stored.to_vector());
  CHECK(all_of(astype<double>(lazy()) == eval(astype<double>(stored))).item());
  CHECK(all_of(lazy()({1, _, 3}, {_, _, -1}) == stored({1, _, 3}, {_, _, -1})).item());
  CHECK(eval(roll(lazy(), 5, axis(1))).to_vector() == eval(roll(stored, 5, axis(1))).to_vector());
  const auto centred = da::fuse([](auto x) { return x - max(x, keepdims(1)); });
  CHECK(eval(centred(lazy())).to_vector() == eval(centred(stored)).to_vector());

  // Two draws of one type differ, and each takes its turn in the generator.
  da::generator mixed(9);
  da::generator eager(9);
  const auto first = eager.normal<T>(extents);
  const auto second = eager.normal<T>({37, 53});
  auto drawn = mixed.normal<T>(extents, da::lazy);
  out(_) = centred(mixed.normal<T>({37, 53}, da::lazy)) - centred(std::move(drawn));
  CHECK(all_of(abs(out - (centred(second) - centred(first))) < 1e-5).item());
  CHECK(mixed.uniform<T>(5).to_vector() == eager.uniform<T>(5).to_vector());
}

TEST_CASE("a draw in a capture is refused, and uses up nothing") {
  da::generator g(0);
  CHECK_ERROR(error, "same values", da::capture([&] { static_cast<void>(g.uniform<float>(1)); }));
  CHECK_ERROR(error, "same values", da::capture([&] { static_cast<void>(g.sequences(1)); }));
  CHECK(g.uniform<float>(1).item() == 0x6627e8p-24F);
}

// Stencils as a user calls them.
#include <cuda/std/complex>

#include "stencil_model.cuh"
#include "support.cuh"

#include <catch2/generators/catch_generators_range.hpp>

namespace {

namespace model = stencil_model;

template <class F, class T, int N>
void check_iterate(model::outside kind, const da::shape<N>& extents, index_t steps) {
  CAPTURE(int(kind), extents, steps);
  auto cells = model::random_cells<T>(extents.size(), 1);
  auto array = da::to_device(cells, extents);
  model::stencil_with<N>(F(), kind).iterate(steps, array);
  model::iterate<F>(steps, kind, extents, cells);
  CHECK(array.to_vector() == cells);
}

/// On grids that would take the host too long.
template <class F, class T, int N>
void check_against_single_steps(model::outside kind, const da::shape<N>& extents, index_t steps) {
  CAPTURE(int(kind), extents, steps);
  const auto stencil = model::stencil_with<N>(F(), kind);
  auto many = da::to_device(model::random_cells<T>(extents.size(), 1), extents);
  auto singly = many.copy();
  stencil.iterate(steps, many);
  for (index_t step = 0; step < steps; ++step) singly = stencil(singly);
  CHECK(da::count_nonzero(many.ravel() != singly.ravel()).item() == 0);
}

using line_rule = model::scramble<std::uint32_t, 1, 4>;
using plate_rule = model::scramble<std::uint32_t, 2, 1>;
using wide_rule = model::scramble<std::uint8_t, 2, 3>;
using block_rule = model::scramble<std::uint32_t, 3, 1>;

struct slope {
  __device__ double operator()(da::window<int, 1> u) const { return u(1) - u(-1); }
};

struct count_up {
  __device__ int operator()(da::window<int, 1> u) const { return u(-1) + 1; }
};

struct rgb {
  std::uint8_t red, green, blue;
};

struct brightness {
  __device__ float operator()(da::window<rgb, 1> colour, da::window<int, 1> weight) const {
    return float(colour(1).red + weight(-1));
  }
};

struct turn {
  __device__ cuda::std::complex<float> operator()(
      da::window<cuda::std::complex<float>, 1> u) const {
    return u(1) * cuda::std::complex<float>(0, 1);
  }
};

}  // namespace

TEST_CASE("iterate gives the values of single steps on the host") {
  const model::outside kind = GENERATE(from_range(model::every_boundary));
  for (const index_t steps : {0, 1, 2, 3, 12})
    check_iterate<plate_rule, std::uint32_t>(kind, da::shape(7, 12), steps);
  check_iterate<line_rule, std::uint32_t>(kind, da::shape(3), 9);
  check_iterate<wide_rule, std::uint8_t>(kind, da::shape(2, 5), 5);
  check_iterate<block_rule, std::uint32_t>(kind, da::shape(5, 1, 6), 4);
  model::stencil_with<2>(plate_rule(), kind).iterate(INT64_MAX, da::zeros<std::uint32_t>({0, 4}));
}

TEST_CASE("iterate gives the values of single steps at the sizes where its kernel changes",
          "[large]") {
  if (da::is_simulated) SKIP("too large for the simulator");
  const model::outside kind = GENERATE(from_range(model::every_boundary));
  for (const da::shape<2> extents : std::initializer_list<da::shape<2>>{{150, 131},
                                                                        {511, 530},
                                                                        {1201, 999},
                                                                        {4099, 3001},
                                                                        {3, 1'000'003},
                                                                        {1'000'003, 3},
                                                                        {70'001, 101}})
    check_against_single_steps<plate_rule, std::uint32_t>(kind, extents, 53);
  check_against_single_steps<wide_rule, std::uint8_t>(kind, da::shape(5003, 4001), 11);
  check_against_single_steps<line_rule, std::uint32_t>(kind, da::shape(5'000'011), 101);
  for (const da::shape<3> extents :
       std::initializer_list<da::shape<3>>{{41, 37, 43}, {301, 403, 377}, {2, 1500, 1500}})
    check_against_single_steps<block_rule, std::uint32_t>(kind, extents, 14);
  check_iterate<block_rule, std::uint32_t>(kind, da::shape(131, 190, 203), 1);
}

TEST_CASE("a stencil takes more than 2^32 cells", "[large][alone]") {
  if (da::is_simulated || free_device_bytes() < std::size_t{12} << 30) SKIP("it needs 12 GiB");
  auto board = da::zeros<std::uint8_t>({66'000, 66'000});
  const auto glider = da::to_device<std::uint8_t>({0, 1, 0, 0, 0, 1, 1, 1, 1}, {3, 3});
  board({-3, _}, {-3, _}) = glider;
  da::stencil(model::life(), da::boundary::wrap).iterate(16, board);
  CHECK(board({1, 4}, {1, 4}).to_vector() == glider.to_vector());
  CHECK(da::count_nonzero(board).item() == 5);
}

TEST_CASE("iterate advances views in place, and leaves what is between their cells") {
  const da::shape extents(6, 9);
  auto a = model::random_cells<double>(extents.size(), 1);
  auto b = model::random_cells<std::uint16_t>(extents.size(), 2);
  std::vector<std::uint8_t> c =
      tabulate(extents.size(), [](index_t i) { return std::uint8_t(i % 9); });
  auto pairs = da::full<double>({9, 6, 2}, -1);
  pairs(_, _, 1).transpose().copy_from_host(a);
  auto upside_down = da::device_array<std::uint16_t, 2>(extents).flip();
  upside_down.copy_from_host(b);
  const auto row = da::to_device(std::vector(c.begin(), c.begin() + 9));

  model::stencil_with<2>(model::coupled(), model::outside::reflect)
      .iterate(5, pairs(_, _, 1).transpose(), upside_down, row.broadcast_to(extents));
  model::iterate<model::coupled>(5, model::outside::reflect, extents, a, b, c);
  CHECK(pairs(_, _, 1).transpose().to_vector() == a);
  CHECK(upside_down.to_vector() == b);
  CHECK(pairs(_, _, 0).to_vector() == std::vector(54, -1.0));

  const auto [next_a, next_b] =
      da::eval(model::stencil_with<2>(model::coupled(), model::outside::fixed)(
          pairs(_, _, 1).transpose(), upside_down, row.broadcast_to(extents)));
  model::iterate<model::coupled>(1, model::outside::fixed, extents, a, b, c);
  CHECK(next_a.to_vector() == a);
  CHECK(next_b.to_vector() == b);
}

TEST_CASE("a step is an expression") {
  const da::stencil difference(slope(), da::boundary::constant(0));
  const auto u = da::to_device({1, 4, 9, 16});
  auto out = da::full<double>(4, NAN);
  CHECK_COST(1, 0, out(_) = difference(u));
  CHECK(out.to_vector() == std::vector<double>{4, 8, 12, -9});
  CHECK(explained({"stencil"}, [&] { return difference(u); }).to_vector() == out.to_vector());

  CHECK(explained({"map"}, [&] { return difference(u) / 2 + u; }).to_vector() ==
        std::vector<double>{3, 8, 15, 11.5});
  CHECK(difference(u).flip().to_vector() == std::vector<double>{-9, 12, 8, 4});
  CHECK(difference(u)({1, _}).to_vector() == std::vector<double>{8, 12, -9});
  CHECK(difference(2 * u).to_vector() == std::vector<double>{8, 16, 24, -18});
  CHECK(da::sum(difference(u)).item() == 15);
  CHECK(difference(u({0, 0})).size() == 0);
}

TEST_CASE("a step into its own array reads it first") {
  const model::outside kind =
      GENERATE(model::outside::symmetric, model::outside::constant, model::outside::fixed);
  const da::shape extents(35, 67);
  auto cells = model::random_cells<std::uint32_t>(extents.size(), 1);
  auto array = da::to_device(cells, extents);
  const auto stencil = model::stencil_with<2>(plate_rule(), kind);
  array(_) = stencil(array);
  array(_) = stencil(array) ^ 0U;
  model::iterate<plate_rule>(2, kind, extents, cells);
  CHECK(array.to_vector() == cells);
}

TEST_CASE("a constant boundary stays constant, whatever the rule makes of it") {
  auto u = da::zeros<int>(12);
  da::stencil(count_up(), da::boundary::constant(0)).iterate(9, u);
  CHECK(u.to_vector() == std::vector{1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 9});
}

TEST_CASE("a coefficient reads the nearest value to a constant that it can't hold") {
  auto a = da::zeros<double>({1, 1});
  auto b = da::zeros<std::uint16_t>({1, 1});
  da::stencil(model::coupled(), da::boundary::constant(300))
      .iterate(1, a, b, da::zeros<std::uint8_t>({1, 1}));
  CHECK(a.item() == (900 + 300 * 255) % 1009);
  CHECK(da::detail::nearest<int>(2.9F) == 3);
}

TEST_CASE("a step takes cells that are structs") {
  const da::stencil step(brightness(), da::boundary::constant(rgb{9, 0, 0}));
  CHECK(step(da::to_device({rgb{1, 2, 3}, rgb{4, 5, 6}}), da::to_device({10, 20})).to_vector() ==
        std::vector{4.0F, 19.0F});
}

TEST_CASE("a stencil takes complex cells") {
  using cell = cuda::std::complex<float>;
  auto u = da::to_device({cell(1), cell(2), cell(3)});
  CHECK(da::stencil(turn(), da::boundary::wrap).iterate_until(0.5, 5, u) == 5);
  CHECK(u.to_vector() == std::vector{cell(0, 3), cell(0, 1), cell(0, 2)});
}

TEST_CASE("iterate holds one more copy, takes few launches, and can be captured") {
  const da::stencil relax(model::relax(), da::boundary::reflect);
  auto cells = dice(1).values<double>(30, 0, 1);
  auto u = da::to_device(cells);
  CHECK_COST(0, 0, relax.iterate(0, u));
  CHECK_COST(2, 1, relax.iterate(20, u));
  const da::graph replay = da::capture([&] { relax.iterate(7, u); });
  replay.launch();
  replay.launch();
  model::iterate<model::relax>(34, model::outside::reflect, u.shape(), cells);
  const auto found = u.to_vector();
  CHECK(first_wrong(30, [&](index_t i) { return std::abs(found[i] - cells[i]) < 1e-14; }) == -1);
  CHECK_ERROR(error, "iterate_until can't be captured",
              da::capture([&] { relax.iterate_until(1, 1, u); }));
}

TEST_CASE("a long run on a small grid gives the same values from its graph") {
  auto cells = model::random_cells<std::uint32_t>(11, 1);
  auto u = da::to_device(cells);
  const auto stepped = rule_of(model::stencil_with<1>(line_rule(), model::outside::edge));
  da::detail::local_stepper runs(stepped, 0, {}, u);
  runs.begin();
  runs.pass(147, 1);
  runs.end();
  model::iterate<line_rule>(147, model::outside::edge, u.shape(), cells);
  CHECK(u.to_vector() == cells);
}

TEST_CASE("iterate_until stops at the first step within the tolerance") {
  const auto relax = model::stencil_with<1>(model::relax(), model::outside::constant);
  std::vector<double> cells(9);
  auto u = da::to_device(cells);
  index_t steps = 0;
  for (bool moves = true; moves; ++steps) {
    const auto before = cells;
    model::iterate<model::relax>(1, model::outside::constant, u.shape(), cells);
    moves = first_wrong(9, [&](index_t i) { return std::abs(cells[i] - before[i]) < 1e-5; }) >= 0;
  }
#if defined(DEVARRAY_SIMULATOR)
  const std::size_t before = da::simulator::machine::get()->so_far.launches;
#endif
  CHECK(relax.iterate_until(1e-5, 1'000'000, u) == steps);
#if defined(DEVARRAY_SIMULATOR)
  CHECK(std::cmp_less(da::simulator::machine::get()->so_far.launches - before, steps / 3));
#endif
  const auto found = u.to_vector();
  CHECK(first_wrong(9, [&](index_t i) { return std::abs(found[i] - cells[i]) < 1e-12; }) == -1);
  CHECK(relax.iterate_until(0, 6, u) == 6);
  CHECK(relax.iterate_until(1, 0, u) == 0);

  u(_) = INFINITY;
  CHECK(relax.iterate_until(1, 9, u) == 1);
  u(4) = NAN;
  CHECK_LOCATED(error, "a field has a NaN after 1 step", relax.iterate_until(1, 9, u));
  CHECK_LOCATED(error, "the tolerance must be 0 or more, not -1", relax.iterate_until(-1, 9, u));
}

TEST_CASE("arguments that can't be stepped are refused, and stay as they were") {
  const da::stencil stencil(model::coupled(), da::boundary::wrap);
  auto a = da::ones<double>({3, 4});
  auto b = da::ones<std::uint16_t>({3, 4});
  const auto c = da::ones<std::uint8_t>({3, 4});
  CHECK_LOCATED(error, "the number of steps is negative: -2", stencil.iterate(-2, a, b, c));
  CHECK_LOCATED(shape_error, "the first has (3, 4) and number 3 has (2, 4)",
                stencil.iterate(1, a, b, c({1, _})));
  CHECK_ERROR(shape_error, "number 2 has (4, 3)", stencil(a, b.transpose(), c));
  auto bytes = da::wrap(reinterpret_cast<std::uint8_t*>(b.data()), da::shape(3, 4));
  CHECK_LOCATED(error, "array 2 is updated, so it must not overlap array 3",
                stencil.iterate(1, a, b, bytes));
  CHECK(a.to_vector() == std::vector(12, 1.0));
  CHECK(b.to_vector() == std::vector<std::uint16_t>(12, 1));

  CHECK_LOCATED(error, "-1 is outside the element type's range",
                da::stencil(model::life(), da::boundary::constant(-1)));
  CHECK_LOCATED(shape_error, "sides for 2 axes",
                da::stencil(slope(), da::boundary::constant({{1, 2}, {3, 4}})));
}

namespace manual {

#include "docs/stencil_2.inc"

TEST_CASE("the manual's stencils") {
  auto plate = da::zeros<double>({4, 5});
  plate(0, 0) = 20;
#include "docs/stencil_1.inc"
  CHECK(next.at(3, 0) == 4);
  CHECK(steps == 1);
  CHECK(all_of(abs(plate - 1) < 1e-6).item());

  // At speed 1, a pulse moves a cell in each step.
  auto u = da::zeros<float>(120);
  auto before = u.copy();
  u(6) = before(5) = 1;
  advance(u, before, da::ones<float>(120));
  CHECK(u.to_vector() == tabulate(120, [](index_t i) { return i == 106 ? 1.0F : 0.0F; }));
}

TEST_CASE("the README's stencil") {
  auto ring = da::to_device({4.0, 0.0, 8.0});
#include "docs/README_3.inc"
  CHECK(all_of(abs(ring - 4) < 1e-12).item());
}

}  // namespace manual

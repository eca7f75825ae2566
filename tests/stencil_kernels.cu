// Each stencil kernel by itself, whichever the schedule would have picked.
#include "stencil_model.cuh"
#include "support.cuh"

#include <catch2/generators/catch_generators_range.hpp>

namespace {

namespace model = stencil_model;

/// One pass of `steps` by the schedule that `make(job)` gives, against the host.
template <class F, class... Ts, int N, class Make>
void check_pass(model::outside kind, const da::shape<N>& extents, int steps, bool is_flipped,
                Make make) {
  CAPTURE(int(kind), extents, steps, is_flipped);
  std::tuple cells{model::random_cells<Ts>(extents.size(), sizeof(Ts))...};
  const auto upload = [&]<class T>(const std::vector<T>& values) {
    da::device_array<T, N> array(extents);
    if (is_flipped) array = array.flip();
    array.copy_from_host(values);
    return array;
  };
  auto arrays = std::apply([&](const auto&... each) { return std::tuple(upload(each)...); }, cells);

  const auto stepped = rule_of(model::stencil_with<N>(F(), kind));
  auto fields = std::apply(
      [&](const auto&... each) {
        return da::detail::stencil_fields<da::detail::rule<F>>({{}, extents}, {},
                                                               da::detail::access::of(each)...);
      },
      arrays);
  fields.prepare();
  make(da::detail::job_for(stepped, extents, {}))
      .run(stepped, fields.current(), fields.next(), steps, {});
  fields.swap();
  fields.bring_home();

  std::apply([&](auto&... each) { model::iterate<F>(steps, kind, extents, each...); }, cells);
  [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    const auto wrong = [&](const auto& found, const auto& expected) {
      return first_wrong(extents.size(), [&](index_t i) { return found[i] == expected[i]; });
    };
    const index_t first_of_each[] = {
        wrong(std::get<Is>(arrays).to_vector(), std::get<Is>(cells))...};
    CHECK(std::ranges::max(first_of_each) == -1);
  }(std::index_sequence_for<Ts...>());
}

template <class F>
using schedule_of = da::detail::stencil_schedule<da::detail::rule<F>>;

template <class F, class... Ts, int N>
void check_step(model::outside kind, const da::shape<N>& extents, bool is_flipped = false) {
  check_pass<F, Ts...>(kind, extents, 1, is_flipped, [](auto job) {
    job.multiprocessors = 1;  // So that a few thousand cells are enough for runs.
    return schedule_of<F>(job);
  });
}

template <class F, class... Ts, int N>
void check_tiles(model::outside kind, const da::shape<N>& extents, int steps, int count) {
  check_pass<F, Ts...>(kind, extents, steps, count % 2 == 0, [&](const auto& job) {
    da::detail::tile_launch<da::detail::rule<F>> tiles(steps + 1);
    REQUIRE(tiles.add(job, count));
    return schedule_of<F>(job, steps + 1, tiles);
  });
}

template <class Section, class F, class... Ts, int N>
void check_stream(model::outside kind, const da::shape<N>& extents, int steps,
                  bool is_flipped = false) {
  check_pass<F, Ts...>(kind, extents, steps, is_flipped, [&](auto job) {
    // On a card of one multiprocessor, the pieces are long enough to have plain rows in them.
    job.multiprocessors = 1;
    const auto stream = da::detail::stream_launch<da::detail::rule<F>>::template with<Section>(job);
    REQUIRE(stream.has_value());
    return schedule_of<F>(job, Section::depth,
                          stream.value());  // NOLINT(bugprone-unchecked-optional-access)
  });
}

template <class F, class... Ts>
void check_sheets(model::outside kind, const da::shape<2>& extents, int steps, int depth) {
  check_pass<F, Ts...>(kind, extents, steps, steps < depth, [&](const auto& job) {
    const auto sheets = da::detail::sheet_launch<da::detail::rule<F>>::with(job, depth);
    REQUIRE(sheets.has_value());
    return schedule_of<F>(job, depth,
                          sheets.value());  // NOLINT(bugprone-unchecked-optional-access)
  });
}

using line_rule = model::scramble<std::uint32_t, 1, 4>;
using float_plate = model::scramble<float, 2, 1>;
using wide_rule = model::scramble<std::uint8_t, 2, 3>;
using float_block = model::scramble<float, 3, 1>;
using thick_rule = model::scramble<std::uint64_t, 3, 2>;

template <class F, int... Shape>
using section_of = da::detail::section<da::detail::rule<F>, Shape...>;

}  // namespace

TEST_CASE("the step kernel matches the host, in plain runs and at edges") {
  const model::outside kind = GENERATE(from_range(model::every_boundary));
  check_step<line_rule, std::uint32_t>(kind, da::shape(8500));
  check_step<line_rule, std::uint32_t>(kind, da::shape(2));
  check_step<float_plate, float>(kind, da::shape(27, 311));
  check_step<wide_rule, std::uint8_t>(kind, da::shape(2, 5));
  check_step<wide_rule, std::uint8_t>(kind, da::shape(27, 311));
  check_step<wide_rule, std::uint8_t>(kind, da::shape(61, 140), true);
  check_step<float_block, float>(kind, da::shape(7, 19, 67));
  if (kind == model::outside::wrap) check_step<float_block, float>(kind, da::shape(9, 19, 99));
  if (!da::is_simulated || kind == model::outside::constant)
    check_step<thick_rule, std::uint64_t>(kind, da::shape(7, 21, 113));
  check_step<thick_rule, std::uint64_t>(kind, da::shape(1, 2, 3));
  check_step<model::coupled, double, std::uint16_t, std::uint8_t>(kind, da::shape(43, 199));
}

TEST_CASE("the tile kernel matches the host, with one tile and with several") {
  const model::outside kind = GENERATE(from_range(model::every_boundary));
  check_tiles<line_rule, std::uint32_t>(kind, da::shape(101), 5, 3);
  check_tiles<line_rule, std::uint32_t>(kind, da::shape(1), 2, 1);
  check_tiles<float_plate, float>(kind, da::shape(23, 17), 4, 4);
  check_tiles<wide_rule, std::uint8_t>(kind, da::shape(2, 5), 7, 1);
  check_tiles<wide_rule, std::uint8_t>(kind, da::shape(8, 31), 2, 2);
  check_tiles<float_block, float>(kind, da::shape(9, 4, 11), 3, 4);
  check_tiles<thick_rule, std::uint64_t>(kind, da::shape(13, 6, 1), 2, 2);
  check_tiles<model::coupled, double, std::uint16_t, std::uint8_t>(kind, da::shape(9, 21), 3, 2);
}

TEST_CASE("the sheet kernel matches the host") {
  const model::outside kind =
      GENERATE(model::outside::wrap, model::outside::constant, model::outside::fixed);
  check_sheets<float_plate, float>(kind, da::shape(61, 93), 3, 3);
  check_sheets<model::coupled, double, std::uint16_t, std::uint8_t>(kind, da::shape(11, 6), 2, 3);
}

TEST_CASE("the streaming kernel matches the host in two dimensions") {
  const model::outside kind = GENERATE(from_range(model::every_boundary));
  using strip = section_of<float_plate, 3, 2, 1, 1, 3>;
  check_stream<strip, float_plate, float>(kind, da::shape(29, 181), 3);
  check_stream<strip, float_plate, float>(kind, da::shape(9, 7), 2, true);
  check_stream<section_of<wide_rule, 2, 4, 1, 1, 2>, wide_rule, std::uint8_t>(
      kind, da::shape(21, 250), 2);
  check_stream<section_of<model::coupled, 2, 2, 1, 1, 2>, model::coupled, double, std::uint16_t,
               std::uint8_t>(kind, da::shape(17, 123), 2);
}

TEST_CASE("the streaming kernel matches the host in three dimensions") {
  const model::outside kind = GENERATE(model::outside::wrap, model::outside::constant,
                                       model::outside::fixed, model::outside::reflect);
  check_stream<section_of<float_block, 2, 1, 4, 2, 2>, float_block, float>(kind,
                                                                           da::shape(9, 11, 61), 2);
}

TEST_CASE("the sections that rules are given match the host") {
  const auto check = []<class F, class... Ts>(da::detail::type_list<F, Ts...>,
                                              const auto& extents) {
    constexpr auto best = da::detail::best_section<da::detail::rule<F>>();
    using section = section_of<F, best.depth, best.width, best.rows, best.warps, best.slots>;
    for (const model::outside kind : model::every_boundary) {
      check_stream<section, F, Ts...>(kind, extents, best.depth);
      check_stream<section, F, Ts...>(kind, extents, std::max(best.depth - 1, 2), true);
    }
  };
  if (da::is_simulated) SKIP("it takes minutes on the simulator");
  check(da::detail::type_list<float_plate, float>(), da::shape(131, 777));
  check(da::detail::type_list<float_block, float>(), da::shape(21, 127, 131));
}

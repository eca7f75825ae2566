// Plans and launches the tile kernel, for either sink.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/engine/pairs/planner.cuh>
#include <devarray/engine/pairs/tiles.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A thread's groups on each side of its tile.
template <class Reducer, class Source>
inline constexpr int pair_groups = 0;
template <class Reducer, class Formula, class... Inputs>
inline constexpr int pair_groups<Reducer, bound_formula<Formula, Inputs...>> = pairs_tuning::groups(
    std::max(added_bytes<Reducer>, sizeof(typename Reducer::result)), bytes_of<Inputs...>);

/// A reduction over pairs, along the one axis in `axes` of `extents`.
template <int N, class Reducer, class Source>
struct pair_reduction {
  shape<N> extents;
  unsigned axes;
  const Reducer& reducer;
  const Source& source;
};

/// The tile kernel for a reduction over pairs, a formula of its results, and what takes those.
template <std::uint64_t Sides, class Inner, class Outer, class Sink>
class pairs_launch;

template <std::uint64_t Sides, int N, class Reducer, class Formula, class... Inputs, class Outer,
          class... Extras, class Sink>
class pairs_launch<Sides, pair_reduction<N, Reducer, bound_formula<Formula, Inputs...>>,
                   bound_formula<Outer, Extras...>, Sink> {
  using inner_type = pair_reduction<N, Reducer, bound_formula<Formula, Inputs...>>;
  using outer_type = bound_formula<Outer, Extras...>;
  static constexpr int groups = pair_groups<Reducer, bound_formula<Formula, Inputs...>>;
  using fold_type = pair_fold<groups, Sides, N, Reducer, Formula, Inputs...>;

  static auto kernel() {
    return pairs_kernel<N, fold_type, Outer, device_inputs<index_t, N, Extras...>, Sink>;
  }

 public:
  /// Plans it, with `numbering` as the last input.
  pairs_launch(operation& op, const inner_type& inner, const outer_type& outer, pairs_use use,
               const operand& numbering, output_list out)
      : work(inner.extents, inner.axes), op_(op), inner_(inner), outer_(outer) {
    work.add_outputs(op, out);
    work.add_inputs(op, inner.source.operands, inner.source.side.tables);
    work.add_inputs(op, outer.operands, outer.side.tables);
    work.add_inputs(op, {&numbering, 1}, {});
    work.simplify(work.output());
    side_on_axis_0_ = orient_pairs(work, sizeof...(Inputs), Sides, use);

    pairs_needs needs{use,
                      fold_type::rows,
                      {},
                      fold_type::padding,
                      Sink::shared_bytes,
                      Sink::row_bytes * fold_type::rows};
    for (std::size_t i = 0; i < sizeof...(Inputs); ++i)
      needs.term_bytes[int(Sides >> i & 1U) != side_on_axis_0_] += work.input(i).unit;
    grid = pairs_planner(work, needs, op.context().limits).quickest();
  }

  [[nodiscard]] bool fits() const { return grid.tiles > 0 && grid.tiles < most_patches; }

  /// Cuts `work` into groups.
  pairs_space<N> arrange() {
    announce(work);
    return {work, grid, groups, side_on_axis_0_};
  }

  void launch(const pairs_space<N>& space, const Sink& sink) const {
    launch_schedule(op_, "pairs", work, kernel(),
                    {.grid = {unsigned(grid.tiles / grid.turns), unsigned(grid.parts)},
                     .block = unsigned(grid.block),
                     .shared_bytes = grid.shared_bytes},
                    space, {inner_.reducer, inner_.source.formula, {work, work.inputs(), 1}},
                    outer_.formula,
                    {work, work.inputs().subspan(sizeof...(Inputs)), pairs_tuning::group}, sink);
  }

  plan work;
  pairs_grid grid;

 private:
  operation& op_;
  const inner_type& inner_;
  const outer_type& outer_;
  int side_on_axis_0_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// The pairs schedule: a reduction over operands that are broadcast against each other.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/engine/pairs/tiles.cuh>
#include <devarray/engine/reduce/scratch.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// In place of a second reduction.
struct no_reducer {};

/// A reduction over pairs, along the one axis in `axes` of `extents`.
template <int N, class Reducer, class Source>
struct pair_reduction {
  shape<N> extents;
  unsigned axes;
  const Reducer& reducer;
  const Source& source;
};

/// Whether the strides bear `sides` out, and tiles are worth it. It queues nothing. `out` is
/// constant along the axes of any second reduction.
inline bool suits_tiles(const domain& over, unsigned axes, const operand& out,
                        std::span<const operand> inputs, std::uint64_t sides, pairs_use use,
                        index_t multiprocessors) {
  plan work(over, axes);
  work.add_unordered(out, inputs);
  work.simplify(work.output());
  if (over.size() == 0 || orient_pairs(work, inputs.size(), sides, use) < 0) return false;
  if (use == pairs_use::stored &&
      std::min(work.extents[0], work.extents[1]) < pairs_tuning::least_stored_side)
    return false;
  // A few tiles of very many terms would leave the chip idle, where the reduce schedule splits
  // them.
  const index_t pairs = work.size(work.kept);
  const bool is_deep =
      work.size(work.reduced) > 4 * pairs_tuning::carry_terms && pairs < 2048 * multiprocessors;
  return !is_deep && std::max(work.extents[0], work.extents[1]) < most_patches &&
         pairs / 16 / 64 < most_patches;
}

template <int Rank>
pairs_space<Rank> arrange_pairs(plan& work, const pairs_layout& layout, int groups,
                                int side_on_axis_0, pairs_use use, index_t& tiles) {
  const index_t extents[] = {work.extents[0], work.extents[1]};
  work.form_packs(0, pairs_tuning::group, spacing::adjacent);
  work.form_patches(1, pairs_tuning::group, spacing::adjacent);
  pairs_space<Rank> space{
      layout,
      {work.kept.count, {}},
      1,
      {unsigned(groups * layout.threads[0]), unsigned(groups * layout.threads[1])},
      {extents[0], extents[1]},
      work.size(work.reduced),
      side_on_axis_0,
      edges<index_t, Rank>(work)};
  tiles = 1;
  for (int axis = 0; axis < work.kept.count && axis < Rank - 1; ++axis) {
    const index_t count = axis < 2 ? ceil_div<index_t>(work.extents[axis], space.tile_groups[axis])
                                   : work.extents[axis];
    space.tiles.extents[axis] = divisor(static_cast<unsigned>(count));
    tiles *= count;
  }
  if (use != pairs_use::stored)
    space.turns = use == pairs_use::reduced_whole ? unsigned(tiles) : space.tiles.extents[0].value;
  return space;
}

/// Gives `outer`, a formula of `inner`'s results, to `second`, or else stores it. All operands have
/// `inner`'s axes, and `ordinal` numbers the elements of the second reduction. It must pass
/// `suits_tiles`. False, with nothing done, if the tiles or their states don't fit.
template <class Out, std::uint64_t Sides, int N, class Reducer, class Formula, class... Inputs,
          class Outer, class... Extras, class Second>
bool run_pairs(const pair_reduction<N, Reducer, bound_formula<Formula, Inputs...>>& inner,
               const bound_formula<Outer, Extras...>& outer, const Second& second, pairs_use use,
               const operand& ordinal, output_list out, const call_site& where) {
  constexpr bool stores = std::same_as<Second, no_reducer>;
  constexpr int groups = pairs_tuning::groups(
      std::max(added_bytes<Reducer>, sizeof(typename Reducer::result)), bytes_of<Inputs...>);
  using fold_type = pair_fold<groups, Sides, N, Reducer, Formula, Inputs...>;
  using extras_type = device_inputs<index_t, N, Extras...>;
  using sink_type = std::conditional_t<stores, storing_sink<Out, N>, reducing_sink<Out, N, Second>>;
  const auto kernel = pairs_kernel<N, fold_type, Outer, extras_type, sink_type>;

  reduce_scratch scratch;
  operation op(where);
  plan work(inner.extents, inner.axes);
  work.add_outputs(op, out);
  work.add_inputs(op, inner.source.operands, inner.source.side.tables);
  work.add_inputs(op, outer.operands, outer.side.tables);
  work.add_inputs(op, {&ordinal, 1}, {});
  announce(work);
  work.simplify(work.output());
  const int side_on_axis_0 = orient_pairs(work, sizeof...(Inputs), Sides, use);
  [[maybe_unused]] const index_t elements =
      use == pairs_use::reduced_whole ? work.size(work.kept) : work.extents[0];

  std::size_t bytes[2] = {};
  for (std::size_t i = 0; i < sizeof...(Inputs); ++i)
    bytes[int(Sides >> i & 1U) != side_on_axis_0] += work.input(i).unit;
  const device_limits& limits = op.context().limits;
  // The simulator reports none, as it learns of a kernel's static shared memory by running it.
  const std::size_t declared =
      facts_of(address_of(kernel), op.context().id, where).attributes.shared_bytes;
  const std::size_t most = std::size_t(limits.shared_bytes_per_block);
  const std::size_t taken = std::max(declared, sink_type::declared_bytes);
  if (taken + sink_type::shared_bytes(groups) > most) return false;
  const std::size_t room =
      std::min(most, std::max(pairs_tuning::most_shared_bytes, 2 * taken)) - taken;
  const pairs_layout layout = pairs_layout_for(work, fold_type::rows, bytes, fold_type::padding,
                                               room, stores ? 0 : limits.multiprocessors);
  if (layout.depth == 0) return false;
  index_t tiles = 0;
  const auto space = arrange_pairs<N>(work, layout, groups, side_on_axis_0, use, tiles);
  if (tiles >= most_patches) return false;

  const index_t blocks = tiles / space.turns;
  const index_t parts =
      pairs_parts(blocks, space.turns, pairs_tuning::resident_blocks, limits.multiprocessors);
  const auto sink = [&]() -> sink_type {
    if constexpr (stores) {
      return {{work, work.outputs(), pairs_tuning::group}};
    } else {
      std::vector<mapping> by_rows(work.outputs().begin(), work.outputs().end());
      for (mapping& each : by_rows) each.neighbour = each.leap;
      const index_t states = parts * blocks * space.tile_groups[1] * pairs_tuning::group;
      return {{work, by_rows, 1},
              {work, work.inputs().back(), 1},
              second,
              elements,
              use == pairs_use::reduced_whole,
              scratch.prepare(op, blocks, parts, states * merged_words<Second>)};
    }
  };
  launch_schedule(
      op, "pairs", work, kernel,
      {.grid = {unsigned(blocks), unsigned(parts)},
       .block = pairs_tuning::block_size,
       .shared_bytes =
           std::max<std::size_t>(2 * layout.buffer_bytes, sink_type::shared_bytes(groups))},
      space, {inner.reducer, inner.source.formula, {work, work.inputs(), 1}}, outer.formula,
      {work, work.inputs().subspan(sizeof...(Inputs)), pairs_tuning::group}, sink());
  return true;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// The pairs schedule: a reduction over operands that are broadcast against each other.
#pragma once

#include <devarray/engine/pairs/tiles.cuh>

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
  const index_t pairs = work.size(work.kept);
  if (std::max(work.extents[0], work.extents[1]) >= most_patches || pairs / 16 / 64 >= most_patches)
    return false;

  const index_t matrix = work.extents[0] * work.extents[1];
  if (pairs / matrix > pairs_tuning::resident_blocks * multiprocessors)
    return matrix >= pairs_tuning::least_batched_pairs;
  const bool is_long = work.size(work.reduced) >= pairs_tuning::least_split_terms;
  if (is_long && std::abs(work.largest_input().strides[work.reduced.first]) == 1)
    return matrix >= pairs_tuning::least_split_pairs;
  return matrix >= pairs_tuning::least_stored_pairs || (use != pairs_use::stored && !is_long);
}

/// The tile kernel for a reduction over pairs, a formula of its results, and what takes those.
template <std::uint64_t Sides, class Inner, class Outer, class Sink>
class tile_launch;

template <std::uint64_t Sides, int N, class Reducer, class Formula, class... Inputs, class Outer,
          class... Extras, class Sink>
class tile_launch<Sides, pair_reduction<N, Reducer, bound_formula<Formula, Inputs...>>,
                  bound_formula<Outer, Extras...>, Sink> {
  using inner_type = pair_reduction<N, Reducer, bound_formula<Formula, Inputs...>>;
  using outer_type = bound_formula<Outer, Extras...>;
  static constexpr int groups = pairs_tuning::groups(
      std::max(added_bytes<Reducer>, sizeof(typename Reducer::result)), bytes_of<Inputs...>);
  using fold_type = pair_fold<groups, Sides, N, Reducer, Formula, Inputs...>;

  static auto kernel() {
    return pairs_kernel<N, fold_type, Outer, device_inputs<index_t, N, Extras...>, Sink>;
  }

 public:
  /// Plans it, with `numbering` as the last input.
  tile_launch(operation& op, const inner_type& inner, const outer_type& outer, pairs_use use,
              const operand& numbering, output_list out)
      : work(inner.extents, inner.axes), op_(op), inner_(inner), outer_(outer), use_(use) {
    work.add_outputs(op, out);
    work.add_inputs(op, inner.source.operands, inner.source.side.tables);
    work.add_inputs(op, outer.operands, outer.side.tables);
    work.add_inputs(op, {&numbering, 1}, {});
    work.simplify(work.output());
    side_on_axis_0_ = orient_pairs(work, sizeof...(Inputs), Sides, use);

    std::size_t bytes[2] = {};
    for (std::size_t i = 0; i < sizeof...(Inputs); ++i)
      bytes[int(Sides >> i & 1U) != side_on_axis_0_] += work.input(i).unit;
    const index_t multiprocessors = op.context().limits.multiprocessors;
    layout_ = pairs_layout_for(work, fold_type::rows, bytes, fold_type::padding, room_for_buffers(),
                               Sink::takes_turns ? multiprocessors : 0);
    if (layout_.depth == 0) return;
    tiles = count_tiles(work, layout_, fold_type::rows);
    shares = split_terms(layout_, work, fold_type::rows, tiles, multiprocessors);
  }

  [[nodiscard]] bool fits() const { return tiles > 0 && tiles < most_patches; }

  /// Cuts `work` into groups.
  pairs_space<N> arrange() {
    announce(work);
    return {work, layout_, groups, side_on_axis_0_, use_};
  }

  /// With `parts` blocks along the grid's y.
  void launch(const pairs_space<N>& space, index_t parts, const Sink& sink) const {
    launch_schedule(
        op_, "pairs", work, kernel(),
        {.grid = {unsigned(tiles / space.turns), unsigned(parts)},
         .block = pairs_tuning::block_size,
         .shared_bytes =
             std::max<std::size_t>(2 * layout_.buffer_bytes, Sink::shared_bytes(groups))},
        space, {inner_.reducer, inner_.source.formula, {work, work.inputs(), 1}}, outer_.formula,
        {work, work.inputs().subspan(sizeof...(Inputs)), pairs_tuning::group}, sink);
  }

  plan work;
  index_t tiles = 0;
  index_t shares = 1;  ///< Of each pair's terms.

 private:
  /// The shared memory that the sink leaves, or 0 if the sink itself doesn't fit.
  [[nodiscard]] std::size_t room_for_buffers() const {
    // The simulator reports none, as it learns of a kernel's static shared memory by running it.
    const std::size_t declared =
        facts_of(address_of(kernel()), op_.context().id, op_.where()).attributes.shared_bytes;
    const auto most = static_cast<std::size_t>(op_.context().limits.shared_bytes_per_block);
    const std::size_t taken = std::max(declared, Sink::declared_bytes);
    if (taken + Sink::shared_bytes(groups) > most) return 0;
    return std::min(most, std::max(pairs_tuning::most_shared_bytes, 2 * taken)) - taken;
  }

  operation& op_;
  const inner_type& inner_;
  const outer_type& outer_;
  pairs_use use_;
  int side_on_axis_0_;
  pairs_layout layout_;
};

/// Stores `outer`, a formula of `inner`'s results. All operands have `inner`'s axes, and must pass
/// `suits_tiles`. False, with nothing done, if the tiles don't fit.
template <class Out, std::uint64_t Sides, int N, class Reducer, class Source, class Outer>
bool store_pairs(const pair_reduction<N, Reducer, Source>& inner, const Outer& outer,
                 output_list out, const call_site& where) {
  term_shares<Reducer, N> shares(inner.extents, inner.axes, out[0]);
  {
    operation op(where);
    tile_launch<Sides, pair_reduction<N, Reducer, Source>, Outer, storing_sink<Out, N, Reducer>>
        job(op, inner, outer, pairs_use::stored, shares.numbering(), out);
    if (!job.fits()) return false;
    if (job.shares > 1) shares.allocate(job.shares, job.work, op);
    const auto space = job.arrange();
    job.launch(space, job.shares / space.layout.slices,
               {{job.work, job.work.outputs(), pairs_tuning::group}, shares.output(job.work)});
  }
  shares.template merge_into<Out>(out, inner.reducer, outer, where);
  return true;
}

/// The same, but gives the values to `second`, whose elements `ordinal` numbers. Also false where
/// the terms are better split, which only `store_pairs` does.
template <class Out, std::uint64_t Sides, int N, class Reducer, class Source, class Outer,
          class Second>
bool reduce_pairs(const pair_reduction<N, Reducer, Source>& inner, const Outer& outer,
                  const Second& second, pairs_use use, const operand& ordinal, output_list out,
                  const call_site& where) {
  reduce_scratch scratch;
  operation op(where);
  tile_launch<Sides, pair_reduction<N, Reducer, Source>, Outer, reducing_sink<Out, N, Second>> job(
      op, inner, outer, use, ordinal, out);
  if (!job.fits() || job.shares > 1) return false;
  const plan& work = job.work;
  const bool is_whole = use == pairs_use::reduced_whole;
  const index_t elements = is_whole ? work.size(work.kept) : work.extents[0];

  const auto space = job.arrange();
  const index_t blocks = job.tiles / space.turns;
  const index_t parts = pairs_parts(blocks, space.turns, pairs_tuning::resident_blocks,
                                    op.context().limits.multiprocessors);
  const index_t states = parts * blocks * space.tile_groups[1] * pairs_tuning::group;
  std::vector<mapping> by_rows(work.outputs().begin(), work.outputs().end());
  for (mapping& each : by_rows) each.neighbour = each.leap;
  job.launch(space, parts,
             {{work, by_rows, 1},
              {work, work.inputs().back(), 1},
              second,
              elements,
              is_whole,
              scratch.prepare(op, blocks, parts, states * merged_words<Second>)});
  return true;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

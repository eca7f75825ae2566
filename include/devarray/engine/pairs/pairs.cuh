// The pairs schedule: a reduction over operands that are broadcast against each other.
#pragma once

#include <devarray/engine/pairs/launch.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// In place of a second reduction.
struct no_reducer {};

/// Whether the strides bear `sides` out, and tiles are worth it. It queues nothing. `out` is
/// constant along the axes of any second reduction. With `may_map_later`, a formula of the results
/// can instead be left to a kernel of its own.
inline bool suits_tiles(const domain& over, unsigned axes, const operand& out,
                        std::span<const operand> inputs, std::uint64_t sides, pairs_use use,
                        bool may_map_later, int groups, index_t multiprocessors) {
  plan work(over, axes);
  work.add_unordered(out, inputs);
  work.simplify(work.output());
  if (over.size() == 0 || orient_pairs(work, inputs.size(), sides, use) < 0) return false;
  const index_t pairs = work.size(work.kept);
  if (std::max(work.extents[0], work.extents[1]) >= most_patches || pairs / 16 / 64 >= most_patches)
    return false;

  const index_t matrix = work.extents[0] * work.extents[1];
  const index_t read =
      pairs / matrix * (work.extents[0] + work.extents[1]) * work.size(work.reduced);
  if (may_map_later && pairs_tuning::maps_later(read, pairs)) return false;
  if (pairs / matrix > pairs_tuning::resident_blocks * multiprocessors)
    return matrix >= pairs_tuning::least_batched_pairs;
  if (!wants_split(work, groups * pairs_tuning::group, multiprocessors))
    return use != pairs_use::stored || matrix >= pairs_tuning::least_pairs;
  if (use != pairs_use::stored)
    return false;  // A second reduction must follow any merge of shares.
  if (std::abs(work.largest_input().strides[work.reduced.first]) != 1)
    return matrix >= pairs_tuning::least_pairs;
  return matrix >= pairs_tuning::least_dense_pairs &&
         over.size() >= pairs_tuning::least_dense_work * multiprocessors;
}

/// Stores `outer`, a formula of `inner`'s results. All operands have `inner`'s axes, and must pass
/// `suits_tiles`. False, with nothing done, if the tiles don't fit.
template <class Out, std::uint64_t Sides, int N, class Reducer, class Source, class Outer>
bool store_pairs(const pair_reduction<N, Reducer, Source>& inner, const Outer& outer,
                 output_list out, const call_site& where) {
  term_shares<Reducer, N> shares(inner.extents, inner.axes, out[0]);
  {
    operation op(where);
    pairs_launch<Sides, pair_reduction<N, Reducer, Source>, Outer, storing_sink<Out, N, Reducer>>
        job(op, inner, outer, pairs_use::stored, shares.numbering(), out);
    if (!job.fits()) return false;
    if (const index_t count = job.grid.parts * job.grid.layout.slices; count > 1)
      job.work.unfinished = {inner.source.operands.size(), shares.allocate(count, op)};
    const auto space = job.arrange();
    job.launch(space,
               {{job.work, job.work.outputs(), pairs_tuning::group}, shares.output(job.work)});
  }
  shares.template merge_into<Out>(out, inner.reducer, outer, where);
  return true;
}

/// The same, but gives the values to `second`, whose elements `ordinal` numbers.
template <class Out, std::uint64_t Sides, int N, class Reducer, class Source, class Outer,
          class Second>
bool reduce_pairs(const pair_reduction<N, Reducer, Source>& inner, const Outer& outer,
                  const Second& second, pairs_use use, const operand& ordinal, output_list out,
                  const call_site& where) {
  reduce_scratch scratch;
  operation op(where);
  pairs_launch<Sides, pair_reduction<N, Reducer, Source>, Outer, reducing_sink<Out, N, Second>> job(
      op, inner, outer, use, ordinal, out);
  if (!job.fits()) return false;
  const plan& work = job.work;
  const bool is_whole = use == pairs_use::reduced_whole;
  const index_t elements = is_whole ? work.size(work.kept) : work.extents[0];

  const auto space = job.arrange();
  const index_t blocks = job.grid.tiles / job.grid.turns;
  const index_t parts = job.grid.parts;
  const index_t states = parts * blocks * space.tile_groups[1] * pairs_tuning::group;
  std::vector<mapping> by_rows(work.outputs().begin(), work.outputs().end());
  for (mapping& each : by_rows) each.neighbour = each.leap;
  job.launch(space, {{work, by_rows, 1},
                     {work, work.inputs().back(), 1},
                     second,
                     elements,
                     is_whole,
                     scratch.prepare(op, blocks, parts, states * merged_words<Second>)});
  return true;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

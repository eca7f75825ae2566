// The pairs schedule for sums over bodies: checks that a program suits the kernel, and launches it.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/engine/pairs/bodies_kernel.cuh>
#include <devarray/engine/reduce/scratch.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Among how many blocks to split the `turns` of each of `tiles`, so that the last wave is a small
/// part.
inline index_t bodies_parts(index_t tiles, index_t turns, index_t resident_blocks,
                            index_t multiprocessors) {
  const index_t most = std::min(turns, reduce_tuning::most_blocks(multiprocessors) / tiles);
  const index_t resident = resident_blocks * multiprocessors;
  const auto time_with = [&](index_t parts) {
    return ceil_div(tiles * parts, resident) * ceil_div(turns, parts);
  };
  index_t best = 1;
  for (index_t parts = 2; parts <= std::min(most, resident); ++parts) {
    if (20 * time_with(parts) < 19 * time_with(best)) best = parts;
  }
  return best;
}

/// Reduces `source`'s one outcome along the axis on which `out` is constant. Its stages reduce the
/// axis in `axes`. False, with nothing done, if the strides don't bear `Sides` and `Flat` out.
template <class Out, std::uint64_t Sides, std::uint64_t Flat, int N, class Stages, class Outcome,
          class... Slots, class Reducer>
bool run_bodies(const shape<N>& extents, unsigned axes, output_list out,
                const program<Stages, Outcome, Slots...>& source, const Reducer& reducer,
                const call_site& where) {
  using pairs_tuning::bodies_in_thread, pairs_tuning::few_components, pairs_tuning::most_components;
  reduce_scratch scratch;
  operation op(where);
  plan work(extents, axes);
  work.add_outputs(op, out);
  work.add_inputs(op, source.operands, source.side.tables);
  announce(work);
  work.simplify(work.output());
  const int streamed_side =
      orient_pairs(work, sizeof...(Slots), Sides, pairs_use::reduced_along_one);
  const index_t components = work.extents[N - 1];
  if (streamed_side < 0 || components > most_components || work.extents[0] >= most_patches)
    return false;
  for (std::size_t i = 0; i < sizeof...(Slots); ++i) {
    if ((Flat >> i & 1U) != 0 && work.input(i).strides[N - 1] != 0) return false;
  }

  constexpr index_t block = pairs_tuning::bodies_block_size;
  const index_t streamed = std::exchange(work.extents[0], 1);
  const index_t owned = block * (components <= few_components ? bodies_in_thread<few_components>
                                                              : bodies_in_thread<most_components>);
  const index_t own = std::exchange(work.extents[1], ceil_div(work.extents[1], owned));
  const index_t blocks = work.size(work.kept);
  if (std::max(own, blocks) >= most_patches) return false;
  const bodies_space<N> space{radix_of<N - 1>(work, work.kept),
                              unsigned(streamed),
                              unsigned(own),
                              int(components),
                              work.output().strides[N - 1] != 0 ? int(components) : 1,
                              repeats_scalars(nth<0>(source.outcomes).formula)};
  const device_limits& limits = op.context().limits;
  const index_t parts =
      bodies_parts(blocks, ceil_div(streamed, block), pairs_tuning::bodies_blocks(components),
                   limits.multiprocessors);

  const auto launch = [&]<int Width, std::uint64_t Streamed>() {
    using slots = body_slots<Width, Streamed, Flat, std::index_sequence_for<Slots...>, Slots...>;
    if (block * slots::bytes > std::size_t(limits.shared_bytes_per_block)) return false;
    launch_schedule(
        op, "pairs", work,
        bodies_kernel<slots, N, Stages, std::remove_cvref_t<decltype(nth<0>(source.outcomes))>,
                      device_inputs<index_t, N, Slots...>, Reducer, device_output<Out, index_t, N>>,
        {.grid = {unsigned(blocks), unsigned(parts)},
         .block = unsigned(block),
         .shared_bytes = block * slots::bytes},
        space, source.stages, nth<0>(source.outcomes), {work, work.inputs(), 1}, reducer,
        {work, work.outputs(), 1},
        scratch.prepare(op, blocks, parts, parts * blocks * owned * Width * merged_words<Reducer>));
    return true;
  };
  const auto with_width = [&]<int Width>() {
    return streamed_side == 1 ? launch.template operator()<Width, Sides>()
                              : launch.template operator()<Width, ~Sides>();
  };
  return components <= few_components ? with_width.template operator()<few_components>()
                                      : with_width.template operator()<most_components>();
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// Shares a reduction's elements out among blocks and threads. Only shapes and strides decide the
// order of the arithmetic, never addresses, so the same values always give the same bits.
#pragma once

#include <devarray/engine/reduce/tuning.cuh>
#include <devarray/engine/team.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A thread takes a pack of elements at a time: "along" the reduced axis, for one output, or
/// "across" it, for as many outputs as the pack has elements.
struct reduce_layout {
  bool across = false;
  team_layout team;
  tile_shape outputs = {};   ///< A block's tile of them.
  tile_shape elements = {};  ///< A team's.
};

/// Whether `lead`'s elements lie closer together from one output to the next than within one.
inline bool outputs_are_dense(const plan& work, const mapping& lead) {
  const int inner = work.reduced.first;
  return lead.strides[0] != 0 &&
         (lead.strides[0] < lead.strides[inner] || work.extents[inner] == 1);
}

/// A patch's packs lie on the first reduced axis, unless that is too short.
inline void form_reduced_patches(plan& work, index_t unroll) {
  const int inner = work.reduced.first;
  const bool is_short = work.reduced.count > 1 && work.extents[inner] < unroll;
  work.form_patches(is_short ? inner + 1 : inner, unroll, spacing::spread);
}

/// For an input that is transposed against the largest. Packs lie along the dense axis of one, and
/// patches and neighbouring threads along the other's, so that a block reads a tile of each, and
/// the cache turns it. False if there is no such input.
inline bool arrange_turned(plan& work, int dense, index_t width, index_t unroll,
                           reduce_layout& to) {
  const int crossing = work.crossing_axis(dense);
  if (crossing == dense ||
      std::min(work.extents[dense], work.extents[crossing]) < reduce_tuning::least_row) {
    return false;
  }
  const int inner = work.reduced.first;
  const int low = std::min(dense, crossing);
  const int high = std::max(dense, crossing);
  int leap_axis = inner;
  to.across = low < inner;
  if (!to.across) {
    work.swap_axes(leap_axis = inner + 1, crossing);
    to.elements.x_bits = reduce_tuning::turned_x_bits;
  } else if (high < inner) {
    work.swap_axes(1, crossing);
    to.outputs.x_bits = reduce_tuning::turned_x_bits;
  } else {
    work.swap_axes(0, low);
    work.swap_axes(inner, high);
  }
  work.form_packs(to.across ? 0 : inner, width, spacing::adjacent);
  work.form_patches(leap_axis, unroll, spacing::adjacent);
  const int row_bits = !to.across     ? 0
                       : high < inner ? reduce_tuning::block_bits
                                      : reduce_tuning::turned_x_bits;
  to.team = team_layout::fitting(work.size(work.reduced), row_bits, reduce_tuning::block_bits);
  return true;
}

inline reduce_layout arrange_reduce(plan& work, index_t width, index_t unroll,
                                    index_t multiprocessors) {
  const mapping& lead = work.largest_input();
  work.simplify(lead);
  const int inner = work.reduced.first;
  const bool dense_outputs = outputs_are_dense(work, lead);
  reduce_layout layout;
  if (arrange_turned(work, dense_outputs ? 0 : inner, width, unroll, layout)) return layout;

  // A pack is neighbours. But if it is loaded piecemeal and its elements go to different outputs,
  // they are spread over the axis, so that neighbouring threads read neighbouring elements.
  layout.across =
      work.extents[0] > 1 && (dense_outputs || work.size(work.reduced) < reduce_tuning::least_row);
  const bool spread = layout.across && (work.extents[0] % width != 0 ||
                                        !move_in_packs(work, work.inputs(), width, 0));
  work.form_packs(layout.across ? 0 : inner, width, spread ? spacing::spread : spacing::adjacent);
  form_reduced_patches(work, unroll);

  // Neighbouring threads take whichever lie closer together: outputs, or one output's elements.
  // With few outputs, a block takes only a warp's width of them, and merges more by itself.
  const bool has_few = work.size(work.kept) <
                       reduce_tuning::most_blocks(multiprocessors) * reduce_tuning::block_size;
  const int row_bits =
      layout.across && dense_outputs
          ? bits_for(work.extents[0], has_few ? warp_bits : reduce_tuning::block_bits)
          : 0;
  layout.team = team_layout::fitting(work.size(work.reduced), row_bits, reduce_tuning::block_bits);
  return layout;
}

/// Among how many blocks each of `tiles` sets of outputs is split, if one would take `turns`.
inline index_t parts_for(index_t tiles, index_t turns, index_t occupancy, index_t multiprocessors) {
  const index_t resident = occupancy * multiprocessors;
  // One wave of equal blocks is best, if it comes close to filling the chip.
  const index_t most = tiles > resident / 32 ? reduce_tuning::waves * resident : resident;
  // A small input gets a block for every multiprocessor, or if it has one tile, as many as the last
  // block merges in one round.
  const index_t least =
      std::max(multiprocessors, tiles == 1 ? reduce_tuning::block_size : index_t{0});
  const index_t wanted = std::max(turns / reduce_tuning::least_rounds, ceil_div(least, tiles));
  return std::max<index_t>(std::min({wanted, turns, most / tiles}), 1);
}

/// Each piece's outputs, and its elements for each, must be counted in 31 bits.
inline int reduce_axis_to_split(const plan& work) {
  for (const axis_range axes : {work.kept, work.reduced}) {
    if (work.size(axes) < most_patches / 2) continue;
    int outermost = axes.end() - 1;
    while (work.extents[outermost] == 1) --outermost;
    return outermost;
  }
  return -1;
}

/// How many launches share each output's elements.
inline unsigned pieces_of_each_output(const plan& work, const call_site& where) {
  if (work.size(work.reduced) < most_patches / 2) return 1;
  if (work.size(work.kept) >= most_patches / 2) {
    throw launch_error("a reduction of over 2^60 elements would never end", where);
  }
  unsigned count = 0;
  plan(work).for_each_piece(reduce_axis_to_split, [&](const plan& /*piece*/) { ++count; });
  return count;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

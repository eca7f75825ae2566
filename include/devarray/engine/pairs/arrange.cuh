// Finds the two axes along which a reduction's operands are broadcast against each other, and cuts
// them into tiles. Types have put each input on side 0 or side 1, and strides must bear that out.
#pragma once

#include <devarray/engine/pairs/tuning.cuh>
#include <devarray/engine/patch.cuh>
#include <devarray/kernel/pack.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The side whose inputs alone vary along `axis`, or -1. Bit `i` of `sides` is input `i`'s.
inline int side_along(std::span<const mapping> inputs, std::uint64_t sides, int axis) {
  bool varies[2] = {};
  for (std::size_t i = 0; i < inputs.size(); ++i)
    varies[sides >> i & 1U] |= inputs[i].strides[axis] != 0;
  return varies[0] == varies[1] ? -1 : int{varies[1]};
}

/// The longest kept axis of `side`, or -1.
inline int longest_axis_of(const plan& work, std::span<const mapping> inputs, std::uint64_t sides,
                           int side) {
  int longest = -1;
  for (int axis = 0; axis < work.kept.count; ++axis) {
    if (side_along(inputs, sides, axis) != side) continue;
    if (longest < 0 || work.extents[axis] > work.extents[longest]) longest = axis;
  }
  return longest;
}

/// What becomes of the results for the pairs.
enum class pairs_use : std::uint8_t { stored, reduced_along_one, reduced_whole };

/// Makes one side's axis the plan's axis 0, and the other's axis 1. Axis 0 is the one that a second
/// reduction runs along, or else the output's denser. Gives its side, or -1 if there are no such
/// axes.
inline int orient_pairs(plan& work, std::size_t input_count, std::uint64_t sides, pairs_use use) {
  const auto inputs = work.inputs().first(input_count);
  const mapping& out = work.output();
  int axes[2] = {longest_axis_of(work, inputs, sides, 0), longest_axis_of(work, inputs, sides, 1)};
  if (axes[0] < 0 || axes[1] < 0) return -1;
  int first = out.is_denser(axes[0], axes[1]) ? 0 : 1;
  if (use == pairs_use::reduced_along_one) {
    int along = 0;
    while (along < work.kept.count && out.strides[along] != 0) ++along;
    first = along < work.kept.count ? side_along(inputs, sides, along) : -1;
    if (first < 0) return -1;
    axes[first] = along;
  }
  work.swap_axes(0, axes[first]);
  work.swap_axes(1, axes[1 - first] == 0 ? axes[first] : axes[1 - first]);
  return first;
}

/// A block's threads are `threads[0]` along axis 0, by `threads[1]` along axis 1, by `slices` that
/// share the terms of each stage.
struct pairs_layout {
  int threads[2];
  int depth;  ///< Terms in a stage.
  int pitch;  ///< Between groups in shared memory. It is odd, so that neighbours are in other
              ///< banks.
  unsigned buffer_bytes;
  index_t block_terms;  ///< Fewer than all, if blocks share a tile's.
  int slices;
  int slice_depth;
};

/// `bytes[k]` is one row's term on axis `k`, and a thread takes `rows` rows of each.
inline unsigned buffer_bytes_for(const pairs_layout& layout, int rows,
                                 const std::size_t (&bytes)[2], std::size_t padding) {
  const std::size_t term_bytes =
      rows * (layout.threads[0] * bytes[0] + layout.threads[1] * bytes[1]);
  return ceil_div(unsigned(term_bytes * layout.pitch + padding), 16U) * 16;
}

/// The cheapest tiles whose two buffers fit `room`, with no `buffer_bytes` yet. Gives a
/// `depth` of 0 if there are none. Up to `one_wave` tiles that a second reduction takes run at
/// once.
inline pairs_layout pairs_layout_for(const plan& work, int rows, const std::size_t (&bytes)[2],
                                     std::size_t padding, std::size_t room, index_t one_wave) {
  room -= std::min(2 * (padding + max_access_bytes), room);
  const index_t terms = work.extents[work.reduced.first];
  pairs_layout best{};
  double least = 0;
  for (int across = 1; across <= pairs_tuning::block_size; across += across < 32 ? 1 : across) {
    const int down = pairs_tuning::block_size / across;
    const std::size_t term_bytes = rows * (across * bytes[0] + down * bytes[1]);
    const auto fitting = static_cast<index_t>(room / (2 * term_bytes)) - 1;
    if (fitting < 1) continue;
    const auto depth = static_cast<int>(ceil_div(
        terms, ceil_div<index_t>(terms, std::min<index_t>(fitting, pairs_tuning::most_depth))));
    // Every tile takes the same arithmetic, however little of it is inside. Staging adds to that.
    const index_t tiles_across = ceil_div<index_t>(work.extents[0], across * rows);
    const double tiles =
        double(tiles_across) * double(ceil_div<index_t>(work.extents[1], down * rows));
    double cost = tiles * (pairs_tuning::block_size * rows +
                           3.0 * (across + down) * (depth < std::min<index_t>(terms, 8) ? 4 : 1));
    // Work this small waits on latency, and tiles that span a row have no blocks to merge.
    if (tiles_across == 1 && tiles <= double(one_wave) && depth == terms) cost /= 2;
    if (best.depth != 0 && cost >= least) continue;
    least = cost;
    best = {{across, down}, depth, depth | 1, 0, terms, 1, depth};
  }
  return best;
}

/// Keeps the number of tiles, and makes them as small as they can be.
inline void shrink_tiles(pairs_layout& layout, const plan& work, int rows, pairs_use use) {
  for (const int axis : {0, 1}) {
    const index_t threads = ceil_div<index_t>(work.extents[axis], rows);
    // One thread would store a row's two groups apart, which takes half as long again.
    if (axis == 0 && use == pairs_use::stored && threads == 1 &&
        work.extents[0] > pairs_tuning::group) {
      layout.threads[0] = std::min(layout.threads[0], 2);
    } else {
      layout.threads[axis] =
          int(ceil_div(threads, ceil_div<index_t>(threads, layout.threads[axis])));
    }
  }
}

/// The tiles of a plan that `layout` cuts up.
inline index_t count_tiles(const plan& work, const pairs_layout& layout, int rows) {
  return work.size(work.kept) / (work.extents[0] * work.extents[1]) *
         ceil_div<index_t>(work.extents[0], layout.threads[0] * rows) *
         ceil_div<index_t>(work.extents[1], layout.threads[1] * rows);
}

/// Whether an oriented plan has many terms, and tiles so few that most of the chip would be idle,
/// or so small that most of a block would. It needs no layout, which takes a microsecond to find.
inline bool wants_split(const plan& work, int rows, index_t multiprocessors) {
  const index_t matrices = work.size(work.kept) / (work.extents[0] * work.extents[1]);
  const index_t threads =
      ceil_div<index_t>(work.extents[0], rows) * ceil_div<index_t>(work.extents[1], rows);
  const index_t tiles = matrices * ceil_div<index_t>(threads, pairs_tuning::block_size);
  const index_t least_blocks = 2 * threads <= pairs_tuning::block_size ? 1 : 3;
  return work.size(work.reduced) >= pairs_tuning::least_split_terms(tiles) &&
         tiles * least_blocks <= pairs_tuning::resident_blocks * multiprocessors;
}

/// Shares the terms of each of `tiles` among blocks and slices, and gives the number of shares.
inline index_t split_terms(pairs_layout& layout, index_t tiles, index_t multiprocessors) {
  const index_t terms = layout.block_terms;
  const index_t most_blocks = pairs_tuning::resident_blocks * multiprocessors / tiles;
  const bool doubles_up =
      most_blocks > 2 && terms / most_blocks >= pairs_tuning::second_block_terms;
  const index_t blocks = doubles_up ? most_blocks : std::max<index_t>(multiprocessors / tiles, 1);
  layout.block_terms = ceil_div(terms, blocks * layout.depth) * layout.depth;

  const int most_slices = pairs_tuning::block_size / (layout.threads[0] * layout.threads[1]);
  layout.slice_depth = ceil_div(layout.depth, most_slices);
  layout.slices = ceil_div(layout.depth, layout.slice_depth);
  return ceil_div(terms, layout.block_terms) * layout.slices;
}

/// Among how many blocks to split the `turns` of each of `tiles`, so that the last wave is a small
/// part.
inline index_t pairs_parts(index_t tiles, index_t turns, index_t resident_blocks,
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

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Decides where a row is held: in a team's registers, then in shared memory, then across a cluster.
#pragma once

#include <devarray/engine/reduce/arrange.cuh>
#include <devarray/engine/rows/tuning.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// What a program needs of the chip.
struct rows_needs {
  index_t width;
  index_t unroll;
  std::size_t patch_bytes;  ///< What a thread holds of one patch.
  std::size_t state_bytes;  ///< A merged state for each stage.
};

struct rows_layout {
  /// States that a block passes through shared memory in one stage: its warps', then its cluster's.
  [[nodiscard]] DEVARRAY_HOST_DEVICE int posts() const {
    return ((1 << block_bits >> warp_bits) + (1 << cluster_bits)) << team.apart_bits;
  }

  [[nodiscard]] unsigned threads() const { return lanes << (block_bits - team.lane_bits); }

  team_layout team;
  unsigned lanes = 0;  ///< The team's, less any warps that would have no patch.
  int block_bits = 0;
  int cluster_bits = 0;
  int turns = 1;  ///< Patches for each thread. All but the first are in shared memory.
  unsigned board_bytes = 0;
  std::size_t shared_bytes = 0;
};

/// The layout for blocks that take 2^`apart_bits` neighbouring rows, however much memory it takes.
inline rows_layout rows_layout_for(const plan& work, const rows_needs& needs, int apart_bits,
                                   int most_cluster_bits, index_t multiprocessors) {
  const index_t patches = work.size(work.reduced);

  rows_layout to{team_layout::fitting(patches, apart_bits, rows_tuning::most_block_bits)};
  to.block_bits = std::max(to.team.lane_bits + apart_bits, rows_tuning::least_block_bits);

  const index_t turns = std::min<index_t>(ceil_div<index_t>(patches, to.team.lanes()), INT16_MAX);
  const index_t lanes_in_warp = std::min(to.team.lanes(), warp_size >> apart_bits);
  const index_t blocks = ceil_div<index_t>(work.size(work.kept), to.team.apart());
  for (;; ++to.cluster_bits) {
    to.turns = static_cast<int>(ceil_div(turns, index_t{1} << to.cluster_bits));
    const index_t warps = ceil_div(patches, lanes_in_warp * to.turns << to.cluster_bits);
    to.lanes = static_cast<unsigned>(warps * lanes_in_warp);
    to.shared_bytes = (to.turns - 1) * needs.patch_bytes * to.threads();
    const bool is_full = to.shared_bytes > rows_tuning::most_shared_bytes;
    const bool leaves_chip_idle = to.turns > 1 && blocks << to.cluster_bits < multiprocessors;
    if (to.cluster_bits == most_cluster_bits || !(is_full || leaves_chip_idle)) break;
  }
  if (to.team.lane_bits + apart_bits > warp_bits) {
    to.board_bytes =
        ceil_div<unsigned>(unsigned(to.posts() * needs.state_bytes), max_access_bytes) *
        max_access_bytes;
  }
  to.shared_bytes = turns == INT16_MAX ? SIZE_MAX : to.shared_bytes + to.board_bytes;
  return to;
}

/// Each piece's offsets must fit 31 bits, of which a row takes less than half.
inline int rows_axis_to_split(const plan& work) {
  const reach longest = longest_reach(work, work.kept);
  return longest.elements >= most_patches / 2 ? longest.axis : -1;
}

/// Cuts a simplified plan into patches. The result's `shared_bytes` may be more than a block has.
inline rows_layout arrange_rows(plan& work, const rows_needs& needs, const device_limits& limits,
                                bool has_clusters) {
  const mapping& lead = work.largest_input();
  const int inner = work.reduced.first;
  const bool down_columns = outputs_are_dense(work, lead);
  const bool is_packed = divides_well(work.extents[inner], needs.width) &&
                         move_in_packs(work, work.operands(), needs.width, inner);
  work.form_packs(inner, needs.width, is_packed ? spacing::adjacent : spacing::spread);
  form_reduced_patches(work, needs.unroll);

  // Down columns, wider blocks read longer runs, but hold more. Two should fit a multiprocessor.
  const int most_cluster_bits = has_clusters ? rows_tuning::most_cluster_bits : 0;
  const int least_bits = bits_for(rows_tuning::least_column_bytes / lead.unit);
  for (int apart_bits = down_columns ? bits_for(work.extents[0], warp_bits) : 0;; --apart_bits) {
    const rows_layout found =
        rows_layout_for(work, needs, apart_bits, most_cluster_bits, limits.multiprocessors);
    if (apart_bits <= least_bits ||
        found.shared_bytes < std::size_t(limits.shared_bytes_per_block / 2))
      return found;
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

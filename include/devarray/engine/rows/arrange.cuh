// Decides where a row is held: in a team's registers, then in shared memory, then across a cluster.
#pragma once

#include <devarray/engine/reduce/arrange.cuh>
#include <devarray/engine/rows/tuning.cuh>
#include <devarray/runtime/raw_config.cuh>

#include <optional>

namespace devarray::inline DEVARRAY_ABI::detail {

/// How a plan's rows lie in memory.
struct row_form {
  bool down_columns;
  bool is_short;
  bool splits_sectors;  ///< Neighbouring blocks' columns of the largest input meet inside them.
  index_t element_bytes;
};

/// What a program needs of the chip.
struct rows_needs {
  std::size_t patch_bytes;  ///< What a thread holds of one patch.
  std::size_t state_bytes;  ///< A merged state for each stage.
  bool is_chain;            ///< With several stages, so that it saves several readings of a row.
};

struct rows_layout {
  /// States that a block passes through shared memory in one stage: its warps', then its cluster's.
  [[nodiscard]] DEVARRAY_HOST_DEVICE int posts() const {
    return ((1 << block_bits >> warp_bits) + (1 << cluster_bits)) << team.apart_bits;
  }

  [[nodiscard]] unsigned threads() const { return lanes << (block_bits - team.lane_bits); }

  /// If a block has one team for each of its neighbouring rows, as it does when they are long.
  [[nodiscard]] index_t blocks_for(const plan& work) const {
    return ceil_div<index_t>(work.size(work.kept), team.apart()) << cluster_bits;
  }

  /// Whether two blocks share a multiprocessor, so that one loads while the other computes.
  [[nodiscard]] bool has_company(const device_limits& limits) const {
    return shared_bytes < std::size_t(limits.shared_bytes_per_block / 2) &&
           shared_bytes - board_bytes <= rows_tuning::most_shelf_bytes;
  }

  /// For `tiles` groups of rows.
  [[nodiscard]] raw_config config(unsigned tiles) const {
    return {.grid = tiles << cluster_bits,
            .block = threads(),
            .shared_bytes = shared_bytes,
            .cluster = 1U << cluster_bits};
  }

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
                                   int most_cluster_bits, const device_limits& limits) {
  const index_t patches = work.size(work.reduced);

  rows_layout to{team_layout::fitting(patches, apart_bits, rows_tuning::most_block_bits)};
  to.block_bits = std::max(to.team.lane_bits + apart_bits, rows_tuning::least_block_bits);

  const index_t turns = std::min<index_t>(ceil_div<index_t>(patches, to.team.lanes()), INT16_MAX);
  const index_t lanes_in_warp = std::min(to.team.lanes(), warp_size >> apart_bits);
  for (;; ++to.cluster_bits) {
    to.turns = static_cast<int>(ceil_div(turns, index_t{1} << to.cluster_bits));
    const index_t warps = ceil_div(patches, lanes_in_warp * to.turns << to.cluster_bits);
    to.lanes = static_cast<unsigned>(warps * lanes_in_warp);
    if (to.team.lane_bits + apart_bits > warp_bits) {
      to.board_bytes =
          ceil_div<unsigned>(unsigned(to.posts() * needs.state_bytes), max_access_bytes) *
          max_access_bytes;
    }
    to.shared_bytes = to.board_bytes + (to.turns - 1) * needs.patch_bytes * to.threads();
    const bool leaves_chip_idle = to.turns > 1 && to.blocks_for(work) < limits.multiprocessors;
    if (to.cluster_bits == most_cluster_bits || (to.has_company(limits) && !leaves_chip_idle))
      break;
  }
  if (turns == INT16_MAX) to.shared_bytes = SIZE_MAX;
  return to;
}

/// Each piece's offsets must fit 31 bits, of which a row takes less than half.
inline int rows_axis_to_split(const plan& work) {
  const reach longest = longest_reach(work, work.kept);
  return longest.elements >= most_patches / 2 ? longest.axis : -1;
}

/// Cuts a simplified plan into patches of `unroll` packs, or of one if its rows are short.
inline row_form form_rows(plan& work, index_t width, index_t unroll) {
  constexpr index_t sector_bytes = 32;
  const mapping& lead = work.largest_input();
  const int inner = work.reduced.first;
  const bool down_columns = outputs_are_dense(work, lead);
  const bool is_packed = divides_well(work.extents[inner], width) &&
                         move_in_packs(work, work.operands(), width, inner);
  const row_form form{down_columns,
                      rows_tuning::is_short(ceil_div(work.size(work.reduced), width), lead.unit,
                                            is_packed, down_columns),
                      down_columns && lead.strides[inner] * lead.unit % sector_bytes != 0,
                      lead.unit};
  work.form_packs(inner, width, is_packed ? spacing::adjacent : spacing::spread);
  form_reduced_patches(work, form.is_short ? 1 : unroll);
  return form;
}

inline bool repays_holding(const plan& work, const row_form& form, const rows_needs& needs,
                           const rows_layout& layout, index_t multiprocessors) {
  const index_t blocks = layout.blocks_for(work);
  if (blocks < multiprocessors)
    return 2 * blocks >= multiprocessors || layout.turns < rows_tuning::slow_turns;
  // Clusters that move parts of the same sectors lose all that one stage gains.
  return needs.is_chain || layout.cluster_bits == 0 || !form.splits_sectors;
}

/// Nothing, if a row doesn't fit, or reading it again is quicker than holding it.
inline std::optional<rows_layout> hold_rows(const plan& work, const row_form& form,
                                            const rows_needs& needs, const device_limits& limits,
                                            int most_cluster_bits) {
  // Down columns, wider blocks read longer runs, but hold more. A team of two fits in one warp.
  const int widest = form.down_columns
                         ? bits_for(work.extents[0], warp_bits - int{work.size(work.reduced) == 2})
                         : 0;
  const int narrowest = std::min(
      widest,
      bits_for(rows_tuning::least_column_bytes(most_cluster_bits > 0) / form.element_bytes));
  rows_layout found;
  for (int apart_bits = widest; apart_bits >= narrowest; --apart_bits) {
    found = rows_layout_for(work, needs, apart_bits, most_cluster_bits, limits);
    if (found.has_company(limits)) break;
  }

  // A block that has a multiprocessor to itself is half as quick. Only a chain makes up for that,
  // and only on a card with no clusters.
  const bool may_be_alone = needs.is_chain && most_cluster_bits == 0 &&
                            found.shared_bytes <= std::size_t(limits.shared_bytes_per_block);
  if (!(found.has_company(limits) || may_be_alone) ||
      !repays_holding(work, form, needs, found, limits.multiprocessors))
    return std::nullopt;
  return found;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// The rows kernel's constants, tuned on an H100 and an H200.
#pragma once

#include <devarray/engine/outputs.cuh>

#include <bit>

namespace devarray::inline DEVARRAY_ABI::detail::rows_tuning {

/// Short rows share a block of at least 2^`least_block_bits` threads.
inline constexpr int least_block_bits = 7;
inline constexpr int most_block_bits = 9;

inline constexpr int resident_blocks = 2;

/// Packs that a thread keeps in registers, and in each turn of shared memory.
constexpr int unroll(int width, std::size_t held_bytes) {
  constexpr std::size_t patch_bytes = 64;
  return static_cast<int>(std::clamp<std::size_t>(
      patch_bytes / (width * std::max<std::size_t>(held_bytes, 1)), 1, std::min(8, 32 / width)));
}

/// The most of a row that a block with company keeps in shared memory. More would starve the cache.
inline constexpr std::size_t most_shelf_bytes = 100 * 1024;

/// A cluster of 16 blocks costs more than reading a row twice, and less than reading it three
/// times. But down columns of narrow elements, a warp reads too little of each row even for that.
constexpr int most_cluster_bits(bool is_chain, bool down_columns, index_t element_bytes) {
  return is_chain && (!down_columns || element_bytes >= 4) ? 4 : 3;
}

/// Down columns, a block takes up to a warp's worth of each row, and at least this many bytes. With
/// fewer, it is quicker to read the columns again, the more so with the memory of a card that has
/// clusters.
constexpr int least_column_bytes(bool has_clusters) { return has_clusters ? 128 : 32; }

/// It is also quicker to read rows again than to take this many turns with most of the chip idle.
inline constexpr int slow_turns = 4;

/// Whether a row gets the kernel in which a thread takes one pack, and only one turn. With several
/// packs each, a short row's few lanes would move part of a sector at a time: the more so if packs
/// move piecemeal, and elements are narrow. Otherwise that is better than idling 3 lanes in 8.
constexpr bool is_short(index_t packs, index_t element_bytes, bool is_packed, bool down_columns) {
  if (down_columns) return packs <= 2;
  const bool fills_team = 8 * packs > 5 * index_t(std::bit_ceil(std::uint64_t(packs)));
  return packs <= (is_packed ? 8 : 64 / element_bytes) && (fills_team || element_bytes < 4);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::rows_tuning

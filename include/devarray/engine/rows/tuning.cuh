// The rows kernel's constants, tuned on an H100.
#pragma once

#include <devarray/engine/outputs.cuh>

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

/// A row that needs more shared memory than this in one block is shared among a cluster.
/// Two such blocks fit on a multiprocessor, so one loads while the other computes.
inline constexpr std::size_t most_shared_bytes = 100 * 1024;

/// 8 blocks are the most that every device with clusters runs.
inline constexpr int most_cluster_bits = 3;

/// Down columns, a block takes at least this many bytes of each row, and up to a warp's worth.
inline constexpr int least_column_bytes = 32;

/// Rows of up to this many packs get a kernel in which a thread takes several rows.
inline constexpr int short_packs = 8;

}  // namespace devarray::inline DEVARRAY_ABI::detail::rows_tuning

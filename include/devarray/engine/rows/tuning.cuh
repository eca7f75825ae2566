// The rows kernel's constants. The figures are from a softmax of 2^28 floats on an H100.
#pragma once

#include <devarray/engine/outputs.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

namespace rows_tuning {

/// Short rows share a block of at least 2^`least_block_bits` threads.
inline constexpr int least_block_knob = 7;
inline constexpr int most_block_bits = 9;
inline constexpr int long_block_knob = 9;
inline constexpr int resident_blocks = 2;

/// Packs that a thread keeps in registers, and in each turn of shared memory.
constexpr int unroll(int width, std::size_t held_bytes) {
  constexpr std::size_t patch_bytes = 64;
  return static_cast<int>(std::clamp<std::size_t>(
      patch_bytes / (width * std::max<std::size_t>(held_bytes, 1)), 1, std::min(8, 32 / width)));
}

/// A row that needs more shared memory than this in one block is shared among a cluster.
inline constexpr int shared_knob = 100 * 1024;
inline constexpr int cluster_knob = 3;

/// Down columns, a block takes at least this many bytes of each row, and up to a warp's worth.
inline constexpr int least_column_knob = 32;
inline constexpr int short_knob = 8;

}  // namespace rows_tuning

}  // namespace devarray::inline DEVARRAY_ABI::detail

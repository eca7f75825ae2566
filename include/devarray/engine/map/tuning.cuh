// The elementwise kernels' constants, tuned on an H100.
#pragma once

#include <devarray/engine/outputs.cuh>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace devarray::inline DEVARRAY_ABI::detail::map_tuning {

/// Smaller blocks can end faster than the chip starts them, as in a misaligned fill.
inline constexpr int block_bits = 8;
inline constexpr unsigned block_size = 1 << block_bits;

/// A thread issues this many bytes of loads before it uses one.
inline constexpr std::size_t bytes_in_flight = 32;

/// Elements in a pack. An array of rank 0 has just the one.
template <int N, class... Ts>
inline constexpr int width = N == 0 ? 1 : pack_width<typename widest<Ts>::type...>;

/// Packs for each thread. Past 8, the registers cost more than the loads gain. Two halve the cost
/// of finding a patch, as long as they fit in `most_bytes`.
constexpr int unroll_for(int width, std::size_t bytes) {
  constexpr std::size_t most_bytes = 96;
  if (bytes == 0) return 2;
  const std::size_t least = 2 * width * bytes <= most_bytes ? 2 : 1;
  return static_cast<int>(
      std::clamp<std::size_t>(bytes_in_flight / (width * bytes), least, std::min(8, 32 / width)));
}

template <int N, int Width, class... Inputs>
inline constexpr int unroll = N == 0 ? 1 : unroll_for(Width, bytes_of<Inputs...>);

/// With a first axis this long, a warp's accesses are dense wherever its threads' other elements
/// lie.
inline constexpr index_t least_dense_row = 32;

inline constexpr index_t line_bytes = 128;

/// Where a block takes a tile of rows, each is 2^`row_bits` threads wide.
inline constexpr int row_bits = 6;

/// How far ahead shifted slices are prefetched. Much further, and the cache drops them unused.
inline constexpr index_t least_lookahead_bytes = index_t{2} << 20;
inline constexpr index_t most_lookahead_bytes = index_t{7} << 20;

/// A broadcast input past this size would be read from memory each time, so it is taken in
/// pieces...
inline constexpr index_t cached_bytes = index_t{4} << 20;

/// ...if it is repeated often enough that each piece is worth a launch.
inline constexpr index_t least_repeats = 8;

/// For floats that makes tiles of 64 x 64, whose rows span two cache lines.
inline constexpr int tile_thread_bits = 9;
inline constexpr int tile_threads = 1 << tile_thread_bits;

/// Elements of a tile for each thread: 32 bytes of the widest type, and fewer for many inputs.
template <class... Inputs>
inline constexpr int tile_depth = static_cast<int>(std::bit_floor(std::clamp<std::size_t>(
    std::min(32 / largest_size<Inputs...>, 128 / bytes_of<Inputs...>), 1, 16)));

/// A shorter axis would leave most of a tile's threads idle.
inline constexpr index_t least_tile_side = 8;

/// A block of a tally makes a global atomic for each bin, so it takes this many updates for each...
inline constexpr index_t least_updates_a_bin = 8;

/// ...and with work for fewer blocks than this, the updates go straight to memory.
inline constexpr index_t least_tally_blocks = 8;

}  // namespace devarray::inline DEVARRAY_ABI::detail::map_tuning

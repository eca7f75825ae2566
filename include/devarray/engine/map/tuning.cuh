// The elementwise kernels' constants. On an H100, blocks of 128 to 1,024 threads with 16 to 64
// bytes in flight all come within 1% of each other.
#pragma once

#include <devarray/kernel/pack.cuh>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace devarray::inline DEVARRAY_ABI::detail::map_tuning {

/// Half of this gains 2% for a square root on an H200, but blocks then end faster than the chip can
/// start them: a misaligned fill takes twice as long.
inline constexpr unsigned block_size = 256;

/// A thread issues this many bytes of loads before it uses one.
inline constexpr std::size_t bytes_in_flight = 32;

/// Packs for each thread. Past 8, the registers cost more than the loads gain.
template <int Width, class... Inputs>
inline constexpr int unroll = static_cast<int>(std::clamp<std::size_t>(
    bytes_in_flight / (sizeof...(Inputs) == 0 ? 16 : Width * (sizeof(Inputs) + ... + 0)), 1, 8));

/// On an H100, adding a row of 4 MiB to each row of a matrix reaches 0.95 of the copy's bandwidth.
/// A row of 16 MiB is read from memory every time and reaches 0.69, so it is taken in pieces...
inline constexpr index_t cached_bytes = index_t{4} << 20;

/// ...if it is repeated often enough that each piece is worth a launch.
inline constexpr index_t least_repeats = 8;

/// Transposing 16384 x 16384 floats on an H100, tiles of 64 x 64 reach 0.98 of the copy's bandwidth
/// with 512 threads and 0.97 with 256, and tiles of 32 x 32 reach 0.95.
inline constexpr int tile_thread_bits = 9;
inline constexpr int tile_threads = 1 << tile_thread_bits;

/// Elements of a tile for each thread: 32 bytes of the widest type, and fewer for many inputs.
template <class... Inputs>
inline constexpr int tile_depth = static_cast<int>(std::bit_floor(std::clamp<std::size_t>(
    std::min(32 / largest_size<Inputs...>, 128 / (sizeof(Inputs) + ...)), 1, 16)));

/// A shorter axis would leave most of a tile's threads idle.
inline constexpr index_t least_tile_side = 8;

}  // namespace devarray::inline DEVARRAY_ABI::detail::map_tuning

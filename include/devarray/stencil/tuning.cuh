// The stencil kernels' constants, measured on an H100.
#pragma once

#include <devarray/core/basics.cuh>

#include <algorithm>

namespace devarray::inline DEVARRAY_ABI::detail::stencil_tuning {

inline constexpr int step_block = 256;
inline constexpr int step_occupancy = 4;
inline constexpr int step_run = 8;
inline constexpr int step_row_bits = 6;  ///< Of the threads along a row, in three dimensions.
inline constexpr int step_group = 8;     ///< Blocks along the first axis that run together.

inline constexpr int tile_block = 512;
inline constexpr int tile_run = 5;  ///< Odd, so that on a line the lanes keep to their own banks.
inline constexpr int most_tile_depth = 512;
inline constexpr int tile_bytes = 100 * 1024;

/// A way to lay out a streaming block, and what it can spare for its time levels.
struct section_layout {
  int width;
  int rows;
  int warps;
  int registers;
  int shared_bytes;
};

/// A strip is one warp, and a plane's block has a multiprocessor to itself.
inline constexpr section_layout sections[] = {
    {8, 1, 1, 160, 12 * 1024},   {4, 1, 1, 160, 12 * 1024},    {2, 1, 1, 160, 12 * 1024},
    {2, 4, 16, 80, 220 * 1024}, {2, 4, 12, 120, 220 * 1024}, {2, 4, 8, 176, 220 * 1024}};

inline constexpr int strip_occupancy = 8;
inline constexpr int strip_slots = 6;
inline constexpr int plane_slots = 3;
inline constexpr int stream_unroll = 2;
inline constexpr int most_depth = 10;
inline constexpr int most_waves = 12;
inline constexpr double tail = 0.15;  ///< In waves.
inline constexpr double least_merit = 1.1;
inline constexpr std::size_t most_spilled_bytes = 64;

}  // namespace devarray::inline DEVARRAY_ABI::detail::stencil_tuning

// The stencil kernels' constants, measured on an H100.
#pragma once

#include <devarray/core/basics.cuh>

#include <algorithm>

namespace devarray::inline DEVARRAY_ABI::detail::stencil_tuning {

inline constexpr int step_block = 256;
inline constexpr int step_run = 8;
inline constexpr index_t least_cells_for_runs = 8192;  ///< On a multiprocessor.
inline constexpr int step_row_bits = 6;  ///< Of the threads along a row, in three dimensions.
inline constexpr int step_planes = 2;
inline constexpr index_t step_cells_per_plane = 8192;  ///< Likewise.

/// Blocks on a multiprocessor, such that a run's loads fit in registers.
constexpr int step_occupancy(int rank, int radius, int words) {
  if (rank == 3) return radius * words == 1 ? 3 : 2;
  return radius * words > 8 ? 2 : radius * words > 4 ? 3 : 4;
}

/// Whether a run's windows, with their boundary, are too much for a thread's registers.
DEVARRAY_HOST_DEVICE constexpr bool is_wide(int rank, int radius) {
  return rank > 1 && rank + radius > 4;
}

inline constexpr int tile_block = 512;
inline constexpr int tile_run = 5;  ///< Odd, so that on a line the lanes keep to their own banks.
inline constexpr int most_tile_depth = 512;
inline constexpr int tile_bytes = 100 * 1024;

inline constexpr int passes_in_graph = 16;
inline constexpr int least_passes_for_graph = 8 * passes_in_graph;

inline constexpr int sheet_warps = 8;
inline constexpr int sheet_rows = 8;
inline constexpr int sheet_width = 3;
inline constexpr int sheet_radius = 2;  ///< The largest that it suits.
inline constexpr int sheet_words = 4;

/// A way to lay out a streaming block, and what it can spare for its time levels.
struct section_layout {
  int width;
  int rows;
  int warps;
  int registers;
  int shared_bytes;
};

/// A strip is one warp, and a plane's block has a multiprocessor to itself.
inline constexpr section_layout sections[] = {{4, 1, 1, 160, 12 * 1024},
                                              {2, 1, 1, 160, 12 * 1024},
                                              {2, 6, 8, 128, 96 * 1024},
                                              {2, 4, 8, 128, 160 * 1024}};

/// The registers that a lane's time levels keep. It takes a coefficient to be read at the centre.
constexpr int kept_words(int depth, int radius, int cells, int halo_cells, int words,
                         int field_words) {
  return depth * radius * (cells * (words + field_words) + halo_cells * field_words);
}

/// Strips on a multiprocessor.
constexpr int strip_occupancy(int kept, int radius) { return kept + 8 * radius <= 104 ? 12 : 8; }

inline constexpr int strip_slots = 6;
inline constexpr int plane_slots = 4;
inline constexpr int stream_unroll = 3;
inline constexpr int most_depth = 12;
inline constexpr int most_waves = 16;
inline constexpr double strip_tail = 0.15;  ///< In waves.
inline constexpr double plane_tail = 0.5;
inline constexpr double least_merit = 1.1;
inline constexpr std::size_t most_spilled_bytes = 160;

}  // namespace devarray::inline DEVARRAY_ABI::detail::stencil_tuning

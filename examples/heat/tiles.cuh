// For small plates, whose time goes in launches. A block holds a tile and its halo in registers for
// many steps, and its warps trade their first and last rows through shared memory.
#pragma once

#include "row_walker.cuh"

namespace examples::tiles {

inline constexpr int depth = 16;  ///< The most steps in a launch, and the halo's width.
inline constexpr int warps = 8;
inline constexpr int warp_rows = 8;
inline constexpr int width = 3;  ///< Cells in a lane. A 512 x 512 plate then just fills an H100.
inline constexpr int rows = warps * warp_rows - 2 * depth;
inline constexpr int columns = 32 * width - 2 * depth;

inline da::index_t count(da::index_t plate_rows, da::index_t plate_columns) {
  return (plate_rows + rows - 1) / rows * ((plate_columns + columns - 1) / columns);
}

template <class T>
__global__ void __launch_bounds__(32 * warps)
    kernel(da::view<const T, 2> from, da::view<T, 2> to, int first_row, int steps,
           heat_problem<T> problem) {
  // By the step's parity, so that one barrier a step is enough.
  __shared__ da::shared_array<T, 2, warps, 2, width, 32> rims;
  const heat_pass<T> pass{from, to, first_row, steps, problem};
  const int lane = int(threadIdx.x) % 32;
  const int warp = int(threadIdx.x) / 32;
  const unsigned across = unsigned(pass.columns() + columns - 1) / columns;
  const int tile_top = first_row + int(blockIdx.x / across) * rows;
  const int tile_left = int(blockIdx.x % across) * columns;
  const int top = tile_top - depth + warp * warp_rows;
  const int left = tile_left - depth + lane * width;

  cells<T, width> u[warp_rows];
  cells<T, width> alpha[warp_rows];
#pragma unroll
  for (int k = 0; k < warp_rows * width; ++k) {
    const int i = top + k / width;
    const int j = left + k % width;
    const bool inside = pass.has_row(i) && pass.has_column(j);
    const T fixed = pass.has_row(i) ? pass.beyond_columns(j) : pass.beyond_rows(i);
    u[k / width][k % width] = inside ? from(i, j) : fixed;
    alpha[k / width][k % width] = inside ? problem.alpha : T{0};
  }

#pragma unroll 2
  for (int step = 0; step < steps; ++step) {
    cells<T, width> above;
    cells<T, width> below;
#pragma unroll
    for (int j = 0; j < width; ++j) {
      rims(step & 1, warp, 0, j, lane) = u[0][j];
      rims(step & 1, warp, 1, j, lane) = u[warp_rows - 1][j];
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < width; ++j) {  // The tile's own rim is halo, and may read anything.
      above[j] = rims(step & 1, (warp + warps - 1) % warps, 1, j, lane);
      below[j] = rims(step & 1, (warp + 1) % warps, 0, j, lane);
    }
    row_walker<T, width> walker(above, u[0]);
#pragma unroll
    for (int r = 0; r < warp_rows; ++r) {
      u[r] = walker.advance(r + 1 < warp_rows ? u[(r + 1) % warp_rows] : below, alpha[r]);
    }
  }

  const int end_row = min(tile_top + rows, pass.end_row());
  const int end_column = min(tile_left + columns, pass.columns());
#pragma unroll
  for (int k = 0; k < warp_rows * width; ++k) {
    const int i = top + k / width;
    const int j = left + k % width;
    if (i >= tile_top && i < end_row && j >= tile_left && j < end_column) {
      to(i - first_row, j) = u[k / width][k % width];
    }
  }
}

}  // namespace examples::tiles

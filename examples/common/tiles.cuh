// One block for each tile of a matrix. The tiles are numbered along the grid's x, because
// its y stops at 65,535 and a tall matrix has more rows of tiles than that.
#pragma once

#include <devarray/devarray.cuh>

#include <cuda/cmath>

namespace examples {

namespace da = devarray;

template <int Rows, int Cols = Rows>
struct tiling {
  __host__ __device__ static da::index_t down(da::index_t rows) {
    return cuda::ceil_div<da::index_t>(rows, Rows);
  }
  __host__ __device__ static da::index_t across(da::index_t cols) {
    return cuda::ceil_div<da::index_t>(cols, Cols);
  }

  /// A thread for each element of each tile.
  static da::launch_config over(const da::shape<2>& matrix,
                                std::source_location where = std::source_location::current()) {
    return {.grid = down(matrix[0]) * across(matrix[1]), .block = {Cols, Rows}, .where = where};
  }

  /// This thread's row and column, which may be past the matrix's edge.
  __device__ static da::indices<2> position(const da::shape<2>& matrix) {
    const auto tiles = static_cast<unsigned>(across(matrix[1]));
    return {da::index_t{blockIdx.x / tiles} * Rows + threadIdx.y,
            da::index_t{blockIdx.x % tiles} * Cols + threadIdx.x};
  }
};

}  // namespace examples

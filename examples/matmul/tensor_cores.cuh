// Doubles on the tensor cores. A warp loads its next fragments while it multiplies the last, even
// across the barrier between stages, so the cores never wait for shared memory.
#pragma once

#include "mma.cuh"
#include "pipeline.cuh"

namespace examples {

template <std::same_as<double> T, int Rows, int Columns>
using tensor_tiling = block_shape<T, Rows, Columns, 16, 4, 4>;

/// A warp's inputs for eight terms of its quarter of the tile.
template <class Block>
struct warp_fragments {
  static constexpr int down = Block::rows / 2 / 16;
  static constexpr int across = Block::columns / 2 / 8;

  template <bool Wide>
  __device__ void load(const operand_pipeline<Block, Wide>& stage, int term) {
#pragma unroll
    for (int i = 0; i < down; ++i) {
      left[i].template load<Block::a_pitch>(stage.a() +
                                            (Block::warp_row() + 16 * i) * Block::a_pitch + term);
    }
#pragma unroll
    for (int j = 0; j < across; ++j) {
      right[j].template load<Block::b_pitch>(stage.b() + term * Block::b_pitch +
                                             Block::warp_column() + 8 * j);
    }
  }

  __device__ void multiply_into(mma::sum_fragment (&sums)[down][across]) const {
#pragma unroll
    for (int k = 0; k < down * across; ++k)
      mma::multiply_add(sums[k % down][k / down], left[k % down], right[k / down]);
  }

  mma::left_fragment left[down];
  mma::right_fragment right[across];
};

/// Writes `c(y, x)` and the next, as far as they are inside.
__device__ inline void store_pair(da::strided_view<double, 2> c, da::index_t y, da::index_t x,
                                  const double* pair) {
  if (y >= c.shape(0) || x >= c.shape(1)) return;
  if (has_wide_rows(c)) {
    da::pack<double, 2> both;
    both[0] = pair[0];
    both[1] = pair[1];
    return da::store_pack(&c(y, x), both);
  }
  c(y, x) = pair[0];
  if (x + 1 < c.shape(1)) c(y, x + 1) = pair[1];
}

template <class Block, bool Wide>
__global__ void __launch_bounds__(Block::threads, 2)
    tensor_matmul_kernel(da::strided_view<const double, 2> a, da::strided_view<const double, 2> b,
                         da::strided_view<double, 2> c) {
  using fragments = warp_fragments<Block>;
  const da::indices<2> corner = Block::corner(c.shape());
  operand_pipeline<Block, Wide> stages(a, b, corner);

  mma::sum_fragment sums[fragments::down][fragments::across] = {};
  fragments early;
  fragments late;
  early.load(stages, 0);
#pragma unroll 1
  for (int done = 0; done < a.shape(1); done += Block::depth) {
    stages.refill();
    late.load(stages, 8);
    early.multiply_into(sums);
    stages.advance();
    early.load(stages, 0);
    late.multiply_into(sums);
  }
  stages.drain();

#pragma unroll
  for (int i = 0; i < 2 * fragments::down; ++i) {
#pragma unroll
    for (int j = 0; j < fragments::across; ++j) {
      store_pair(c, corner[0] + Block::warp_row() + 8 * i + mma::group(),
                 corner[1] + Block::warp_column() + 8 * j + 2 * mma::member(),
                 sums[i / 2][j].values + i % 2 * 2);
    }
  }
}

/// A template, so that only a program that calls it compiles the kernels.
template <std::same_as<double> T>
void tensor_matmul(const matrix<T>& a, const matrix<T>& b, matrix<T>& c,
                   tile_size size = tile_size::by_shape) {
  // 64 x 64 fills the last wave better, but is slower in a long run, where power sets the clock.
  using large = tensor_tiling<T, 64, 128>;
  using small = tensor_tiling<T, 32, 64>;
  if (!prepare_product(a, b, c)) return;
  const auto run = [&]<class Block>(Block) {
    const auto kernel = have_wide_rows(a, b) ? &tensor_matmul_kernel<Block, true>
                                             : &tensor_matmul_kernel<Block, false>;
    da::launch(kernel, Block::over(c.shape()), a, b, c);
  };
  prefers_large<large, small>(c.shape(), size) ? run(large()) : run(small());
}

}  // namespace examples

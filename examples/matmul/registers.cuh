// Each thread keeps a patch of the product in registers, so that a value read from shared memory
// feeds up to eight multiplications. It needs no special instruction, and runs on any card.
#pragma once

#include "pipeline.cuh"

namespace examples {

/// A thread has `Down` x `Across` sums. The unrolled loop over a stage has up to 1,024
/// multiplications: twice that outgrows the instruction cache.
template <class T, int Down, int Across>
struct register_tiling : block_shape<T, 8 * Down, 16 * Across, 64 / sizeof(T), 3, 4, true> {
  static constexpr int down = Down;
  static constexpr int across = Across;
  static constexpr int resident_blocks = 16 / sizeof(T);
};

/// A thread's inputs for one term. A warp is 4 lanes down by 8 across, and they take turns at runs
/// of 16 bytes. Each four make a 2 x 2 square, whose reads shared memory serves in pairs.
template <class Block>
struct thread_fragments {
  using T = typename Block::element;
  static constexpr int run = 16 / sizeof(T);

  /// Where this thread's `i`th row and `j`th column lie in the tile.
  __device__ static int row(int i) {
    const int lane = int(threadIdx.x) % 32 / 16 * 2 + int(threadIdx.x) % 2;
    return Block::warp_row() + (i / run * 4 + lane) * run + i % run;
  }
  __device__ static int column(int j) {
    const int lane = int(threadIdx.x) / 2 % 8;
    return Block::warp_column() + (j / run * 8 + lane) * run + j % run;
  }

  template <bool Wide>
  __device__ void load(const operand_pipeline<Block, Wide>& stage, int term) {
#pragma unroll
    for (int i = 0; i < Block::down; i += run)
      left[i / run] = da::load_pack<run>(stage.a() + term * Block::a_pitch + row(i));
#pragma unroll
    for (int j = 0; j < Block::across; j += run)
      right[j / run] = da::load_pack<run>(stage.b() + term * Block::b_pitch + column(j));
  }

  /// Goes back and forth, so that each multiplication reuses an operand of the last, and spares the
  /// register banks a read.
  __device__ void multiply_into(T (&sums)[Block::down][Block::across]) const {
#pragma unroll
    for (int i = 0; i < Block::down; ++i) {
#pragma unroll
      for (int turn = 0; turn < Block::across; ++turn) {
        const int j = i % 2 == 0 ? turn : Block::across - 1 - turn;
        sums[i][j] += left[i / run][i % run] * right[j / run][j % run];
      }
    }
  }

  da::pack<T, run> left[Block::down / run];
  da::pack<T, run> right[Block::across / run];
};

/// A thread loads the next term while it multiplies the last, even across the barrier between
/// stages.
template <class Block, bool Wide, class T = typename Block::element>
__global__ void __launch_bounds__(Block::threads, Block::resident_blocks)
    register_matmul_kernel(da::strided_view<const T, 2> a, da::strided_view<const T, 2> b,
                           da::strided_view<T, 2> c) {
  using fragments = thread_fragments<Block>;
  const da::indices<2> corner = Block::corner(c.shape());
  operand_pipeline<Block, Wide> stages(a, b, corner);

  T sums[Block::down][Block::across] = {};
  fragments terms[2];
  terms[0].load(stages, 0);
#pragma unroll 1
  for (int left = int(a.shape(1)); left > 0; left -= Block::depth) {
    stages.refill();
#pragma unroll
    for (int k = 0; k < Block::depth; ++k) {
      if (k == Block::depth - 1) stages.advance();
      terms[(k + 1) % 2].load(stages, (k + 1) % Block::depth);
      terms[k % 2].multiply_into(sums);
    }
  }
  stages.drain();

#pragma unroll
  for (int i = 0; i < Block::down; ++i) {
#pragma unroll
    for (int j = 0; j < Block::across; ++j) {
      const da::index_t y = corner[0] + fragments::row(i);
      const da::index_t x = corner[1] + fragments::column(j);
      if (y < c.shape(0) && x < c.shape(1)) c(y, x) = sums[i][j];
    }
  }
}

template <std::floating_point T>
void register_matmul(const matrix<T>& a, const matrix<T>& b, matrix<T>& c,
                     tile_size size = tile_size::by_shape) {
  using large = register_tiling<T, 8, 8>;
  using small = register_tiling<T, 4, 4>;
  if (!prepare_product(a, b, c)) return;
  const auto run = [&]<class Block>(Block) {
    const auto kernel = have_wide_rows(a, b) ? &register_matmul_kernel<Block, true>
                                             : &register_matmul_kernel<Block, false>;
    da::launch(kernel, Block::over(c.shape()), a, b, c);
  };
  prefers_large<large, small>(c.shape(), size) ? run(large()) : run(small());
}

}  // namespace examples

// Each thread keeps a patch of the product in registers, so that a value read from shared memory
// feeds 8 or 16 multiplications. It needs no special instruction, and runs on any card.
#pragma once

#include "pipeline.cuh"

namespace examples {

/// A warp is 8 lanes down by 4 across. A lane has `Down` rows, 8 apart, by `Across` runs of 16
/// bytes.
template <class T, int Down, int Across>
struct register_tiling
    : block_shape<T, 16 * Down, 128 / sizeof(T) * Across, 64 / sizeof(T), 3, 16 / sizeof(T)> {
  static constexpr int run = 16 / sizeof(T);
  static constexpr int down = Down;
  static constexpr int across = Across;
};

/// Adds term `k` of each row times the lane's runs from `right_row`. It goes back and forth, so
/// that each multiplication reuses an operand of the last, and spares the register banks a read.
template <class T, int Down, int Across, int Run>
__device__ void add_outer_product(T (&sums)[Down][Across][Run],
                                  const vector_of<T, Run> (&left)[Down], int k,
                                  const T* right_row) {
  vector_of<T, Run> right[Across];
#pragma unroll
  for (int j = 0; j < Across; ++j) right[j] = load_vector<Run>(right_row + 4 * Run * j);
#pragma unroll
  for (int i = 0; i < Down; ++i) {
#pragma unroll
    for (int turn = 0; turn < Across * Run; ++turn) {
      const int j = i % 2 == 0 ? turn : Across * Run - 1 - turn;
      sums[i][j / Run][j % Run] += left[i][k] * right[j / Run][j % Run];
    }
  }
}

template <class Block, bool Wide, class T = typename Block::element>
__global__ void __launch_bounds__(Block::threads, 2)
    register_matmul_kernel(da::strided_view<const T, 2> a, da::strided_view<const T, 2> b,
                           da::strided_view<T, 2> c) {
  constexpr int run = Block::run;
  const da::indices<2> corner = Block::corner(c.shape());
  operand_pipeline<Block, Wide> stages(a, b, corner);

  // Each four lanes make a 2 x 2 square, whose reads shared memory serves in pairs.
  const int lane = int(threadIdx.x) % 32;
  const int warp = int(threadIdx.x) / 32;
  const int row = warp / 2 * (Block::rows / 2) + lane / 8 * 2 + lane % 2;
  const int column = warp % 2 * (Block::columns / 2) + lane / 2 % 4 * run;

  T sums[Block::down][Block::across][run] = {};
  for (int done = 0; done < a.shape(1); done += Block::depth) {
    stages.refill();
#pragma unroll 2
    for (int first = 0; first < Block::depth; first += run) {
      // Load a run of terms for each row.
      vector_of<T, run> left[Block::down];
#pragma unroll
      for (int i = 0; i < Block::down; ++i)
        left[i] = load_vector<run>(stages.a() + (row + 8 * i) * Block::a_pitch + first);
#pragma unroll
      for (int k = 0; k < run; ++k) {
        add_outer_product(sums, left, k, stages.b() + (first + k) * Block::b_pitch + column);
      }
    }
    stages.advance();
  }
  stages.drain();

#pragma unroll
  for (int i = 0; i < Block::down; ++i) {
#pragma unroll
    for (int k = 0; k < Block::across * run; ++k) {
      const da::index_t y = corner[0] + row + 8 * i;
      const da::index_t x = corner[1] + column + k / run * 4 * run + k % run;
      if (y < c.shape(0) && x < c.shape(1)) c(y, x) = sums[i][k / run][k % run];
    }
  }
}

template <std::floating_point T>
void register_matmul(const matrix<T>& a, const matrix<T>& b, matrix<T>& c,
                     tile_size size = tile_size::by_shape) {
  using large = register_tiling<T, 8, 4>;
  using small = register_tiling<T, 4, 2>;
  if (!prepare_product(a, b, c)) return;
  const auto run = [&]<class Block>(Block) {
    const auto kernel = have_wide_rows(a, b) ? &register_matmul_kernel<Block, true>
                                             : &register_matmul_kernel<Block, false>;
    da::launch(kernel, Block::over(c.shape()), a, b, c);
  };
  prefers_large<large, small>(c.shape(), size) ? run(large()) : run(small());
}

}  // namespace examples

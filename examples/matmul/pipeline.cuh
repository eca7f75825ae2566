// What the tuned products share: which tile a block takes, and a ring of shared-memory stages that
// asynchronous copies keep filled with slices of the two inputs.
#pragma once

#include "loaders.cuh"
#include "product.cuh"

#include <cuda/cmath>

namespace examples {

/// A block of 2 x 2 warps computes `Rows` x `Columns` of the product, `Depth` terms to a stage.
/// Rows of a stage are padded, so that going down a column meets no bank conflict. With `TurnsA`, a
/// stage holds the left input transposed: a row for each term, as it holds the right one.
template <class T, int Rows, int Columns, int Depth, int Stages, int Padding, bool TurnsA = false>
struct block_shape {
  using element = T;
  static constexpr int threads = 128;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr bool turns_a = TurnsA;
  static constexpr int a_pitch = (TurnsA ? Rows : Depth) + Padding;
  static constexpr int b_pitch = Columns + Padding;
  static constexpr int a_size = (TurnsA ? Depth : Rows) * a_pitch;
  static constexpr int stage_size = a_size + Depth * b_pitch;

  static da::index_t tiles(const da::shape<2>& c) {
    return cuda::ceil_div<da::index_t>(c[0], Rows) * cuda::ceil_div<da::index_t>(c[1], Columns);
  }

  static da::launch_config over(const da::shape<2>& c,
                                std::source_location where = std::source_location::current()) {
    return {.grid = tiles(c),
            .block = threads,
            .shared_bytes = sizeof(T) * Stages * stage_size,
            .where = where};
  }

  /// This warp's first row and column in the tile, of which it has a quarter.
  __device__ static int warp_row() { return int(threadIdx.x) / 64 * (Rows / 2); }
  __device__ static int warp_column() { return int(threadIdx.x) / 32 % 2 * (Columns / 2); }

  /// This block's first row and column. Blocks go down bands of 1,024 rows, so that those running
  /// together share their inputs in the L2 cache.
  __device__ static da::indices<2> corner(const da::shape<2>& c) {
    constexpr unsigned band = 1024 / Rows;
    const auto down = static_cast<unsigned>(cuda::ceil_div<da::index_t>(c[0], Rows));
    const auto per_band =
        static_cast<unsigned>(cuda::ceil_div<da::index_t>(c[1], Columns)) * min(band, down);
    const unsigned first = blockIdx.x / per_band * band;
    const unsigned height = min(band, down - first);
    const unsigned within = blockIdx.x % per_band;
    return {da::index_t{first + within % height} * Rows, da::index_t{within / height} * Columns};
  }
};

/// Whether the matrix's rows can be read or written 16 bytes at a time.
template <class T>
__host__ __device__ bool has_wide_rows(const da::strided_view<T, 2>& m) {
  constexpr int wide = 16 / sizeof(T);
  return m.strides()[1] == 1 && m.strides()[0] % wide == 0 && m.shape(1) % wide == 0 &&
         da::is_pack_aligned<wide>(m.data());
}

template <class T>
bool have_wide_rows(const matrix<T>& a, const matrix<T>& b) {
  const auto is_wide = [](const matrix<T>& m) {
    return has_wide_rows(da::strided_view<const T, 2>(m.data(), m.shape(), m.strides()));
  };
  return is_wide(a) && is_wide(b);
}

/// The whole block must make each call. `Wide` needs both inputs to have wide rows.
template <class Block, bool Wide>
class operand_pipeline {
  using T = typename Block::element;

 public:
  /// Starts on all stages but one, and waits for the first.
  __device__ operand_pipeline(da::strided_view<const T, 2> a, da::strided_view<const T, 2> b,
                              const da::indices<2>& corner)
      : a_(a, corner[0], 0), b_(b, 0, corner[1]) {
#pragma unroll 1
    for (int k = 0; k < Block::stages - 1; ++k) refill();
    da::await_copies<Block::stages - 2>();
    __syncthreads();
  }

  __device__ const T* a() const { return ring() + reading_; }
  __device__ const T* b() const { return a() + Block::a_size; }

  /// Starts to fill the stage that was read before this one. Call it once for each `advance`.
  __device__ void refill() {
    a_.copy_to(ring() + filling_);
    b_.copy_to(ring() + filling_ + Block::a_size);
    da::commit_copies();
    a_.move_right();
    b_.move_down();
    filling_ = after(filling_);
  }

  /// Waits for the next stage, and moves on to it.
  __device__ void advance() {
    da::await_copies<Block::stages - 2>();
    __syncthreads();
    reading_ = after(reading_);
  }

  /// No copy may outlive the block.
  __device__ void drain() { da::await_copies<0>(); }

 private:
  __device__ static T* ring() { return da::dynamic_shared<T>().data(); }
  __device__ static int after(int stage) {
    return stage == (Block::stages - 1) * Block::stage_size ? 0 : stage + Block::stage_size;
  }

  std::conditional_t<
      Block::turns_a,
      turning_loader<T, Block::rows, Block::depth, Block::a_pitch, Block::threads, Wide>,
      window_loader<T, Block::rows, Block::depth, Block::a_pitch, Block::threads, Wide>>
      a_;
  window_loader<T, Block::depth, Block::columns, Block::b_pitch, Block::threads, Wide> b_;
  int reading_ = 0;
  int filling_ = 0;
};

}  // namespace examples

// Blocked Floyd-Warshall on register tiles. A round takes the paths through one tile's nodes:
//
//   pivot   close the round's diagonal tile, one node after another
//   cross   multiply its row and column of tiles by that, and lay them out as operands
//   bulk    multiply every other tile's two operands into it
//
// Only the pivot is serial. The first block of the round before does it, while the rest do the
// bulk.
#pragma once

#include "common/progress.hpp"
#include "register_tile.cuh"

#include <cuda/cmath>

namespace examples::tuned {

/// A round's operands: a slot for each tile of the cross, and a last one for the pivot.
template <arithmetic A>
struct panels {
  da::view<typename A::word, 2> to;
  da::view<typename A::word, 2> from;
  da::view<int, 2> has_path;  ///< For each slot and operand. A tile with none is skipped.
  da::view<da::index_t, 0> cycle;

  __device__ int pivot() const { return static_cast<int>(to.shape(0)) - 1; }

  /// Once a negative cycle is found, values would only run away.
  __device__ bool is_stopped() const {
    return std::is_signed_v<typename A::element> && cycle() != no_cycle;
  }

  /// The whole block must call it.
  template <operand Which, bool Turned>
  __device__ void publish(const register_tile<A>& own, int slot) const {
    own.template write_operand<Which, Turned>(&(Which == operand::to ? to : from)(slot, 0));
    const int any = __syncthreads_or(own.has_path());
    if (threadIdx.x == 0) has_path(slot, int(Which)) = any;
  }
};

/// Two stages of operand lines, so that one fills while the other is used.
template <arithmetic A>
struct stages {
  static constexpr int depth = 64 / sizeof(typename A::word);
  da::shared_array<typename A::word, 2, depth, line_words<A, operand::to>> to;
  da::shared_array<typename A::word, 2, depth, line_words<A, operand::from>> from;
};

/// The min-plus product of two slots' operands. The updates
/// fill the integer pipe, so every instruction spent on an address is one update less.
template <arithmetic A>
class product {
  using word = typename A::word;
  static constexpr int depth = stages<A>::depth;
  static constexpr unsigned steps = tile / depth;

 public:
  __device__ product(stages<A>& shared, const panels<A>& operands, int to_slot, int from_slot)
      : shared_(shared), operands_(operands), to_slot_(to_slot), from_slot_(from_slot) {}

  __device__ void start() const { fill(0); }

  __device__ void relax(register_tile<A>& own) const {
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
      da::await_copies<0>();
      __syncthreads();
      if (step + 1 < steps) fill(step + 1);
#pragma unroll
      for (int k = 0; k < depth; k += 2)
        own.template relax<2>(&shared_.to(step % 2, k, 0), &shared_.from(step % 2, k, 0));
    }
  }

 private:
  __device__ void fill(unsigned step) const {
    fetch<operand::to>(&shared_.to(step % 2, 0, 0), operands_.to.data(), to_slot_ * steps + step);
    fetch<operand::from>(&shared_.from(step % 2, 0, 0), operands_.from.data(),
                         from_slot_ * steps + step);
    da::commit_copies();
  }

  template <operand Which>
  __device__ static void fetch(word* to, const word* panel, unsigned stage) {
    constexpr unsigned words = depth * line_words<A, Which>;
    constexpr unsigned width = 16 / sizeof(word);
    to += threadIdx.x * width;
    const word* const from = panel + (stage * words + threadIdx.x * width);
#pragma unroll
    for (unsigned first = 0; first < words; first += threads * width)
      da::copy_async<width>(to + first, from + first);
  }

  stages<A>& shared_;
  const panels<A>& operands_;
  unsigned to_slot_;
  unsigned from_slot_;
};

/// Closes a diagonal tile and publishes it. A node whose distance to itself is negative when its
/// turn comes is on a negative cycle, since the nodes before it have none among themselves.
template <arithmetic A>
__device__ void close_pivot(register_tile<A>& own, stages<A>& shared, const panels<A>& operands,
                            int round) {
  __syncthreads();
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll 1
    for (int owner = 0; owner < 16; ++owner) {
#pragma unroll
      for (int e = 0; e < run; ++e) {
        const int mine = half * run + e;
        const int k = half * (tile / 2) + owner * run + e;
        auto* const to = &shared.to(e % 2, 0, 0);
        auto* const from = &shared.from(e % 2, 0, 0);
        if (own.column(mine) == k) own.template write_line<operand::to, true>(to, mine);
        if (own.row(mine) == k) own.template write_line<operand::from, false>(from, mine);
        __syncthreads();
        if constexpr (std::is_signed_v<typename A::element>) {
          if (to[k] < 0) {
            if (threadIdx.x == 0) operands.cycle() = da::index_t{round} * tile + k;
            return;
          }
        }
        own.template relax<1>(to, from);
      }
    }
  }
  operands.template publish<operand::to, true>(own, operands.pivot());
  operands.template publish<operand::from, false>(own, operands.pivot());
}

/// Two blocks on a multiprocessor hide each other's loads and stores. 64-bit tiles leave room for
/// one.
template <arithmetic A>
inline constexpr int resident_blocks = sizeof(typename A::word) == 4 ? 2 : 1;

template <distance_type T>
__device__ void prefetch_tile(da::view<T, 2> d, int tile_row, int tile_column) {
  constexpr unsigned per_line = 128 / sizeof(T);
  constexpr unsigned in_row = threads / tile;
  const auto n = static_cast<unsigned>(d.shape(0));
  const unsigned i = tile_row * tile + threadIdx.x / in_row;
  const unsigned left = tile_column * tile;
#pragma unroll
  for (unsigned first = 0; first < tile; first += in_row * per_line) {
    const unsigned j = first + threadIdx.x % in_row * per_line;
    if (j < tile && i < n && left + j < n) da::prefetch(d.data() + (std::size_t{i} * n + left + j));
  }
}

/// Blocks are counted from the next round's pivot, so that it starts first. Round -1 is that alone.
/// Each prefetches for the block a `wave` later, so that blocks in step don't all wait for memory.
template <arithmetic A>
__global__ void __launch_bounds__(threads, resident_blocks<A>)
    bulk_phase(da::view<typename A::element, 2> d, panels<A> operands, int round, bool symmetric,
               dim3 wave) {
  __shared__ stages<A> shared;
  const int tiles = operands.pivot();
  const auto wrapped = [&](int index) { return index < tiles ? index : index - tiles; };
  const int i = wrapped(round + 1 + int(blockIdx.y));
  const int j = wrapped(round + 1 + int(blockIdx.x));
  if (symmetric && i > j) return;
  const bool is_pivot = i == round + 1 && j == i;
  const bool is_stopped = operands.is_stopped();
  const bool changes = round >= 0 && min(operands.has_path(i, 0), operands.has_path(j, 1)) > 0;
  if (!changes && !is_pivot) return;
  // The pivot's block may stop the run while this one reads, so its threads must agree.
  if (__syncthreads_or(is_stopped) != 0) return;

  register_tile<A> own;
  const product<A> paths(shared, operands, i, j);
  if (changes) paths.start();
  own.load(d, i, j);
  const bool wraps = blockIdx.x + wave.x >= gridDim.x;
  if (const unsigned y = blockIdx.y + wave.y + (wraps ? 1 : 0); y < gridDim.y) {
    const unsigned x = blockIdx.x + wave.x - (wraps ? gridDim.x : 0);
    prefetch_tile(d, wrapped(round + 1 + int(y)), wrapped(round + 1 + int(x)));
  }
  if (changes) paths.relax(own);
  if (is_pivot) close_pivot(own, shared, operands, round + 1);
  own.store(d, i, j);
}

/// The grid's y is 0 for the round's row of tiles, and 1 for its column. A symmetric matrix keeps
/// only the tiles on and above its diagonal, and each of those gives both operands.
template <arithmetic A>
__global__ void __launch_bounds__(threads, resident_blocks<A>)
    cross_phase(da::view<typename A::element, 2> d, panels<A> operands, int round, bool symmetric) {
  __shared__ stages<A> shared;
  const int slot = int(blockIdx.x);
  if (slot == round || operands.is_stopped()) return;
  const bool in_row = symmetric ? slot > round : blockIdx.y == 0;
  const int i = in_row ? round : slot;
  const int j = in_row ? slot : round;

  register_tile<A> own;
  own.load(d, i, j);
  // The tile is published twice: as its own operand, and then, multiplied, as the bulk's.
#pragma unroll 1
  for (bool multiplied = false;; multiplied = true) {
    if (in_row) {
      operands.template publish<operand::from, false>(own, slot);
    } else {
      operands.template publish<operand::to, true>(own, slot);
    }
    if (multiplied || __syncthreads_or(own.has_path()) == 0) break;
    const product<A> paths(shared, operands, in_row ? operands.pivot() : slot,
                           in_row ? slot : operands.pivot());
    paths.start();
    paths.relax(own);
  }
  if (symmetric && in_row) operands.template publish<operand::to, false>(own, slot);
  if (symmetric && !in_row) operands.template publish<operand::from, true>(own, slot);
  own.store(d, i, j);
}

/// Copies the tiles above the diagonal to those below it, 32 x 32 elements to a block of 32 x 8.
template <distance_type T>
__global__ void mirror(da::view<T, 2> d) {
  __shared__ da::shared_array<T, 32, 33> patch;
  const da::index_t top = blockIdx.y * 32;
  const da::index_t left = blockIdx.x * 32;
  if (top / tile >= left / tile) return;
  for (unsigned y = threadIdx.y; y < 32; y += blockDim.y) {
    if (left + threadIdx.x < d.shape(1)) patch(y, threadIdx.x) = d(top + y, left + threadIdx.x);
  }
  __syncthreads();
  for (unsigned y = threadIdx.y; y < 32; y += blockDim.y) {
    if (left + y < d.shape(0)) d(left + y, top + threadIdx.x) = patch(threadIdx.x, y);
  }
}

/// Runs every round, and leaves a node of any negative cycle in `cycle`.
template <arithmetic A>
void run_rounds(da::device_array<typename A::element, 2>& d,
                da::device_array<da::index_t, 0>& cycle, bool symmetric,
                const progress_fn& report) {
  const da::index_t tiles = cuda::ceil_div<da::index_t>(d.shape(0), tile);
  da::device_array<typename A::word, 2> to({tiles + 1, tile * line_words<A, operand::to>});
  da::device_array<typename A::word, 2> from({tiles + 1, tile * line_words<A, operand::from>});
  auto has_path = da::zeros<int>({tiles + 1, 2});  // A stopped run reads some that it never writes.
  const panels<A> operands{to.view(), from.view(), has_path.view(), cycle.view()};
  const unsigned resident = resident_blocks<A> * da::current_device().multiprocessors;
  const auto side = static_cast<unsigned>(std::max<da::index_t>(tiles - 1, 1));
  const dim3 wave(resident % side, resident / side);

  da::launch(bulk_phase<A>, {1, threads}, d, operands, -1, symmetric, dim3(0, 1));
  for (da::index_t round = 0; round < tiles; ++round) {
    da::launch(cross_phase<A>, {{tiles, symmetric ? 1 : 2}, threads}, d, operands, round,
               symmetric);
    da::launch(bulk_phase<A>, {{tiles - 1, tiles - 1}, threads}, d, operands, round, symmetric,
               wave);
    if (report && cycle.item() == no_cycle) report(double(round + 1) / double(tiles));
  }
  const da::index_t patches = (d.shape(0) + 31) / 32;
  if (symmetric) da::launch(mirror<typename A::element>, {{patches, patches}, {32, 8}}, d);
}

}  // namespace examples::tuned

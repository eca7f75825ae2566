// Blocked Floyd-Warshall. Each round takes paths through one tile's worth of nodes, in three
// phases: the diagonal tile, then its row and column of tiles, then all the others.
#pragma once

#include "common/progress.hpp"
#include "distance.cuh"

#include <cuda/cmath>

namespace examples::classic {

inline constexpr int tile = 32;

template <class T>
using shared_tile = da::shared_array<T, tile, tile>;

/// This thread's element of the tile at (`row`, `col`); null past the matrix's edge.
template <class T>
__device__ T* element(da::view<T, 2> d, unsigned row, unsigned col) {
  const da::index_t i = da::index_t{row} * tile + threadIdx.y;
  const da::index_t j = da::index_t{col} * tile + threadIdx.x;
  return i < d.shape(0) && j < d.shape(1) ? &d(i, j) : nullptr;
}

template <class T>
__device__ void load(shared_tile<T>& to, const T* from) {
  to(threadIdx.y, threadIdx.x) = from != nullptr ? *from : T{unreachable<T>};
}

/// Relaxes `own`, which is also `to_k` or `from_k`, through node `k`. Row and column `k`
/// don't change in step `k`, and only changes are written, so one barrier a step is enough.
template <class T>
__device__ void relax_through(int k, shared_tile<T>& own, shared_tile<T>& to_k,
                              shared_tile<T>& from_k) {
  const auto through = to_k(threadIdx.y, k) + from_k(k, threadIdx.x);
  if (through < own(threadIdx.y, threadIdx.x)) own(threadIdx.y, threadIdx.x) = T(through);
}

/// Stops at a node whose distance to itself is negative when its turn comes.
template <class T>
__global__ void diagonal_phase(da::view<T, 2> d, unsigned round, da::view<da::index_t, 0> cycle) {
  __shared__ shared_tile<T> own;
  T* const mine = element(d, round, round);
  load(own, mine);
  for (int k = 0; k < tile; ++k) {
    __syncthreads();
    if constexpr (std::is_signed_v<T>) {
      if (own(k, k) < 0) {
        if (threadIdx.x == 0 && threadIdx.y == 0) cycle() = da::index_t{round} * tile + k;
        return;
      }
    }
    relax_through(k, own, own, own);
  }
  if (mine != nullptr) *mine = own(threadIdx.y, threadIdx.x);
}

/// The grid's y is 0 for the round's row of tiles, and 1 for its column.
template <class T>
__global__ void cross_phase(da::view<T, 2> d, unsigned round) {
  if (blockIdx.x == round) return;
  __shared__ shared_tile<T> diagonal;
  __shared__ shared_tile<T> own;
  const bool in_row = blockIdx.y == 0;
  T* const mine = in_row ? element(d, round, blockIdx.x) : element(d, blockIdx.x, round);
  load(diagonal, element(d, round, round));
  load(own, mine);
  for (int k = 0; k < tile; ++k) {
    __syncthreads();
    relax_through(k, own, in_row ? diagonal : own, in_row ? own : diagonal);
  }
  if (mine != nullptr) *mine = own(threadIdx.y, threadIdx.x);
}

template <class T>
__global__ void bulk_phase(da::view<T, 2> d, unsigned round) {
  if (blockIdx.x == round || blockIdx.y == round) return;
  __shared__ shared_tile<T> to_k;
  __shared__ shared_tile<T> from_k;
  load(to_k, element(d, blockIdx.y, round));
  load(from_k, element(d, round, blockIdx.x));
  __syncthreads();

  T* const mine = element(d, blockIdx.y, blockIdx.x);
  if (mine == nullptr) return;
  auto best = +*mine;
  for (int k = 0; k < tile; ++k) best = min(best, to_k(threadIdx.y, k) + from_k(k, threadIdx.x));
  *mine = T(best);
}

/// Runs every round, and leaves a node of any negative cycle in `cycle`.
template <distance_type T>
void run_rounds(da::device_array<T, 2>& d, da::device_array<da::index_t, 0>& cycle,
                bool has_negative, const progress_fn& report) {
  const da::index_t tiles = cuda::ceil_div<da::index_t>(d.shape(0), tile);
  for (da::index_t round = 0; round < tiles; ++round) {
    da::launch(diagonal_phase<T>, {1, {tile, tile}}, d, round, cycle);
    if ((has_negative || report) && cycle.item() != no_cycle) return;
    if (report) report(double(round) / double(tiles));
    da::launch(cross_phase<T>, {{tiles, 2}, {tile, tile}}, d, round);
    da::launch(bulk_phase<T>, {{tiles, tiles}, {tile, tile}}, d, round);
  }
}

}  // namespace examples::classic

// Blocked Floyd-Warshall. Each round takes paths through one tile's worth of nodes, in three
// phases: the diagonal tile, then its row and column of tiles, then all the others.
#pragma once

#include <devarray/devarray.cuh>

#include <limits>

namespace examples {

namespace da = devarray;

/// The distance where there is no path. Two of them add up without overflow.
template <class T>
inline constexpr T unreachable =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                         : std::numeric_limits<T>::max() / 2;

namespace classic {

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

/// Relaxes `own`, which is also `to_k` or `from_k`, one node after another. Row and column `k`
/// don't change in step `k`, and only changes are written, so one barrier a step is enough.
template <class T>
__device__ void relax_in_place(shared_tile<T>& own, shared_tile<T>& to_k, shared_tile<T>& from_k) {
  for (int k = 0; k < tile; ++k) {
    __syncthreads();
    const T through = to_k(threadIdx.y, k) + from_k(k, threadIdx.x);
    if (through < own(threadIdx.y, threadIdx.x)) own(threadIdx.y, threadIdx.x) = through;
  }
}

template <class T>
__global__ void diagonal_phase(da::view<T, 2> d, unsigned round) {
  __shared__ shared_tile<T> own;
  T* const mine = element(d, round, round);
  load(own, mine);
  relax_in_place(own, own, own);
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
  relax_in_place(own, in_row ? diagonal : own, in_row ? own : diagonal);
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
  T best = *mine;
  for (int k = 0; k < tile; ++k) best = min(best, to_k(threadIdx.y, k) + from_k(k, threadIdx.x));
  *mine = best;
}

}  // namespace classic

/// Turns edge weights into shortest distances, in place. Weights are 0 or more, with 0 on the
/// diagonal and `unreachable<T>` for no edge; no path may be as long as that.
template <class T>
  requires(std::is_signed_v<T> && sizeof(T) >= 4)
void tiled_floyd_warshall(da::device_array<T, 2>& distances) {
  using classic::tile;
  if (distances.shape(0) != distances.shape(1)) {
    throw da::shape_error("a distance matrix must be square");
  }
  const da::index_t tiles = (distances.shape(0) + tile - 1) / tile;
  for (da::index_t round = 0; round < tiles; ++round) {
    da::launch(classic::diagonal_phase<T>, {1, {tile, tile}}, distances, round);
    da::launch(classic::cross_phase<T>, {{tiles, 2}, {tile, tile}}, distances, round);
    da::launch(classic::bulk_phase<T>, {{tiles, tiles}, {tile, tile}}, distances, round);
  }
}

}  // namespace examples

// Merges threads' states: within a team by shuffles and shared memory, and among blocks through
// global memory. A state of any type travels as words.
#pragma once

#include <devarray/engine/reduce/tuning.cuh>
#include <devarray/engine/reducer.cuh>
#include <devarray/engine/team.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Merges the states of `lanes` threads of the warp, `apart` from each other, into each one's. The
/// whole warp must call it.
template <class Reducer>
__device__ void merge_in_warp(const Reducer& reducer, typename Reducer::state& mine, int apart,
                              int lanes) {
  DEVARRAY_UNROLL_BY(merged_words<Reducer> <= 2 ? warp_bits : 1)
  for (int bit = 0; bit < warp_bits; ++bit) {
    const int distance = apart << bit;
    if (distance >= warp_size || 1 << bit >= lanes) return;
    unsigned words[merged_words<Reducer>];
    store_state<Reducer>(
        mine, [&](int k, unsigned word) { words[k] = __shfl_xor_sync(~0U, word, distance); });
    reducer.merge(mine, load_state<Reducer>([&](int k) { return words[k]; }));
  }
}

/// Shared memory for one state from each of a block's threads.
template <class Reducer>
using block_states = unsigned[merged_words<Reducer>][reduce_tuning::block_size];

/// Merges each team's states into its first lane's. The whole block must call it.
template <class Reducer>
__device__ void merge_in_team(const Reducer& reducer, typename Reducer::state& mine,
                              const team_layout& team, block_states<Reducer>& posted) {
  static_assert(sizeof(mine) <= 192, "the value is too large to reduce: the limit is 176 bytes");
  merge_in_warp(reducer, mine, team.apart(), team.lanes());
  const int reach = team.apart() * team.lanes();
  const int step = team.apart() > warp_size ? team.apart() : warp_size;
  if (reach <= step) return;

  store_state<Reducer>(mine, [&](int k, unsigned word) { posted[k][threadIdx.x] = word; });
  __syncthreads();
  if (team.lane_of(threadIdx.x) == 0) {
    constexpr int warps = reduce_tuning::block_size / warp_size;
    DEVARRAY_UNROLL_BY(merged_words<Reducer> <= 2 ? warps : 1)
    for (int other = 1; other < warps; ++other) {
      if (other * step < reach)
        reducer.merge(mine, load_state<Reducer>(
                                [&](int k) { return posted[k][threadIdx.x + other * step]; }));
    }
  }
  __syncthreads();
}

/// The same, through shared memory of its own.
template <class Reducer>
__device__ void merge_in_team(const Reducer& reducer, typename Reducer::state& mine,
                              const team_layout& team) {
  __shared__ block_states<Reducer> posted;
  merge_in_team(reducer, mine, team, posted);
}

/// Where the blocks that share outputs leave their states.
struct part_board {
  unsigned* tickets;         ///< One for each tile. They are 0 before and after the kernel.
  volatile unsigned* words;  ///< Volatile, since one block reads what others have just written.
  unsigned parts = 1;        ///< Blocks for each tile, in this launch and any others of the plan.
  unsigned first_part = 0;   ///< This launch's.

  template <class Reducer>
  __device__ void post(index_t slot, const typename Reducer::state& state) const {
    store_state<Reducer>(
        state, [&](int k, unsigned word) { words[slot * merged_words<Reducer> + k] = word; });
  }

  template <class Reducer>
  __device__ typename Reducer::state read(index_t slot) const {
    return load_state<Reducer>([&](int k) { return words[slot * merged_words<Reducer> + k]; });
  }

  /// Whether every other block of this tile has posted already. The whole block must call it.
  __device__ bool is_last_to_post() const {
    __syncthreads();
    return __syncthreads_or(threadIdx.x == 0 && take_ticket() == parts - 1) != 0;
  }

  /// It publishes this block's states, and acquires those of the blocks before.
  __device__ unsigned take_ticket() const {
    unsigned ticket = 0;
#  if __CUDA_ARCH__ >= 700
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(ticket)
                 : "l"(tickets + blockIdx.x), "r"(parts - 1)
                 : "memory");
#  else
    __threadfence();
    ticket = atomicInc(tickets + blockIdx.x, parts - 1);
    if (ticket == parts - 1) __threadfence();
#  endif
    return ticket;
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

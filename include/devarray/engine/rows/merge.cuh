// Merges a row's states so that every one of its threads has the whole.
#pragma once

#include <devarray/engine/reduce/merge.cuh>
#include <devarray/engine/rows/arrange.cuh>
#include <devarray/kernel/cluster.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Where a stage's states pass between warps and blocks. Each is used once.
template <class Reducer>
class row_board {
  using state = typename Reducer::state;

 public:
  __device__ row_board(const Reducer& reducer, const rows_layout& layout, unsigned* memory)
      : reducer_(reducer), layout_(layout), words_(memory) {}

  /// The whole block, or cluster, must call it.
  template <bool MayCluster>
  __device__ void merge(state& mine) const {
    const team_layout& team = layout_.team;
    merge_in_warp(reducer_, mine, team.apart(), team.lanes());
    const int warps = team.lanes() << team.apart_bits >> warp_bits;
    if (warps <= 1) return;

    const int warp = static_cast<int>(threadIdx.x) >> warp_bits;
    if (lane_in_warp() == 0) post(words_, warp, mine);
    __syncthreads();
    mine = gather(warp & -warps, int(layout_.lanes << team.apart_bits >> warp_bits), warps);
    if (!MayCluster || layout_.cluster_bits == 0) return;

    // Here a team is a whole block. Its first lanes tell the cluster's blocks.
    const int blocks = 1 << layout_.cluster_bits;
    DEVARRAY_ROLLED
    for (int rank = team.lane_of(threadIdx.x); rank < blocks; rank += int(layout_.lanes))
      post(in_block(words_, rank), warps + (blockIdx.x & (blocks - 1)), mine);
    arrive_in_cluster();
    await_cluster();
    mine = gather(warps, blocks, blocks);
  }

 private:
  [[nodiscard]] __device__ int lane_in_warp() const {
    return static_cast<int>(threadIdx.x % warp_size) >> layout_.team.apart_bits;
  }

  /// Of word `k` in this team's post number `n`.
  [[nodiscard]] __device__ int place(int n, int k) const {
    const int column = static_cast<int>(threadIdx.x) & (layout_.team.apart() - 1);
    return ((n << layout_.team.apart_bits) + column) * merged_words<Reducer> + k;
  }

  __device__ void post(unsigned* to, int n, const state& s) const {
    store_state<Reducer>(s, [&](int k, unsigned word) { to[place(n, k)] = word; });
  }

  /// A warp's lanes share the reading of `count` posts, which rounds up to the power of two `room`.
  [[nodiscard]] __device__ state gather(int first, int count, int room) const {
    const auto read = [&](int n) {
      return load_state<Reducer>([&](int k) { return words_[place(first + n, k)]; });
    };
    const int lanes = warp_size >> layout_.team.apart_bits;
    const int own = lane_in_warp() & (room - 1);
    state all = own < count ? read(own) : reducer_.identity();
    DEVARRAY_ROLLED
    for (int n = lane_in_warp() + lanes; n < count; n += lanes) reducer_.merge(all, read(n));
    merge_in_warp(reducer_, all, layout_.team.apart(), room);
    return all;
  }

  const Reducer& reducer_;
  const rows_layout& layout_;
  unsigned* words_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

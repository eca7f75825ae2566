// Cooperative groups: the block, its tiles, coalesced lanes and the grid.
#pragma once

#include <devarray/simulator/builtins/collectives.cuh>

namespace cooperative_groups {

namespace details {

namespace sim = devarray::simulator;

template <class Index>
unsigned long long flat(Index index, dim3 extents) {
  return (1ULL * index.z * extents.y + index.y) * extents.x + index.x;
}

inline unsigned rank_in_block() { return static_cast<unsigned>(flat(threadIdx, blockDim)); }

}  // namespace details

/// Any group. The others add what only they can do.
class thread_group {
 public:
  void sync(std::source_location where = std::source_location::current()) const {
    if (lanes_ != 0) return __syncwarp(lanes_);
    is_grid_ ? details::sim::running_block()->grid_barrier() : __syncthreads(where);
  }

  [[nodiscard]] unsigned long long num_threads() const { return size_; }
  [[nodiscard]] unsigned long long size() const { return size_; }
  [[nodiscard]] unsigned long long thread_rank() const { return rank_; }

  /// The simulator's own: the group's lanes, or 0 for a block or a grid.
  [[nodiscard]] unsigned lanes() const { return lanes_; }

 protected:
  thread_group(unsigned long long count, unsigned long long rank, unsigned own_lanes,
               bool is_grid = false)
      : size_(count), rank_(rank), lanes_(own_lanes), is_grid_(is_grid) {}

 private:
  unsigned long long size_;
  unsigned long long rank_;
  unsigned lanes_;
  bool is_grid_;
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(size(), thread_rank(), 0) {}

  static void sync(std::source_location where = std::source_location::current()) {
    __syncthreads(where);
  }
  static unsigned num_threads() { return static_cast<unsigned>(details::sim::volume(blockDim)); }
  static unsigned size() { return num_threads(); }
  static unsigned thread_rank() { return details::rank_in_block(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

class grid_group : public thread_group {
 public:
  grid_group()
      : thread_group(num_blocks() * thread_block::size(),
                     block_rank() * thread_block::size() + thread_block::thread_rank(), 0, true) {}

  static bool is_valid() { return details::sim::running_block()->work().cooperative; }
  static unsigned long long num_blocks() { return details::sim::volume(gridDim); }
  static unsigned long long block_rank() { return details::flat(blockIdx, gridDim); }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
};

/// Some lanes of a warp, ranked in their order.
class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(unsigned members, unsigned meta_rank = 0, unsigned meta_size = 1)
      : thread_group(__builtin_popcount(members),
                     __builtin_popcount(members & ((1U << details::sim::lane()) - 1)), members),
        meta_rank_(meta_rank),
        meta_size_(meta_size) {}

  [[nodiscard]] unsigned num_threads() const { return static_cast<unsigned>(thread_group::size()); }
  [[nodiscard]] unsigned size() const { return num_threads(); }
  [[nodiscard]] unsigned thread_rank() const {
    return static_cast<unsigned>(thread_group::thread_rank());
  }
  [[nodiscard]] unsigned meta_group_rank() const { return meta_rank_; }
  [[nodiscard]] unsigned meta_group_size() const { return meta_size_; }

  template <std::copy_constructible T>
  T shfl(T value, unsigned source) const {
    return from_rank(value, source % size());
  }

  template <std::copy_constructible T>
  T shfl_up(T value, unsigned delta) const {
    return from_rank(value, thread_rank() - delta);
  }

  template <std::copy_constructible T>
  T shfl_down(T value, unsigned delta) const {
    return from_rank(value, thread_rank() + delta);
  }

  [[nodiscard]] int any(int predicate) const { return __any_sync(lanes(), predicate); }
  [[nodiscard]] int all(int predicate) const { return __all_sync(lanes(), predicate); }
  [[nodiscard]] unsigned ballot(int predicate) const {
    return as_ranks(__ballot_sync(lanes(), predicate));
  }

  template <details::sim::fits_a_register T>
  unsigned match_any(T value) const {
    return as_ranks(__match_any_sync(lanes(), value));
  }

  template <details::sim::fits_a_register T>
  unsigned match_all(T value, int& all_match) const {
    return as_ranks(__match_all_sync(lanes(), value, &all_match));
  }

  /// The simulator's own: the lanes of `count` ranks from `first`.
  [[nodiscard]] unsigned lanes_of(unsigned first, unsigned count) const {
    unsigned picked = 0;
    for (unsigned rest = lanes(), rank = 0; rest != 0; rest &= rest - 1, ++rank) {
      if (rank - first < count) picked |= rest & -rest;
    }
    return picked;
  }

 protected:
  /// From outside the group, a thread gets its own value.
  template <std::copy_constructible T>
  T from_rank(T value, unsigned rank) const {
    const int source = rank < size() ? std::countr_zero(lanes_of(rank, 1)) : details::sim::lane();
    return details::sim::from_lane(lanes(), value, source);
  }

 private:
  [[nodiscard]] unsigned as_ranks(unsigned some) const {
    unsigned ranks = 0;
    for (unsigned rest = lanes(), rank = 0; rest != 0; rest &= rest - 1, ++rank) {
      if ((some & rest & -rest) != 0) ranks |= 1U << rank;
    }
    return ranks;
  }

  unsigned meta_rank_;
  unsigned meta_size_;
};

/// The tile of `size` threads of `parent` that holds this one.
inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  if (!std::has_single_bit(size) || size > warpSize) {
    details::sim::running_block()->fail([&] {
      return details::sim::fatal_error(cudaErrorLaunchFailure,
                                       "a tile's size must be a power of two, up to 32,");
    });
  }
  const auto index = static_cast<unsigned>(parent.thread_rank() / size);
  const unsigned lanes = parent.lanes() != 0
                             ? coalesced_group(parent.lanes()).lanes_of(index * size, size)
                             : ~0U >> (warpSize - size) << index * size % warpSize;
  return coalesced_group(lanes, index, static_cast<unsigned>((parent.size() + size - 1) / size));
}

template <unsigned Size, class Parent = void>
class thread_block_tile : public thread_block_tile<Size> {
 public:
  using thread_block_tile<Size>::thread_block_tile;
};

template <unsigned Size>
class thread_block_tile<Size, void> : public coalesced_group {
  static_assert(Size <= warpSize, "the devarray simulator has no tiles of more than one warp");

 public:
  explicit thread_block_tile(const thread_group& parent)
      : coalesced_group(tiled_partition(parent, Size)) {}

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }

  template <std::copy_constructible T>
  T shfl_xor(T value, unsigned bits) const {
    return from_rank(value, thread_rank() ^ bits);
  }
};

template <unsigned Size, std::derived_from<thread_group> Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(parent);
}

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(thread_block()); }

inline coalesced_group coalesced_threads(
    std::source_location where = std::source_location::current()) {
  return coalesced_group(__activemask(where));
}

inline coalesced_group binary_partition(const coalesced_group& parent, bool predicate) {
  const auto [lanes, votes] = details::sim::vote(parent.lanes(), predicate);
  return coalesced_group(predicate ? votes : lanes & ~votes, predicate ? 1 : 0, 2);
}

template <details::sim::fits_a_register Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  const unsigned same = __match_any_sync(parent.lanes(), label);
  const unsigned leader = same & -same;
  const unsigned leaders = __ballot_sync(parent.lanes(), leader >> details::sim::lane() == 1);
  return coalesced_group(same, std::popcount(leaders & (leader - 1)), std::popcount(leaders));
}

inline void sync(const thread_group& group,
                 std::source_location where = std::source_location::current()) {
  group.sync(where);
}

inline unsigned long long thread_rank(const thread_group& group) { return group.thread_rank(); }
inline unsigned long long group_size(const thread_group& group) { return group.size(); }

DEVARRAY_SIM_LACKS("clusters") grid_group this_cluster();

}  // namespace cooperative_groups

// What the tile kernel does with a tile's values: stores them, or reduces them again. A thread's
// share comes as `Groups` x `Groups` patches, whose packs lie along axis 0.
#pragma once

#include <devarray/engine/pairs/arrange.cuh>
#include <devarray/engine/reduce/merge.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <int Rank>
using pair_patch = patch<pairs_tuning::group, pairs_tuning::group, Rank>;

template <class Out, int Rank>
struct storing_sink {
  static constexpr std::size_t shared_bytes(int /*groups*/) { return 0; }

  template <int Groups>
  __device__ void begin(std::byte* /*memory*/) const {}

  /// `each(visit)` calls `visit(patch, values)` along the thread's `row`th row of patches.
  template <class Each>
  __device__ void take(std::byte* /*memory*/, int /*row*/, const Each& each) const {
    each([&](const pair_patch<Rank>& at, const auto& values) { out.store(at, values); });
  }

  template <int Groups, class Space>
  __device__ void finish(std::byte* /*memory*/, const Space& /*space*/) const {}

  device_output<Out, index_t, Rank> out;
};

/// A thread's states, one for each of its rows, wait in shared memory while it works on a tile.
template <class Out, int Rank, class Reducer>
struct reducing_sink {
  using state = typename Reducer::state;
  static constexpr int group = pairs_tuning::group;

  static constexpr std::size_t shared_bytes(int groups) {
    return sizeof(state) * groups * group * pairs_tuning::block_size;
  }

  __device__ static state& state_of(std::byte* memory, int row, unsigned thread) {
    return reinterpret_cast<state*>(memory)[row * pairs_tuning::block_size + thread];
  }

  template <int Groups>
  __device__ void begin(std::byte* memory) const {
    for (int row = 0; row < Groups * group; ++row)
      state_of(memory, row, threadIdx.x) = reducer.identity();
  }

  template <class Each>
  __device__ void take(std::byte* memory, int row, const Each& each) const {
    uninitialised<state, group> fresh;
    DEVARRAY_UNROLL
    for (state& s : fresh.values) s = reducer.identity();
    each([&](const pair_patch<Rank>& at, const auto& values) {
      results<index_t, group, group> positions;
      ordinal.load(at, positions);
      DEVARRAY_UNROLL
      for (int k = 0; k < group * group; ++k) {
        const int u = k / group;
        if (at.has(u, k % group))
          reducer.add(fresh.values[u], values(u, k % group), positions(u, k % group));
      }
    });
    DEVARRAY_UNROLL
    for (int u = 0; u < group; ++u) {
      reducer.flush(fresh.values[u]);
      reducer.merge(state_of(memory, row * group + u, threadIdx.x), fresh.values[u]);
    }
  }

  template <int Groups, class Space>
  __device__ void finish(std::byte* memory, const Space& space) const {
    const int across = space.layout.threads[0];
    const int down = space.layout.threads[1];
    const int rows = Groups * group * down;
    const coordinates<Rank> corner = space.corner(0);
    const auto merged_row = [&](int row) {
      state all = reducer.identity();
      const int own = row / group / down * group + row % group;
      DEVARRAY_ROLLED
      for (int x = 0; x < across; ++x)
        reducer.merge(all, state_of(memory, own, row / group % down * across + x));
      return all;
    };
    __syncthreads();

    state whole = reducer.identity();
    if (is_whole) {
      for (int row = int(threadIdx.x); row < rows; row += pairs_tuning::block_size)
        reducer.merge(whole, merged_row(row));
      merge_in_team(reducer, whole, {reduce_tuning::block_bits, 0});
    }
    const index_t rows_left = space.extents[1] - index_t{corner.along[1]} * group;
    const int outputs = is_whole ? 1 : rows_left < rows ? int(rows_left) : rows;
    board.finish(reducer, index_t{gridDim.x} * rows, [&](const auto& visit) {
      DEVARRAY_ROLLED
      for (int row = int(threadIdx.x); row < outputs; row += pairs_tuning::block_size) {
        visit(
            index_t{blockIdx.x} * rows + row, [&] { return is_whole ? whole : merged_row(row); },
            [&](const state& all) { out.store_at(corner, row, reducer.finish(all, elements)); });
      }
    });
  }

  device_output<Out, index_t, Rank> out;  ///< Its neighbours are rows.
  device_operand<const position, index_t, Rank> ordinal;
  Reducer reducer;
  index_t elements;
  bool is_whole;
  part_board board;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

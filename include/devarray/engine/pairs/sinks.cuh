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
  static constexpr std::size_t declared_bytes = 0;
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

  /// The static shared memory of `merge_in_team`.
  static constexpr std::size_t declared_bytes =
      sizeof(unsigned) * merged_words<Reducer> * pairs_tuning::block_size;

  static constexpr std::size_t shared_bytes(int groups) { return declared_bytes * groups * group; }

  __device__ static unsigned& word_of(std::byte* memory, int row, unsigned thread, int k) {
    return reinterpret_cast<unsigned*>(
        memory)[(row * merged_words<Reducer> + k) * pairs_tuning::block_size + thread];
  }

  __device__ static state get(std::byte* memory, int row, unsigned thread) {
    return load_state<Reducer>([&](int k) { return word_of(memory, row, thread, k); });
  }

  __device__ static void put(std::byte* memory, int row, const state& s) {
    store_state<Reducer>(
        s, [&](int k, unsigned word) { word_of(memory, row, threadIdx.x, k) = word; });
  }

  template <int Groups>
  __device__ void begin(std::byte* memory) const {
    for (int row = 0; row < Groups * group; ++row) put(memory, row, reducer.identity());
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
      reducer.merge(fresh.values[u], get(memory, row * group + u, threadIdx.x));
      put(memory, row * group + u, fresh.values[u]);
    }
  }

  template <int Groups, class Space>
  __device__ void finish(std::byte* memory, const Space& space) const {
    const int across = space.layout.threads[0];
    const int down = space.layout.threads[1];
    const int rows = Groups * group * down;
    const coordinates<Rank> corner = space.corner(0);
    const index_t rows_left = space.extents[1] - index_t{corner.along[1]} * group;
    const int outputs = is_whole ? 1 : rows_left < rows ? int(rows_left) : rows;
    const auto slot = [&](index_t part, int row) {
      return (part * gridDim.x + blockIdx.x) * rows + row;
    };
    const auto store = [&](int row, const state& all) {
      out.store_at(corner, row, reducer.finish(all, elements));
    };
    const auto held = [&](int row, int x) {
      if (is_whole) row = x / across, x %= across;
      return get(memory, row / group / down * group + row % group, row / group % down * across + x);
    };

    __syncthreads();
    merge_each(outputs, is_whole ? rows * across : across, held, [&](int row, const state& all) {
      board.parts == 1 ? store(row, all) : board.template post<Reducer>(slot(blockIdx.y, row), all);
    });
    if (board.parts == 1 || !board.is_last_to_post()) return;
    merge_each(
        outputs, int(board.parts),
        [&](int row, int part) { return board.template read<Reducer>(slot(part, row)); }, store);
  }

  /// Calls `use(row, all)` with the merge of each row's `state_of(row, i)`. Few rows get a team
  /// each.
  template <class StateOf, class Use>
  __device__ void merge_each(int rows, int count, const StateOf& state_of, const Use& use) const {
    team_layout team{reduce_tuning::block_bits, 0};
    while (team.lane_bits > 0 && team.apart() < rows)
      team = {team.lane_bits - 1, team.apart_bits + 1};
    const int lane = team.lane_of(threadIdx.x);
    DEVARRAY_ROLLED
    for (int first = 0; first < rows; first += team.apart()) {
      const int row = first + team.team_of(threadIdx.x);
      state all = reducer.identity();
      DEVARRAY_ROLLED
      for (int i = lane; i < count && row < rows; i += team.lanes())
        reducer.merge(all, state_of(row, i));
      merge_in_team(reducer, all, team);
      if (lane == 0 && row < rows) use(row, all);
    }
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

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
  static constexpr bool takes_turns = false;
  static constexpr std::size_t declared_bytes = 0;
  static constexpr std::size_t shared_bytes(int /*groups*/) { return 0; }

  struct nothing {};

  template <int Groups>
  using held = nothing;

  __device__ void begin(nothing& /*own*/) const {}

  /// `each(visit)` calls `visit(patch, values)` along the thread's `row`th row of patches.
  template <class Each>
  __device__ void take(nothing& /*own*/, int /*row*/, const Each& each) const {
    each([&](const pair_patch<Rank>& at, const auto& values) { out.store(at, values); });
  }

  template <class Space>
  __device__ void finish(const nothing& /*own*/, std::byte* /*memory*/,
                         const Space& /*space*/) const {}

  device_output<Out, index_t, Rank> out;
};

/// A thread's states, one for each of its rows. They wait in local memory while it works on a tile:
/// registers are full, and shared memory would be taken from the cache that feeds the tiles.
template <class Reducer, int Rows>
class waiting_states {
 public:
  [[nodiscard]] __device__ typename Reducer::state get(int row) const {
    return load_state<Reducer>([&](int k) { return words_[row * merged_words<Reducer> + k]; });
  }

  __device__ void put(int row, const typename Reducer::state& s) {
    store_state<Reducer>(
        s, [&](int k, unsigned word) { words_[row * merged_words<Reducer> + k] = word; });
  }

 private:
  volatile unsigned words_[Rows * merged_words<Reducer>];
};

template <class Out, int Rank, class Reducer>
struct reducing_sink {
  using state = typename Reducer::state;
  static constexpr int group = pairs_tuning::group;
  static constexpr bool takes_turns = true;  ///< A block may have several tiles.

  /// The static shared memory of `merge_in_team`.
  static constexpr std::size_t declared_bytes =
      sizeof(unsigned) * merged_words<Reducer> * pairs_tuning::block_size;

  /// What `finish` needs, once the tiles are done with it.
  static constexpr std::size_t shared_bytes(int groups) { return declared_bytes * groups * group; }

  template <int Groups>
  using held = waiting_states<Reducer, Groups * group>;

  template <int Rows>
  __device__ void begin(waiting_states<Reducer, Rows>& own) const {
    for (int row = 0; row < Rows; ++row) own.put(row, reducer.identity());
  }

  template <int Rows, class Each>
  __device__ void take(waiting_states<Reducer, Rows>& own, int row, const Each& each) const {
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
      reducer.merge(fresh.values[u], own.get(row * group + u));
      own.put(row * group + u, fresh.values[u]);
    }
  }

  template <int Rows, class Space>
  __device__ void finish(const waiting_states<Reducer, Rows>& own, std::byte* memory,
                         const Space& space) const {
    const auto word_of = [&](int row, unsigned thread, int k) -> unsigned& {
      return reinterpret_cast<unsigned*>(
          memory)[(row * merged_words<Reducer> + k) * pairs_tuning::block_size + thread];
    };
    __syncthreads();
    for (int row = 0; row < Rows; ++row)
      store_state<Reducer>(own.get(row),
                           [&](int k, unsigned word) { word_of(row, threadIdx.x, k) = word; });

    const int across = space.layout.threads[0];
    const int down = space.layout.threads[1];
    const int rows = Rows * down;
    const coordinates<Rank> corner = space.corner(0);
    const index_t rows_left = space.extents[1] - index_t{corner.along[1]} * group;
    const int outputs = is_whole ? 1 : rows_left < rows ? int(rows_left) : rows;
    const auto slot = [&](index_t part, int row) {
      return (part * gridDim.x + blockIdx.x) * rows + row;
    };
    const auto store = [&](int row, const state& all) {
      out.store_at(corner, row, reducer.finish(all, elements));
    };
    const auto posted = [&](int row, int x) {
      if (is_whole) row = x / across, x %= across;
      return load_state<Reducer>([&](int k) {
        return word_of(row / group / down * group + row % group, row / group % down * across + x,
                       k);
      });
    };

    __syncthreads();
    merge_each(outputs, is_whole ? rows * across : across, posted, [&](int row, const state& all) {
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

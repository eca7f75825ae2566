// What the tile kernel does with a tile's values: stores them, or reduces them again. A thread's
// share comes as `Groups` x `Groups` patches, whose packs lie along axis 0.
#pragma once

#include <devarray/engine/pairs/split.cuh>
#include <devarray/engine/reduce/merge.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Out, int Rank, class Inner>
struct storing_sink {
  static constexpr bool takes_turns = false;
  static constexpr std::size_t declared_bytes = 0;
  static constexpr std::size_t shared_bytes(int /*groups*/) { return 0; }

  struct nothing {};

  template <int Groups>
  using held = nothing;

  __device__ void begin(nothing& /*own*/) const {}

  /// Takes a thread's `row`th row of patches, whose values are `values_of(column, patch)`.
  template <int Groups, class ValuesOf>
  __device__ void take(nothing& /*own*/, const pairs_space<Rank>& space,
                       const coordinates<Rank>& corner, const seat& me, int row,
                       const ValuesOf& values_of) const {
    DEVARRAY_UNROLL
    for (int column = 0; column < Groups; ++column) {
      const pair_patch<Rank> at = space.patch_at(corner, me, row, column);
      if (at.live != 0) out.store(at, values_of(column, at));
    }
  }

  __device__ void finish(const nothing& /*own*/, std::byte* /*memory*/,
                         const pairs_space<Rank>& /*space*/) const {}

  device_output<Out, index_t, Rank> out;
  share_output<Inner, Rank> shares;  ///< In place of `out`, if the terms are split.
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
    own.fill(reducer.identity());
  }

  template <int Groups, class ValuesOf>
  __device__ void take(held<Groups>& own, const pairs_space<Rank>& space,
                       const coordinates<Rank>& corner, const seat& me, int row,
                       const ValuesOf& values_of) const {
    const pair_patch<Rank> first = space.patch_at(corner, me, row, 0);
    if (first.live == 0) return;
    uninitialised<state, group> earlier;
    DEVARRAY_UNROLL
    for (int u = 0; u < group; ++u) earlier.values[u] = own.get(row * group + u);
    uninitialised<decltype(values_of(0, first)), Groups> values;
    int columns = 0;
    DEVARRAY_UNROLL
    for (int column = 0; column < Groups; ++column) {
      values.values[column] = values_of(column, space.patch_at(corner, me, row, column));
      columns += space.rows_in_group(corner, me, 0, column);
    }

    const int between_groups = (space.layout.threads[0] - 1) * group;
    index_t row_position = ordinal.at(first.corner, 0);
    DEVARRAY_UNROLL
    for (int u = 0; u < group; ++u, row_position += ordinal.step.leap) {
      if (!first.has(u, 0)) break;
      state all = fold_run<Groups * group>(
          reducer, columns, [&](int k) { return values.values[k / group](u, k % group); },
          [&](int k) {
            return row_position + (k + k / group * between_groups) * ordinal.step.neighbour;
          });
      reducer.merge(all, earlier.values[u]);
      own.put(row * group + u, all);
    }
  }

  template <int Rows>
  __device__ void finish(const waiting_states<Reducer, Rows>& own, std::byte* memory,
                         const pairs_space<Rank>& space) const {
    const int across = space.layout.threads[0];
    const int down = space.layout.threads[1];
    const int rows = Rows * down;
    const coordinates<Rank> corner = space.corner(0);
    const int outputs = is_whole ? 1 : space.rows_in_tile(corner, 1);
    const auto store = [&](int row, const state& all) {
      out.store_at(corner, row, reducer.finish(all, elements));
    };
    if (across == 1 && board.parts == 1 && !is_whole) {  // A thread has its rows to itself.
      DEVARRAY_UNROLL_BY(group)
      for (int k = 0; k < Rows; ++k) {
        const int row = (k / group * down + int(threadIdx.x)) * group + k % group;
        if (row < outputs) store(row, own.get(k));
      }
      return;
    }

    const auto word_of = [&](int row, unsigned thread, int k) -> unsigned& {
      return reinterpret_cast<unsigned*>(
          memory)[(row * merged_words<Reducer> + k) * pairs_tuning::block_size + thread];
    };
    __syncthreads();
    for (int row = 0; row < Rows; ++row)
      store_state<Reducer>(own.get(row),
                           [&](int k, unsigned word) { word_of(row, threadIdx.x, k) = word; });

    const auto slot = [&](index_t part, int row) {
      return (part * gridDim.x + blockIdx.x) * rows + row;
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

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
  static constexpr std::size_t shared_bytes = 0;
  static constexpr std::size_t row_bytes = 0;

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

  /// What `finish` needs, once the tiles are done with it. Static shared memory would be taken from
  /// the cache that feeds them.
  static constexpr std::size_t shared_bytes = sizeof(block_states<Reducer>);
  /// And for each row of each thread.
  static constexpr std::size_t row_bytes = sizeof(stored_state_of<Reducer>);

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
    if (!is_whole && space.extents[0] <= (across == 1 ? Rows : group)) {  // One thread has a row.
      const auto thread = static_cast<int>(threadIdx.x);
      if (thread % across != 0 || thread >= across * down) return;
      DEVARRAY_UNROLL_BY(group)
      for (int k = 0; k < Rows; ++k) {
        const int row = (k / group * down + thread / across) * group + k % group;
        if (row < outputs) store(row, own.get(k));
      }
      return;
    }

    const auto threads = static_cast<int>(blockDim.x);
    auto& spare = *reinterpret_cast<block_states<Reducer>*>(memory);
    auto* const posted = reinterpret_cast<unsigned*>(memory + sizeof(spare));
    __syncthreads();
    for (int row = 0; row < Rows; ++row) {
      store_state<Reducer>(own.get(row), [&](int k, unsigned word) {
        posted[(k * Rows + row) * threads + int(threadIdx.x)] = word;
      });
    }
    // A row's `across` states lie side by side. The whole's are all that follow those of row 0.
    const auto posted_for = [&](int row, int i) {
      const int own_row = row / group / down * group + row % group;
      const int thread = row / group % down * across + i;
      return load_state<Reducer>(
          [&](int k) { return posted[(k * Rows + own_row) * threads + thread]; });
    };
    constexpr int sector_bits = 3;
    // One block reads all the parts' states, so rows lie side by side and it wastes no sector.
    const auto on_board = [&](unsigned part, int row, int k)->volatile unsigned& {
      return board
          .words[((blockIdx.x * board.parts + part) * merged_words<Reducer> + k) * rows + row];
    };

    __syncthreads();
    merge_each<pairs_tuning::shared_states_at_once>(
        outputs, 0, is_whole ? Rows * threads : across, spare, posted_for,
        [&](int row, const state& all) {
          if (board.parts == 1) return store(row, all);
          store_state<Reducer>(all,
                               [&](int k, unsigned word) { on_board(blockIdx.y, row, k) = word; });
        });
    if (board.parts == 1 || !board.is_last_to_post()) return;
    merge_each<pairs_tuning::global_states_at_once>(
        outputs, outputs > group ? sector_bits : 0, int(board.parts), spare,
        [&](int row, int part) {
          return load_state<Reducer>([&](int k) { return on_board(part, row, k); });
        },
        store);
  }

  /// Calls `use(row, all)` with the merge of each row's `state_of(row, i)`. A thread loads `Most`
  /// small states at once. Few rows get a team each. 2^`apart_bits` teams are interleaved, which
  /// fit the block only if that is less than twice `rows`.
  template <int Most, class StateOf, class Use>
  __device__ void merge_each(int rows, int apart_bits, int count, block_states<Reducer>& spare,
                             const StateOf& state_of, const Use& use) const {
    constexpr int batch = merged_words<Reducer> <= 4 ? Most : 1;
    // No more lanes than leave each a few states.
    const auto threads = static_cast<int>(blockDim.x);
    team_layout team{0, apart_bits};
    while (rows << team.lane_bits <= threads / 2 && 4 << team.lane_bits < count) ++team.lane_bits;
    const int lane = team.lane_of(threadIdx.x);
    DEVARRAY_ROLLED
    for (int first = 0; first < rows; first += threads >> team.lane_bits) {
      const int row = first + team.team_of(threadIdx.x);
      state all = reducer.identity();
      DEVARRAY_ROLLED
      for (int i = row < rows ? lane : count; i < count; i += batch * team.lanes()) {
        const auto exists = [&](int b) { return i + b * team.lanes() < count; };
        // The loads overlap only if no branch lies between them, and the last is used first.
        uninitialised<state, batch> loaded;
        DEVARRAY_UNROLL
        for (int b = 0; b < batch; ++b)
          loaded.values[b] = state_of(row, exists(b) ? i + b * team.lanes() : i);
        DEVARRAY_UNROLL
        for (int b = batch - 1; b >= 0; --b) {
          if (exists(b)) reducer.merge(all, loaded.values[b]);
        }
      }
      merge_in_team(reducer, all, team, spare);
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

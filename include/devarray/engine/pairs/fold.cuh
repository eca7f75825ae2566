// The inner reduction of the tile kernel. A block stages a few terms of a tile's rows in shared
// memory, and each thread folds them into a square of results that it keeps in registers.
#pragma once

#include <devarray/engine/pairs/space.cuh>
#include <devarray/engine/pairs/staging.cuh>
#include <devarray/engine/pairs/waiting_states.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// One thread's work on the inner reduction. Bit `i` of `Sides` is the side of input `i`.
template <int Groups, std::uint64_t Sides, int Rank, class Reducer, class Formula, class... Inputs>
struct pair_fold {
  static constexpr int groups = Groups;
  static constexpr int group = pairs_tuning::group;
  static constexpr int rows = Groups * group;
  using state = typename Reducer::state;
  using result = typename Reducer::result;
  using square = results<state, rows, rows>;  // By side 0's row, then side 1's.
  using carried_square = waiting_states<Reducer, rows * rows>;

  /// Each input's groups start on a multiple of this, which may take `padding` bytes in a buffer.
  static constexpr std::size_t alignment = std::max({alignof(row_group<Inputs>)...});
  static constexpr std::size_t padding =
      ((sizeof(row_group<Inputs>) % alignment != 0 ? alignment : 0) + ...);

  /// A thread's latest terms. The earlier ones of a long sum are in a `carried_square`.
  struct folded {
    square states;
    bool has_carried;
  };

  /// A bit for each of a thread's rows that exists.
  struct live_rows {
    unsigned by_side[2];
  };

  __device__ static live_rows live_in(const pairs_space<Rank>& space,
                                      const coordinates<Rank>& corner, const seat& me) {
    unsigned live[2] = {};
    DEVARRAY_UNROLL
    for (int k = 0; k < 2 * Groups; ++k) {
      live[k / Groups] |= space.low_bits(space.rows_in_group(corner, me, k / Groups, k % Groups))
                          << k % Groups * group;
    }
    const bool swaps = space.side_on_axis_0 != 0;
    return {{swaps ? live[1] : live[0], swaps ? live[0] : live[1]}};
  }

  /// Calls `visit(number, input, whether it is on axis 0, its groups in the buffer)`.
  template <class Visit>
  __device__ void for_each_input(const pairs_space<Rank>& space, std::byte* buffer,
                                 const Visit& visit) const {
    for_each_member(
        inputs.operands, [&]<class T>(auto n, const device_operand<const T, index_t, Rank>& input) {
          const bool on_axis_0 = int(Sides >> n.value & 1U) == space.side_on_axis_0;
          visit(n, input, on_axis_0, reinterpret_cast<row_group<T>*>(buffer));
          const unsigned count =
              (on_axis_0 ? space.tile_groups[0] : space.tile_groups[1]) * space.layout.pitch;
          buffer += ceil_div<std::size_t>(count * sizeof(row_group<T>), alignment) * alignment;
        });
  }

  __device__ void stage(const pairs_space<Rank>& space, const coordinates<Rank>& corner,
                        index_t first, std::byte* buffer) const {
    for_each_input(space, buffer, [&](auto /*n*/, const auto& input, bool on_axis_0, auto* to) {
      const tile_side side{
          (on_axis_0 ? space.tile_groups[0] : space.tile_groups[1]) * group,
          (on_axis_0 ? space.rows_in_tile(corner, 0) : space.rows_in_tile(corner, 1)) - 1,
          on_axis_0 ? input.step.neighbour : input.step.leap, input.step.strides[Rank - 1]};
      const auto* const from = input.data + (input.step.to(corner) + first * side.term_stride);
      unsigned thread = threadIdx.x;
      DEVARRAY_ROLLED
      do {  // A small block's threads stand in for those that it lacks.
        stage_terms(int(thread), to, from, side, depth_from(space, first), space.layout.pitch);
      } while ((thread += blockDim.x) < pairs_tuning::block_size);
    });
  }

  /// Folds this thread's slice of the stage that begins with term `first`.
  __device__ void fold_stage(const pairs_space<Rank>& space, const seat& me, const live_rows& live,
                             index_t first, std::byte* buffer, square& states) const {
    const int skipped = me.slice * space.layout.slice_depth;
    bundle<uninitialised<const row_group<Inputs>*, Groups>...> staged;
    for_each_input(space, buffer,
                   [&](auto n, const auto& /*input*/, bool on_axis_0, const auto* from) {
                     DEVARRAY_UNROLL
                     for (int g = 0; g < Groups; ++g) {
                       const int own = on_axis_0 ? me.along[0] + g * space.layout.threads[0]
                                                 : me.along[1] + g * space.layout.threads[1];
                       nth<n.value>(staged).values[g] = from + (own * space.layout.pitch + skipped);
                     }
                   });
    const bool has_pairs = live.by_side[0] != 0 && live.by_side[1] != 0;
    const int left = has_pairs ? depth_from(space, first) - skipped : 0;
    const int depth = left < space.layout.slice_depth ? left : space.layout.slice_depth;
    first += skipped;
    using each = std::index_sequence_for<Inputs...>;
    if (Formula::is_pure || (live.by_side[0] & live.by_side[1]) == space.low_bits(rows)) {
      DEVARRAY_UNROLL_BY(pairs_tuning::term_unroll)
      for (int k = 0; k < depth; ++k) fold_term<false>(staged, live, k, first + k, states, each());
    } else if constexpr (!Formula::is_pure) {
      DEVARRAY_ROLLED
      for (int k = 0; k < depth; ++k) fold_term<true>(staged, live, k, first + k, states, each());
    }
  }

  template <bool SkipsAbsent, class Staged, std::size_t... Is>
  __device__ void fold_term(const Staged& staged, const live_rows& live, int k, index_t position,
                            square& states, std::index_sequence<Is...> /*each*/) const {
    bundle<uninitialised<row_group<Inputs>, Groups>...> held;
    DEVARRAY_UNROLL
    for (int g = 0; g < Groups; ++g)
      ((nth<Is>(held).values[g] = nth<Is>(staged).values[g][k]), ...);
    DEVARRAY_UNROLL
    for (int pair = 0; pair < rows * rows; ++pair) {
      const int row[] = {pair / rows, pair % rows};
      if (SkipsAbsent && (live.by_side[0] >> row[0] & live.by_side[1] >> row[1] & 1U) == 0)
        continue;
      const bundle<Inputs...> values{{nth<Is>(held)
                                          .values[row[Sides >> Is & 1U] / group]
                                          .values[row[Sides >> Is & 1U] % group]}...};
      reducer.add(states(row[0], row[1]), formula.template at<0>(values), position);
    }
  }

  /// Folds the block's terms from `first` on. The whole block must call it, having begun to stage
  /// them at `memory`.
  __device__ folded fold_tile(const pairs_space<Rank>& space, const coordinates<Rank>& corner,
                              const seat& me, index_t first, std::byte* memory,
                              carried_square& carried) const {
    const live_rows live = live_in(space, corner, me);
    const index_t end = first + space.layout.block_terms < space.terms
                            ? first + space.layout.block_terms
                            : space.terms;
    folded own;
    own.states.fill(reducer.identity());
    own.has_carried = false;
    int uncarried = 0;
    unsigned current = 0;
    DEVARRAY_ROLLED
    for (; first < end; first += space.layout.depth) {
      if constexpr (carrying<Reducer>) {
        if (uncarried >= pairs_tuning::carry_terms) {
          carry(own, carried);
          uncarried = 0;
        }
        uncarried += space.layout.slice_depth;
      }
      commit_copies();
      await_copies();
      __syncthreads();
      const unsigned next = space.layout.buffer_bytes - current;
      if (first + space.layout.depth < end)
        stage(space, corner, first + space.layout.depth, memory + next);
      fold_stage(space, me, live, first, memory + current, own.states);
      current = next;
    }
    return own;
  }

  /// A pair's whole state, once there has been a carry.
  __device__ state state_of(int pair, const folded& own, const carried_square& carried) const {
    state all = own.states.held.values[pair];
    if constexpr (carrying<Reducer>) all.total = carried.get(pair).total;
    reducer.flush(all);
    return all;
  }

  /// Moves all that is folded to `carried`.
  __device__ void carry(folded& own, carried_square& carried) const {
    if (carrying<Reducer> && !own.has_carried) carried.fill(reducer.identity());
    DEVARRAY_UNROLL
    for (int pair = 0; pair < rows * rows; ++pair) carried.put(pair, state_of(pair, own, carried));
    own.states.fill(reducer.identity());
    own.has_carried = true;
  }

  /// The results for a thread's square, by axis 1's row and then axis 0's.
  __device__ results<result, rows, rows> finish(const pairs_space<Rank>& space, const folded& own,
                                                const carried_square& carried) const {
    results<result, rows, rows> done;
    if (own.has_carried) {
      DEVARRAY_UNROLL
      for (int pair = 0; pair < rows * rows; ++pair)
        done.held.values[pair] = reducer.finish(state_of(pair, own, carried), space.terms);
    } else {
      DEVARRAY_UNROLL
      for (int pair = 0; pair < rows * rows; ++pair)
        done.held.values[pair] = finish_few(reducer, own.states.held.values[pair], space.terms);
    }
    if (space.side_on_axis_0 == 0) {
      DEVARRAY_UNROLL
      for (int pair = 0; pair < rows * rows; ++pair) {
        if (pair / rows <= pair % rows) continue;
        const result mirrored = done(pair % rows, pair / rows);
        done(pair % rows, pair / rows) = done(pair / rows, pair % rows);
        done(pair / rows, pair % rows) = mirrored;
      }
    }
    return done;
  }

  __device__ static int depth_from(const pairs_space<Rank>& space, index_t first) {
    return space.terms - first < space.layout.depth ? int(space.terms - first) : space.layout.depth;
  }

  Reducer reducer;
  Formula formula;
  device_inputs<index_t, Rank, Inputs...> inputs;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

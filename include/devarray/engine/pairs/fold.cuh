// The inner reduction of the tile kernel. A block stages a few terms of a tile's rows in shared
// memory, and each thread folds them into a square of results that it keeps in registers.
#pragma once

#include <devarray/engine/pairs/staging.cuh>
#include <devarray/engine/reducer.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// `Rank` counts the kept axes, and then the reduced one. Axes 0 and 1 count groups.
template <int Rank>
struct pairs_space {
  [[nodiscard]] __device__ coordinates<Rank> corner(unsigned turn) const {
    coordinates<Rank> place{};
    place.template set<0>(tiles.split(blockIdx.x * turns + turn));
    place.along[0] *= tile_groups[0];
    place.along[1] *= tile_groups[1];
    return place;
  }

  pairs_layout layout;
  mixed_radix<unsigned, Rank - 1> tiles;
  unsigned turns;  ///< Tiles whose results go together.
  unsigned tile_groups[2];
  index_t extents[2];  ///< In rows.
  index_t terms;
  int side_on_axis_0;
  edges<index_t, Rank> bounds;
};

/// One thread's work on the inner reduction. Bit `i` of `Sides` is the side of input `i`.
template <int Groups, std::uint64_t Sides, int Rank, class Reducer, class Formula, class... Inputs>
struct pair_fold {
  static constexpr int groups = Groups;
  static constexpr int group = pairs_tuning::group;
  static constexpr int rows = Groups * group;
  using state = typename Reducer::state;
  using result = typename Reducer::result;
  using square = results<state, rows, rows>;  // By side 0's row, then side 1's.

  /// Each input's groups start on a multiple of this, which may take `padding` bytes in a buffer.
  static constexpr std::size_t alignment = std::max({alignof(row_group<Inputs>)...});
  static constexpr std::size_t padding =
      ((sizeof(row_group<Inputs>) % alignment != 0 ? alignment : 0) + ...);

  /// A thread is number `x` along axis 0, and `y` along axis 1. It has a bit for each of its rows
  /// that exists.
  struct seat {
    int x;
    int y;
    unsigned live[2];  ///< By side.
  };

  __device__ static seat seat_in(const pairs_space<Rank>& space, const coordinates<Rank>& corner,
                                 int x, int y) {
    unsigned live[2] = {};
    DEVARRAY_UNROLL
    for (int k = 0; k < 2 * Groups; ++k) {
      const int axis = k / Groups;
      const unsigned own =
          corner.along[axis] + (axis == 0 ? x : y) + k % Groups * space.layout.threads[axis];
      const index_t left =
          y < space.layout.threads[1] ? space.extents[axis] - index_t{own} * group : 0;
      if (left > 0) live[axis] |= ~(~0U << (left < group ? left : group)) << k % Groups * group;
    }
    const bool swaps = space.side_on_axis_0 != 0;
    return {x, y, {swaps ? live[1] : live[0], swaps ? live[0] : live[1]}};
  }

  /// Calls `visit(number, input, axis, its groups in the buffer)`.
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
      const int tile_rows = int(on_axis_0 ? space.tile_groups[0] : space.tile_groups[1]) * group;
      const index_t left = on_axis_0 ? space.extents[0] - index_t{corner.along[0]} * group
                                     : space.extents[1] - index_t{corner.along[1]} * group;
      const tile_side side{tile_rows, left < tile_rows ? int(left) - 1 : tile_rows,
                           on_axis_0 ? input.step.neighbour : input.step.leap,
                           input.step.strides[Rank - 1]};
      stage_terms(to, input.data + (input.step.to(corner) + first * side.term_stride), side,
                  depth_from(space, first), space.layout.pitch);
    });
  }

  __device__ void fold_stage(const pairs_space<Rank>& space, const seat& me, index_t first,
                             std::byte* buffer, square& states) const {
    bundle<uninitialised<const row_group<Inputs>*, Groups>...> staged;
    for_each_input(
        space, buffer, [&](auto n, const auto& /*input*/, bool on_axis_0, const auto* from) {
          DEVARRAY_UNROLL
          for (int g = 0; g < Groups; ++g) {
            const int own =
                on_axis_0 ? me.x + g * space.layout.threads[0] : me.y + g * space.layout.threads[1];
            nth<n.value>(staged).values[g] = from + own * space.layout.pitch;
          }
        });
    const int depth = me.live[0] != 0 && me.live[1] != 0 ? depth_from(space, first) : 0;
    using each = std::index_sequence_for<Inputs...>;
    if (Formula::is_pure || (me.live[0] & me.live[1]) == ~(~0U << rows)) {
      DEVARRAY_UNROLL_BY(pairs_tuning::term_unroll)
      for (int k = 0; k < depth; ++k) fold_term<false>(staged, me, k, first + k, states, each());
    } else if constexpr (!Formula::is_pure) {
      DEVARRAY_ROLLED
      for (int k = 0; k < depth; ++k) fold_term<true>(staged, me, k, first + k, states, each());
    }
  }

  template <bool SkipsAbsent, class Staged, std::size_t... Is>
  __device__ void fold_term(const Staged& staged, const seat& me, int k, index_t position,
                            square& states, std::index_sequence<Is...> /*each*/) const {
    bundle<uninitialised<row_group<Inputs>, Groups>...> held;
    DEVARRAY_UNROLL
    for (int g = 0; g < Groups; ++g)
      ((nth<Is>(held).values[g] = nth<Is>(staged).values[g][k]), ...);
    DEVARRAY_UNROLL
    for (int pair = 0; pair < rows * rows; ++pair) {
      const int row[] = {pair / rows, pair % rows};
      if (SkipsAbsent && (me.live[0] >> row[0] & me.live[1] >> row[1] & 1U) == 0) continue;
      const bundle<Inputs...> values{{nth<Is>(held)
                                          .values[row[Sides >> Is & 1U] / group]
                                          .values[row[Sides >> Is & 1U] % group]}...};
      reducer.add(states(row[0], row[1]), formula.template at<0>(values), position);
    }
  }

  /// The results for this thread's square of a tile, by axis 1's row and then axis 0's. The whole
  /// block must call it, having begun to stage the first terms at `memory`.
  __device__ results<result, rows, rows> fold_tile(const pairs_space<Rank>& space,
                                                   const coordinates<Rank>& corner, int x, int y,
                                                   std::byte* memory) const {
    const seat me = seat_in(space, corner, x, y);
    square states;
    states.fill(reducer.identity());
    // In local memory, and touched only between long runs of terms.
    volatile unsigned carried[carrying<Reducer> ? rows * rows * merged_words<Reducer> : 1];
    bool has_carried = false;
    const auto with_carried = [&](int pair) {
      state all = states.held.values[pair];
      reducer.flush(all);
      if (has_carried)
        reducer.merge(all, load_state<Reducer>(
                               [&](int k) { return carried[pair * merged_words<Reducer> + k]; }));
      return all;
    };

    int uncarried = 0;
    unsigned current = 0;
    DEVARRAY_ROLLED
    for (index_t first = 0; first < space.terms;
         first += space.layout.depth, uncarried += space.layout.depth) {
      if constexpr (carrying<Reducer>) {
        if (uncarried >= pairs_tuning::carry_terms) {
          DEVARRAY_UNROLL
          for (int pair = 0; pair < rows * rows; ++pair) {
            store_state<Reducer>(with_carried(pair), [&](int k, unsigned word) {
              carried[pair * merged_words<Reducer> + k] = word;
            });
          }
          states.fill(reducer.identity());
          has_carried = true;
          uncarried = 0;
        }
      }
      commit_copies();
      await_copies();
      __syncthreads();
      const unsigned next = space.layout.buffer_bytes - current;
      if (first + space.layout.depth < space.terms)
        stage(space, corner, first + space.layout.depth, memory + next);
      fold_stage(space, me, first, memory + current, states);
      current = next;
    }

    results<result, rows, rows> done;
    if (has_carried) {
      DEVARRAY_UNROLL
      for (int pair = 0; pair < rows * rows; ++pair)
        done.held.values[pair] = reducer.finish(with_carried(pair), space.terms);
    } else {
      DEVARRAY_UNROLL
      for (int pair = 0; pair < rows * rows; ++pair)
        done.held.values[pair] = finish_few(reducer, states.held.values[pair], space.terms);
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

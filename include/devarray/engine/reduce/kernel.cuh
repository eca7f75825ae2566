// The one reduction kernel. Blocks along the grid's x take different outputs, and those along its y
// take different parts of the same ones; the last of these to finish merges the parts.
#pragma once

#include <devarray/engine/reduce/merge.cuh>
#include <devarray/kernel/divisor.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/runtime/raw_launch.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The most axes that each index space can have. A whole reduction keeps none.
template <int Kept, int Reduced>
struct reduce_ranks {
  static constexpr bool is_whole = Kept == 0;
  static constexpr int kept = is_whole ? 1 : Kept;
  static constexpr int reduced = Reduced;
};

template <int Rank>
using reduce_position = digits<std::uint64_t, Rank>;

/// The device's copy of a `reduce_plan`.
template <class Ranks>
struct reduce_space {
  mixed_radix<std::uint64_t, Ranks::kept> kept;
  mixed_radix<std::uint64_t, Ranks::reduced> reduced;
  index_t kept_count;
  index_t reduced_count;
  index_t elements;  ///< For each output.
  pack_sizes sizes;
  round_layout rounds;
  team_layout team;
  bool across;
  bool is_packed;
};

template <class Ranks>
struct reduce_strides {
  index_t kept[Ranks::kept];
  index_t reduced[Ranks::reduced];
  index_t neighbour;
  index_t leap;
};

template <class T, class Ranks>
struct reduce_operand {
  T* data;
  reduce_strides<Ranks> strides;
};

template <int Rank>
__device__ index_t offset_of(const reduce_position<Rank>& position,
                             const index_t (&strides)[Rank]) {
  index_t offset = 0;
#  pragma unroll
  for (int axis = 0; axis < Rank; ++axis) {
    offset += static_cast<index_t>(position.along[axis]) * strides[axis];
  }
  return offset;
}

/// The packs that a thread takes in one round of its loop.
template <class Ranks, int Width, int Unroll>
struct reduce_round {
  /// One input's share.
  template <class T>
  struct fragment {
    pack<T, Width> packs[Unroll];
  };

  /// `outputs` is the size of a pack that lies across the reduced axis, and else 0.
  __device__ reduce_round(const reduce_space<Ranks>& space, index_t index, int outputs)
      : start(space.reduced.split(static_cast<std::uint64_t>(index))) {
    auto slot = static_cast<index_t>(start.along[0]);
    int size = outputs > 0 ? outputs : Width;
    if constexpr (Ranks::reduced > 1) {
      if (space.rounds.on_second_axis) {
        slot = static_cast<index_t>(start.along[1]);
        size = space.sizes.of(start.along[0]);
      }
    }
    is_full = slot < space.rounds.full_slots && size == Width;
#  pragma unroll
    for (int u = 0; u < Unroll; ++u) sizes[u] = size;
    if (slot < space.rounds.full_slots) return;
#  pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      const index_t left = space.rounds.length - (slot + u * space.rounds.slots) * Width;
      if (left < size) sizes[u] = left > 0 ? static_cast<int>(left) : 0;
    }
  }

  template <class T>
  __device__ void load_whole(const reduce_operand<const T, Ranks>& input, fragment<T>& to) const {
    const T* const first = input.data + offset_of(start, input.strides.reduced);
#  pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      to.packs[u] = *reinterpret_cast<const pack<T, Width>*>(first + u * input.strides.leap);
    }
  }

  template <bool IsFull, class T>
  __device__ void load_piecemeal(const reduce_operand<const T, Ranks>& input,
                                 fragment<T>& to) const {
    const T* const first = input.data + offset_of(start, input.strides.reduced);
#  pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      const T* element = first;
#  pragma unroll
      for (int i = 0; i < Width; ++i) {
        if (!IsFull && i >= sizes[u]) continue;
        element = i == 0 ? first + u * input.strides.leap : element + input.strides.neighbour;
        to.packs[u].values[i] = *element;
      }
    }
  }

  reduce_position<Ranks::reduced> start;
  int sizes[Unroll];  ///< 0 past the end.
  bool is_full;
};

/// Adds this thread's elements to `states`. Element `i` of a pack goes to state `i % Columns`.
template <int Columns, class Ranks, class Reducer, class Formula, class... Inputs>
__device__ void accumulate(typename Reducer::state (&states)[Columns], int outputs,
                           const reduce_space<Ranks>& space, const Reducer& reducer,
                           const Formula& formula, const reduce_strides<Ranks>& position,
                           index_t first_position, reduce_operand<const Inputs, Ranks>... inputs) {
  constexpr int width = reduce_tuning::width<Inputs...>;
  constexpr int unroll = reduce_tuning::unroll<Inputs...>;
  using round_type = reduce_round<Ranks, width, unroll>;
  const bool across = !Ranks::is_whole && space.across;

#  pragma unroll 1
  for (index_t index = (blockIdx.y << space.team.lane_bits) + space.team.lane_of(threadIdx.x);
       index < space.reduced_count; index += gridDim.y << space.team.lane_bits) {
    const round_type round(space, index, across ? outputs : 0);
    const index_t start = first_position + offset_of(round.start, position.reduced);

    [&](typename round_type::template fragment<Inputs>... fragments) {
      // Every way of loading feeds the same arithmetic, so alignment can't change a result.
      if (!round.is_full) {
        (round.template load_piecemeal<false>(inputs, fragments), ...);
      } else if (!space.is_packed) {
        (round.template load_piecemeal<true>(inputs, fragments), ...);
      } else {
        (round.load_whole(inputs, fragments), ...);
      }
#  pragma unroll
      for (int u = 0; u < unroll; ++u) {
#  pragma unroll
        for (int i = 0; i < width; ++i) {
          if (i >= round.sizes[u]) continue;
          reducer.add(states[i % Columns], formula.template at<0>(fragments.packs[u].values[i]...),
                      start + u * position.leap + (across ? 0 : i * position.neighbour));
        }
      }
    }(typename round_type::template fragment<Inputs>()...);

#  pragma unroll
    for (int i = 0; i < Columns; ++i) reducer.flush(states[i]);
  }
}

/// A thread's states. Along a row they are merged at the end, so a whole reduction needs only one.
template <class Ranks, class... Inputs>
inline constexpr int reduce_columns = Ranks::is_whole ? 1 : reduce_tuning::width<Inputs...>;

/// Large states get more registers, in place of spills.
template <class Reducer, int Columns>
inline constexpr int reduce_occupancy =
    sizeof(typename Reducer::state) * Columns <= 64 ? reduce_tuning::resident_blocks : 2;

/// As in the plan, the reduced strides of `out` are those of an element's position.
template <class Ranks, class Reducer, class Formula, class... Inputs>
__global__ void __launch_bounds__(reduce_tuning::block_size,
                                  reduce_occupancy<Reducer, reduce_columns<Ranks, Inputs...>>)
    reduce_kernel(reduce_space<Ranks> space, Reducer reducer, Formula formula, part_board board,
                  reduce_operand<typename Reducer::result, Ranks> out, index_t first_position,
                  reduce_operand<const Inputs, Ranks>... inputs) {
  using state = typename Reducer::state;
  constexpr int columns = reduce_columns<Ranks, Inputs...>;
  const int lane = space.team.lane_of(threadIdx.x);
  const index_t mine = index_t{blockIdx.x} * space.team.teams() + space.team.team_of(threadIdx.x);
  const auto home = space.kept.split(Ranks::is_whole ? 0 : static_cast<std::uint64_t>(mine));
  const bool across = !Ranks::is_whole && space.across;
  const int outputs = mine >= space.kept_count ? 0 : across ? space.sizes.of(home.along[0]) : 1;

  uninitialised<state, columns> held;
  auto& states = held.values;
  const auto for_each_state = [&](int count, const auto& visit) {
#  pragma unroll
    for (int i = 0; i < columns; ++i) {
      if (i < count) visit(i, states[i]);
    }
  };
  const auto clear = [&](int /*i*/, state& s) { s = reducer.identity(); };
  const auto merge_team = [&](int /*i*/, state& s) { merge_in_team(reducer, s, space.team); };

  // Each thread folds its own elements.
  for_each_state(columns, clear);
  await_previous_kernel();
  if (outputs > 0) {
    accumulate(states, outputs, space, reducer, formula, out.strides, first_position,
               reduce_operand<const Inputs, Ranks>{
                   inputs.data + offset_of(home, inputs.strides.kept), inputs.strides}...);
  }
  if (!across) {
    for_each_state(columns, [&](int i, const state& s) {
      if (i > 0) reducer.merge(states[0], s);
    });
  }
  const int live = across ? columns : 1;
  for_each_state(live, merge_team);

  // The last block to finish merges the parts, in the order of their numbers.
  if (gridDim.y > 1) {
    const auto slot = [&](unsigned part, int i) {
      return (part * space.kept_count + mine) * live + i;
    };
    for_each_state(lane == 0 ? outputs : 0,
                   [&](int i, const state& s) { board.post(slot(blockIdx.y, i), s); });
    if (!board.is_last_to_post()) return;

    for_each_state(columns, clear);
#  pragma unroll 1
    for (unsigned part = lane; part < gridDim.y; part += space.team.lanes()) {
      for_each_state(outputs,
                     [&](int i, state& s) { reducer.merge(s, board.read<state>(slot(part, i))); });
    }
    for_each_state(live, merge_team);
  }

  const index_t first = offset_of(home, out.strides.kept);
  for_each_state(lane == 0 ? outputs : 0, [&](int i, const state& s) {
    out.data[first + i * out.strides.neighbour] = reducer.finish(s, space.elements);
  });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

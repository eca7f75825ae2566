// The reduction kernel. Blocks along the grid's x take different outputs, and those along its y
// take different parts of the same ones; the last of these to finish merges the parts.
#pragma once

#include <devarray/engine/reduce/arrange.cuh>
#include <devarray/engine/reduce/epilogue.cuh>
#include <devarray/engine/reduce/merge.cuh>
#include <devarray/kernel/early_start.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The device's copy of an arranged plan. A whole reduction has a `Kept` of 0.
template <int Kept, int Reduced>
struct reduce_space {
  static constexpr bool is_whole = Kept == 0;
  static constexpr int kept_rank = is_whole ? 1 : Kept;
  static constexpr int rank = kept_rank + Reduced;

  reduce_space(const plan& work, const reduce_layout& layout, index_t elements_for_each)
      : kept(work, work.kept, reduce_tuning::block_bits - layout.team.lane_bits, layout.outputs),
        reduced(work, work.reduced, layout.team.lane_bits, layout.elements),
        bounds(work),
        ordinal(work, work.ordinal, 1),
        elements(elements_for_each),
        team(layout.team),
        packs_lie_across(layout.across) {}

  [[nodiscard]] __device__ bool across() const { return !is_whole && packs_lie_across; }

  tiling<kept_rank> kept;
  tiling<Reduced> reduced;
  edges<index_t, rank> bounds;
  device_operand<const position, index_t, rank> ordinal;
  index_t elements;
  team_layout team;
  bool packs_lie_across;
};

/// Adds this thread's elements to `states`. Element `i` of a pack goes to state `i % Columns`.
template <int Width, int Unroll, int Columns, class Space, class Reducer, class Formula,
          class Inputs>
__device__ void accumulate(typename Reducer::state (&states)[Columns],
                           coordinates<Space::rank> place, const Space& space,
                           const Reducer& reducer, const Formula& formula, const Inputs& inputs) {
  const int lane = space.team.lane_of(threadIdx.x);
  DEVARRAY_ROLLED
  for (unsigned turn = blockIdx.y; turn < space.reduced.tiles; turn += gridDim.y) {
    const unsigned index = space.reduced.index(turn, lane);
    if (index >= space.reduced.count) continue;
    place.template set<Space::kept_rank>(space.reduced.axes.split(index));
    const auto mine = space.bounds.template patch_at<Width, Unroll>(place);
    fold(reducer, states, compute(formula, inputs.load(mine), mine), mine, space.ordinal);
  }
}

/// A thread's states. Along a row they are merged at the end, so a whole reduction needs only one.
template <class Space, int Width>
inline constexpr int reduce_columns = Space::is_whole ? 1 : Width;

template <int Width, int Unroll, class Space, class Reducer, class Formula, class Inputs,
          class Epilogue>
__global__ void __launch_bounds__(reduce_tuning::block_size,
                                  reduce_tuning::occupancy(sizeof(typename Reducer::state) *
                                                           reduce_columns<Space, Width>))
    reduce_kernel(Space space, Reducer reducer, Formula formula, Inputs inputs, Epilogue epilogue,
                  part_board board) {
  using state = typename Reducer::state;
  constexpr int columns = reduce_columns<Space, Width>;
  const int lane = space.team.lane_of(threadIdx.x);
  const unsigned mine = space.kept.index(blockIdx.x, space.team.team_of(threadIdx.x));
  coordinates<Space::rank> home{};
  if (!Space::is_whole) home.template set<0>(space.kept.axes.split(mine));
  const unsigned outputs = mine >= space.kept.count ? 0
                           : space.across() ? space.bounds.template patch_at<columns, 1>(home).live
                                            : 1;

  uninitialised<state, columns> held;
  auto& states = held.values;
  const auto for_each_state = [&](unsigned chosen, const auto& visit) {
    DEVARRAY_UNROLL
    for (int i = 0; i < columns; ++i) {
      if ((chosen >> i & 1U) != 0) visit(i, states[i]);
    }
  };
  const auto clear = [&](int /*i*/, state& s) { s = reducer.identity(); };
  const auto merge_team = [&](int /*i*/, state& s) { merge_in_team(reducer, s, space.team); };

  // Each thread folds its own elements.
  for_each_state(~0U, clear);
  await_previous_kernel();
  if (outputs != 0) accumulate<Width, Unroll>(states, home, space, reducer, formula, inputs);
  const unsigned in_use = space.across() ? ~0U : 1;
  for_each_state(~in_use, [&](int /*i*/, const state& s) { reducer.merge(states[0], s); });
  for_each_state(in_use, merge_team);

  // The last block to finish merges the parts, in the order of their numbers.
  if (board.parts > 1) {
    const auto slot = [&](unsigned part, int i) {
      return (index_t{part} * space.kept.count + mine) * (space.across() ? columns : 1) + i;
    };
    for_each_state(lane == 0 ? outputs : 0, [&](int i, const state& s) {
      board.post<Reducer>(slot(board.first_part + blockIdx.y, i), s);
    });
    if (!board.is_last_to_post()) return;

    for_each_state(~0U, clear);
    DEVARRAY_ROLLED
    for (unsigned part = lane; part < board.parts; part += space.team.lanes()) {
      for_each_state(
          outputs, [&](int i, state& s) { reducer.merge(s, board.read<Reducer>(slot(part, i))); });
    }
    for_each_state(in_use, merge_team);
  }

  for_each_state(lane == 0 ? outputs : 0, [&](int i, const state& s) {
    epilogue.store(home, i, reducer.finish(s, space.elements));
  });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// The rows kernel. A team loads its row once, runs each reduction of the chain on what it holds,
// and then writes the results.
#pragma once

#include <devarray/engine/program.cuh>
#include <devarray/engine/rows/merge.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/shared.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <int Kept, int Reduced>
struct rows_space {
  static constexpr int rank = Kept + Reduced;

  rows_space(const plan& work, const rows_layout& chosen, index_t row_length)
      : layout(chosen),
        kept(work, work.kept, chosen.block_bits - chosen.team.lane_bits),
        reduced(radix_of<Reduced>(work, work.reduced)),
        patches(static_cast<unsigned>(work.size(work.reduced))),
        bounds(work),
        ordinal(work, work.ordinal, 1),
        elements(row_length),
        reciprocal(1 / static_cast<double>(row_length)) {}

  /// This thread's place in the row for a turn.
  [[nodiscard]] __device__ unsigned index(int turn) const {
    const unsigned block =
        (turn << layout.cluster_bits) + (blockIdx.x & ~(~0U << layout.cluster_bits));
    return block * layout.lanes + layout.team.lane_of(threadIdx.x);
  }

  template <int W, int U>
  [[nodiscard]] __device__ patch<W, U, rank> patch_for(int turn) const {
    const unsigned row =
        kept.index(blockIdx.x >> layout.cluster_bits, layout.team.team_of(threadIdx.x));
    coordinates<rank> place;
    place.template set<0>(kept.axes.split(row < kept.count ? row : 0));
    place.template set<Kept>(reduced.split(index(turn) < patches ? index(turn) : 0));
    if (row >= kept.count || index(turn) >= patches) return bounds.template idle_at<W, U>(place);
    return bounds.template patch_at<W, U>(place);
  }

  rows_layout layout;
  tiling<Kept> kept;
  mixed_radix<unsigned, Reduced> reduced;
  unsigned patches;
  edges<int, rank> bounds;
  device_operand<const position, int, rank> ordinal;
  index_t elements;
  double reciprocal;  ///< Of `elements`. A division would lie on every block's critical path.
};

/// An outcome, and where it goes: to each element of a row, or once for the row.
template <class Outcome, int Rank>
struct row_output {
  Outcome what;
  device_operand<typename Outcome::out_type, int, Rank> out;
  bool is_one_for_row;
};

/// The patches that a thread keeps in shared memory: their slots `Held`, a pack for each thread in
/// turn.
template <class Held, std::size_t PatchBytes>
struct row_shelf {
  template <class Fragments>
  __device__ void put(int turn, Fragments& from) const {
    for_each_pack(turn, from, Held(), [](auto& own, auto& shelved) { shelved = own; });
  }

  template <class Fragments>
  __device__ void get(int turn, Fragments& to) const {
    for_each_pack(turn, to, Held(), [](auto& own, auto& shelved) { own = shelved; });
  }

  template <class Fragments, std::size_t... Is, class Visit>
  __device__ void for_each_pack(int turn, [[maybe_unused]] Fragments& slots,
                                std::index_sequence<Is...> /*held*/, const Visit& visit) const {
    std::byte* next = memory + (turn - 1) * unsigned{PatchBytes} * blockDim.x;
    [[maybe_unused]] const auto each = [&]<class Pack, int U>(Pack(&packs)[U]) {
      DEVARRAY_UNROLL
      for (int u = 0; u < U; ++u, next += sizeof(Pack) * blockDim.x)
        visit(packs[u], reinterpret_cast<Pack*>(next)[threadIdx.x]);
    };
    (each(nth<Is>(slots).packs), ...);
  }

  std::byte* memory;
};

/// `Slots` says which are `held` from the start, `counted` anew in each turn, and loaded `last`.
template <int W, int U, bool IsLong, class Slots, class Space, class Stages, class Outputs,
          class Inputs>
__global__ void __launch_bounds__(1 << rows_tuning::most_block_bits, rows_tuning::resident_blocks)
    rows_kernel(Space space, Stages stages, Outputs outputs, Inputs inputs) {
  const rows_layout& layout = space.layout;
  std::byte* const memory = dynamic_shared<std::byte>().data();
  const row_shelf<typename Slots::held, Slots::held_bytes * W * U> shelf{memory +
                                                                         layout.board_bytes};
  const int turns = IsLong ? layout.turns : 1;
  const bool has_cluster = IsLong && layout.cluster_bits > 0;
  if (has_cluster) arrive_in_cluster();

  // Load the row: one patch into registers, and any others onto the shelf.
  const auto first = space.template patch_for<W, U>(0);
  typename Inputs::template fragments<W, U> slots;
  await_previous_kernel();
  inputs.load(first, slots, typename Slots::held());
  inputs.load(first, slots, typename Slots::counted());
  DEVARRAY_ROLLED
  for (int turn = 1; turn < turns; ++turn) {
    decltype(slots) later;
    inputs.load(space.template patch_for<W, U>(turn), later, typename Slots::held());
    shelf.put(turn, later);
  }
  if (has_cluster) await_cluster();  // No block's memory may be written before it has started.

  const auto for_each_turn = [&](const auto& visit) {
    visit(0, first, slots);
    DEVARRAY_ROLLED
    for (int turn = 1; turn < turns; ++turn) {
      const auto at = space.template patch_for<W, U>(turn);
      auto later = slots;
      shelf.get(turn, later);
      inputs.load(at, later, typename Slots::counted());
      visit(turn, at, later);
    }
  };

  // Reduce it, stage by stage.
  auto* board = reinterpret_cast<unsigned*>(memory);
  for_each_member(stages, [&]<class Stage>(auto /*n*/, const Stage& step) {
    using reducer = typename Stage::reducer_type;
    step.run(slots, [&] {
      typename reducer::state mine[] = {step.reducer.identity()};
      for_each_turn([&](int /*turn*/, const auto& at, const auto& values) {
        fold(step.reducer, mine, compute(step.formula, values, at, typename Stage::wires()), at,
             space.ordinal);
      });
      row_board<reducer>(step.reducer, layout, board).template merge<IsLong>(mine[0]);
      if constexpr (finishes_by_reciprocal<reducer>) {
        return step.reducer.finish_by(mine[0], space.reciprocal);
      } else {
        return step.reducer.finish(mine[0], space.elements);
      }
    });
    if (layout.board_bytes != 0) board += layout.posts() * merged_words<reducer>;
  });

  // Write the results.
  for_each_turn([&](int turn, const auto& at, auto& values) {
    if (at.live == 0) return;  // With no row, its sums are 0, and dividing by those is slow.
    inputs.load(at, values, typename Slots::last());
    for_each_member(
        outputs, [&]<class Outcome>(auto /*n*/, const row_output<Outcome, Space::rank>& to) {
          auto part = at;
          if (to.is_one_for_row) part.live &= space.index(turn) == 0 ? 1 : 0;
          to.out.store(part, compute(to.what.formula, values, part, typename Outcome::wires()));
        });
  });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

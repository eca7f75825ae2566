// Shares a reduction's elements out among blocks and threads. Only shapes and strides decide, never
// addresses, so the same values always give the same bits.
#pragma once

#include <devarray/engine/plan.cuh>
#include <devarray/engine/reduce/tuning.cuh>

#include <bit>

namespace devarray::inline DEVARRAY_ABI::detail {

/// How a block's threads are arranged. A team of `lanes` threads works on the same outputs; its
/// members are `apart` threads from each other. Both are powers of two.
struct team_layout {
  int lane_bits = 0;
  int apart_bits = 0;

  [[nodiscard]] DEVARRAY_HOST_DEVICE int lanes() const { return 1 << lane_bits; }
  [[nodiscard]] DEVARRAY_HOST_DEVICE int apart() const { return 1 << apart_bits; }
  [[nodiscard]] DEVARRAY_HOST_DEVICE int teams() const {
    return reduce_tuning::block_size >> lane_bits;
  }

  [[nodiscard]] DEVARRAY_HOST_DEVICE int lane_of(unsigned thread) const {
    return static_cast<int>(thread >> apart_bits) & (lanes() - 1);
  }
  [[nodiscard]] DEVARRAY_HOST_DEVICE int team_of(unsigned thread) const {
    const auto outer = static_cast<int>(thread >> apart_bits >> lane_bits);
    return outer << apart_bits | (static_cast<int>(thread) & (apart() - 1));
  }
};

/// How many elements each pack of an axis has: `before` up to pack `boundary`, and then `after`.
struct pack_sizes {
  std::uint64_t boundary = 0;
  int before = 0;
  int after = 0;

  [[nodiscard]] DEVARRAY_HOST_DEVICE int of(std::uint64_t pack) const {
    return pack < boundary ? before : after;
  }
};

/// In each round of its loop a thread takes several packs, spread evenly over one axis.
struct round_layout {
  bool on_second_axis = false;  ///< For a first axis that is too short.
  index_t slots = 0;            ///< Where a round can start, and the distance between its packs.
  index_t full_slots = 0;       ///< From these, no pack runs over the end of the axis.
  index_t length = 0;           ///< Of the axis, with each pack counting as its elements.
};

/// Two index spaces over the same operands. Operand 0 is a copy of the input that decides the order
/// of the axes. Operand 1 is the output in `kept`, and the element's position in `reduced`.
///
/// A thread takes a pack of elements at a time: "along" the reduced axis, for one output, or
/// "across" it, for as many outputs as the pack has elements.
template <std::size_t Count>
struct reduce_plan {
  map_plan<Count> kept;
  map_plan<Count> reduced;

  bool across = false;
  bool is_packed = false;                   ///< Each pack can be loaded in one access.
  std::array<index_t, Count> neighbours{};  ///< The stride within a pack.
  std::array<index_t, Count> leaps{};       ///< The stride between a round's packs.
  pack_sizes sizes = {};
  round_layout rounds = {};
  team_layout team = {};
  index_t tiles = 0;  ///< Blocks that it takes to cover the outputs.
  index_t parts = 0;  ///< Blocks among which each output's elements are split.

  /// Afterwards, the axis that packs lie on is counted in packs, and `reduced` in rounds.
  void arrange(index_t width, index_t unroll, index_t multiprocessors) {
    kept.simplify();
    reduced.simplify();
    const index_t outer = kept.operands[0].strides[0];
    const bool outputs_are_dense = outer != 0 && outer < reduced.operands[0].strides[0];
    across =
        kept.extents[0] > 1 && (outputs_are_dense || reduced.size() < reduce_tuning::least_row);
    is_packed = can_load_packs(width);
    const index_t row = reduced.extents[0];
    form_packs(width);
    form_rounds(width, unroll, row);

    const index_t resident = reduce_tuning::resident_blocks * multiprocessors;
    form_teams(across && outputs_are_dense, resident);
    split(resident);
  }

 private:
  map_plan<Count>& packed_space() { return across ? kept : reduced; }

  [[nodiscard]] bool can_load_packs(index_t width) {
    const map_plan<Count>& space = packed_space();
    if (space.extents[0] % width != 0 && (across || space.rank > 1)) return false;
    for (std::size_t i = 2; i < Count; ++i) {
      const std::uintptr_t address = kept.operands[i].address + reduced.operands[i].address;
      const auto alignment = static_cast<std::uintptr_t>(width * space.operands[i].element_size);
      if (space.operands[i].strides[0] != 1 || address % alignment != 0) return false;
      for (const auto* axes : {&kept, &reduced}) {
        for (std::size_t axis = axes == &space ? 1 : 0; axis < axes->rank; ++axis) {
          if (axes->extents[axis] > 1 && axes->operands[i].strides[axis] % width != 0) return false;
        }
      }
    }
    return true;
  }

  /// A pack is neighbours. But if it is loaded piecemeal and its elements go to different outputs,
  /// they are spread over the axis, so that neighbouring threads read neighbouring elements.
  void form_packs(index_t width) {
    map_plan<Count>& space = packed_space();
    const index_t extent = space.extents[0];
    const index_t packs = ceil_div(extent, width);
    const bool spread = across && !is_packed;
    sizes = spread ? pack_sizes{std::uint64_t(extent % packs), int(extent / packs + 1),
                                int(extent / packs)}
                   : pack_sizes{std::uint64_t(extent / width), int(width), int(extent % width)};
    space.extents[0] = packs;
    for (std::size_t i = 0; i < Count; ++i) {
      neighbours[i] = space.operands[i].strides[0] * (spread ? packs : 1);
      space.operands[i].strides[0] *= spread ? 1 : width;
    }
  }

  void form_rounds(index_t width, index_t unroll, index_t row) {
    const std::size_t axis = reduced.rank > 1 && reduced.extents[0] < unroll ? 1 : 0;
    const index_t slots = ceil_div(reduced.extents[axis], unroll);
    const index_t length = across || axis == 1 ? reduced.extents[axis] * width : row;
    rounds = {axis == 1, slots, length / width - (unroll - 1) * slots, length};
    reduced.extents[axis] = slots;
    for (std::size_t i = 0; i < Count; ++i) leaps[i] = reduced.operands[i].strides[axis] * slots;
  }

  /// Neighbouring threads take whichever lie closer together: outputs, or one output's elements.
  void form_teams(bool outputs_are_dense, index_t resident) {
    const auto bits_for = [](index_t count) {
      return int(
          std::bit_width(unsigned(std::clamp<index_t>(count, 1, reduce_tuning::block_size) - 1)));
    };
    const int block_bits = bits_for(reduce_tuning::block_size);
    int row_bits = outputs_are_dense ? bits_for(kept.extents[0]) : 0;
    // With few outputs, a block takes only a warp's width of them, and merges more by itself.
    if (kept.size() < reduce_tuning::waves * resident * reduce_tuning::block_size) {
      row_bits = std::min(row_bits, bits_for(warp_size));
    }
    team = {std::min(bits_for(reduced.size()), block_bits - row_bits), row_bits};
    tiles = ceil_div<index_t>(kept.size(), team.teams());
  }

  void split(index_t resident) {
    const index_t turns = ceil_div<index_t>(reduced.size(), team.lanes());
    // One wave of equal blocks is best, if it comes close to filling the chip.
    const index_t waves = tiles > resident / 32 ? reduce_tuning::waves : 1;
    // A small input gets just enough blocks for every multiprocessor, and so has little to merge.
    const index_t wanted = std::max(turns / reduce_tuning::least_rounds,
                                    ceil_div(resident / reduce_tuning::resident_blocks, tiles));
    parts = std::max<index_t>(std::min({wanted, turns, waves * resident / tiles}), 1);
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// How the elementwise kernel's threads share a plan.
#pragma once

#include <devarray/engine/map/tuning.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The axis along which a broadcast input grows too large to be found in the cache when it is
/// repeated, or -1 if none does.
inline int axis_past_the_cache(const plan& work) {
  for (const mapping& input : work.inputs()) {
    index_t bytes = input.unit;
    int outermost = 0;
    for (int axis = 0; axis < work.kept.count && input.in_memory; ++axis) {
      if (input.strides[axis] != 0) {
        bytes *= work.extents[axis];
        if (work.extents[axis] > 1) outermost = axis;
      } else if (work.extents[axis] >= map_tuning::least_repeats &&
                 bytes > std::max(map_tuning::cached_bytes, input.unit)) {
        return outermost;
      }
    }
  }
  return -1;
}

/// Each piece's offsets must fit 31 bits, which halves a kernel's index arithmetic.
inline int map_axis_to_split(const plan& work) {
  for (const mapping& each : work.operands()) {
    const auto reach = [&](int axis) {
      return (work.extents[axis] - 1) * std::abs(each.strides[axis]);
    };
    index_t total = 0;
    int longest = 0;
    for (int axis = 0; axis < work.kept.count; ++axis) {
      total += reach(axis);
      if (reach(axis) > reach(longest)) longest = axis;
    }
    if (total >= most_patches) return longest;
  }
  // The output's elements are distinct, so its reach bounds the size as well.
  return axis_past_the_cache(work);
}

/// Whether groups of `count` leave little of an axis's last one idle.
inline bool divides_well(index_t extent, index_t count) {
  return extent % count == 0 || extent >= 8 * count;
}

/// Whether every operand can move `width` neighbours of the fastest axis at once.
inline bool allows_packs(const plan& work, index_t width) {
  if (work.kept.count > 1 && !divides_well(work.extents[0], width)) return false;
  for (mapping each : work.operands()) {
    each.neighbour = std::exchange(each.strides[0], 0);
    if (packing_of(work, each, width) == packing::scattered) return false;
  }
  return true;
}

/// Where a thread's `count` elements lie, if not side by side in memory. Neighbours on an outer
/// axis are best: shifted slices and repeated rows then meet in one thread.
inline std::pair<int, spacing> axis_for(const plan& work, index_t count) {
  int longest = 0;
  for (int axis = work.kept.count - 1; axis > 0; --axis) {
    if (work.extents[0] >= map_tuning::least_dense_row && divides_well(work.extents[axis], count)) {
      return {axis, spacing::adjacent};
    }
    if (work.extents[axis] > work.extents[longest]) longest = axis;
  }
  return {longest, spacing::spread};
}

/// Cuts the plan into patches, and gives the width of a block's tile of them, in bits.
inline int arrange_map(plan& work, index_t width, index_t unroll) {
  const bool packed = allows_packs(work, width);
  const auto [pack_axis, within] = packed ? std::pair(0, spacing::adjacent) : axis_for(work, width);
  work.form_packs(pack_axis, width, within);
  const auto [leap_axis, between] = axis_for(work, unroll);
  work.form_patches(leap_axis, unroll, between);

  const bool tiles =
      work.kept.count > 2 && work.inputs().size() > 2 &&
      divides_well(ceil_div<index_t>(work.extents[0], 8), 1 << map_tuning::row_bits >> 3);
  return tiles ? map_tuning::row_bits : map_tuning::block_bits;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

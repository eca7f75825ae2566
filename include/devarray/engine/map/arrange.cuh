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
  if (work.kept.count == 1) {
    index_t stride = 0;
    for (const mapping& each : work.operands())
      stride = std::max(stride, std::abs(each.strides[0]));
    return (work.extents[0] - 1) * stride >= most_patches ? 0 : -1;
  }
  const reach longest = longest_reach(work, work.kept);
  if (longest.elements >= most_patches) return longest.axis;
  // The output's elements are distinct, so its reach bounds the size as well.
  return axis_past_the_cache(work);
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

inline std::pair<int, spacing> axis_for_packs(plan& work, index_t width) {
  if ((work.kept.count == 1 || divides_well(work.extents[0], width)) &&
      move_in_packs(work, work.operands(), width, 0)) {
    return {0, spacing::adjacent};
  }
  // Only an input is out of line. Its loads meet in the cache, and the stores stay whole.
  const auto is_dense = [](const mapping& input) { return std::abs(input.strides[0]) <= 1; };
  if (work.kept.count == 1 && move_in_packs(work, work.outputs(), width, 0) &&
      std::all_of(work.inputs().begin(), work.inputs().end(), is_dense)) {
    return {0, spacing::adjacent};
  }
  // An input is transposed, on an axis too short for tiles. Either a thread takes all of that axis,
  // or it becomes the fastest, so that a warp touches a few runs of each operand.
  const int crossing = work.crossing_axis(0);
  if (work.extents[crossing] < std::min(work.extents[0], map_tuning::least_tile_side)) {
    if (work.extents[crossing] <= width) return {crossing, spacing::adjacent};
    work.swap_axes(0, crossing);
  }
  return axis_for(work, width);
}

/// How far into a cache line the output's rows start, if they all start alike.
inline unsigned skew_of(const plan& work) {
  const mapping& out = work.output();
  if (!out.in_memory || out.strides[0] != 1 || map_tuning::line_bytes % out.unit != 0) return 0;
  const index_t line = std::min<index_t>(map_tuning::line_bytes / out.unit, warp_size);
  for (int axis = 1; axis < work.kept.count; ++axis) {
    if (out.strides[axis] % line != 0) return 0;
  }
  return static_cast<unsigned>(out.origin / out.unit % line);
}

/// Cuts the plan into patches, and gives the shape of a block's tile of them.
inline tile_shape arrange_map(plan& work, index_t width, index_t unroll) {
  const auto [pack_axis, within] = axis_for_packs(work, width);
  const unsigned skew = pack_axis > 0 ? skew_of(work) : 0;
  work.form_packs(pack_axis, width, within);
  const auto [leap_axis, between] = axis_for(work, unroll);
  work.form_patches(leap_axis, unroll, between);

  // Shifted slices load most elements several times. In a tile the cache serves the repeats, and a
  // warp that starts on a line takes half the cache's time.
  if (work.inputs().size() <= 2 || (work.kept.count <= 2 && skew == 0)) return {};
  const index_t tile_width = index_t{1} << map_tuning::row_bits;
  const index_t idle = -(work.extents[0] + skew) & (tile_width - 1);
  return 4 * (idle + skew) <= work.extents[0] ? tile_shape{map_tuning::row_bits, skew}
                                              : tile_shape{};
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

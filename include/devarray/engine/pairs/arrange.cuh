// Finds the two axes along which a reduction's operands are broadcast against each other. Types
// have put each input on side 0 or side 1, and strides must bear that out.
#pragma once

#include <devarray/engine/pairs/tuning.cuh>
#include <devarray/engine/patch.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The side whose inputs alone vary along `axis`, or -1. Bit `i` of `sides` is input `i`'s.
inline int side_along(std::span<const mapping> inputs, std::uint64_t sides, int axis) {
  bool varies[2] = {};
  for (std::size_t i = 0; i < inputs.size(); ++i)
    varies[sides >> i & 1U] |= inputs[i].strides[axis] != 0;
  return varies[0] == varies[1] ? -1 : int{varies[1]};
}

/// The longest kept axis of `side`, or -1.
inline int longest_axis_of(const plan& work, std::span<const mapping> inputs, std::uint64_t sides,
                           int side) {
  int longest = -1;
  for (int axis = 0; axis < work.kept.count; ++axis) {
    if (side_along(inputs, sides, axis) != side) continue;
    if (longest < 0 || work.extents[axis] > work.extents[longest]) longest = axis;
  }
  return longest;
}

/// What becomes of the results for the pairs.
enum class pairs_use : std::uint8_t { stored, reduced_along_one, reduced_whole };

/// Makes one side's axis the plan's axis 0, and the other's axis 1. Axis 0 is the one that a second
/// reduction runs along, or else the output's denser. Gives its side, or -1 if there are no such
/// axes.
inline int orient_pairs(plan& work, std::size_t input_count, std::uint64_t sides, pairs_use use) {
  const auto inputs = work.inputs().first(input_count);
  const mapping& out = work.output();
  int axes[2] = {longest_axis_of(work, inputs, sides, 0), longest_axis_of(work, inputs, sides, 1)};
  if (axes[0] < 0 || axes[1] < 0) return -1;
  int first = out.is_denser(axes[0], axes[1]) ? 0 : 1;
  if (use == pairs_use::reduced_along_one) {
    int along = 0;
    while (along < work.kept.count && out.strides[along] != 0) ++along;
    first = along < work.kept.count ? side_along(inputs, sides, along) : -1;
    if (first < 0) return -1;
    axes[first] = along;
  }
  work.swap_axes(0, axes[first]);
  work.swap_axes(1, axes[1 - first] == 0 ? axes[first] : axes[1 - first]);
  return first;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

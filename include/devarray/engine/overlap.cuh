// Whether writing one operand could change what another has yet to be read for.
#pragma once

#include <devarray/engine/formula.cuh>

#include <span>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Whether the two take turns through memory, as a matrix's columns do. Strides of `least` bytes or
/// more repeat each with some period, within which the rest of one must miss the rest of the other.
inline bool interleave(const operand& a, const domain& over_a, const operand& b,
                       const domain& over_b, index_t least) {
  index_t period = 0;
  const auto one_repeat = [&](operand of, const domain& over) {
    for (index_t& stride : of.strides) {
      index_t bytes = std::abs(stride) * of.unit;
      if (bytes < least) continue;
      while (bytes != 0) period = std::exchange(bytes, period % bytes);
      stride = 0;
    }
    return of.span(over);
  };
  const byte_span first = one_repeat(a, over_a);
  const byte_span second = one_repeat(b, over_b);
  const index_t gap = (index_t(second.begin - first.begin) % period + period) % period;
  return gap >= index_t(first.end - first.begin) &&
         period - gap >= index_t(second.end - second.begin);
}

/// False only if they have no byte in common.
inline bool may_overlap(const operand& a, const domain& over_a, const operand& b,
                        const domain& over_b) {
  if (!a.span(over_a).overlaps(b.span(over_b))) return false;
  for (const index_t stride : a.strides) {
    if (stride != 0 && interleave(a, over_a, b, over_b, std::abs(stride) * a.unit)) return false;
  }
  return true;
}

inline bool same_elements(const operand& a, const operand& b) {
  return a.origin == b.origin && a.unit == b.unit && a.key == b.key &&
         std::equal(a.strides, a.strides + max_rank, b.strides);
}

inline bool reads_from(const byte_span& written, const std::vector<held_use>& tables) {
  for (const held_use& table : tables) {
    if (table.what.mode == access_mode::read && table.what.span.overlaps(written)) return true;
  }
  return false;
}

/// For an elementwise kernel, in which a thread may overwrite the element that it has just read.
inline bool interferes(const domain& over, const operand& out, std::span<const operand> inputs,
                       const std::vector<held_use>& tables) {
  const byte_span written = out.span(over);
  for (const operand& input : inputs) {
    if (!written.overlaps(input.span(over)) || same_elements(out, input)) continue;
    if (may_overlap(out, over, input, over)) return true;
  }
  return reads_from(written, tables);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

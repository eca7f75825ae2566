// Simplifies the index space of an elementwise operation before a kernel walks it.
#pragma once

#include <devarray/engine/map/tuning.cuh>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

namespace devarray::inline DEVARRAY_ABI::detail {

/// One array's part in a plan. Its axes run from the fastest to the slowest.
struct map_operand {
  std::uintptr_t address;
  index_t element_size;
  std::array<index_t, max_rank> strides;

  void advance(std::size_t axis, index_t steps) {
    address += static_cast<std::uintptr_t>(steps * strides[axis] * element_size);
  }

  /// Whether its elements lie closer together along axis `a` than along `b`, and differ along it.
  [[nodiscard]] bool is_denser(std::size_t a, std::size_t b) const {
    return strides[a] != 0 && std::abs(strides[a]) < std::abs(strides[b]);
  }
};

/// `Count` operands over one index space, the output first. Axis 0 is the fastest.
template <std::size_t Count>
struct map_plan {
  std::size_t rank = 0;
  std::array<index_t, max_rank> extents{};
  std::array<map_operand, Count> operands{};

  [[nodiscard]] index_t size() const {
    index_t count = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) count *= extents[axis];
    return count;
  }

  /// Orders and directs the axes as the output lies in memory, drops those of extent 1, and merges
  /// those that every operand steps through evenly. Contiguous operands end with one axis.
  void simplify() {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (operands[0].strides[axis] < 0) reverse(axis);
      for (std::size_t at = axis; at > 0; --at) {
        if (operands[0].strides[at] < operands[0].strides[at - 1]) swap_axes(at, at - 1);
      }
    }
    std::size_t kept = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (extents[axis] == 1) continue;
      if (kept > 0 && continues(kept - 1, axis)) {
        extents[kept - 1] *= extents[axis];
      } else {
        swap_axes(kept++, axis);
      }
    }
    if (kept == 0) extents[0] = 1;
    rank = std::max<std::size_t>(kept, 1);
  }

  /// Whether every access can move `width` neighbours at once. An input that is constant along the
  /// fastest axis needs only one element.
  [[nodiscard]] bool allows_packs(index_t width) const {
    if (operands[0].strides[0] != 1 || (rank > 1 && extents[0] % width != 0)) return false;
    for (const map_operand& operand : operands) {
      if (operand.strides[0] == 0) continue;
      const index_t alignment = width * operand.element_size;
      if (operand.strides[0] != 1 || operand.address % std::uintptr_t(alignment) != 0) return false;
      for (std::size_t axis = 1; axis < rank; ++axis) {
        if (operand.strides[axis] % width != 0) return false;
      }
    }
    return true;
  }

  /// The fastest axis of the first input that is transposed against the output, or 0 if none is.
  [[nodiscard]] std::size_t crossing_axis() const {
    for (const map_operand& operand : operands) {
      std::size_t fastest = 0;
      for (std::size_t axis = 1; axis < rank; ++axis) {
        if (operand.is_denser(axis, fastest)) fastest = axis;
      }
      if (fastest != 0) return fastest;
    }
    return 0;
  }

  void swap_axes(std::size_t a, std::size_t b) {
    std::swap(extents[a], extents[b]);
    for (map_operand& operand : operands) std::swap(operand.strides[a], operand.strides[b]);
  }

  /// Calls `run` on pieces whose sizes and offsets fit 31 bits, which halves a kernel's index
  /// arithmetic, and within which a repeated input stays in the cache. Most plans are one piece.
  template <class Run>
  void for_each_piece(const Run& run) const {
    const std::size_t axis = axis_to_split();
    if (axis == rank) return run(*this);

    // An even split would leave the second half misaligned.
    constexpr index_t granule = 256;
    const index_t half = extents[axis] / 2;
    map_plan piece = *this;
    piece.extents[axis] = half > granule ? half / granule * granule : half;
    piece.for_each_piece(run);
    for (map_operand& operand : piece.operands) operand.advance(axis, piece.extents[axis]);
    piece.extents[axis] = extents[axis] - piece.extents[axis];
    piece.for_each_piece(run);
  }

 private:
  /// `rank` if the plan is small enough.
  [[nodiscard]] std::size_t axis_to_split() const {
    constexpr index_t limit = std::numeric_limits<std::int32_t>::max();
    for (const map_operand& operand : operands) {
      const auto reach = [&](std::size_t axis) {
        return (extents[axis] - 1) * std::abs(operand.strides[axis]);
      };
      index_t total = 0;
      std::size_t longest = 0;
      for (std::size_t axis = 0; axis < rank; ++axis) {
        total += reach(axis);
        if (reach(axis) > reach(longest)) longest = axis;
      }
      if (total >= limit) return longest;
    }
    // The output's elements are distinct, so its reach bounds the size as well.
    return axis_past_the_cache();
  }

  /// The axis along which a broadcast input grows too large to be found in the cache when it is
  /// repeated, or `rank` if none does.
  [[nodiscard]] std::size_t axis_past_the_cache() const {
    for (const map_operand& operand : operands) {
      index_t bytes = operand.element_size;
      std::size_t outermost = 0;
      for (std::size_t axis = 0; axis < rank; ++axis) {
        if (operand.strides[axis] != 0) {
          bytes *= extents[axis];
          if (extents[axis] > 1) outermost = axis;
        } else if (extents[axis] >= map_tuning::least_repeats && bytes > map_tuning::cached_bytes &&
                   bytes > operand.element_size) {
          return outermost;
        }
      }
    }
    return rank;
  }

  [[nodiscard]] bool continues(std::size_t inner, std::size_t outer) const {
    for (const map_operand& operand : operands) {
      if (operand.strides[outer] != operand.strides[inner] * extents[inner]) return false;
    }
    return true;
  }

  void reverse(std::size_t axis) {
    for (map_operand& operand : operands) {
      operand.advance(axis, extents[axis] - 1);
      operand.strides[axis] = -operand.strides[axis];
    }
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

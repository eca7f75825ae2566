// Which elements a thread takes. A patch is `Unroll` packs of `Width` elements, and its corner is
// found in 32-bit arithmetic. `Offset` is the type that strides are kept in.
#pragma once

#include <devarray/engine/plan.cuh>
#include <devarray/kernel/divisor.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A place on a plan's first `Rank` axes.
template <int Rank>
using coordinates = digits<unsigned, Rank>;

/// The most patches in a piece of a plan. The margin is for those that run over its edge.
inline constexpr index_t most_patches = INT32_MAX - 0xffff;

/// Splits an index among `axes`, of which there are at most `Rank`.
template <int Rank>
mixed_radix<unsigned, Rank> radix_of(const plan& from, axis_range axes) {
  mixed_radix<unsigned, Rank> radix{axes.count, {}};
  for (int k = 0; k + 1 < axes.count && k < Rank; ++k) {
    radix.extents[k] = divisor(std::max(static_cast<unsigned>(from.extents[axes.first + k]), 1U));
  }
  return radix;
}

/// The device's copy of a mapping's strides.
template <std::signed_integral Offset, int Rank>
struct steps {
  steps() = default;
  explicit steps(const mapping& from)
      : neighbour(static_cast<Offset>(from.neighbour)), leap(static_cast<Offset>(from.leap)) {
    for (int axis = 0; axis < Rank; ++axis) strides[axis] = static_cast<Offset>(from.strides[axis]);
  }

  /// Of element `i` of the pack at `place`.
  [[nodiscard]] __device__ Offset to(const coordinates<Rank>& place, int i = 0) const {
    Offset offset = i * neighbour;
    DEVARRAY_UNROLL
    for (int axis = 0; axis < Rank; ++axis) offset += Offset(place.along[axis]) * strides[axis];
    return offset;
  }

  Offset strides[Rank];
  Offset neighbour;
  Offset leap;
};

template <int Width, int Unroll, int Rank>
struct patch {
  static_assert(Width * Unroll <= 32);
  static constexpr unsigned everything = ~0U >> (32 - Width * Unroll);

  /// Whether element `i` of pack `u` exists.
  [[nodiscard]] __device__ bool has(int u, int i) const {
    return (live >> (u * Width + i) & 1U) != 0;
  }

  /// Whether no pack runs over an edge.
  [[nodiscard]] __device__ bool has_whole_packs() const {
    constexpr unsigned firsts = everything / (~0U >> (32 - Width));
    return (live & firsts) == (live >> (Width - 1) & firsts);
  }

  coordinates<Rank> corner;  ///< It exists, even if `live` is 0.
  unsigned live;
};

/// Finds how much of a patch lies within the plan.
template <std::signed_integral Offset, int Rank>
struct edges {
  explicit edges(const plan& from)
      : pack_steps(from.pack_edge),
        leap_steps(from.leap_edge),
        pack_origin(static_cast<Offset>(from.pack_edge.origin)),
        leap_origin(static_cast<Offset>(from.leap_edge.origin)) {}

  template <int Width, int Unroll>
  [[nodiscard]] __device__ patch<Width, Unroll, Rank> patch_at(
      const coordinates<Rank>& corner) const {
    const Offset pack = pack_origin + pack_steps.to(corner);
    const Offset leap = leap_origin + leap_steps.to(corner);
    const auto exists = [&](int u, int i) {
      return pack + u * pack_steps.leap + i * pack_steps.neighbour < 0 &&
             (u == 0 || leap + u * leap_steps.leap < 0);
    };
    if (exists(Unroll - 1, Width - 1)) return {corner, patch<Width, Unroll, Rank>::everything};
    unsigned live = 0;
    DEVARRAY_ROLLED
    for (int u = 0; u < Unroll; ++u) {
      DEVARRAY_UNROLL
      for (int i = 0; i < Width; ++i) live |= unsigned{exists(u, i)} << (u * Width + i);
    }
    return {corner, live};
  }

  steps<Offset, Rank> pack_steps;
  steps<Offset, Rank> leap_steps;
  Offset pack_origin;
  Offset leap_origin;
};

/// Deals the patches of some axes out to groups of 2^`bits` threads. A group takes a run of them
/// or, so that its threads share what the cache fetches, a tile that is 2^`x_bits` wide.
template <int Rank>
struct tiling {
  tiling(const plan& from, axis_range range, int group_bits, int width_bits)
      : axes(radix_of<Rank>(from, range)),
        count(static_cast<unsigned>(from.size(range))),
        bits(group_bits),
        x_bits(range.count > 1 ? std::min(width_bits, bits) : bits),
        row(x_bits < bits ? static_cast<unsigned>(from.extents[range.first]) : 1U << bits),
        tiles_in_row(ceil_div(row, 1U << x_bits)),
        tiles(tiles_in_row.value * ceil_div(ceil_div(count, row), 1U << (bits - x_bits))) {}

  /// The index for `axes`, or at least `count` if this member has no patch.
  [[nodiscard]] __device__ unsigned index(unsigned tile, unsigned member) const {
    if (Rank == 1 || x_bits == bits) return (tile << bits) + member;
    const unsigned band = tiles_in_row.quotient(tile);
    const unsigned x = ((tile - band * tiles_in_row.value) << x_bits) + (member & ~(~0U << x_bits));
    return x < row ? ((band << (bits - x_bits)) + (member >> x_bits)) * row + x : count;
  }

  mixed_radix<unsigned, Rank> axes;
  unsigned count;
  int bits;
  int x_bits;
  unsigned row;
  divisor<unsigned> tiles_in_row;
  unsigned tiles;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

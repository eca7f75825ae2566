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

/// Whether groups of `count` leave little of an axis's last one idle.
inline bool divides_well(index_t extent, index_t count) {
  return extent % count == 0 || extent >= 8 * count;
}

/// How far an operand's offsets spread over some axes, and the axis that adds the most to that.
struct reach {
  index_t elements = 0;
  int axis = 0;
};

/// That of the operand that reaches furthest.
inline reach longest_reach(const plan& work, axis_range axes) {
  reach longest;
  for (const mapping& each : work.operands()) {
    const auto along = [&](int axis) {
      return (work.extents[axis] - 1) * std::abs(each.strides[axis]);
    };
    reach own{0, axes.first};
    for (int axis = axes.first; axis < axes.end(); ++axis) {
      own.elements += along(axis);
      if (along(axis) > along(own.axis)) own.axis = axis;
    }
    if (own.elements > longest.elements) longest = own;
  }
  return longest;
}

/// Splits an index among `axes`, of which there are at most `Rank`.
template <int Rank>
mixed_radix<unsigned, Rank> radix_of(const plan& from, axis_range axes) {
  mixed_radix<unsigned, Rank> radix{axes.count, {}};
  for (int k = 0; k + 1 < axes.count && k < Rank; ++k) {
    radix.extents[k] = divisor(std::max(static_cast<unsigned>(from.extents[axes.first + k]), 1U));
  }
  return radix;
}

template <int Width, int Unroll, int Rank>
struct patch {
  static_assert(Width * Unroll <= 32);
  static constexpr unsigned everything = ~0U >> (32 - Width * Unroll);

  /// Whether element `i` of pack `u` exists.
  [[nodiscard]] __device__ bool has(int u, int i) const {
    return (live >> (u * Width + i) & 1U) != 0;
  }

  /// Whether it has packs, and none runs over an edge.
  [[nodiscard]] __device__ bool has_whole_packs() const {
    constexpr unsigned firsts = everything / (~0U >> (32 - Width));
    return (live & firsts) == (live >> (Width - 1) & firsts) && (live != 0 || may_load);
  }

  coordinates<Rank> corner;  ///< It exists, even if `live` is 0.
  unsigned live;
  bool may_load = false;  ///< With none live: the pack at the corner is whole.
};

/// The device's copy of a mapping's strides.
template <std::signed_integral Offset, int Rank>
struct steps {
  steps() = default;
  steps(Offset stride, Offset in_pack, Offset in_patch)
      : strides{stride}, neighbour(in_pack), leap(in_patch) {}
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

  /// From a patch's first element to element `i` of pack `u`. For one that doesn't exist, it may
  /// wrap.
  [[nodiscard]] __device__ Offset within(int u, int i) const {
    using word = std::make_unsigned_t<Offset>;
    return static_cast<Offset>(word(u) * word(leap) + word(i) * word(neighbour));
  }

  Offset strides[Rank];
  Offset neighbour;
  Offset leap;
};

/// One run of elements, cut into packs of neighbours and patches of packs that lie far apart.
struct dense_run {
  dense_run(int element_count, int pack_width, int unroll)
      : elements(element_count),
        width(pack_width),
        packs(ceil_div(elements, width)),
        patches(ceil_div(packs, unroll)) {}

  template <std::signed_integral Offset, int Rank>
  [[nodiscard]] steps<Offset, Rank> element_steps() const {
    return {width, 1, width * patches};
  }

  int elements;
  int width;
  int packs;
  int patches;
};

/// Finds how much of a patch lies within the plan.
template <std::signed_integral Offset, int Rank>
struct edges {
  explicit edges(const plan& from)
      : pack_steps(from.pack_edge),
        leap_steps(from.leap_edge),
        pack_origin(static_cast<Offset>(from.pack_edge.origin)),
        leap_origin(static_cast<Offset>(from.leap_edge.origin)) {}

  explicit edges(const dense_run& run)
      : pack_steps(run.element_steps<Offset, Rank>()),
        leap_steps(1, 0, run.patches),
        pack_origin(-run.elements),
        leap_origin(-run.packs) {}

  /// For a thread with nothing to do, which should still take the same branches as its warp.
  template <int Width, int Unroll>
  [[nodiscard]] __device__ patch<Width, Unroll, Rank> idle_at(
      const coordinates<Rank>& corner) const {
    return {corner, 0, pack_origin + pack_steps.to(corner, Width - 1) < 0};
  }

  template <int Width, int Unroll>
  [[nodiscard]] __device__ patch<Width, Unroll, Rank> patch_at(
      const coordinates<Rank>& corner) const {
    const Offset pack = pack_origin + pack_steps.to(corner);
    const Offset leap = leap_origin + leap_steps.to(corner);
    if (pack + pack_steps.within(Unroll - 1, Width - 1) < 0 &&
        leap + leap_steps.within(Unroll - 1, 0) < 0) {
      return {corner, patch<Width, Unroll, Rank>::everything};
    }
    unsigned live = 0;
    DEVARRAY_UNROLL
    for (int u = 0; u < Unroll; ++u) {
      const Offset room = -(pack + pack_steps.within(u, 0));
      int count = room < 0 ? 0 : room < Width ? static_cast<int>(room) : Width;
      if (pack_steps.neighbour > 1) {
        DEVARRAY_ROLLED
        while (count > 0 && (count - 1) * pack_steps.neighbour >= room) --count;
      }
      if (leap + leap_steps.within(u, 0) < 0) live |= ~(~0U << count) << u * Width;
    }
    return {corner, live};
  }

  steps<Offset, Rank> pack_steps;
  steps<Offset, Rank> leap_steps;
  Offset pack_origin;
  Offset leap_origin;
};

/// A group's tile of patches is 2^`x_bits` wide, and the first of a row starts `skew` before it.
struct tile_shape {
  int x_bits = 31;
  unsigned skew = 0;
};

/// Deals the patches of some axes out to groups of 2^`bits` threads. A group takes a run of them
/// or, so that its threads share what the cache fetches, a tile.
template <int Rank>
struct tiling {
  tiling(const plan& from, axis_range range, int group_bits, tile_shape wanted = {})
      : axes(radix_of<Rank>(from, range)),
        count(static_cast<unsigned>(from.size(range))),
        bits(group_bits),
        x_bits(range.count > 1 ? std::min(wanted.x_bits, bits) : bits),
        skew(x_bits < bits ? wanted.skew : 0),
        row(static_cast<unsigned>(from.extents[range.first])),
        tiles(groups_in(count, bits)) {
    if (x_bits == bits) return;
    tiles_in_row = divisor(groups_in(row + skew, x_bits));
    tiles = tiles_in_row.value * groups_in(count / row, bits - x_bits);
  }

  tiling(const dense_run& run, int group_bits)
      : axes{},
        count(static_cast<unsigned>(run.patches)),
        bits(group_bits),
        x_bits(bits),
        skew(0),
        row(count),
        tiles(groups_in(count, bits)) {}

  static unsigned groups_in(unsigned things, int size_bits) {
    return (things + ~(~0U << size_bits)) >> size_bits;
  }

  /// The index for `axes`, or at least `count` if this member has no patch.
  [[nodiscard]] __device__ unsigned index(unsigned tile, unsigned member) const {
    if (Rank == 1 || x_bits == bits) return (tile << bits) + member;
    const unsigned band = tiles_in_row.quotient(tile);
    const unsigned x =
        ((tile - band * tiles_in_row.value) << x_bits) + (member & ~(~0U << x_bits)) - skew;
    return x < row ? ((band << (bits - x_bits)) + (member >> x_bits)) * row + x : count;
  }

  mixed_radix<unsigned, Rank> axes;
  unsigned count;
  int bits;
  int x_bits;
  unsigned skew;
  unsigned row;
  divisor<unsigned> tiles_in_row;
  unsigned tiles;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

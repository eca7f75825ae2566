// Where a thread of the tile kernel is, and which of its pairs exist.
#pragma once

#include <devarray/engine/pairs/layout.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <int Rank>
using pair_patch = patch<pairs_tuning::group, pairs_tuning::group, Rank>;

/// A thread's first group on each axis, and its slice of the terms. Its other groups follow those
/// of all the other threads. An idle thread's lie past the tile.
struct seat {
  int along[2];
  int slice;
};

/// The device's copy of an oriented plan. `Rank` counts the kept axes, and then the reduced one.
/// Axes 0 and 1 count groups.
template <int Rank>
struct pairs_space {
  static constexpr int group = pairs_tuning::group;

  /// It leaves `work` counting groups too.
  pairs_space(plan& work, const pairs_grid& chosen, int groups, int first_side)
      : layout(chosen.layout),
        tiles{work.kept.count, {}},
        turns(static_cast<unsigned>(chosen.turns)),
        tile_groups{groups * layout.threads[0], groups * layout.threads[1]},
        extents{int(work.extents[0]), int(work.extents[1])},
        terms(work.size(work.reduced)),
        side_on_axis_0(first_side) {
    work.form_packs(0, group, spacing::adjacent);
    work.form_patches(1, group, spacing::adjacent);
    for (int axis = 0; axis < work.kept.count && axis < Rank - 1; ++axis) {
      const auto count = static_cast<unsigned>(
          ceil_div<index_t>(work.extents[axis], axis < 2 ? tile_groups[axis] : 1));
      tiles.extents[axis] = divisor(count);
    }
  }

  template <bool MayBeSliced>
  [[nodiscard]] __device__ seat own_seat() const {
    const int x = int(threadIdx.x) % layout.threads[0];
    const int y = int(threadIdx.x) / layout.threads[0];
    const int slice = MayBeSliced ? y / layout.threads[1] : 0;
    const bool is_idle = y >= layout.slices * layout.threads[1];
    return {{x, is_idle ? tile_groups[1] : y - slice * layout.threads[1]}, slice};
  }

  [[nodiscard]] __device__ coordinates<Rank> corner(unsigned turn) const {
    coordinates<Rank> place{};
    place.template set<0>(tiles.split(blockIdx.x * turns + turn));
    place.along[0] *= tile_groups[0];
    place.along[1] *= tile_groups[1];
    return place;
  }

  /// How many of a tile's rows on `axis` exist.
  [[nodiscard]] __device__ int rows_in_tile(const coordinates<Rank>& corner, int axis) const {
    const int left = extents[axis] - int(corner.along[axis]) * group;
    return left < tile_groups[axis] * group ? left : tile_groups[axis] * group;
  }

  /// The same for a thread's `g`th group.
  [[nodiscard]] __device__ int rows_in_group(const coordinates<Rank>& corner, const seat& me,
                                             int axis, int g) const {
    const int left =
        rows_in_tile(corner, axis) - (me.along[axis] + g * layout.threads[axis]) * group;
    return left < 0 ? 0 : left < group ? left : group;
  }

  /// The pairs of a thread's `row`th group on axis 1 and its `column`th on axis 0.
  [[nodiscard]] __device__ pair_patch<Rank> patch_at(const coordinates<Rank>& corner,
                                                     const seat& me, int row, int column) const {
    constexpr unsigned firsts = pair_patch<Rank>::everything / low_bits(group);
    pair_patch<Rank> at{corner, firsts * low_bits(rows_in_group(corner, me, 0, column)) &
                                    low_bits(group * rows_in_group(corner, me, 1, row))};
    if (at.live != 0) {
      at.corner.along[0] += me.along[0] + column * layout.threads[0];
      at.corner.along[1] += me.along[1] + row * layout.threads[1];
    }
    return at;
  }

  DEVARRAY_HOST_DEVICE static constexpr unsigned low_bits(int count) { return ~(~0U << count); }

  pairs_layout layout;
  mixed_radix<unsigned, Rank - 1> tiles;
  unsigned turns;
  int tile_groups[2];
  int extents[2];  ///< In rows.
  index_t terms;
  int side_on_axis_0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

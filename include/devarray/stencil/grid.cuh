// Where a stencil's cells are, and what lies past their edges.
#pragma once

#include <devarray/core/boundary.cuh>
#include <devarray/core/layout.cuh>

#include <algorithm>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int max_radius = 4;

template <class T>
DEVARRAY_HOST_DEVICE constexpr T clamped(T value, T least, T most) {
  return value < least ? least : value > most ? most : value;
}

/// Selects, with no branch.
template <class T>
__device__ void set_if(bool wanted, T& cell, const T& value) {
  cell = wanted ? T(value) : T(cell);
}

/// The cells from `begin` up to `end`.
template <int N>
struct box {
  [[nodiscard]] shape<N> extents() const {
    shape<N> result;
    for (int axis = 0; axis < N; ++axis)
      result[axis] = std::max<index_t>(end[axis] - begin[axis], 0);
    return result;
  }
  [[nodiscard]] index_t size() const { return extents().size(); }

  /// Its part from `first` up to `last` along the first axis.
  [[nodiscard]] box rows(index_t first, index_t last) const {
    box part = *this;
    part.begin[0] = first;
    part.end[0] = last;
    return part;
  }

  indices<N> begin;
  indices<N> end;
};

struct fixed_boundary {};

/// A boundary, less any constants, as a value. One kernel serves them all.
struct boundary_kind {
  boundary_kind(folding rule) : fold(rule) {}
  boundary_kind(fixed_boundary /*tag*/) : is_fixed(true) {}
  template <class T>
  boundary_kind(const constant_boundary<T>& /*values*/) : is_constant(true) {}

  [[nodiscard]] DEVARRAY_HOST_DEVICE bool wraps() const { return fold == folding::wrap; }

  /// A cell outside copies one near it, and so can't be stepped by the rule.
  [[nodiscard]] DEVARRAY_HOST_DEVICE bool mirrors() const {
    return !wraps() && !is_constant && !is_fixed;
  }

  folding fold = folding::edge;
  bool is_constant = false;
  bool is_fixed = false;
};

/// One axis of a grid. Every boundary comes down to a few numbers, so that no kernel branches on
/// it. An `Index` of 32 bits is for extents up to `INT32_MAX / 2`.
class grid_axis {
 public:
  grid_axis() = default;

  /// Memory has the cells from `first` up to `last`. If those aren't the whole of a wrapped axis,
  /// they include their own copy of any cell outside that is needed.
  grid_axis(index_t extent, index_t first, index_t last, boundary_kind kind, int radius)
      : extent_(extent),
        period_(kind.wraps() ? extent : 0),
        held_period_(first == 0 && last == extent ? period_ : 0),
        first_held_(first),
        last_held_(last - 1),
        rim_(kind.wraps()    ? -far
             : kind.is_fixed ? radius
                             : 0),
        constants_(kind.is_constant ? 0 : far) {
    for (int side = 0; side < 2 && extent > 0; ++side) {
      index_t sources[max_radius];
      for (int k = 0; k < max_radius; ++k) {
        const index_t i = side == 0 ? -1 - k : extent + k;
        sources[k] = held_period_ != period_ ? i : folded(kind.fold, i, extent);
      }
      ghosts_[side].least = *std::min_element(sources, sources + max_radius);
      for (int k = 0; k < max_radius; ++k)
        ghosts_[side].nibbles |= static_cast<unsigned>(sources[k] - ghosts_[side].least) << 4 * k;
    }
  }

  [[nodiscard]] DEVARRAY_HOST_DEVICE index_t extent() const { return extent_; }

  /// Past the last cell that is both in memory and in the grid.
  [[nodiscard]] __device__ index_t held_end() const { return ::min(last_held_ + 1, extent_); }

  /// A tile of `size` cells has all of the axis, and needs no halo on it.
  [[nodiscard]] __device__ bool is_covered_by(index_t size) const { return size == held_period_; }

  /// The first cell that the rule is applied to. As many at the other end are left out.
  [[nodiscard]] __device__ int rim() const { return rim_; }

  template <std::signed_integral Index>
  [[nodiscard]] __device__ bool moves(Index i) const {
    return (i >= rim_) & (i < static_cast<Index>(extent_ - rim_));
  }

  /// Whether `i` is outside a constant boundary.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ bool is_before(Index i) const {
    return i < -constants_;
  }
  template <std::signed_integral Index>
  [[nodiscard]] __device__ bool is_after(Index i) const {
    return i >= static_cast<Index>(extent_ + constants_);
  }

  /// Where to read for `i`, which is below the extent, and at most `max_radius` below 0.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ Index read_before(Index i) const {
    return i < 0 ? static_cast<Index>(ghosts_[0].at(-1 - i)) : i;
  }

  /// The same for an `i` that isn't negative, and may be past the end.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ Index read_after(Index i) const {
    return i >= static_cast<Index>(extent_) ? static_cast<Index>(ghosts_[1].at(i - extent_)) : i;
  }

  /// The position of a halo's cell. It is always in the grid, and right where that matters.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ Index position(Index i) const {
    return fold(i, period_, 0, extent_ - 1);
  }

  /// Where to load a halo's cell from. It is always in memory.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ Index place(Index i) const {
    return fold(i, held_period_, first_held_, last_held_);
  }

 private:
  static constexpr int far = 1 << 20;  ///< Further outside than any halo.

  /// The cells that those past one edge stand for. They are close together, so a shift finds
  /// one, where a table would need memory.
  struct ghost_cells {
    [[nodiscard]] __device__ index_t at(index_t k) const {
      return least + (nibbles >> 4 * static_cast<unsigned>(k) & 15U);
    }

    index_t least = 0;
    unsigned nibbles = 0;
  };

  template <class Index>
  [[nodiscard]] __device__ Index fold(Index i, index_t period, index_t least, index_t most) const {
    const auto turn = static_cast<Index>(period);
    i += (i < 0 ? turn : 0) - (i >= turn ? turn : 0);
    return ::max(::min(i, static_cast<Index>(most)), static_cast<Index>(least));
  }

  index_t extent_ = 0;
  index_t period_ = 0;  ///< 0 unless it wraps.
  index_t held_period_ = 0;
  index_t first_held_ = 0;
  index_t last_held_ = 0;
  int rim_ = 0;
  int constants_ = 0;  ///< How far outside they begin.
  ghost_cells ghosts_[2];
};

template <int N>
struct grid {
  grid(const shape<N>& whole, const box<N>& in_memory, boundary_kind kind, int radius)
      : boundary(kind) {
    for (int k = 0; k < N; ++k)
      axes[k] = {whole[k], in_memory.begin[k], in_memory.end[k], kind, radius};
  }

  [[nodiscard]] shape<N> extents() const {
    shape<N> whole;
    for (int k = 0; k < N; ++k) whole[k] = axes[k].extent();
    return whole;
  }

  [[nodiscard]] __device__ const grid_axis& operator[](int axis) const { return axes[axis]; }

  grid_axis axes[N];
  boundary_kind boundary;
};

/// An array, as a kernel addresses it by the grid's own indices.
template <class T, int N>
struct field {
  template <std::signed_integral Index = index_t>
  [[nodiscard]] __device__ T* find(const indices<N>& at) const {
    return origin + static_cast<Index>(strided_offset(at, strides));
  }

  T* origin;
  indices<N> strides;
};

/// The same array, for a compiler that is to know its last stride.
template <class T, int N>
__device__ field<T, N> with_dense_rows(field<T, N> array) {
  array.strides[N - 1] = 1;
  return array;
}

/// A constant boundary's values, before and after each axis. In a corner, the last axis wins.
template <class T, int N>
struct side_values {
  /// Whether `i` is outside such a boundary. If so, it sets `value`.
  template <std::signed_integral Index>
  __device__ bool overrule(T& value, const grid<N>& over, int axis, Index i) const {
    set_if(over[axis].is_before(i), value, before[axis]);
    set_if(over[axis].is_after(i), value, after[axis]);
    return over[axis].is_before(i) || over[axis].is_after(i);
  }

  T before[N];
  T after[N];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Where a stencil's cells are, and what lies past their edges.
#pragma once

#include <devarray/core/layout.cuh>
#include <devarray/core/boundary.cuh>

#include <algorithm>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int max_radius = 4;

template <class T>
DEVARRAY_HOST_DEVICE constexpr T clamped(T value, T least, T most) {
  return value < least ? least : value > most ? most : value;
}

/// The cells from `begin` up to `end`.
template <int N>
struct box {
  [[nodiscard]] shape<N> extents() const {
    shape<N> result;
    for (int axis = 0; axis < N; ++axis) result[axis] = std::max<index_t>(end[axis] - begin[axis], 0);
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
  [[nodiscard]] DEVARRAY_HOST_DEVICE bool mirrors() const { return !wraps() && !is_constant && !is_fixed; }

  folding fold = folding::edge;
  bool is_constant = false;
  bool is_fixed = false;
};

template <int N>
class grid {
 public:
  /// `in_memory` is the whole, or a range of rows. Where the boundary wraps, that range holds
  /// its own copy of any row outside that is needed.
  grid(const shape<N>& whole, const box<N>& in_memory, boundary_kind kind, int radius)
      : extents(whole), held(in_memory), boundary(kind), rim(kind.is_fixed ? radius : 0) {
    if (whole.size() == 0) return;
    for (int side = 0; side < 2 * N; ++side) {
      const int axis = side / 2;
      index_t sources[max_radius];
      for (int k = 0; k < max_radius; ++k) {
        const index_t i = side % 2 == 0 ? -1 - k : whole[axis] + k;
        sources[k] = kind.wraps() && !holds_just(axis) ? i : folded(kind.fold, i, whole[axis]);
      }
      ghosts_[side].least = *std::min_element(sources, sources + max_radius);
      for (int k = 0; k < max_radius; ++k)
        ghosts_[side].nibbles |= static_cast<unsigned>(sources[k] - ghosts_[side].least) << 4 * k;
    }
  }

  /// Memory has the whole axis, and no more.
  [[nodiscard]] DEVARRAY_HOST_DEVICE bool holds_just(int axis) const {
    return held.begin[axis] == 0 && held.end[axis] == extents[axis];
  }

  /// Where to read for `i`, which is below the extent, and at most `max_radius` below 0.
  [[nodiscard]] __device__ index_t read_before(int axis, index_t i) const {
    return i < 0 ? ghosts_[2 * axis].at(-1 - i) : i;
  }

  /// The same for an `i` that isn't negative, and may be past the end.
  [[nodiscard]] __device__ index_t read_after(int axis, index_t i) const {
    return i >= extents[axis] ? ghosts_[2 * axis + 1].at(i - extents[axis]) : i;
  }

  /// The position of a halo's cell. It is always in the grid, and right where that matters.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ Index position(int axis, Index i) const {
    const auto extent = static_cast<Index>(extents[axis]);
    if (boundary.wraps()) i += i < 0 ? extent : i >= extent ? -extent : 0;
    return clamped<Index>(i, 0, extent - 1);
  }

  /// The same, where the boundary is known to wrap.
  [[nodiscard]] __device__ int wrapped(int axis, int i) const {
    const auto extent = static_cast<unsigned>(extents[axis]);
    const auto own = static_cast<unsigned>(i);
    return static_cast<int>(::min(::min(own, own + extent), ::min(own - extent, extent - 1)));
  }

  /// Where to load a halo's cell from. It is always in memory.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ Index place(int axis, Index i) const {
    if (axis > 0 || holds_just(axis)) return position(axis, i);
    return clamped(i, static_cast<Index>(held.begin[axis]), static_cast<Index>(held.end[axis] - 1));
  }

  /// Whether the rule is applied there, as far as this axis goes.
  template <std::signed_integral Index>
  [[nodiscard]] __device__ bool moves(int axis, Index i) const {
    return boundary.wraps() || (i >= rim && i < static_cast<Index>(extents[axis]) - rim);
  }

  shape<N> extents;
  box<N> held;
  boundary_kind boundary;
  int rim;  ///< The cells at each edge that keep their values.

 private:
  /// The cells that those past one edge stand for. They are close together, so a shift finds
  /// one, where a table would need memory.
  struct ghost_cells {
    [[nodiscard]] __device__ index_t at(index_t k) const {
      return least + (nibbles >> 4 * static_cast<unsigned>(k) & 15U);
    }

    index_t least = 0;
    unsigned nibbles = 0;
  };

  ghost_cells ghosts_[2 * N];
};

/// An array, as a kernel addresses it by the grid's own indices.
template <class T, int N>
struct field {
  [[nodiscard]] __device__ T* find(const indices<N>& at) const { return origin + strided_offset(at, strides); }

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
  T before[N];
  T after[N];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Where an array's elements lie, and the arithmetic of looking at them another way.
#pragma once

#include <devarray/core/axis.cuh>
#include <devarray/core/byte_span.cuh>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

namespace devarray::inline DEVARRAY_ABI::detail {

template <int N>
struct layout {
  shape<N> extents;
  indices<N> strides;
  index_t offset = 0;  ///< Of the first element, from the start of the storage.

  static layout contiguous(const shape<N>& extents) { return {extents, c_strides(extents)}; }

  [[nodiscard]] bool is_contiguous() const {
    const indices<N> expected = c_strides(extents);
    for (int axis = 0; axis < N; ++axis) {
      if (extents[axis] > 1 && strides[axis] != expected[axis]) return extents.size() == 0;
    }
    return true;
  }

  /// Whether two positions surely share an element, as in a broadcast array or a sliding window.
  [[nodiscard]] bool repeats_elements() const {
    for (int a = 0; a < N; ++a) {
      if (extents[a] > 1 && strides[a] == 0) return extents.size() > 0;
      for (int b = 0; b < a; ++b) {
        if (extents[a] > 1 && extents[b] > 1 && meet(a, b)) return extents.size() > 0;
      }
    }
    return false;
  }

  /// Whether some steps along one axis go as far as some along the other.
  [[nodiscard]] bool meet(int a, int b) const {
    const index_t first = std::abs(strides[a]);
    const index_t second = std::abs(strides[b]);
    if (first >= second * extents[b] || second >= first * extents[a]) return false;
    const index_t common = std::gcd(first, second);
    return second / common < extents[a] && first / common < extents[b];
  }

  /// From the lowest element to the end of the highest, given the address of the first.
  template <class T>
  [[nodiscard]] byte_span span(const T* first) const {
    if (first == nullptr || extents.size() == 0) return {};
    index_t below = 0;
    index_t above = 1;
    for (int axis = 0; axis < N; ++axis) {
      (strides[axis] < 0 ? below : above) += (extents[axis] - 1) * strides[axis];
    }
    return {reinterpret_cast<std::uintptr_t>(first + below),
            reinterpret_cast<std::uintptr_t>(first + above)};
  }
};

/// Throws `shape_error` unless an array of this shape can exist.
template <int N>
std::size_t checked_bytes(const shape<N>& extents, std::size_t element_size,
                          const call_site& where) {
  auto bytes = static_cast<index_t>(element_size);
  for (const index_t extent : extents) {
    if (extent < 0) throw shape_error(concat("shape ", extents, " has a negative extent"), where);
    if (__builtin_mul_overflow(bytes, std::max<index_t>(extent, 1), &bytes)) {
      throw shape_error(concat("shape ", extents, " is too large: its size overflows 63 bits"),
                        where);
    }
  }
  return static_cast<std::size_t>(extents.size()) * element_size;
}

template <int N>
layout<N> permuted(const layout<N>& from, const indices<N>& order, const call_site& where) {
  layout<N> to = from;
  axis_set<N, N>::of(order, where);
  for (int axis = 0; axis < N; ++axis) {
    const int source = checked_axis(order[axis], N, where);
    to.extents[axis] = from.extents[source];
    to.strides[axis] = from.strides[source];
  }
  return to;
}

template <int N>
layout<N> transposed(const layout<N>& from) {
  indices<N> order;
  for (int axis = 0; axis < N; ++axis) order[axis] = N - 1 - axis;
  return permuted(from, order, {});
}

template <int N>
layout<N> flipped(layout<N> from, int axis) {
  from.offset += std::max<index_t>(from.extents[axis] - 1, 0) * from.strides[axis];
  from.strides[axis] = -from.strides[axis];
  return from;
}

template <int N>
layout<N> flipped(layout<N> from) {
  for (int axis = 0; axis < N; ++axis) from = flipped(from, axis);
  return from;
}

/// `wanted` with its one -1, if it has any, worked out.
template <int N, int M>
shape<M> resolved_shape(const shape<N>& from, const shape<M>& wanted, const call_site& where) {
  shape<M> result = wanted;
  const auto unknown =
      static_cast<int>(std::find(wanted.begin(), wanted.end(), -1) - wanted.begin());
  const bool has_unknown = M > 0 && unknown < M;
  if (has_unknown) result[unknown] = 1;
  const bool valid = std::none_of(result.begin(), result.end(), [](index_t n) { return n < 0; });
  const auto known = valid ? static_cast<index_t>(checked_bytes(result, 1, where)) : 0;
  if (has_unknown && known > 0) result[unknown] = from.size() / known;
  if (!valid || result.size() != from.size() || (has_unknown && known == 0)) {
    throw shape_error(concat("can't reshape ", from, " into ", wanted), where);
  }
  return result;
}

/// Nothing if the elements would have to move. The sizes must be equal.
template <int N, int M>
std::optional<layout<M>> reshaped_in_place(const layout<N>& from, const shape<M>& extents) {
  auto to = layout<M>::contiguous(extents);
  to.offset = from.offset;
  if (from.is_contiguous()) return to;

  // From the last axis up, new axes are cut from a run of evenly spaced elements. A run grows by
  // the next old axis only if that carries on with the same spacing.
  int old_axis = N;
  index_t run = 1;
  index_t stride = 1;
  for (int axis = M - 1; axis >= 0; --axis) {
    while (run % to.extents[axis] != 0) {
      if (from.extents[--old_axis] == 1) continue;
      if (run == 1) stride = from.strides[old_axis];
      if (from.strides[old_axis] != run * stride) return std::nullopt;
      run *= from.extents[old_axis];
    }
    to.strides[axis] = stride;
    stride *= to.extents[axis];
    run /= to.extents[axis];
  }
  return to;
}

template <int N, int M>
layout<M> reshaped(const layout<N>& from, const shape<M>& wanted, const call_site& where) {
  if (const auto to = reshaped_in_place(from, resolved_shape(from.extents, wanted, where)))
    return *to;
  throw shape_error(concat("reshaping ", from.extents, " with strides ", from.strides, " into ",
                           wanted, " needs a copy: call copy() first"),
                    where);
}

template <int N>
layout<N + 1> with_axis(const layout<N>& from, int added, const call_site& where) {
  shape<N + 1> extents;
  for (int axis = 0, old = 0; axis <= N; ++axis) {
    extents[axis] = axis == added ? 1 : from.extents[old++];
  }
  return reshaped(from, extents, where);
}

template <int N>
layout<N - 1> without_axis(const layout<N>& from, int dropped, const call_site& where) {
  if (from.extents[dropped] != 1) {
    throw shape_error(
        concat("can't squeeze axis ", dropped, " of shape ", from.extents, ": it isn't 1"), where);
  }
  shape<N - 1> extents;
  for (int axis = 0; axis < N - 1; ++axis) extents[axis] = from.extents[axis + (axis >= dropped)];
  return reshaped(from, extents, where);
}

/// The `k`th diagonal of the last two axes, in their place.
template <int N>
layout<N - 1> diagonal_of(const layout<N>& from, index_t k) {
  k = std::clamp(k, -from.extents[-2], from.extents[-1]);
  const index_t row = std::max<index_t>(-k, 0);
  const index_t column = std::max<index_t>(k, 0);
  layout<N - 1> to{{}, {}, from.offset + row * from.strides[-2] + column * from.strides[-1]};
  for (int axis = 0; axis < N - 2; ++axis) {
    to.extents[axis] = from.extents[axis];
    to.strides[axis] = from.strides[axis];
  }
  to.extents[-1] = std::min(from.extents[-2] - row, from.extents[-1] - column);
  to.strides[-1] = from.strides[-2] + from.strides[-1];
  return to;
}

template <int N, int M>
layout<M> broadcast(const layout<N>& from, const shape<M>& extents, const call_site& where) {
  static_assert(M >= N, "broadcasting can't drop axes: the target's rank is too low");
  layout<M> to{extents, {}, from.offset};
  for (int axis = 0; axis < N; ++axis) {
    if (from.extents[axis] == extents[M - N + axis]) {
      to.strides[M - N + axis] = from.strides[axis];
    } else if (from.extents[axis] != 1) {
      throw shape_error(concat("can't broadcast shape ", from.extents, " to ", extents), where);
    }
  }
  return to;
}

template <int N>
void require_distinct_elements(const layout<N>& out, const call_site& where) {
  if (!out.repeats_elements()) return;
  for (int axis = 0; axis < N; ++axis) {
    if (out.extents[axis] > 1 && out.strides[axis] == 0) {
      throw shape_error(concat("can't write to a broadcast array: axis ", axis, " of shape ",
                               out.extents, " repeats one element"),
                        where);
    }
  }
  throw shape_error(concat("can't write to shape ", out.extents, " with strides ", out.strides,
                           ": its elements overlap"),
                    where);
}

/// The axes of `a`, and then those of `b`.
template <int N, int M>
shape<N + M> joined_shape(const shape<N>& a, const shape<M>& b) {
  shape<N + M> result;
  for (int axis = 0; axis < N + M; ++axis) result[axis] = axis < N ? a[axis] : b[axis - N];
  return result;
}

/// `Count` of a shape's axes, from `first`.
template <int Count, int N>
shape<Count> part_of(const shape<N>& extents, int first = 0) {
  shape<Count> result;
  for (int axis = 0; axis < Count; ++axis) result[axis] = extents[first + axis];
  return result;
}

/// The shape that NumPy's broadcasting gives two shapes.
template <int N, int M>
auto common_shape(const shape<N>& a, const shape<M>& b, const call_site& where) {
  constexpr int rank = std::max(N, M);
  shape<rank> result;
  for (int back = 1; back <= rank; ++back) {
    const index_t from_a = back <= N ? a[N - back] : 1;
    const index_t from_b = back <= M ? b[M - back] : 1;
    if (from_a != from_b && from_a != 1 && from_b != 1) {
      throw shape_error(concat("shapes ", a, " and ", b, " can't be broadcast together"), where);
    }
    result[rank - back] = from_a == 1 ? from_b : from_a;
  }
  return result;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

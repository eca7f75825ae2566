// NumPy's functions that move elements about. Each gives an expression, which fuses.
#pragma once

#include <devarray/expr/operators.cuh>
#include <devarray/expr/table.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// Division of an index by an extent, which may be 0 if there is no index to divide.
struct index_divisor {
  index_divisor() = default;
  explicit index_divisor(index_t by) : by_(std::uint64_t(std::max<index_t>(by, 1))) {}

  [[nodiscard]] __device__ index_t quotient(index_t i) const {
    return index_t(by_.quotient(std::uint64_t(i)));
  }
  [[nodiscard]] __device__ index_t remainder(index_t i) const {
    return i - quotient(i) * index_t(by_.value);
  }

 private:
  divisor<std::uint64_t> by_;
};

// Each of these gives the source's index for one of the result's.

struct rolled_index {
  rolled_index() = default;
  rolled_index(index_t shift, index_t length)
      : back(length > 0 ? (shift % length + length) % length : 0), extent(length) {}
  __device__ index_t operator()(index_t i) const { return i < back ? i - back + extent : i - back; }

  index_t back;
  index_t extent;
};

struct repeated_index {
  __device__ index_t operator()(index_t i) const { return count.quotient(i); }
  index_divisor count;
};

template <class Index>
struct reindex_fn {
  template <class Table>
  __device__ typename Table::value_type operator()(const Table& table, index_t i) const {
    return table(source_of(i));
  }

  Index source_of;
};

/// The same, with indices that count all the elements in C order.
template <class Index, int N>
struct flat_reindex_fn {
  flat_reindex_fn(const Index& index, const shape<N>& from) : source_of(index) {
    for (int axis = 0; axis < N; ++axis) extents[axis] = index_divisor(from[axis]);
  }

  template <class Table>
  __device__ typename Table::value_type operator()(const Table& table, index_t i) const {
    indices<N> index;
    index_t rest = source_of(i);
    for (int axis = N - 1; axis > 0; --axis) {
      index[axis] = extents[axis].remainder(rest);
      rest = extents[axis].quotient(rest);
    }
    if constexpr (N > 0) index[0] = rest;
    return table(index);
  }

  Index source_of;
  index_divisor extents[N + 1];
};

template <int N>
struct tile_fn {
  template <class Table, std::same_as<index_t>... Places>
  __device__ typename Table::value_type operator()(const Table& table, Places... places) const {
    const indices<sizeof...(Places)> place(places...);
    indices<N> index;
    for (int axis = 0; axis < N; ++axis) index[axis] = extents[axis].remainder(place[axis - N]);
    return table(index);
  }

  index_divisor extents[N + 1];
};

template <int N>
struct roll_fn {
  template <class Table, std::same_as<index_t>... Places>
  __device__ typename Table::value_type operator()(const Table& table, Places... places) const {
    indices<N> index(places...);
    for (int axis = 0; axis < N; ++axis) index[axis] = along[axis](index[axis]);
    return table(index);
  }

  rolled_index along[N];
};

/// Bool has no subtraction, so its differences say where it changes.
struct difference_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE auto operator()(T later, T earlier) const {
    return std::conditional_t<std::same_as<T, bool>, not_equal_fn, subtract_fn>()(later, earlier);
  }
};

struct triangle_fn {
  template <number T>
  DEVARRAY_HOST_DEVICE T operator()(T value, index_t outside_by) const {
    return outside_by > 0 ? T() : value;
  }
};

/// Zeroes the elements whose `side * (column - row - k)` is positive.
template <on_device X>
auto triangle(X&& x, index_t k, int side, const call_site& where) {
  static_assert(rank_of<X> >= 2, "tril and triu take a matrix, or a stack of them");
  const auto extents = x.shape();
  indices<rank_of<X>> steps;
  steps[-1] = side;
  steps[-2] = -side;
  const index_t first = -side * std::clamp(k, -extents[-2], extents[-1]);
  return to_expression(combine(where, triangle_fn(), as_term(std::forward<X>(x), where),
                               counting_term(extents, steps, first)));
}

inline index_t repeated_extent(index_t extent, index_t count, const call_site& where) {
  if (count < 0) throw shape_error(concat("the number of repeats is negative: ", count), where);
  return static_cast<index_t>(checked_bytes(shape<2>(extent, count), 1, where));
}

}  // namespace detail

/// Moves each element `shift` places along the axis. Those that leave one end come in at the other.
template <detail::on_device X>
[[nodiscard]] auto roll(X&& x, detail::any_index shift, axis along,
                        const detail::call_site& where = detail::call_site::current()) {
  const auto extents = x.shape();
  const int k = detail::checked_axis(along.number(), extents.rank(), where);
  return detail::along_axis(detail::reindex_fn<detail::rolled_index>{{shift.value, extents[k]}},
                            detail::as_term(std::forward<X>(x), where), k, extents, where);
}

/// Along several axes, by a shift for each.
template <detail::on_device X, int Count>
[[nodiscard]] auto roll(X&& x, const std::type_identity_t<indices<Count>>& shifts,
                        const axes<Count>& along,
                        const detail::call_site& where = detail::call_site::current()) {
  const auto extents = x.shape();
  indices<detail::rank_of<X>> total;
  for (int k = 0; k < Count; ++k) {
    const int moved = detail::checked_axis(along.numbers()[k], extents.rank(), where);
    total[moved] += shifts[k] % std::max<index_t>(extents[moved], 1);
  }
  detail::roll_fn<detail::rank_of<X>> source_of;
  for (int k = 0; k < extents.rank(); ++k) source_of.along[k] = {total[k], extents[k]};
  return detail::by_indices(source_of, detail::as_term(std::forward<X>(x), where), extents, where);
}

/// With no axis, through all the elements in C order.
template <detail::on_device X>
[[nodiscard]] auto roll(X&& x, detail::any_index shift,
                        const detail::call_site& where = detail::call_site::current()) {
  const auto extents = x.shape();
  return detail::along_all_axes(
      detail::flat_reindex_fn(detail::rolled_index(shift.value, extents.size()), extents),
      detail::as_term(std::forward<X>(x), where), extents, where,
      detail::counting_term(extents, detail::c_strides(extents)));
}

/// Each element `count` times in a row, along the axis.
template <detail::on_device X>
[[nodiscard]] auto repeat(X&& x, detail::any_index count, axis along,
                          const detail::call_site& where = detail::call_site::current()) {
  auto extents = x.shape();
  const int k = detail::checked_axis(along.number(), extents.rank(), where);
  extents[k] = detail::repeated_extent(extents[k], count.value, where);
  return detail::along_axis(
      detail::reindex_fn<detail::repeated_index>{{detail::index_divisor(count.value)}},
      detail::as_term(std::forward<X>(x), where), k, extents, where);
}

/// With no axis, the result has rank 1.
template <detail::on_device X>
[[nodiscard]] auto repeat(X&& x, detail::any_index count,
                          const detail::call_site& where = detail::call_site::current()) {
  const detail::flat_reindex_fn source_of(
      detail::repeated_index{detail::index_divisor(count.value)}, x.shape());
  const shape<1> result(detail::repeated_extent(x.shape().size(), count.value, where));
  return detail::along_all_axes(source_of, detail::as_term(std::forward<X>(x), where), result,
                                where, detail::index_term(result, 0));
}

/// The whole of `x`, `counts[k]` times along axis `k`. Both line up from the last axis.
template <detail::on_device X, detail::shape_like S>
[[nodiscard]] auto tile(X&& x, const S& counts,
                        const detail::call_site& where = detail::call_site::current()) {
  constexpr int rank = detail::rank_of<X>;
  constexpr int given = detail::rank_of_shape<S>;
  detail::tile_fn<rank> source_of;
  shape<std::max(rank, given)> result;
  for (int back = 1; back <= result.rank(); ++back) {
    const index_t extent = back <= rank ? x.shape()[-back] : 1;
    if (back <= rank) source_of.extents[rank - back] = detail::index_divisor(extent);
    result[-back] =
        detail::repeated_extent(extent, back <= given ? detail::to_shape(counts)[-back] : 1, where);
  }
  return detail::by_indices(source_of, detail::as_term(std::forward<X>(x), where), result, where);
}

template <detail::on_device X, int M>
[[nodiscard]] auto tile(X&& x, const detail::braced_shape<M>& counts,
                        const detail::call_site& where = detail::call_site::current()) {
  return devarray::tile(std::forward<X>(x), detail::to_shape(counts), where);
}

/// Each element less the one before it, along the axis, which becomes shorter by one.
template <detail::on_device X>
[[nodiscard]] auto diff(X&& x, axis along = axis(-1),
                        const detail::call_site& where = detail::call_site::current()) {
  const int k = detail::checked_axis(along.number(), detail::rank_of<X>, where);
  const auto whole = detail::as_term(std::forward<X>(x), where);
  const auto shifted = [&](index_t by) {
    return detail::viewed<detail::shifting_view>(whole, where, [&](auto part) {
      part.extents[k] = std::max<index_t>(part.extents[k] - 1, 0);
      part.offset += by * part.strides[k];
      return part;
    });
  };
  return detail::apply_ufunc<detail::difference_fn>(where, shifted(1), shifted(0));
}

/// `diff<2>(x)` is `diff(diff(x))`.
template <int Order, detail::on_device X>
  requires(Order > 0)
[[nodiscard]] auto diff(X&& x, axis along = axis(-1),
                        const detail::call_site& where = detail::call_site::current()) {
  if constexpr (Order == 1) {
    return devarray::diff(std::forward<X>(x), along, where);
  } else {
    return devarray::diff<Order - 1>(devarray::diff(std::forward<X>(x), along, where), along,
                                     where);
  }
}

/// Zeros above the `k`th diagonal of the last two axes.
template <detail::on_device X>
[[nodiscard]] auto tril(X&& x, detail::any_index k = 0,
                        const detail::call_site& where = detail::call_site::current()) {
  return detail::triangle(std::forward<X>(x), k.value, 1, where);
}

/// Zeros below it.
template <detail::on_device X>
[[nodiscard]] auto triu(X&& x, detail::any_index k = 0,
                        const detail::call_site& where = detail::call_site::current()) {
  return detail::triangle(std::forward<X>(x), k.value, -1, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

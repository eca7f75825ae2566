#pragma once

#include <devarray/core/boundary.cuh>
#include <devarray/expr/operators.cuh>
#include <devarray/expr/table.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// `2`, `{1, 2}` or `{{0, 0}, {1, 2}}`.
struct pad_widths {
  pad_widths(integer auto both) : each(saturated(both)) {}
  pad_widths(integer auto before, integer auto after) : each(saturated(before), saturated(after)) {}
  pad_widths(std::initializer_list<indices<2>> pairs) : each(pairs) {}

  sides<index_t> each;
};

template <class T, int N>
struct constant_margin {
  template <class Value>
  constant_margin(const constant_boundary<Value>& given, const call_site& where) {
    require_implicit<Value, T>();
    for (int k = 0; k < 2 * N; ++k) {
      held.values[k] = checked_scalar<T>(given.values.of(k / 2, k % 2 != 0, N, where), where);
    }
  }

  /// The table at `index`, which may be outside `extents`.
  template <class Table>
  __device__ T read(const Table& table, const indices<N>& index, const shape<N>& extents) const {
    if (is_inside(index, extents)) return table(index);
    T value = held.values[0];
    for (int axis = 0; axis < N; ++axis) {
      if (index[axis] < 0) value = held.values[2 * axis];
      if (index[axis] >= extents[axis]) value = held.values[2 * axis + 1];
    }
    return value;
  }

  uninitialised<T, 2 * N> held;
};

template <class = void>
__device__ __attribute__((noinline)) index_t fold_outside(folding rule, index_t i, index_t extent) {
  return folded(rule, i, extent);
}

template <int N>
struct folding_margin {
  template <class Table>
  __device__ typename Table::value_type read(const Table& table, indices<N> index,
                                             const shape<N>& extents) const {
    for (int axis = 0; axis < N; ++axis) {
      if (std::uint64_t(index[axis]) < std::uint64_t(extents[axis])) continue;
      index[axis] = fold_outside(rule, index[axis], extents[axis]);
    }
    return table(index);
  }

  folding rule;
};

template <class T, int N, class Value>
constant_margin<T, N> margin_of(const constant_boundary<Value>& given, const call_site& where) {
  return {given, where};
}

template <class T, int N>
folding_margin<N> margin_of(folding rule, const call_site& /*where*/) {
  return {rule};
}

template <class Margin, int N>
struct pad_fn {
  template <class Table, std::same_as<index_t>... Places>
  __device__ typename Table::value_type operator()(const Table& table, Places... places) const {
    indices<N> index(places...);
    for (int axis = 0; axis < N; ++axis) index[axis] -= before[axis];
    return margin.read(table, index, extents);
  }

  Margin margin;
  indices<N> before;
  shape<N> extents;
};

template <class X>
concept has_axes = on_device<X> && rank_of<X> > 0;

}  // namespace detail

/// `np.pad`, as an expression that fuses. `widths` is `2` for every side, `{before, after}` for
/// every axis, or a pair for each. Throws `shape_error` for a negative width, or an empty axis to
/// repeat.
template <detail::has_axes X, class Boundary = detail::constant_boundary<bool>>
[[nodiscard]] auto pad(X&& x, const detail::pad_widths& widths, const Boundary& outside = {{false}},
                       const detail::call_site& where = detail::call_site::current()) {
  constexpr int rank = detail::rank_of<X>;
  const shape<rank> extents = x.shape();
  indices<rank> before;
  shape<rank> result;
  for (int k = 0; k < rank; ++k) {
    before[k] = widths.each.of(k, false, rank, where);
    const index_t after = widths.each.of(k, true, rank, where);
    if (std::min(before[k], after) < 0 || std::max(before[k], after) > INT64_MAX / 4) {
      throw shape_error(detail::concat("can't pad axis ", k, " by ", indices(before[k], after)),
                        where);
    }
    result[k] = before[k] + extents[k] + after;
    if (std::same_as<Boundary, detail::folding> && extents[k] == 0 && result[k] > 0) {
      throw shape_error(detail::concat("axis ", k, " of shape ", extents,
                                       " is empty, so only a constant can pad it"),
                        where);
    }
  }
  const auto margin = detail::margin_of<detail::value_t<X>, rank>(outside, where);
  return detail::by_indices(
      detail::pad_fn<std::remove_const_t<decltype(margin)>, rank>{margin, before, extents},
      detail::as_term(std::forward<X>(x), where), result, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

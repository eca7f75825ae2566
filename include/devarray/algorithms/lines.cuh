// An array as a matrix, with a row for each of the lines that an algorithm works along.
#pragma once

#include <devarray/algorithms/feed.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
using lines = device_array<T, 2>;

/// The order that puts the chosen axes last, and the matrix's shape.
template <int N>
struct line_order {
  template <int Count, bool Keeps>
  line_order(const shape<N>& extents, const axis_set<N, Count, Keeps>& chosen) {
    for (int axis = 0, kept = 0, moved = N - Count; axis < N; ++axis) {
      order[chosen.has(axis) ? moved++ : kept++] = axis;
      matrix[chosen.has(axis) ? 1 : 0] *= extents[axis];
    }
  }

  indices<N> order;
  shape<2> matrix{1, 1};
};

/// Calls `use(a feed of the lines)`, unless there are no elements.
template <reading How, on_device X, int Count, bool Keeps, class Use>
void with_lines(X&& x, const axis_set<rank_of<X>, Count, Keeps>& chosen, const call_site& where,
                const Use& use) {
  if constexpr (array<X>) access::of(x).require_elements(where);
  const auto [order, matrix] = line_order(x.shape(), chosen);
  auto moved = std::forward<X>(x).permute(order, where);
  constexpr bool merges = Count > 1 || rank_of<X> > Count + 1;
  if (matrix.size() > 0) with_feed<How, merges>(std::move(moved), matrix, where, use);
}

/// A new array that is written as lines along one axis, through a copy if its strides allow no
/// view.
template <class T, int N>
class line_result {
 public:
  line_result(const shape<N>& extents, const axis_set<N, 1>& along, const call_site& where)
      : whole_(extents, where), where_(where) {
    const auto [order, matrix] = line_order(extents, along);
    moved_ = whole_.permute(order, where);
    is_view_ = reshaped_in_place(access::of(moved_).layout, matrix).has_value();
    rows = is_view_ ? moved_.reshape(matrix, where) : lines<T>(matrix, where);
  }

  [[nodiscard]] device_array<T, N> finish() && {
    if (!is_view_) moved_.assign(rows.reshape(moved_.shape(), where_), where_);
    return std::move(whole_);
  }

  lines<T> rows;

 private:
  device_array<T, N> whole_;
  device_array<T, N> moved_;
  bool is_view_;
  call_site where_;
};

/// For a kernel whose blocks take turns through `count` pieces of work.
inline launch_config block_for_each(index_t count, int threads, const call_site& where) {
  return {.grid = std::min<index_t>(count, INT32_MAX), .block = threads, .where = where};
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

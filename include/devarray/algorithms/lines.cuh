// An array as a matrix, with a row for each of the lines that an algorithm works along.
#pragma once

#include <devarray/algorithms/inputs.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
using lines = device_array<T, 2>;

/// The same elements with the chosen axes last, and the matrix's shape.
template <class T, int N, int Count, bool Keeps>
std::pair<layout<N>, shape<2>> line_layout(const handle<T, N>& whole,
                                           const axis_set<N, Count, Keeps>& chosen) {
  indices<N> order;
  shape<2> extents(1, 1);
  for (int axis = 0, kept = 0, moved = N - Count; axis < N; ++axis) {
    order[chosen.has(axis) ? moved++ : kept++] = axis;
    extents[chosen.has(axis) ? 1 : 0] *= whole.layout.extents[axis];
  }
  return {permuted(whole.layout, order, {}), extents};
}

/// It copies only if the strides allow no view.
template <class T, int N, int Count, bool Keeps>
lines<const T> as_lines(const device_array<const T, N>& x, const axis_set<N, Count, Keeps>& chosen,
                        const call_site& where) {
  const auto [moved, extents] = line_layout(access::of(x), chosen);
  return devarray::reshape(access::make<const T>(access::of(x).with(moved)), extents, where);
}

/// A new array like `x`, but for `length` along the axis, which `fill(lines of x, its lines)`
/// writes.
template <class Out, class T, int N, std::invocable<const lines<const T>&, lines<Out>&> Fill>
device_array<Out, N> map_lines(const device_array<const T, N>& x, int along, index_t length,
                               const Fill& fill, const call_site& where) {
  const auto chosen = axis_set<N, 1>::of(along, where);
  shape<N> extents = x.shape();
  extents[along] = length;
  device_array<Out, N> result(extents, where);
  if (result.empty()) return result;

  const auto [moved, matrix] = line_layout(access::of(result), chosen);
  const auto in_place = reshaped_in_place(moved, matrix);
  lines<Out> out =
      in_place ? access::make<Out>(access::of(result).with(*in_place)) : lines<Out>(matrix, where);
  fill(as_lines(x, chosen, where), out);
  if (!in_place) {
    copy_elements(access::of(result).with(moved), access::of(out.reshape(moved.extents, where)),
                  where);
  }
  return result;
}

/// For a kernel whose blocks take turns through `count` pieces of work.
inline launch_config block_for_each(index_t count, int threads, const call_site& where) {
  return {.grid = std::min<index_t>(count, INT32_MAX), .block = threads, .where = where};
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

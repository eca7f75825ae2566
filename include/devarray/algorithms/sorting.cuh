// Sorting in NumPy's order: NaNs come last, and the two zeros are equal.
#pragma once

#include <devarray/algorithms/indexing.cuh>
#include <devarray/algorithms/ordering.cuh>
#include <devarray/algorithms/sort_tiles.cuh>

namespace devarray::inline DEVARRAY_ABI {

enum class sort_order : std::uint8_t { ascending, descending };

namespace detail {

/// The positions in `values` that sort each run of `row` elements.
template <class T>
device_array<index_t> sorting_order(const device_array<const T>& values, index_t row,
                                    const call_site& where) {
  auto order = arange<index_t>(values.size(), where);
  const auto reorder = [&](const auto& keys, int bits) {
    auto next = empty_like(order, where);
    primitives::sort_by_key(access::of(keys), bits, access::of(order), access::of(next), where);
    order = std::move(next);
  };
  if (order.empty()) return order;
  reorder(eval(make_expression(where, sort_key_fn(), values), where), 8 * sizeof(T));
  // A second stable sort, by row, takes the same time for long rows as for short ones.
  if (const auto rows = static_cast<std::uint64_t>(values.size() / row); rows > 1) {
    reorder(eval(astype<std::uint64_t>(order / row), where), int(std::bit_width(rows - 1)));
  }
  return order;
}

// A radix sort puts NaNs with the sign bit first. These two move them last, and cost only their
// launches if there are none.

template <class T>
__global__ void stash_if_nan_leads(view<const T> sorted, view<T> stash, view<index_t, 0> leading) {
  const auto leads = [&](index_t i) {
    return isnan_maths_fn()(sorted[i]) && signbit_maths_fn()(sorted[i]);
  };
  if (grid_thread_rank() == 0) leading() = leads(0) ? partition_point(sorted.size(), leads) : 0;
  if (!leads(0)) return;
  for (const index_t i : grid_stride(sorted.size())) stash[i] = sorted[i];
}

template <class T>
__global__ void rotate_from_stash(view<T> sorted, view<const T> stash,
                                  view<const index_t, 0> leading) {
  if (leading() == 0) return;
  const index_t numbers = sorted.size() - leading();
  for (const index_t i : grid_stride(sorted.size())) {
    sorted[i] = stash[i < numbers ? i + leading() : i - numbers];
  }
}

template <class T>
device_array<T> sort_flat(const device_array<const T>& values, const call_site& where) {
  auto sorted = empty_like(values, where);
  if (sorted.empty()) return sorted;
  primitives::sort_keys(access::of(values), access::of(sorted), where);
  if constexpr (real_float<T>) {
    auto stash = empty_like(values, where);
    device_array<index_t, 0> leading(shape<0>(), where);
    launch(stash_if_nan_leads<T>, saturate(where), sorted, stash, leading);
    launch(rotate_from_stash<T>, saturate(where), sorted, stash, leading);
  }
  return sorted;
}

// Lines too long for a tile go to CUB. A stable descending sort is the mirror image of an ascending
// sort of the mirror image.

template <class T>
void sort_lines(const lines<const T>& in, bool descending, lines<T>& out, const call_site& where) {
  if (in.shape(1) <= network_for<T, false>::tile)
    return sort_in_tiles<false>(in, descending, out, where);
  const auto values = flattened(descending ? in.flip(1) : in, where);
  auto target = descending ? out.flip(1) : out.share();
  if (in.shape(0) == 1) return target.assign(sort_flat(values, where), where);
  target.assign(values[sorting_order(values, in.shape(1), where).reshape(in.shape())], where);
}

/// The lines of `out` may be shorter.
template <class T>
void argsort_lines(const lines<const T>& in, bool descending, lines<index_t>& out,
                   const call_site& where) {
  const index_t length = in.shape(1);
  if (length <= network_for<T, true>::tile) return sort_in_tiles<true>(in, descending, out, where);
  const auto order = sorting_order(flattened(descending ? in.flip(1) : in, where), length, where)
                         .reshape(in.shape());
  const index_t sign = descending ? -1 : 1;
  const auto wanted = (descending ? order.flip(1) : order.share())(_, {0, out.shape(1)});
  out.assign(sign * (wanted % length) + (descending ? length - 1 : 0), where);
}

}  // namespace detail

/// A copy, sorted along the axis. Equal elements keep their order. It doesn't wait.
template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto sort(X&& x, axis along, sort_order order = sort_order::ascending,
                        const detail::call_site& where = detail::call_site::current()) {
  using T = detail::value_t<X>;
  const int k = detail::checked_axis(along.number(), detail::rank_of<X>, where);
  const auto all = detail::evaluated(std::forward<X>(x), where);
  const bool descending = order == sort_order::descending;
  if constexpr (detail::rank_of<X> == 1) {
    if (!descending && all.size() > detail::network_for<T, false>::tile) {
      return detail::sort_flat(detail::flattened(all, where), where);  // It spares a copy.
    }
  }
  const auto fill = [&](const detail::lines<const T>& in, detail::lines<T>& out) {
    detail::sort_lines(in, descending, out, where);
  };
  return detail::map_lines<T>(all, k, all.shape(k), fill, where);
}

/// The indices that sort along the axis.
template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto argsort(X&& x, axis along, sort_order order = sort_order::ascending,
                           const detail::call_site& where = detail::call_site::current()) {
  using T = detail::value_t<X>;
  const int k = detail::checked_axis(along.number(), detail::rank_of<X>, where);
  const auto all = detail::evaluated(std::forward<X>(x), where);
  const bool descending = order == sort_order::descending;
  if constexpr (detail::rank_of<X> == 1) {
    if (!descending && all.size() > detail::network_for<T, true>::tile) {
      return detail::sorting_order(detail::flattened(all, where), all.size(), where);
    }
  }
  const auto fill = [&](const detail::lines<const T>& in, detail::lines<index_t>& out) {
    detail::argsort_lines(in, descending, out, where);
  };
  return detail::map_lines<index_t>(all, k, all.shape(k), fill, where);
}

// With no axis, they take the last.

template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto sort(X&& x, const detail::call_site& where = detail::call_site::current()) {
  return devarray::sort(std::forward<X>(x), axis(-1), sort_order::ascending, where);
}

template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto sort(X&& x, sort_order order,
                        const detail::call_site& where = detail::call_site::current()) {
  return devarray::sort(std::forward<X>(x), axis(-1), order, where);
}

template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto argsort(X&& x, const detail::call_site& where = detail::call_site::current()) {
  return devarray::argsort(std::forward<X>(x), axis(-1), sort_order::ascending, where);
}

template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto argsort(X&& x, sort_order order,
                           const detail::call_site& where = detail::call_site::current()) {
  return devarray::argsort(std::forward<X>(x), axis(-1), order, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

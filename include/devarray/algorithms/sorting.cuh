// Sorting in NumPy's order: NaNs come last, and the two zeros are equal.
#pragma once

#include <devarray/algorithms/indexing.cuh>
#include <devarray/algorithms/sort_merge.cuh>

namespace devarray::inline DEVARRAY_ABI {

enum class sort_order : std::uint8_t { ascending, descending };

namespace detail {

/// The positions that sort `values`, which aren't empty.
template <real_numbers X>
device_array<index_t> sorting_order(X&& values, const call_site& where) {
  const auto keys = eval(make_expression(where, sort_key_fn(), std::forward<X>(values)), where);
  const auto places = arange<index_t>(keys.size(), where);
  auto order = empty_like(places, where);
  primitives::sort_by_key(access::of(keys), access::of(places), access::of(order), where);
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

/// `out` takes elements or places, and its lines of places may be shorter.
template <bool GivesPlaces, feeding Feed, class Out>
void sort_lines(const Feed& in, bool descending, lines<Out>& out, const call_site& where) {
  const auto [count, length] = in.shape();
  if (length <= sort_tile_size<typename Feed::value_type, GivesPlaces>)
    return sort_in_tiles<GivesPlaces>(in, descending, out, where);
  if (count > 1 && length <= longest_merged_line)
    return sort_by_merges<GivesPlaces>(in, descending, out, where);

  // A stable descending sort is the mirror image of an ascending sort of the mirror image.
  const index_t step = descending ? -1 : 1;
  for (index_t line = 0; line < count; ++line) {
    auto values = in.elements()(line, {_, _, step});
    if constexpr (GivesPlaces) {
      const auto order = sorting_order(std::move(values), where)({_, _, step})({0, out.shape(1)});
      out[line].assign(step * order + (descending ? length - 1 : 0), where);
    } else {
      out[line].assign(sort_flat(flattened(std::move(values), where), where)({_, _, step}), where);
    }
  }
}

/// The elements or their places, in order along the axis.
template <bool GivesPlaces, real_numbers X>
auto sorted_along(X&& x, axis along, sort_order order, const call_site& where) {
  using T = value_t<X>;
  const auto chosen = chosen_axes<rank_of<X>>(along, where);
  const bool descending = order == sort_order::descending;
  if constexpr (rank_of<X> == 1) {
    if (!descending && x.size() > sort_tile_size<T, GivesPlaces>) {  // These spare a copy.
      if constexpr (GivesPlaces) {
        return sorting_order(std::forward<X>(x), where);
      } else {
        return sort_flat(flattened(std::forward<X>(x), where), where);
      }
    }
  }
  line_result<std::conditional_t<GivesPlaces, index_t, T>, rank_of<X>> result(x.shape(), chosen,
                                                                              where);
  with_lines<reading::once>(std::forward<X>(x), chosen, where, [&](const auto& in) {
    sort_lines<GivesPlaces>(in, descending, result.rows, where);
  });
  return std::move(result).finish();
}

}  // namespace detail

/// A copy, sorted along the axis. Equal elements keep their order. It doesn't wait.
template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto sort(X&& x, axis along, sort_order order = sort_order::ascending,
                        const detail::call_site& where = detail::call_site::current()) {
  return detail::sorted_along<false>(std::forward<X>(x), along, order, where);
}

/// The indices that sort along the axis.
template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto argsort(X&& x, axis along, sort_order order = sort_order::ascending,
                           const detail::call_site& where = detail::call_site::current()) {
  return detail::sorted_along<true>(std::forward<X>(x), along, order, where);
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

// Picking elements by index or by mask.
#pragma once

#include <devarray/algorithms/inputs.cuh>
#include <devarray/algorithms/primitives.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// Copies row `picks[i]` of `from` to row `i` of `to`, but for picks out of range, the first of
/// which is noted in `first_bad` if that isn't null.
template <class T, int N, class Index>
__global__ void take_kernel(strided_view<const T, N> from, view<const Index> picks, view<T, 2> to,
                            index_t* first_bad) {
  const index_t rows = from.shape(0);
  for (const auto [i, j] : grid_stride(shape<2>(to.shape(0), to.shape(1) > 0 ? to.shape(1) : 1))) {
    auto row = static_cast<index_t>(picks[i]);
    if (std::is_signed_v<Index> && row < 0) row += rows;
    if (row < 0 || row >= rows) {
      if (first_bad != nullptr && j == 0) atomic_min(first_bad, i);
    } else if (j < to.shape(1)) {
      to(i, j) = from.row(row).flat(j);
    }
  }
}

/// Rows of `from`, in the shape `leading`. It waits only if it `validates`.
template <class T, int N, class Index, int M>
device_array<T, M + N - 1> take_rows(const device_array<const T, N>& from,
                                     const device_array<const Index>& picks,
                                     const shape<M>& leading, bool validates,
                                     const call_site& where) {
  const auto row = drop_first<shape<N - 1>>(from.shape());
  shape<M + N - 1> extents;
  for (int k = 0; k < M + N - 1; ++k) extents[k] = k < M ? leading[k] : row[k - M];
  device_array<T, M + N - 1> result(extents, where);
  if (picks.empty()) return result;

  auto first_bad = full(validates ? 1 : 0, picks.size(), where);
  launch(take_kernel<T, N, Index>, saturate(where), from, picks,
         result.reshape({picks.size(), row.size()}, where), first_bad);
  if (const index_t bad = validates ? first_bad.item(where) : picks.size(); bad < picks.size()) {
    throw index_error(concat("index ", picks.at(bad), ", at position ", bad,
                             " of the indices, is outside axis 0 of shape ", from.shape()),
                      where);
  }
  return result;
}

template <numbers X>
device_array<const bool> flags_of(X&& x, const call_site& where) {
  if constexpr (std::same_as<value_t<X>, bool>) {
    return flattened(std::forward<X>(x), where);
  } else {
    return flattened(astype<bool>(std::forward<X>(x)), where);
  }
}

template <std::same_as<bool> Flag>
device_array<index_t> positions_of(const device_array<const Flag>& flags, const call_site& where) {
  device_array<index_t> positions(devarray::sum(flags, all_axes(), where).item(where), where);
  if (!positions.empty()) {
    primitives::select_positions(access::of(flags), access::of(positions), where);
  }
  return positions;
}

}  // namespace detail

/// `a[indices]` along the first axis, for indices of any shape. A negative one counts from the
/// back. It waits, and throws `index_error` for one out of range.
template <detail::on_device A, detail::on_device Indices>
  requires(detail::rank_of<A> > 0 && detail::integer<detail::value_t<Indices>>)
[[nodiscard]] auto take(A&& a, Indices&& picks,
                        const detail::call_site& where = detail::call_site::current()) {
  const auto leading = picks.shape();
  return detail::take_rows(detail::evaluated(std::forward<A>(a), where),
                           detail::flattened(std::forward<Indices>(picks), where), leading, true,
                           where);
}

/// The same along any axis, in place of which the result has those of `picks`.
template <detail::on_device A, detail::on_device Indices>
  requires(detail::rank_of<A> > 0 && detail::integer<detail::value_t<Indices>>)
[[nodiscard]] auto take(A&& a, Indices&& picks, axis along,
                        const detail::call_site& where = detail::call_site::current()) {
  constexpr int added = detail::rank_of<Indices>;
  const int k = detail::checked_axis(along.number(), detail::rank_of<A>, where);
  shape<detail::rank_of<A> + added - 1> extents;
  auto alone = extents;  // The picks, with an axis of 1 for each of the others.
  for (int n = 0; n < extents.rank(); ++n) {
    const bool is_picked = n >= k && n < k + added;
    extents[n] = is_picked ? picks.shape()[n - k] : a.shape()[n < k ? n : n - added + 1];
    alone[n] = is_picked ? extents[n] : 1;
  }
  const auto places = detail::evaluated(std::forward<Indices>(picks), where).reshape(alone, where);
  auto result = eval(detail::taken(detail::as_term(std::forward<A>(a), where),
                                   detail::as_term(places, where), k, extents, where),
                     where);
  detail::refuse_in_capture("take", where);
  detail::operation(where).wait();
  return result;
}

/// `a[mask]` along the first axis. It waits for the count, and throws `shape_error` unless the mask
/// is as long as that axis.
template <detail::numbers Mask, detail::on_device A>
  requires(detail::rank_of<Mask> == 1 && detail::rank_of<A> > 0)
[[nodiscard]] auto compress(Mask&& mask, A&& a,
                            const detail::call_site& where = detail::call_site::current()) {
  using T = detail::value_t<A>;
  if (mask.size() != a.shape()[0]) {
    throw shape_error(detail::concat("a mask of shape ", mask.shape(),
                                     " doesn't fit the first axis of shape ", a.shape()),
                      where);
  }
  const auto flags = detail::flags_of(std::forward<Mask>(mask), where);
  if constexpr (detail::rank_of<A> == 1 && detail::number<T>) {
    const auto values = detail::flattened(std::forward<A>(a), where);
    device_array<T> kept(devarray::sum(flags, detail::all_axes(), where).item(where), where);
    if (!kept.empty()) {
      detail::primitives::select(detail::access::of(values), detail::access::of(flags),
                                 detail::access::of(kept), where);
    }
    return kept;
  } else {
    const device_array<const index_t> picks = detail::positions_of(flags, where);
    return detail::take_rows(detail::evaluated(std::forward<A>(a), where), picks, picks.shape(),
                             false, where);
  }
}

/// The indices of the elements that aren't zero, in C order. For rank 2 and above, row `k` of the
/// result has their indices on axis `k`. It waits for the count.
template <detail::numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto nonzero(X&& x, const detail::call_site& where = detail::call_site::current()) {
  constexpr int rank = detail::rank_of<X>;
  [[maybe_unused]] const shape<rank> extents = x.shape();
  auto flat = detail::positions_of(detail::flags_of(std::forward<X>(x), where), where);
  if constexpr (rank == 1) {
    return flat;
  } else {
    device_array<index_t, 2> result({rank, flat.size()}, where);
    const indices<rank> strides = detail::c_strides(extents);
    for (int k = 0; k < rank; ++k) result[k].assign(flat / strides[k] % extents[k], where);
    return result;
  }
}

}  // namespace devarray::inline DEVARRAY_ABI

// Running totals, along an axis or else over the elements in C order. They don't wait. With floats,
// the order of the additions, and so the last bits, can differ from run to run.
#pragma once

#include <devarray/algorithms/inputs.cuh>
#include <devarray/algorithms/primitives.cuh>
#include <devarray/algorithms/scan_columns.cuh>
#include <devarray/algorithms/scan_tiles.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// `Op`, giving back the type that it takes.
template <class T, class Op>
struct closed_fn {
  __device__ T operator()(const T& a, const T& b) const { return convert<T>(op(a, b)); }
  Op op;
};

/// Half and bfloat16 are scanned in float, or a total would stop growing at a few hundred.
template <class Result, class T, int N>
device_array<Result, N> narrowed(device_array<T, N> totals, const call_site& where) {
  if constexpr (std::same_as<Result, T>) {
    return totals;
  } else {
    return eval(astype<Result>(totals), where);
  }
}

/// Three axes: those before `along`, that one, and those after it.
template <int N>
shape<3> split_around(const shape<N>& extents, int along) {
  shape<3> split(1, 1, 1);
  for (int k = 0; k < N; ++k) split[k < along ? 0 : k == along ? 1 : 2] *= extents[k];
  return split;
}

template <class Result, class Op, numbers X>
device_array<Result, rank_of<X>> scan_along(X&& x, axis along, const call_site& where) {
  using total = compute_t<Result>;
  const shape<3> split = split_around(x.shape(), checked_axis(along.number(), rank_of<X>, where));
  device_array<total, rank_of<X>> totals(x.shape(), where);
  const auto scan = [&]<class Feed>(const Feed& in) {
    const closed_fn<total, Op> op{};
    if (has_many_columns(split, where)) {
      launch(scan_columns_kernel<typename Feed::view_type, total, closed_fn<total, Op>>,
             saturate(where), in, op, totals.reshape(split, where));
    } else {
      scan_in_tiles(in, split[1], op, totals.reshape({-1, split[2]}, where), where);
    }
  };
  if (!totals.empty())
    with_feed<reading::once, (rank_of<X> > 2)>(std::forward<X>(x), split, where, scan);
  return narrowed<Result>(std::move(totals), where);
}

/// CUB is a little quicker, and takes the sums of arrays.
template <class Op, feeding Feed, class Total>
void scan_flat(const Feed& in, device_array<Total>& totals, const call_site& where) {
  if constexpr (Feed::is_plain && std::same_as<Op, add_fn>) {
    const auto values = flattened(in.elements(), where);
    primitives::inclusive_sum(access::of(values), access::of(totals), where);
  } else {
    scan_in_tiles(in, totals.size(), closed_fn<Total, Op>(), totals.reshape({-1, 1}, where), where);
  }
}

/// Over all the elements, in C order.
template <class Result, class Op, numbers X>
device_array<Result> scan_whole(X&& x, const call_site& where) {
  using total = compute_t<Result>;
  const shape<3> split = split_around(x.shape(), rank_of<X> - 1);
  device_array<total> totals(split.size(), where);
  const auto scan = [&]<class Feed>(const Feed& in) { scan_flat<Op>(in, totals, where); };
  if (!totals.empty())
    with_feed<reading::once, (rank_of<X> > 2)>(std::forward<X>(x), split, where, scan);
  return narrowed<Result>(std::move(totals), where);
}

}  // namespace detail

/// Element `i` is the sum of elements 0 to `i`. Types are those of `sum`, and `cumsum<double>(x)`
/// picks one.
template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumsum(X&& x, const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  return detail::scan_whole<result, detail::add_fn>(std::forward<X>(x), where);
}

template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumsum(X&& x, axis along,
                          const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  return detail::scan_along<result, detail::add_fn>(std::forward<X>(x), along, where);
}

/// The same for products.
template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumprod(X&& x, axis along,
                           const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  return detail::scan_along<result, detail::multiply_fn>(std::forward<X>(x), along, where);
}

template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumprod(X&& x, const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  return detail::scan_whole<result, detail::multiply_fn>(std::forward<X>(x), where);
}

/// Element `i` is `init` combined with elements 0 to `i - 1`, in order. `op` must be associative.
/// The type is that of `reduce`.
template <detail::on_device X, detail::element Init, class Op>
[[nodiscard]] auto exclusive_scan(X&& x, const Init& init, const Op& op,
                                  const detail::call_site& where = detail::call_site::current()) {
  using result = detail::folded_t<detail::value_t<X>, Init>;
  detail::require_device_callable<Op>();
  const auto first = detail::checked_scalar<result>(init, where);
  const auto values = detail::flattened(std::forward<X>(x), where);
  device_array<result> totals(values.shape(), where);
  if (!totals.empty()) {
    detail::primitives::exclusive_scan(detail::access::of(values), detail::access::of(totals),
                                       first, detail::closed_fn<result, Op>{op}, where);
  }
  return totals;
}

/// `cumsum` moved along by one, from 0: the offsets of rows with these lengths.
template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto exclusive_scan(X&& x,
                                  const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  const auto values = detail::flattened(std::forward<X>(x), where);
  device_array<detail::compute_t<result>> totals(values.shape(), where);
  totals.slice(range(0, 1)).assign(0, where);
  if (totals.size() > 1) {
    detail::primitives::inclusive_sum(detail::access::of(values.slice(range(none, -1))),
                                      detail::access::of(totals.slice(range(1, none))), where);
  }
  return detail::narrowed<result>(std::move(totals), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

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

template <class Result, class Op, class T, int N>
device_array<Result, N> scan_along(const device_array<const T, N>& x, axis along,
                                   const call_site& where) {
  const int k = checked_axis(along.number(), N, where);
  device_array<compute_t<Result>, N> totals(x.shape(), where);
  shape<3> split(1, x.shape(k), 1);
  for (int other = 0; other < N; ++other)
    split[other < k ? 0 : 2] *= other == k ? 1 : x.shape(other);
  if (totals.empty()) return narrowed<Result>(std::move(totals), where);

  using total = compute_t<Result>;
  const closed_fn<total, Op> op{};
  if (has_many_columns(split, where)) {
    launch(scan_columns_kernel<T, total, closed_fn<total, Op>>, saturate(where),
           devarray::reshape(x, split, where), op, totals.reshape(split, where));
  } else {
    const shape<2> stacked(split[0] * split[1], split[2]);
    scan_in_tiles(devarray::reshape(x, stacked, where), split[1], op,
                  totals.reshape(stacked, where), where);
  }
  return narrowed<Result>(std::move(totals), where);
}

}  // namespace detail

/// Element `i` is the sum of elements 0 to `i`. Types are those of `sum`, and `cumsum<double>(x)`
/// picks one.
template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumsum(X&& x, const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  const auto values = detail::flattened(std::forward<X>(x), where);
  device_array<detail::compute_t<result>> totals(values.shape(), where);
  if (!totals.empty()) {
    detail::primitives::inclusive_sum(detail::access::of(values), detail::access::of(totals),
                                      where);
  }
  return detail::narrowed<result>(std::move(totals), where);
}

template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumsum(X&& x, axis along,
                          const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  return detail::scan_along<result, detail::add_fn>(detail::evaluated(std::forward<X>(x), where),
                                                    along, where);
}

/// The same for products.
template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumprod(X&& x, axis along,
                           const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, detail::value_t<X>>;
  return detail::scan_along<result, detail::multiply_fn>(
      detail::evaluated(std::forward<X>(x), where), along, where);
}

template <class Accumulator = void, detail::numbers X>
[[nodiscard]] auto cumprod(X&& x, const detail::call_site& where = detail::call_site::current()) {
  return devarray::cumprod<Accumulator>(detail::flattened(std::forward<X>(x), where), axis(0),
                                        where);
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

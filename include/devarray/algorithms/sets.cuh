// The distinct elements of an array, sorted, and where they lie. Each waits for their count.
#pragma once

#include <devarray/algorithms/joining.cuh>
#include <devarray/algorithms/scans.cuh>
#include <devarray/algorithms/sorting.cuh>

namespace devarray::inline DEVARRAY_ABI {

template <class T>
struct unique_counts_result {
  device_array<T> values;
  device_array<index_t> counts;
};

template <class T, int N>
struct unique_inverse_result {
  device_array<T> values;
  device_array<index_t, N> inverse_indices;  ///< `values[inverse_indices]` is the array.
};

template <class T, int N>
struct unique_all_result {
  device_array<T> values;
  device_array<index_t> indices;  ///< Where each first occurs, in C order.
  device_array<index_t, N> inverse_indices;
  device_array<index_t> counts;
};

namespace detail {

struct sorts_before_fn {
  DEVARRAY_HOST_DEVICE bool operator()(real_number auto a, real_number auto b) const {
    return sorts_before(a, b);
  }
};

/// Whether each element of `sorted` begins a run, where `differs(earlier, later)`.
template <class T, std::predicate<T, T> Differs>
device_array<bool> run_starts(const device_array<T>& sorted, const Differs& differs,
                              const call_site& where) {
  device_array<bool> is_first(sorted.shape(), where);
  is_first.slice(range(0, 1)).assign(true, where);
  is_first.slice(range(1, none))
      .assign(make_expression(where, differs, sorted.slice(range(none, -1)),
                              sorted.slice(range(1, none))),
              where);
  return is_first;
}

/// Complex numbers go by their real parts, and then by their imaginary ones.
template <number T>
device_array<index_t> order_of(const device_array<const T>& values, const call_site& where) {
  if constexpr (complex_number<T>) {
    const auto by_imag = devarray::argsort(devarray::imag(values), where);
    return by_imag[devarray::argsort(devarray::real(values)[by_imag], where)];
  } else {
    return devarray::argsort(values, where);
  }
}

template <number T>
device_array<T> sorted_values(const device_array<const T>& values, const call_site& where) {
  if constexpr (complex_number<T>) {
    return values[order_of(values, where)];
  } else {
    return devarray::sort(values, where);
  }
}

template <class T>
unique_counts_result<T> count_runs(const device_array<T>& sorted,
                                   const device_array<index_t>& starts, const call_site& where) {
  const auto ends = devarray::concatenate(starts, full(1, sorted.size(), where));
  return {eval(sorted[starts], where), eval(devarray::diff(ends), where)};
}

}  // namespace detail

/// All NaNs count as one, as in NumPy's `unique`.
template <detail::real_numbers X>
[[nodiscard]] auto unique(X&& x, const detail::call_site& where = detail::call_site::current()) {
  const auto sorted = detail::sort_flat(detail::flattened(std::forward<X>(x), where), where);
  return devarray::compress(detail::run_starts(sorted, detail::sorts_before_fn(), where), sorted,
                            where);
}

// In the array API's four, each NaN is distinct.

template <detail::numbers X>
[[nodiscard]] auto unique_values(X&& x,
                                 const detail::call_site& where = detail::call_site::current()) {
  const auto sorted = detail::sorted_values(detail::flattened(std::forward<X>(x), where), where);
  return devarray::compress(detail::run_starts(sorted, detail::not_equal_fn(), where), sorted,
                            where);
}

template <detail::numbers X>
[[nodiscard]] auto unique_counts(X&& x,
                                 const detail::call_site& where = detail::call_site::current()) {
  const auto sorted = detail::sorted_values(detail::flattened(std::forward<X>(x), where), where);
  const auto starts =
      devarray::nonzero(detail::run_starts(sorted, detail::not_equal_fn(), where), where);
  return detail::count_runs(sorted, starts, where);
}

template <detail::numbers X>
[[nodiscard]] unique_all_result<detail::value_t<X>, detail::rank_of<X>> unique_all(
    X&& x, const detail::call_site& where = detail::call_site::current()) {
  auto inverse = empty<index_t>(x.shape(), where);
  const auto all = detail::flattened(std::forward<X>(x), where);
  const auto order = detail::order_of(all, where);
  const auto sorted = eval(all[order], where);
  const auto is_first = detail::run_starts(sorted, detail::not_equal_fn(), where);
  const auto starts = devarray::nonzero(is_first, where);
  inverse.ravel(where)[order] = devarray::cumsum(is_first, where) - 1;
  auto [values, counts] = detail::count_runs(sorted, starts, where);
  return {std::move(values), eval(order[starts], where), std::move(inverse), std::move(counts)};
}

template <detail::numbers X>
[[nodiscard]] unique_inverse_result<detail::value_t<X>, detail::rank_of<X>> unique_inverse(
    X&& x, const detail::call_site& where = detail::call_site::current()) {
  auto all = devarray::unique_all(std::forward<X>(x), where);
  return {std::move(all.values), std::move(all.inverse_indices)};
}

}  // namespace devarray::inline DEVARRAY_ABI

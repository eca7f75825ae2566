// Sorting in NumPy's order: NaNs come last, and the two zeros are equal.
#pragma once

#include <devarray/algorithms/indexing.cuh>
#include <devarray/algorithms/ordering.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// An unsigned integer that sorts as its argument does.
struct sort_key_fn {
  template <real_number T>
  DEVARRAY_HOST_DEVICE bits_t<T> operator()(T value) const {
    using key = bits_t<T>;
    constexpr auto sign = static_cast<key>(key{1} << (8 * sizeof(T) - 1));
    const auto bits = copy_bits<key>(value);
    if constexpr (std::integral<T>) {
      return std::is_signed_v<T> ? key(bits ^ sign) : bits;
    } else {
      if (isnan_maths_fn()(value)) return key(sign | key(sign - 1));
      return bits > sign ? key(~bits) : key(bits | sign);
    }
  }
};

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

struct sorts_before_fn {
  DEVARRAY_HOST_DEVICE bool operator()(real_number auto a, real_number auto b) const {
    return sorts_before(a, b);
  }
};

}  // namespace detail

/// A copy, sorted along the last axis. It doesn't wait.
template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto sort(X&& x, const detail::call_site& where = detail::call_site::current()) {
  [[maybe_unused]] const auto extents = x.shape();
  const auto values = detail::flattened(std::forward<X>(x), where);
  if constexpr (detail::rank_of<X> == 1) {
    return detail::sort_flat(values, where);
  } else {
    const device_array<const index_t> order =
        detail::sorting_order(values, extents[extents.rank() - 1], where);
    return detail::take_rows(values, order, extents, false, where);
  }
}

/// The indices that sort along the last axis. Equal elements keep their order. It doesn't wait.
template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto argsort(X&& x, const detail::call_site& where = detail::call_site::current()) {
  const auto extents = x.shape();
  const index_t row = extents[extents.rank() - 1];
  auto order = detail::sorting_order(detail::flattened(std::forward<X>(x), where), row, where);
  if (row < order.size()) order.assign(order % row, where);
  return order.reshape(extents, where);
}

/// The distinct elements, sorted. All NaNs count as one. It waits for the count.
template <detail::real_numbers X>
[[nodiscard]] auto unique(X&& x, const detail::call_site& where = detail::call_site::current()) {
  const auto sorted = detail::sort_flat(detail::flattened(std::forward<X>(x), where), where);
  device_array<bool> is_first(sorted.shape(), where);
  is_first.slice(range(0, 1)).assign(true, where);
  is_first.slice(range(1, none))
      .assign(detail::make_expression(where, detail::sorts_before_fn(),
                                      sorted.slice(range(none, -1)), sorted.slice(range(1, none))),
              where);
  return devarray::compress(is_first, sorted, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

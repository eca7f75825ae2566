// Medians and quantiles, along the same axes as a reduction. Between two elements they interpolate
// linearly, and integers give doubles. Of no elements they are NaN. They don't wait.
#pragma once

#include <devarray/algorithms/radix_select.cuh>
#include <devarray/algorithms/sort_tiles.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// Where a quantile lies among `count` sorted numbers.
struct quantile_place {
  __device__ quantile_place(double q, index_t count) {
    const index_t last = count > 0 ? count - 1 : 0;
    const double exact = __dmul_rn(q, static_cast<double>(last));
    below = static_cast<index_t>(exact);
    above = below < last ? below + 1 : last;
    fraction = exact - static_cast<double>(below);
  }

  /// From the nearer end, as NumPy does, unless the difference is no number.
  [[nodiscard]] __device__ double between(double low, double high) const {
    const double gap = high - low;
    if (fraction == 0) return low;
    if (!std::isfinite(gap)) return low * (1 - fraction) + high * fraction;
    return fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction);
  }

  index_t below;
  index_t above;
  double fraction;
};

template <class Key>
__global__ void aim_kernel(double q, view<const index_t> counts,
                           view<select_target<Key>, 2> targets) {
  for (const index_t line : grid_stride(counts.size())) {
    const quantile_place place(q, counts[line]);
    targets(line, 0) = {0, place.below};
    targets(line, 1) = {0, place.above};
  }
}

/// It reads the `sorted` lines if there are any, and else the `targets`. A line with fewer numbers
/// than `least_count` gives NaN.
template <class T, class Key = typename sort_keys<T>::key>
__global__ void quantile_kernel(double q, view<const index_t> counts, index_t least_count,
                                view<const T, 2> sorted, sort_keys<T> keys,
                                view<const select_target<Key>, 2> targets, view<maths_t<T>> out) {
  for (const index_t line : grid_stride(counts.size())) {
    const quantile_place place(q, counts[line]);
    const auto element = [&](int which, index_t rank) {
      return convert<double>(sorted.size() > 0 ? sorted(line, rank)
                                               : keys.value_of(targets(line, which).prefix));
    };
    out[line] =
        convert<maths_t<T>>(counts[line] < least_count
                                ? NAN
                                : place.between(element(0, place.below), element(1, place.above)));
  }
}

/// A row of results for each of `qs`.
template <class T>
device_array<maths_t<T>, 2> quantiles_of_lines(lines<const T> in, std::span<const double> qs,
                                               bool skips_nans, const call_site& where) {
  const auto [count, length] = in.shape();
  if (in.empty() || qs.empty()) return full<maths_t<T>>({qs.size(), count}, NAN, where);
  const bool is_short = length <= sort_tile_size<T, false>;
  lines<T> sorted({is_short ? count : 0, length}, where);
  lines<select_target<typename sort_keys<T>::key>> targets({is_short ? 0 : count, 2}, where);
  if (is_short) {
    sort_in_tiles<false>(in, false, sorted, where);
  } else if (std::abs(in.strides()[1]) > 1) {
    in = in.copy(where);  // It is read several times.
  }
  const device_array<index_t> counts = [&] {
    if constexpr (real_float<T>)
      return devarray::count_nonzero(!isnan(in), axis(1), where);
    else
      return full(in.shape(0), in.shape(1), where);
  }();

  device_array<maths_t<T>, 2> results({qs.size(), count}, where);
  for (index_t k = 0; const double q : qs) {
    if (!is_short) {
      launch(aim_kernel<typename sort_keys<T>::key>, saturate(where), q, counts, targets);
      radix_select(in, targets, where);
    }
    launch(quantile_kernel<T>, saturate(where), q, counts, skips_nans ? 1 : length, sorted,
           sort_keys<T>(false), targets, results[k++]);
  }
  return results;
}

/// With a first axis for `qs`.
template <real_numbers X, axis_choice Along>
auto quantiles(X&& x, std::span<const double> qs, const Along& along, bool skips_nans,
               const call_site& where) {
  for (const double q : qs) {
    if (!(q >= 0 && q <= 1)) throw error(concat("a quantile is from 0 to 1, not ", q), where);
  }
  const auto chosen = chosen_axes<rank_of<X>>(along, where);
  const auto extents = joined_shape(shape<1>(qs.size()), chosen.result_shape(x.shape()));
  return quantiles_of_lines(as_lines(evaluated(std::forward<X>(x), where), chosen, where), qs,
                            skips_nans, where)
      .reshape(extents, where);
}

}  // namespace detail

/// NaN if any element is. Throws `error` unless `q` is from 0 to 1.
template <detail::real_numbers X, detail::axis_choice Axis = detail::all_axes>
[[nodiscard]] auto quantile(X&& x, detail::real_number auto q, const Axis& along = {},
                            const detail::call_site& where = detail::call_site::current()) {
  return detail::quantiles(std::forward<X>(x), std::array{double(q)}, along, false, where)[0];
}

/// Several, along a new first axis.
template <detail::real_numbers X, detail::axis_choice Axis = detail::all_axes>
[[nodiscard]] auto quantile(X&& x, const std::vector<double>& qs, const Axis& along = {},
                            const detail::call_site& where = detail::call_site::current()) {
  return detail::quantiles(std::forward<X>(x), qs, along, false, where);
}

template <detail::real_numbers X, detail::axis_choice Axis = detail::all_axes>
[[nodiscard]] auto median(X&& x, const Axis& along = {},
                          const detail::call_site& where = detail::call_site::current()) {
  return devarray::quantile(std::forward<X>(x), 0.5, along, where);
}

// The same of the elements that aren't NaN.

template <detail::real_numbers X, detail::axis_choice Axis = detail::all_axes>
[[nodiscard]] auto nanquantile(X&& x, detail::real_number auto q, const Axis& along = {},
                               const detail::call_site& where = detail::call_site::current()) {
  return detail::quantiles(std::forward<X>(x), std::array{double(q)}, along, true, where)[0];
}

template <detail::real_numbers X, detail::axis_choice Axis = detail::all_axes>
[[nodiscard]] auto nanquantile(X&& x, const std::vector<double>& qs, const Axis& along = {},
                               const detail::call_site& where = detail::call_site::current()) {
  return detail::quantiles(std::forward<X>(x), qs, along, true, where);
}

template <detail::real_numbers X, detail::axis_choice Axis = detail::all_axes>
[[nodiscard]] auto nanmedian(X&& x, const Axis& along = {},
                             const detail::call_site& where = detail::call_site::current()) {
  return devarray::nanquantile(std::forward<X>(x), 0.5, along, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

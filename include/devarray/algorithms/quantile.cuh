// Medians and quantiles, along the same axes as a reduction. Between two elements they interpolate
// linearly, and integers give doubles. Of no elements they are NaN. They don't wait.
#pragma once

#include <devarray/algorithms/ordering.cuh>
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

/// Which quantile of lines of `length`.
struct quantile_request {
  /// Whether a line with so many numbers has a quantile.
  [[nodiscard]] __device__ bool is_met_by(index_t numbers) const {
    return numbers >= (skips_nans ? 1 : length);
  }

  double q;
  index_t length;
  bool skips_nans;
};

template <class T>
__global__ void sorted_quantile_kernel(quantile_request wanted, view<const T, 2> sorted,
                                       view<maths_t<T>> out) {
  for (const index_t line : grid_stride(out.size())) {
    const auto is_number = [&](index_t j) { return !isnan_maths_fn()(sorted(line, j)); };
    const index_t numbers =
        is_number(wanted.length - 1) ? wanted.length : partition_point(wanted.length, is_number);
    const quantile_place place(wanted.q, numbers);
    const double found = place.between(convert<double>(sorted(line, place.below)),
                                       convert<double>(sorted(line, place.above)));
    out[line] = convert<maths_t<T>>(wanted.is_met_by(numbers) ? found : NAN);
  }
}

template <class Key>
__global__ void aim_kernel(quantile_request wanted, view<const index_t> nans,
                           view<select_target<Key>, 2> targets) {
  for (const index_t line : grid_stride(nans.size())) {
    const quantile_place place(wanted.q, wanted.length - nans[line]);
    targets(line, 0) = {0, place.below};
    targets(line, 1) = {0, place.above};
  }
}

template <class T, class Key = typename sort_keys<T>::key>
__global__ void selected_quantile_kernel(quantile_request wanted, view<const index_t> nans,
                                         sort_keys<T> keys,
                                         view<const select_target<Key>, 2> targets,
                                         view<maths_t<T>> out) {
  for (const index_t line : grid_stride(out.size())) {
    const index_t numbers = wanted.length - nans[line];
    const auto element = [&](int which) {
      return convert<double>(keys.value_of(targets(line, which).prefix));
    };
    const double found = quantile_place(wanted.q, numbers).between(element(0), element(1));
    out[line] = convert<maths_t<T>>(wanted.is_met_by(numbers) ? found : NAN);
  }
}

/// `results` has a row for each of `qs`.
template <feeding Feed, class T = typename Feed::value_type>
void quantiles_of_lines(const Feed& in, std::span<const double> qs, bool skips_nans,
                        lines<maths_t<T>>& results, const call_site& where) {
  const index_t length = in.shape()[1];
  if (length <= sort_tile_size<T, false>) {
    lines<T> sorted(in.shape(), where);
    sort_in_tiles<false>(in, false, sorted, where);
    for (index_t k = 0; const double q : qs)
      launch(sorted_quantile_kernel<T>, saturate(where), quantile_request{q, length, skips_nans},
             sorted, results[k++]);
    return;
  }
  if (!in.is_dense_along(1)) {
    const auto dense = eval(in.elements(), where);
    return quantiles_of_lines(feed_from(dense, where), qs, skips_nans, results, where);
  }
  for (index_t k = 0; const double q : qs) {
    const quantile_request wanted{q, length, skips_nans};
    auto nans = zeros<index_t>(in.shape()[0], where);
    const auto aim = [&]<class Key>(lines<select_target<Key>>& targets) {
      launch(aim_kernel<Key>, saturate(where), wanted, nans, targets);
    };
    launch(selected_quantile_kernel<T>, saturate(where), wanted, nans, sort_keys<T>(false),
           radix_select(in, nans, aim, where), results[k++]);
  }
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
  device_array<maths_t<value_t<X>>, decltype(extents)::rank()> results(extents, where);
  if (results.empty()) return results;
  if (x.size() == 0) results.assign(NAN, where);
  auto rows = results.reshape({std::ssize(qs), -1}, where);
  with_lines<reading::repeatedly>(std::forward<X>(x), chosen, where, [&](const auto& in) {
    quantiles_of_lines(in, qs, skips_nans, rows, where);
  });
  return results;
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

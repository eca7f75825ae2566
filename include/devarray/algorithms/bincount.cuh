// Counts whose bins come from the data. Each waits to see it.
#pragma once

#include <devarray/algorithms/histogram.cuh>

namespace devarray::inline DEVARRAY_ABI {

template <class Edge>
struct histogram_result {
  device_array<index_t> counts;
  device_array<Edge> edges;
};

template <class EdgeX, class EdgeY>
struct histogram2d_result {
  device_array<index_t, 2> counts;
  device_array<EdgeX> x_edges;
  device_array<EdgeY> y_edges;
};

namespace detail {

struct own_bin {
  __device__ int operator()(integer auto value) const { return static_cast<int>(value); }
};

template <class EdgeX, class EdgeY>
struct grid_bin_fn {
  __device__ int operator()(real_number auto x, real_number auto y) const {
    const int row = rows(x);
    const int column = columns(y);
    return row < 0 || column < 0 ? -1 : row * columns.count + column;
  }

  given_bins<EdgeX> rows;
  given_bins<EdgeY> columns;
};

template <integer T>
index_t bins_to_count(const device_array<const T>& values, index_t least, const call_site& where) {
  if (least < 0) throw shape_error(concat("the least length is negative: ", least), where);
  index_t bins = least;
  if (!values.empty()) {
    if (const T lowest = devarray::min(values, all_axes(), where).item(where);
        is_negative(lowest)) {
      throw index_error(concat("bincount can't count a negative value, such as ", lowest), where);
    }
    const index_t largest = saturated(devarray::max(values, all_axes(), where).item(where));
    bins = std::max(bins - 1, std::min(largest, INT64_MAX - 1)) + 1;
  }
  if (bins > 0) require_bins(bins, where);
  return bins;
}

/// From the least to the largest, as NumPy's: 0 to 1 for no values, and 1 wide for equal ones.
template <real_number T>
std::pair<double, double> range_of(const device_array<const T>& values, const call_site& where) {
  if (values.empty()) return {0, 1};
  const auto low = convert<double>(devarray::min(values, all_axes(), where).item(where));
  const auto high = convert<double>(devarray::max(values, all_axes(), where).item(where));
  if (!std::isfinite(low) || !std::isfinite(high)) {
    throw error(concat("the values range from ", low, " to ", high, ": give a finite range"),
                where);
  }
  return low < high ? std::pair(low, high) : std::pair(low - 0.5, high + 0.5);
}

template <real_number T>
device_array<maths_t<T>> edges_over(const device_array<const T>& values, index_t bins,
                                    const call_site& where) {
  require_bins(bins, where);
  const auto [low, high] = range_of(values, where);
  return linspace<maths_t<T>>(low, high, bins + 1, where);
}

}  // namespace detail

/// How often each of 0, 1, 2... occurs, up to the largest or for `least_length`. Throws
/// `index_error` for a negative value.
template <detail::on_device X>
  requires detail::integer<detail::value_t<X>>
[[nodiscard]] device_array<index_t> bincount(
    X&& x, detail::any_index least_length = 0,
    const detail::call_site& where = detail::call_site::current()) {
  const auto values = detail::flattened(std::forward<X>(x), where);
  return detail::count_bins(values, detail::bins_to_count(values, least_length.value, where),
                            detail::own_bin(), detail::unweighted(), where);
}

/// The sum of each one's weights, as in `histogram`.
template <detail::on_device X, detail::real_numbers Weights>
  requires detail::integer<detail::value_t<X>>
[[nodiscard]] auto bincount(X&& x, Weights&& weights, detail::any_index least_length = 0,
                            const detail::call_site& where = detail::call_site::current()) {
  using W = detail::value_t<Weights>;
  detail::require_same_shape("weights", weights.shape(), x.shape(), where);
  const auto values = detail::flattened(std::forward<X>(x), where);
  const auto amounts = detail::flattened(std::forward<Weights>(weights), where);
  const index_t bins = detail::bins_to_count(values, least_length.value, where);
  return eval(
      astype<detail::sum_t<W>>(detail::count_bins(values, bins, detail::own_bin(),
                                                  detail::weighted<W>{amounts.view(where)}, where)),
      where);
}

/// Equal bins from the least element to the largest. Throws `error` if either isn't finite.
template <detail::real_numbers X>
[[nodiscard]] histogram_result<detail::maths_t<detail::value_t<X>>> histogram(
    X&& x, detail::any_index bins, const detail::call_site& where = detail::call_site::current()) {
  const auto values = detail::flattened(std::forward<X>(x), where);
  const auto [low, high] = detail::range_of(values, where);
  return {devarray::histogram(values, bins, low, high, where),
          linspace<detail::maths_t<detail::value_t<X>>>(low, high, bins.value + 1, where)};
}

/// The number of points in each cell, with `x` along the first axis. The edges are checked as by
/// `histogram`.
template <detail::real_numbers X, detail::real_numbers Y, detail::real_numbers EdgesX,
          detail::real_numbers EdgesY>
[[nodiscard]] device_array<index_t, 2> histogram2d(
    X&& x, Y&& y, EdgesX&& x_edges, EdgesY&& y_edges,
    const detail::call_site& where = detail::call_site::current()) {
  detail::require_same_shape("y values", y.shape(), x.shape(), where);
  const auto rows = detail::checked_edges(std::forward<EdgesX>(x_edges), where);
  const auto columns = detail::checked_edges(std::forward<EdgesY>(y_edges), where);
  const shape<2> cells(rows.bins(), columns.bins());
  detail::require_bins(cells.size(), where);
  const detail::grid_bin_fn<detail::value_t<EdgesX>, detail::value_t<EdgesY>> bin_of{
      rows.binning(where), columns.binning(where)};
  const auto bins = detail::flattened(
      detail::make_expression(where, bin_of, std::forward<X>(x), std::forward<Y>(y)), where);
  return detail::count_bins(bins, cells.size(), detail::own_bin(), detail::unweighted(), where)
      .reshape(cells, where);
}

/// With equal bins over the range of each.
template <detail::real_numbers X, detail::real_numbers Y>
[[nodiscard]] auto histogram2d(X&& x, Y&& y, const shape<2>& bins,
                               const detail::call_site& where = detail::call_site::current()) {
  detail::require_same_shape("y values", y.shape(), x.shape(), where);
  const auto xs = detail::flattened(std::forward<X>(x), where);
  const auto ys = detail::flattened(std::forward<Y>(y), where);
  histogram2d_result<detail::maths_t<detail::value_t<X>>, detail::maths_t<detail::value_t<Y>>>
      result{{}, detail::edges_over(xs, bins[0], where), detail::edges_over(ys, bins[1], where)};
  result.counts = devarray::histogram2d(xs, ys, result.x_edges, result.y_edges, where);
  return result;
}

}  // namespace devarray::inline DEVARRAY_ABI

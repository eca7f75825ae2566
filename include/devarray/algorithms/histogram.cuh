// Histograms with NumPy's bins: each holds its lower edge, and the last its upper edge too. NaNs
// and values outside the edges aren't counted. CUB's bins are open at the top and rounded
// differently.
#pragma once

#include <devarray/algorithms/inputs.cuh>
#include <devarray/algorithms/ordering.cuh>
#include <devarray/kernel/block_bins.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

// A binning gives a value's bin, or -1.

/// A binary search, on edges that lie level by level, as in a heap. In sorted order, those that a
/// warp looks at together would share a bank.
template <class Edge>
struct given_bins {
  /// Several searches go in step, so that their loads overlap.
  template <class T, int Count>
  __device__ void find(const T (&values)[Count], int (&bins)[Count]) const {
    const int leaves = 1 << levels;
    DEVARRAY_UNROLL
    for (int& node : bins) node = 1;
    DEVARRAY_ROLLED
    for (int level = 0; level < levels; ++level) {
      DEVARRAY_UNROLL
      for (int k = 0; k < Count; ++k)
        bins[k] += bins[k] + (is_less(values[k], tree[bins[k]]) ? 0 : 1);
    }
    const Edge low = tree[0];
    const Edge high = tree[leaves];
    DEVARRAY_UNROLL
    for (int k = 0; k < Count; ++k) {
      const bool is_outside = int{is_less(values[k], low)} | int{is_less(high, values[k])} |
                              int{isnan_maths_fn()(values[k])};
      bins[k] = is_outside ? -1 : minimum_fn()(bins[k] - leaves, count - 1);
    }
  }

  template <class T>
  __device__ int operator()(const T& value) const {
    int bin[1];
    find<T, 1>({value}, bin);
    return bin[0];
  }

  view<const Edge> tree;  ///< With the first edge before it, and the last after it.
  int levels;
  int count;
};

/// Which edge a node of that tree holds. The last fills those left over.
struct edge_of_node_fn {
  __device__ index_t operator()(index_t node) const {
    if (node == 0 || node == index_t{1} << levels) return node == 0 ? 0 : last;
    const int level = 31 - __clz(static_cast<int>(node));
    return minimum_fn()((2 * node + 1 - (index_t{2} << level)) << (levels - level - 1), last);
  }

  int levels;
  index_t last;
};

template <class Edge>
class edge_tree {
 public:
  edge_tree(const device_array<const Edge>& edges, const call_site& where)
      : bins_(edges.size() - 1),
        levels_(static_cast<int>(std::bit_width(std::uint64_t(bins_ - 1)))),
        nodes_(eval(gather(edges,
                           make_expression(where, edge_of_node_fn{levels_, bins_},
                                           arange<index_t>((index_t{1} << levels_) + 1, where)),
                           where),
                    where)) {}

  [[nodiscard]] index_t bins() const { return bins_; }
  [[nodiscard]] given_bins<Edge> binning(const call_site& where) const {
    return {nodes_.view(where), levels_, static_cast<int>(bins_)};
  }

 private:
  index_t bins_;
  int levels_;
  device_array<const Edge> nodes_;
};

/// Scaling finds the bin. Only within `margin` bins of an edge can rounding have it wrong, and
/// there that edge decides.
template <std::floating_point Real>
struct equal_bins {
  template <class T>
  __device__ int operator()(const T& element) const {
    const auto value = convert<Real>(element);
    const Real place = (value - low) * scale;
    const Real whole = std::floor(place + margin);
    const bool is_inside = value >= low && value <= high;
    if (is_inside & (place - margin >= whole)) return static_cast<int>(whole);
    if (!is_inside) return -1;
    const auto bin = static_cast<int>(whole);
    return bin == edges.size() - 1 || value < edges[bin] ? bin - 1 : bin;
  }

  view<const Real> edges;
  Real low;
  Real high;
  Real scale;
  Real margin;  ///< Below a quarter.
};

inline constexpr int histogram_block_size = 512;
inline constexpr int histogram_unroll = 8;

struct unweighted {
  using total = index_t;
  using partial = unsigned;
  __device__ partial operator[](index_t /*i*/) const { return 1; }
};

template <real_number W>
struct weighted {
  using total = std::conditional_t<std::integral<W>, sum_t<W>, double>;
  using partial = total;
  __device__ W operator[](index_t i) const { return weights[i]; }

  view<const W> weights;
};

/// Calls `add(bin, weight)` for this thread's elements.
template <class T, class Binning, class Weights, class Add>
__device__ void for_each_binned(view<const T> values, const Binning& bin_of, const Weights& weights,
                                const Add& add) {
  constexpr int block = histogram_block_size;
  constexpr index_t tile = block * histogram_unroll;
  const auto count = [&](int bin, auto weight) {
    if (bin >= 0) add(bin, convert<typename Weights::partial>(weight));
  };
  index_t i = blockIdx.x * tile + threadIdx.x;
  for (; i + tile - block < values.size(); i += gridDim.x * tile) {
    T loaded[histogram_unroll];
    decltype(weights[i]) amounts[histogram_unroll];
    DEVARRAY_UNROLL
    for (int u = 0; u < histogram_unroll; ++u) {
      loaded[u] = values[i + u * block];
      amounts[u] = weights[i + u * block];
    }
    if constexpr (requires { bin_of.tree; }) {
      int bins[histogram_unroll];
      bin_of.find(loaded, bins);
      DEVARRAY_UNROLL
      for (int u = 0; u < histogram_unroll; ++u) count(bins[u], amounts[u]);
    } else {
      DEVARRAY_UNROLL
      for (int u = 0; u < histogram_unroll; ++u) count(bin_of(loaded[u]), amounts[u]);
    }
  }
  for (; i < values.size(); i += block) count(bin_of(values[i]), weights[i]);
}

template <class Weights>
using partial_bins = block_bins<atomic_op::add, typename Weights::partial>;

template <class T, class Binning, class Weights>
__global__ void __launch_bounds__(histogram_block_size)
    histogram_kernel(view<const T> values, Binning bin_of, Weights weights,
                     partial_bins<Weights> own, view<typename Weights::total> totals) {
  using partial = typename Weights::partial;
  const auto add_to_total = [&](int bin, partial amount) { atomic_add(totals[bin], amount); };
  if (own.empty()) return for_each_binned(values, bin_of, weights, add_to_total);

  own.clear();
  for_each_binned(values, bin_of, weights, [&](int bin, partial amount) { own.add(bin, amount); });
  own.drain(add_to_total);
}

/// The binning and the weights hold views, which the caller has just taken on the current stream.
template <class T, class Binning, class Weights>
auto count_bins(const device_array<const T>& values, index_t bins, const Binning& binning,
                const Weights& weights, const call_site& where) {
  auto totals = zeros<typename Weights::total>(bins, where);
  const partial_bins<Weights> own(bins);
  const std::size_t bytes = own.shared_bytes();
  const auto kernel = histogram_kernel<T, Binning, Weights>;
  const index_t wave = blocks_in_wave(address_of(kernel), histogram_block_size, bytes,
                                      current_context(where), where);
  // One wave, and never so few that a block's 32-bit count could wrap.
  const index_t blocks = std::clamp<index_t>(
      wave, values.size() >> 31,
      ceil_div<index_t>(values.size(), histogram_block_size * histogram_unroll));
  launch(kernel,
         {.grid = blocks, .block = histogram_block_size, .shared_bytes = bytes, .where = where},
         values, binning, weights, own, totals);
  return totals;
}

inline void require_bins(index_t bins, const call_site& where) {
  if (bins < 1 || bins > INT32_MAX / 4) {
    throw shape_error(concat("a histogram has from 1 to ", INT32_MAX / 4, " bins, not ", bins),
                      where);
  }
}

template <int N, int M>
void require_same_shape(const char* what, const shape<N>& given, const shape<M>& values,
                        const call_site& where) {
  static_assert(N == M, "the rank differs from that of the values");
  if (given == values) return;
  throw shape_error(concat(what, " of shape ", given, " don't match values of shape ", values),
                    where);
}

/// Waits.
template <on_device Edges>
edge_tree<value_t<Edges>> checked_edges(Edges&& given, const call_site& where) {
  static_assert(rank_of<Edges> == 1, "the edges must have rank 1");
  const auto edges = flattened(std::forward<Edges>(given), where);
  require_bins(std::max<index_t>(edges.size() - 1, 0), where);
  const auto rises = eval(edges.slice(range(none, -1)) <= edges.slice(range(1, none)), where);
  if (const index_t i = argmin(rises, all_axes(), where).item(where); !rises.at(i)) {
    throw error(
        concat("the edges must not decrease or be NaN, but edges ", i, " and ", i + 1, " are ",
               convert<double>(edges.at(i)), " and ", convert<double>(edges.at(i + 1))),
        where);
  }
  return {edges, where};
}

/// NumPy's `linspace`: computed in double with no fused multiply-add, and rounded to `Rounded`.
template <class Rounded>
struct equal_edge_fn {
  DEVARRAY_HOST_DEVICE compute_t<Rounded> operator()(index_t i) const {
    const volatile double offset = static_cast<double>(i) * step;
    return computed_as<Rounded>(i == bins ? high : low + offset);
  }

  index_t bins;
  double low;
  double high;
  double step;
};

}  // namespace detail

/// The number of elements between each pair of edges. It waits to check the edges, and throws if
/// they decrease.
template <detail::real_numbers X, detail::real_numbers Edges>
[[nodiscard]] device_array<index_t> histogram(
    X&& x, Edges&& edges, const detail::call_site& where = detail::call_site::current()) {
  const auto limits = detail::checked_edges(std::forward<Edges>(edges), where);
  const auto values = detail::flattened(std::forward<X>(x), where);
  return detail::count_bins(values, limits.bins(), limits.binning(where), detail::unweighted(),
                            where);
}

/// The sum of the weights in each bin, of the type that `sum` gives. Floats are added in double, in
/// no fixed order.
template <detail::real_numbers X, detail::real_numbers Edges, detail::real_numbers Weights>
[[nodiscard]] auto histogram(X&& x, Edges&& edges, Weights&& weights,
                             const detail::call_site& where = detail::call_site::current()) {
  using W = detail::value_t<Weights>;
  detail::require_same_shape("weights", weights.shape(), x.shape(), where);
  const auto limits = detail::checked_edges(std::forward<Edges>(edges), where);
  const auto values = detail::flattened(std::forward<X>(x), where);
  const auto amounts = detail::flattened(std::forward<Weights>(weights), where);
  return eval(
      astype<detail::sum_t<W>>(detail::count_bins(values, limits.bins(), limits.binning(where),
                                                  detail::weighted<W>{amounts.view(where)}, where)),
      where);
}

/// Counts in `bins` equal bins from `low` to `high`. It doesn't wait. Throws unless the range is
/// finite, rises, and is wide enough for the element type to tell its edges apart.
template <detail::real_numbers X>
[[nodiscard]] device_array<index_t> histogram(
    X&& x, detail::any_index bins, double low, double high,
    const detail::call_site& where = detail::call_site::current()) {
  using rounded = detail::maths_t<detail::value_t<X>>;
  using real = detail::compute_t<rounded>;
  detail::require_bins(bins.value, where);
  if (low == high) std::tie(low, high) = std::pair(low - 0.5, high + 0.5);  // As NumPy does.
  const double step = (high - low) / static_cast<double>(bins.value);
  const detail::equal_edge_fn<rounded> edge{bins.value, low, high, step};
  if (!(low < high) || !std::isfinite(step + edge(0) + edge(bins.value))) {
    throw error(detail::concat("the range must be finite and rise, but is ", low, " to ", high),
                where);
  }

  // What rounding an edge, and scaling a value, can move them by, in bins.
  const double epsilon =
      detail::narrow_float<rounded> ? 0x1p-7 : std::numeric_limits<real>::epsilon();
  const double least = detail::narrow_float<rounded> ? 0x1p-24 : std::numeric_limits<real>::min();
  const double margin = (8 * epsilon * std::max(std::abs(low), std::abs(high)) + least) / step;
  for (index_t i = 0; margin > 0.25 && i < bins.value; ++i) {
    if (edge(i) < edge(i + 1)) continue;
    throw error(detail::concat(bins.value, " bins from ", low, " to ", high,
                               " are too narrow for the element type to tell apart"),
                where);
  }

  const auto edges =
      eval(detail::make_expression(where, edge, arange<index_t>(bins.value + 1, where)), where);
  const auto values = detail::flattened(std::forward<X>(x), where);
  if (!(margin < 0.25) || !std::isfinite(edge(bins.value) - edge(0))) {
    const detail::edge_tree<real> searched(edges, where);
    return detail::count_bins(values, bins.value, searched.binning(where), detail::unweighted(),
                              where);
  }
  const detail::equal_bins<real> scaled{edges.view(where), edge(0), edge(bins.value),
                                        static_cast<real>(1 / step), static_cast<real>(margin)};
  return detail::count_bins(values, bins.value, scaled, detail::unweighted(), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

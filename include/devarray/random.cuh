// Random numbers. They are counter-based, so there is no state array, and no value depends on the
// grid. Uniform and integer draws are the same on every card and in the simulator.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/random/fill.cuh>
#include <devarray/random/permutation.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// Whether `choice` may pick a row again.
enum class sampling : std::uint8_t { with_replacement, without_replacement };

/// Asks for draws as an expression, which the kernel that uses them computes.
inline constexpr struct lazy_t {
} lazy;

/// A seed, and a count of the sequences drawn from it. Each array takes the next one, so the same
/// calls in the same order give the same values. No call but one waits, and all throw in a capture.
class generator {
  using site = detail::call_site;

 public:
  explicit generator(detail::integer auto seed) : seed_(static_cast<std::uint64_t>(seed)) {}

  /// From 0 up to, but never, 1.
  template <detail::real_float T, detail::shape_like S>
  [[nodiscard]] auto uniform(const S& extents, const site& where = site::current()) {
    return draw<T>(detail::to_shape(extents), detail::uniform_distribution<T>(), where);
  }
  template <detail::real_float T, int N>
  [[nodiscard]] auto uniform(const detail::braced_shape<N>& extents,
                             const site& where = site::current()) {
    return uniform<T>(detail::to_shape(extents), where);
  }

  /// With mean 0 and standard deviation 1.
  template <detail::real_float T, detail::shape_like S>
  [[nodiscard]] auto normal(const S& extents, const site& where = site::current()) {
    return draw<T>(detail::to_shape(extents), detail::normal_distribution<T>(), where);
  }
  template <detail::real_float T, int N>
  [[nodiscard]] auto normal(const detail::braced_shape<N>& extents,
                            const site& where = site::current()) {
    return normal<T>(detail::to_shape(extents), where);
  }

  // The same values as expressions, which take no memory.

  template <detail::real_float T, detail::shape_like S>
  [[nodiscard]] auto uniform(const S& extents, lazy_t /*how*/,
                             const site& where = site::current()) {
    return draw_lazily<T, detail::uniform_distribution<T>>(detail::to_shape(extents), where);
  }
  template <detail::real_float T, int N>
  [[nodiscard]] auto uniform(const detail::braced_shape<N>& extents, lazy_t how,
                             const site& where = site::current()) {
    return uniform<T>(detail::to_shape(extents), how, where);
  }

  template <detail::real_float T, detail::shape_like S>
  [[nodiscard]] auto normal(const S& extents, lazy_t /*how*/, const site& where = site::current()) {
    return draw_lazily<T, detail::normal_distribution<T>>(detail::to_shape(extents), where);
  }
  template <detail::real_float T, int N>
  [[nodiscard]] auto normal(const detail::braced_shape<N>& extents, lazy_t how,
                            const site& where = site::current()) {
    return normal<T>(detail::to_shape(extents), how, where);
  }

  /// From `low` up to, but never, `high`. Throws if that is no integer, or one that `T` can't hold.
  template <detail::integer T, detail::shape_like S>
  [[nodiscard]] auto integers(detail::integer auto low, detail::integer auto high, const S& extents,
                              const site& where = site::current()) {
    if (std::cmp_greater_equal(+low, +high)) {
      throw error(detail::concat("no integer is at least ", low, " and below ", high), where);
    }
    const T least = detail::checked_scalar<T>(low, where);
    const T most =
        detail::checked_scalar<T>(static_cast<detail::sum_t<decltype(high)>>(high) - 1, where);
    const std::uint64_t count =
        static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least) + 1;
    if (count == 0) throw error("there must be fewer than 2^64 integers to draw from", where);
    return draw<T>(detail::to_shape(extents), detail::integer_distribution<T>{least, count}, where);
  }
  template <detail::integer T, int N>
  [[nodiscard]] auto integers(detail::integer auto low, detail::integer auto high,
                              const detail::braced_shape<N>& extents,
                              const site& where = site::current()) {
    return integers<T>(low, high, detail::to_shape(extents), where);
  }

  /// 0 to `count - 1`, in a random order.
  [[nodiscard]] auto permutation(detail::integer auto count, const site& where = site::current()) {
    return distinct(detail::saturated(count), shape<1>(count), where);
  }

  /// A copy with its rows, along the first axis, in a random order.
  template <detail::on_device X>
    requires(detail::rank_of<X> > 0)
  [[nodiscard]] auto permutation(X&& x, const site& where = site::current()) {
    const auto order = permutation(x.shape()[0], where);
    return eval(gather(std::forward<X>(x), order, where), where);
  }

  /// The same in place.
  template <detail::array A>
    requires(detail::rank_of<A> > 0)
  void shuffle(A&& a, const site& where = site::current()) {
    a.assign(permutation(a, where), where);
  }

  /// Rows of `x`, each as likely as another, in the shape `extents`. Throws `shape_error` if there
  /// are too few.
  template <detail::on_device X, detail::shape_like S>
    requires(detail::rank_of<X> > 0)
  [[nodiscard]] auto choice(X&& x, const S& extents, sampling again = sampling::with_replacement,
                            const site& where = site::current()) {
    const index_t rows = x.shape()[0];
    const auto wanted = detail::to_shape(extents);
    detail::checked_bytes(wanted, 1, where);
    if (again == sampling::with_replacement ? rows == 0 && wanted.size() > 0
                                            : rows < wanted.size()) {
      throw shape_error(detail::concat("can't choose ", wanted.size(), " of ", rows, " rows"),
                        where);
    }
    const auto picks = again == sampling::with_replacement
                           ? integers<index_t>(0, std::max<index_t>(rows, 1), wanted, where)
                           : distinct(rows, wanted, where);
    return eval(gather(std::forward<X>(x), picks, where), where);
  }

  /// With replacement, in proportion to a weight for each row. It needs `algorithms.cuh`. It waits,
  /// and throws `error` unless the weights are finite, none is negative, and some are positive.
  template <detail::on_device X, detail::shape_like S, detail::real_numbers Weights>
    requires(detail::rank_of<X> > 0 && detail::rank_of<Weights> == 1)
  [[nodiscard]] auto choice(X&& x, const S& extents, Weights&& weights,
                            const site& where = site::current()) {
    const auto each = eval(astype<double>(std::forward<Weights>(weights)), where);
    static_assert(
        requires { cumsum(each, where); }, "a choice by weights needs <devarray/algorithms.cuh>");
    if (each.size() != x.shape()[0]) {
      throw shape_error(
          detail::concat("there are ", each.size(), " weights for ", x.shape()[0], " rows"), where);
    }
    // Only rows with a weight take part, so that no rounding in the sums can pick another.
    const auto rows = nonzero(each > 0, where);
    const auto ends = cumsum(each[rows], where);
    if (rows.empty() || !all_of(each >= 0).item(where) || !std::isfinite(ends.at(-1))) {
      throw error("the weights must be finite and not negative, and some must be positive", where);
    }
    const auto picks = searchsorted(ends({0, -1}), uniform<double>(extents, where) * ends(-1));
    return eval(gather(std::forward<X>(x), rows[picks], where), where);
  }

  /// Sets `count` sequences aside, for draws inside a kernel.
  [[nodiscard]] random_sequences sequences(detail::any_index count,
                                           const site& where = site::current()) {
    refuse_capture(where);
    detail::checked_bytes(shape<1>(count.value), 1, where);
    const std::uint64_t first = next_;
    next_ += static_cast<std::uint64_t>(count.value);
    return {seed_, first, count.value};
  }

 private:
  static void refuse_capture(const site& where) {
    if (!detail::in_capture()) return;
    throw error(
        "a random draw can't be captured, because every replay would give the same values: draw "
        "into an array before each replay",
        where);
  }

  /// The first few of a permutation.
  template <int N>
  device_array<index_t, N> distinct(index_t count, const shape<N>& extents, const site& where) {
    refuse_capture(where);
    detail::checked_bytes(extents, sizeof(index_t), where);
    const detail::random_permutation order(seed_, next_++, count);
    return eval(detail::to_expression(detail::combine(
                    where, order, detail::counting_term(extents, detail::c_strides(extents)))),
                where);
  }

  template <class T, int N, class Distribution>
  device_array<T, N> draw(const shape<N>& extents, const Distribution& distribution,
                          const site& where) {
    refuse_capture(where);
    auto array = detail::draw_array<T>(extents, distribution, seed_, next_, where);
    ++next_;
    return array;
  }

  template <class T, class Distribution, int N>
  auto draw_lazily(const shape<N>& extents, const site& where) {
    refuse_capture(where);
    auto drawn = detail::draw_expression<T, Distribution>(extents, {seed_, next_}, where);
    ++next_;
    return drawn;
  }

  std::uint64_t seed_;
  std::uint64_t next_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI

// Random numbers. They are counter-based, so there is no state array, and no value depends on the
// grid. Uniform and integer draws are the same on every card and in the simulator.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/random/fill.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// A seed, and a count of the sequences drawn from it. Each array takes the next one, so the same
/// calls in the same order give the same values. No call waits, and all throw in a capture.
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
    if (detail::this_thread().capture == nullptr) return;
    throw error(
        "a random draw can't be captured, because every replay would give the same values: draw "
        "into an array before each replay",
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

  std::uint64_t seed_;
  std::uint64_t next_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI

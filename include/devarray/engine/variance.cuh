#pragma once

#include <devarray/engine/reducers.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

struct never_shrunk {
  static constexpr bool is_shrunk = false;
};

struct maybe_shrunk {
  bool is_shrunk;
};

/// Sums are taken about a centre within the data, so a large mean cancels nothing. Unlike Welford's
/// method this has no division, for an element or for a merge.
template <number T, real_float Result>
struct variance_reducer : basic_reducer {
  static constexpr bool has_settings = true;
  using result = Result;
  using point = precise_t<T>;

  /// The squares of doubles can overflow where their variance doesn't. So once an offset passes
  /// `most`, a state goes on in units of `1 / shrink()`.
  static constexpr bool rescales = std::same_as<real_t<T>, double>;
  static constexpr double most = 0x1p480;
  __device__ static constexpr double shrink() { return 0x1p-544; }

  struct state : std::conditional_t<rescales, maybe_shrunk, never_shrunk> {
    double count;
    point centre;
    point offsets;   ///< The sum of `value - centre`.
    double squares;  ///< The sum of its squared magnitude.
  };

  __device__ state identity() const { return {}; }

  __device__ void add(state& s, const T& element, index_t /*position*/) const {
    if (s.count == 0) s.centre = convert<point>(element);
    add_another(s, element);
  }

  /// For a state that isn't empty.
  __device__ void add_another(state& s, const T& element) const {
    point value = convert<point>(element) * (s.is_shrunk ? shrink() : 1);
    if (is_too_far(s, value)) {
      shrink_once(s);
      value *= shrink();
    }
    s.count += 1;
    s.offsets += value - s.centre;
    s.squares += squared_magnitude(value - s.centre);
  }

  __device__ void merge(state& s, state other) const {
    if (other.count == 0) return;
    if (s.count == 0) return void(s = other);
    if (s.is_shrunk || other.is_shrunk || is_too_far(s, other.centre)) {
      shrink_once(s);
      shrink_once(other);
    }
    // A centre far from the mean costs as many digits as the count has. A double can spare those
    // for a float's result. Otherwise any point near the joint mean will do, so a float's
    // reciprocal is enough.
    const double count = s.count + other.count;
    if constexpr (std::same_as<Result, double>) {
      const point total = s.offsets + other.offsets + (other.centre - s.centre) * other.count;
      recentre(s, s.centre + total * double{1 / static_cast<float>(count)});
    }
    recentre(other, s.centre);
    s.count = count;
    s.offsets += other.offsets;
    s.squares += other.squares;
  }

  __device__ result finish(state s, index_t count) const {
    const double spread = s.squares - planar_dot(s.offsets, s.offsets / s.count);
    const double variance =
        maximum_fn()(spread, 0.0) / maximum_fn()(static_cast<double>(count) - ddof, 0.0);
    const double unit = s.is_shrunk ? 1 / shrink() : 1;
    return convert<result>(takes_root ? std::sqrt(variance) * unit : variance * unit * unit);
  }

  __device__ static void recentre(state& s, const point& centre) {
    const point shift = s.centre - centre;
    const point offsets = s.offsets + shift * s.count;
    s.squares += planar_dot(shift, s.offsets + offsets);
    s.offsets = offsets;
    s.centre = centre;
  }

  __device__ static bool is_too_far(const state& s, const point& value) {
    return rescales && !s.is_shrunk && squared_magnitude(value - s.centre) > most * most;
  }

  __device__ static void shrink_once([[maybe_unused]] state& s) {
    if constexpr (rescales) {
      if (s.is_shrunk) return;
      s = {{true},
           s.count,
           s.centre * shrink(),
           s.offsets * shrink(),
           s.squares * shrink() * shrink()};
    }
  }

  double ddof;
  bool takes_root;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

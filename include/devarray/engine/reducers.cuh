// What each reduction computes.
#pragma once

#include <devarray/core/arithmetic.cuh>
#include <devarray/engine/reducer.cuh>

#include <cmath>
#include <limits>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The type of a sum or a product: integers take 64 bits, as in NumPy.
template <class T>
using sum_t = std::conditional_t<
    std::integral<T>,
    std::conditional_t<std::is_signed_v<T> || std::same_as<T, bool>, std::int64_t, std::uint64_t>,
    T>;

/// `double`, or its complex.
template <class T>
using precise_t = common_t<T, double>;

/// With complex numbers taken as points in the plane.
template <number T>
DEVARRAY_HOST_DEVICE double planar_dot(const T& a, const T& b) {
  if constexpr (complex_number<T>) {
    return planar_dot(a.real(), b.real()) + planar_dot(a.imag(), b.imag());
  } else {
    return convert<double>(a) * convert<double>(b);
  }
}

template <number T>
DEVARRAY_HOST_DEVICE double squared_magnitude(const T& value) {
  return planar_dot(value, value);
}

/// Sums `T`s as `Result`s. A few are added in a cheap type, and then carried into a wide one.
template <number T, number Result>
struct sum_reducer : basic_reducer {
  using result = Result;
  using wide = std::conditional_t<std::integral<Result>, std::uint64_t, precise_t<Result>>;
  using cheap =
      std::conditional_t<std::integral<Result>, std::conditional_t<sizeof(T) <= 2, int, wide>,
                         compute_t<Result>>;
  struct state {
    wide total;
    cheap recent;
  };

  __device__ state identity() const { return {}; }
  __device__ void add(state& s, const T& value, index_t /*position*/) const {
    s.recent += convert<cheap>(value);
  }
  __device__ static void flush(state& s) { s = {s.total + convert<wide>(s.recent), cheap()}; }
  __device__ void merge(state& s, const state& other) const { s.total += other.total; }
  __device__ result finish(const state& s, index_t /*count*/) const {
    return convert<result>(s.total);
  }
  __device__ result finish_recent(const state& s, index_t /*count*/) const {
    return convert<result>(s.recent);
  }
};

template <number T, inexact Result>
struct mean_reducer : sum_reducer<T, Result> {
  __device__ Result finish(const typename mean_reducer::state& s, index_t count) const {
    return convert<Result>(s.total / static_cast<double>(count));
  }
  /// A double has the digits to spare for a narrower result.
  __device__ Result finish_by(const typename mean_reducer::state& s, double reciprocal) const
    requires(!std::same_as<real_t<Result>, double>)
  {
    return convert<Result>(s.total * reciprocal);
  }
  __device__ Result finish_recent(const typename mean_reducer::state& s, index_t count) const {
    return convert<Result>(s.recent / static_cast<real_t<compute_t<Result>>>(count));
  }
};

/// The squares are doubles, so that those of floats neither overflow nor vanish.
template <real_float Result>
struct norm_reducer : basic_reducer {
  using result = Result;
  using state = double;

  __device__ state identity() const { return 0; }
  __device__ void add(state& s, const number auto& value, index_t /*position*/) const {
    s += squared_magnitude(value);
  }
  __device__ void merge(state& s, const state& other) const { s += other; }
  __device__ result finish(const state& s, index_t /*count*/) const {
    return convert<result>(std::sqrt(s));
  }
};

/// Combines with a built-in ufunc that has the identity `neutral`.
template <class Op, number State, number Result = State>
struct fold_reducer : basic_reducer {
  using result = Result;
  using state = State;

  __device__ state identity() const { return neutral; }
  __device__ void add(state& s, const number auto& value, index_t /*position*/) const {
    merge(s, convert<state>(value));
  }
  __device__ void merge(state& s, const state& other) const { s = convert<state>(Op()(s, other)); }
  __device__ result finish(const state& s, index_t /*count*/) const { return convert<result>(s); }

  state neutral;
};

/// `extreme_fn` in one instruction, where there is one. It differs only in which zero it picks.
template <bool Largest>
struct quick_extreme_fn {
  template <real_number T>
  __device__ T operator()(T a, T b) const {
    return extreme_fn<Largest>()(a, b);
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  __device__ float operator()(float a, float b) const {
    if constexpr (Largest) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    } else {
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    }
    return a;
  }
#endif
};

template <bool Largest, real_number T>
struct extreme_reducer : fold_reducer<quick_extreme_fn<Largest>, compute_t<T>, T> {
  static constexpr bool needs_elements = true;
  extreme_reducer() { this->neutral = extreme_value<!Largest, compute_t<T>>; }
};

/// The position of the first NaN, or else of the first extreme value.
template <bool Largest, real_number T>
struct arg_extreme_reducer : basic_reducer {
  static constexpr bool needs_elements = true;
  static constexpr bool needs_position = true;
  using result = index_t;
  struct state {
    static constexpr int unpadded_words =
        words_in<compute_t<T>> +
        int(std::max(sizeof(index_t), alignof(compute_t<T>)) / sizeof(unsigned));
    index_t position;
    compute_t<T> value;
  };

  __device__ state identity() const { return {INT64_MAX, extreme_value<!Largest, compute_t<T>>}; }
  __device__ void add(state& s, const T& value, index_t position) const {
    merge(s, {position, computed_as<T>(value)});
  }
  /// It compares no positions, and works out only the winner's.
  template <int Most, class ValueAt, class PositionAt>
  __device__ state fold_run(int count, const ValueAt& value_at,
                            const PositionAt& position_at) const {
    compute_t<T> best = computed_as<T>(value_at(0));
    int winner = 0;
    DEVARRAY_UNROLL
    for (int k = 1; k < Most; ++k) {
      if (k < count && beats(computed_as<T>(value_at(k)), best))
        best = computed_as<T>(value_at(k)), winner = k;
    }
    return {position_at(winner), best};
  }
  __device__ void merge(state& s, const state& other) const {
    if (other.position < s.position ? !beats(s.value, other.value) : beats(other.value, s.value)) {
      s = other;
    }
  }
  __device__ result finish(const state& s, index_t /*count*/) const { return s.position; }

  __device__ static bool beats(compute_t<T> a, compute_t<T> b) {
    // NOLINTNEXTLINE(misc-redundant-expression): false for a NaN. One in `a` fails the comparison.
    return b == b && !(Largest ? a <= b : a >= b);
  }
};

/// A user's operator. It need have no identity, so a state may be empty.
template <class T, class Op>
struct operator_reducer : basic_reducer {
  static constexpr bool has_settings = true;
  using result = T;
  struct state {
    T value;
    bool has_value;
  };

  __device__ state identity() const { return {init, false}; }
  template <class Element>
  __device__ void add(state& s, const Element& value, index_t /*position*/) const {
    merge(s, {convert<T>(value), true});
  }
  __device__ void merge(state& s, const state& other) const {
    if (other.has_value)
      s = {s.has_value ? convert<T>(op(s.value, other.value)) : other.value, true};
  }
  __device__ result finish(const state& s, index_t /*count*/) const {
    return s.has_value && applies_init ? convert<T>(op(init, s.value)) : s.value;
  }

  T init;
  Op op;
  bool applies_init = true;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

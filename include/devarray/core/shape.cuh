#pragma once

#include <devarray/core/error.cuh>

#include <concepts>
#include <iosfwd>
#include <utility>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class T>
concept integer = std::integral<T> && !std::same_as<std::remove_cv_t<T>, bool>;

/// An unsigned value too large for an `index_t` becomes the largest one, and never a negative one.
template <integer Int>
constexpr index_t saturated(Int value) {
  return std::cmp_greater(+value, INT64_MAX) ? INT64_MAX : static_cast<index_t>(value);
}

/// An `index_t` from any integer, which braces alone would refuse as narrowing.
struct any_index {
  template <integer Int>
  DEVARRAY_HOST_DEVICE constexpr any_index(Int from) : value(static_cast<index_t>(from)) {}

  index_t value;
};

[[noreturn]] inline void throw_no_such_axis(int axis, int rank) {
  throw index_error(concat("axis ", axis, " is out of range for rank ", rank));
}

}  // namespace detail

/// One integer for each of `N` axes: a position, or strides. It unpacks with structured bindings.
template <int N>
class indices {
  static_assert(0 <= N && N <= detail::max_rank, "the rank must be from 0 to 8");

 public:
  constexpr indices() = default;

  template <detail::integer... Ints>
    requires(sizeof...(Ints) == N && N > 0)
  DEVARRAY_HOST_DEVICE constexpr indices(Ints... values)
      : values_{static_cast<index_t>(values)...} {}

  DEVARRAY_HOST_DEVICE static constexpr int rank() { return N; }

  /// A negative axis counts from the back. On the host, one out of range throws `index_error`.
  DEVARRAY_HOST_DEVICE constexpr index_t& operator[](int axis) { return values_[place(axis)]; }
  DEVARRAY_HOST_DEVICE constexpr index_t operator[](int axis) const { return values_[place(axis)]; }
  DEVARRAY_HOST_DEVICE constexpr const index_t* begin() const { return values_; }
  DEVARRAY_HOST_DEVICE constexpr const index_t* end() const { return values_ + N; }

  template <std::size_t Axis>
  DEVARRAY_HOST_DEVICE constexpr index_t get() const {
    return values_[Axis];
  }

  DEVARRAY_HOST_DEVICE friend constexpr bool operator==(const indices& a, const indices& b) {
    for (int axis = 0; axis < N; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

  friend std::string to_text(const indices& value) { return detail::tuple_text(value.begin(), N); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& os,
                                                      const indices& value) {
    return os << to_text(value);
  }

 private:
  DEVARRAY_HOST_DEVICE static constexpr int place(int axis) {
#if !defined(__CUDA_ARCH__)
    // NOLINTNEXTLINE(misc-redundant-expression): only at rank 0.
    if (axis < -N || axis >= N) detail::throw_no_such_axis(axis, N);
#endif
    return axis < 0 ? axis + N : axis;
  }

  index_t values_[N > 0 ? N : 1] = {};
};

template <detail::integer... Ints>
indices(Ints...) -> indices<sizeof...(Ints)>;

/// The extents of `N` axes. It prints as `(3, 4)`.
template <int N>
class shape : public indices<N> {
 public:
  constexpr shape() = default;

  template <detail::integer... Ints>
    requires(sizeof...(Ints) == N && N > 0)
  DEVARRAY_HOST_DEVICE constexpr shape(Ints... extents) : indices<N>(extents...) {}

  /// The number of elements.
  DEVARRAY_HOST_DEVICE constexpr index_t size() const {
    index_t count = 1;
    for (int axis = 0; axis < N; ++axis) count *= (*this)[axis];
    return count;
  }
};

template <detail::integer... Ints>
shape(Ints...) -> shape<sizeof...(Ints)>;

namespace detail {

// A function that deduces its rank takes a `shape_like`, and has a second overload for a
// `braced_shape`, since braces deduce nothing else.
template <int N>
using braced_shape = any_index[N];

template <int N>
DEVARRAY_HOST_DEVICE constexpr shape<N> to_shape(const shape<N>& extents) {
  return extents;
}

template <integer Int>
DEVARRAY_HOST_DEVICE constexpr shape<1> to_shape(Int size) {
  return shape<1>(size);
}

template <int N>
DEVARRAY_HOST_DEVICE constexpr shape<N> to_shape(const braced_shape<N>& extents) {
  shape<N> result;
  for (int axis = 0; axis < N; ++axis) result[axis] = extents[axis].value;
  return result;
}

template <class S>
concept shape_like = requires(const S& extents) { detail::to_shape(extents); };

template <shape_like S>
inline constexpr int rank_of_shape = decltype(detail::to_shape(std::declval<const S&>()))::rank();

/// The position of the `flat`th element in C order. The first axis takes any excess.
template <class Int, int N>
DEVARRAY_HOST_DEVICE constexpr indices<N> unravel(Int flat, const shape<N>& extents) {
  indices<N> position;
  for (int axis = N - 1; axis > 0; --axis) {
    const auto extent = static_cast<Int>(extents[axis]);
    position[axis] = static_cast<index_t>(flat % extent);
    flat /= extent;
  }
  if constexpr (N > 0) position[0] = static_cast<index_t>(flat);
  return position;
}

template <int N>
DEVARRAY_HOST_DEVICE constexpr indices<N> c_strides(const shape<N>& extents) {
  indices<N> strides;
  index_t stride = 1;
  for (int axis = N - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    if (extents[axis] > 1) stride *= extents[axis];
  }
  return strides;
}

template <int N>
DEVARRAY_HOST_DEVICE constexpr index_t c_offset(const indices<N>& position,
                                                const shape<N>& extents) {
  index_t offset = 0;
  for (int axis = 0; axis < N; ++axis) offset = offset * extents[axis] + position[axis];
  return offset;
}

template <int N>
DEVARRAY_HOST_DEVICE constexpr index_t strided_offset(const indices<N>& position,
                                                      const indices<N>& strides) {
  index_t offset = 0;
  for (int axis = 0; axis < N; ++axis) offset += position[axis] * strides[axis];
  return offset;
}

/// All but the first of `values`, as a `Result`.
template <class Result, int N>
DEVARRAY_HOST_DEVICE constexpr Result drop_first(const indices<N>& values) {
  Result rest;
  for (int axis = 1; axis < N; ++axis) rest[axis - 1] = values[axis];
  return rest;
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

template <int N>
struct std::tuple_size<devarray::indices<N>> : std::integral_constant<std::size_t, N> {};

template <int N>
struct std::tuple_size<devarray::shape<N>> : std::integral_constant<std::size_t, N> {};

template <std::size_t Axis, int N>
struct std::tuple_element<Axis, devarray::indices<N>> : std::type_identity<devarray::index_t> {};

template <std::size_t Axis, int N>
struct std::tuple_element<Axis, devarray::shape<N>> : std::type_identity<devarray::index_t> {};

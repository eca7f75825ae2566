// What lies past an array's edges, with the meanings of `np.pad`'s modes.
#pragma once

#include <devarray/core/scalar.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// A value for before and after each axis, or one pair for all axes.
template <class T>
class sides {
 public:
  sides(const T& both) : sides(both, both) {}
  sides(const T& before, const T& after) : values_{{before, after}} {}

  /// From a range of pairs.
  template <class Pairs>
    requires requires(const Pairs& pairs) { T((*std::begin(pairs))[1]); }
  explicit sides(const Pairs& pairs) : axes_(0) {
    for (const auto& pair : pairs) {
      for (int side = 0; side < 2 && axes_ < max_rank; ++side) values_[axes_][side] = pair[side];
      ++axes_;
    }
  }

  /// Throws `shape_error` if the pairs are for an array of another rank.
  [[nodiscard]] const T& of(int axis, bool after, int rank, const call_site& where) const {
    if (axes_ != 1 && axes_ != rank) {
      throw shape_error(concat("there are sides for ", axes_, " axes, but the array has ", rank),
                        where);
    }
    return values_[axes_ == 1 ? 0 : axis][after];
  }

 private:
  T values_[max_rank][2] = {};
  int axes_ = 1;
};

template <class T>
struct constant_boundary {
  sides<T> values;
};

/// A boundary that repeats the array's own elements.
enum class folding : std::uint8_t { edge, wrap, reflect, symmetric };

/// The index that `i`, which may be any distance outside, stands for. `extent` must be positive.
DEVARRAY_HOST_DEVICE inline index_t folded(folding rule, index_t i, index_t extent) {
  if (rule == folding::edge || extent == 1) return i < 0 ? 0 : i < extent ? i : extent - 1;
  const index_t period = rule == folding::wrap      ? extent
                         : rule == folding::reflect ? 2 * extent - 2
                                                    : 2 * extent;
  i %= period;
  if (i < 0) i += period;
  return i < extent ? i : rule == folding::reflect ? period - i : period - 1 - i;
}

}  // namespace detail

namespace boundary {

inline constexpr detail::folding edge = detail::folding::edge;            ///< a a | a b c | c c
inline constexpr detail::folding wrap = detail::folding::wrap;            ///< b c | a b c | a b
inline constexpr detail::folding reflect = detail::folding::reflect;      ///< c b | a b c | b a
inline constexpr detail::folding symmetric = detail::folding::symmetric;  ///< b a | a b c | c b

/// One value everywhere.
template <detail::element T>
[[nodiscard]] detail::constant_boundary<T> constant(const T& value) {
  return {{value}};
}

/// One value before each axis, and another after.
template <detail::element T, detail::element U, class Both = std::common_type_t<T, U>>
[[nodiscard]] detail::constant_boundary<Both> constant(const T& before, const U& after) {
  return {{Both(before), Both(after)}};
}

/// `{{top, bottom}, {left, right}}`. In a corner, the last axis wins.
template <detail::element T, std::size_t Axes>
[[nodiscard]] detail::constant_boundary<T> constant(const T (&each)[Axes][2]) {
  return {detail::sides<T>(each)};
}

}  // namespace boundary
}  // namespace devarray::inline DEVARRAY_ABI

// The axes that a call works along. A negative one counts from the back.
#pragma once

#include <devarray/core/shape.cuh>

namespace devarray::inline DEVARRAY_ABI {

class axis {
 public:
  constexpr explicit axis(detail::integer auto number) : number_(detail::saturated(number)) {}
  [[nodiscard]] constexpr index_t number() const noexcept { return number_; }

 private:
  index_t number_;
};

/// `axes(0, 2)`: several axes for a reduction to drop.
template <int Count>
class axes {
 public:
  template <detail::integer... Ints>
  constexpr explicit axes(Ints... numbers) : numbers_(detail::saturated(numbers)...) {}
  [[nodiscard]] constexpr const indices<Count>& numbers() const noexcept { return numbers_; }

 private:
  indices<Count> numbers_;
};

template <detail::integer First, detail::integer... Rest>
axes(First, Rest...) -> axes<1 + sizeof...(Rest)>;

/// `keepdims(-1)`: axes that a reduction leaves with extent 1, so that its result broadcasts
/// against its input. `keepdims()` is all of them.
template <int Count>
class keepdims : public axes<Count> {
 public:
  using axes<Count>::axes;
};

template <detail::integer... Ints>
keepdims(Ints...) -> keepdims<sizeof...(Ints)>;

namespace detail {

/// What a reduction is given in place of an axis.
struct all_axes {
  all_axes() = default;

  template <integer First, integer... Rest>
  all_axes(First /*first*/, Rest... /*rest*/) {
    static_assert(never<First>, "name the axes with da::axes(0, 1), not braces");
  }
};

inline int checked_axis(index_t axis, int rank, const call_site& where) {
  if (axis < -rank || axis >= rank) {
    throw shape_error(concat("axis ", axis, " is out of range for rank ", rank), where);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// `Count` of an array's `N` axes.
template <int N, int Count, bool Keeps = false>
struct axis_set {
  static constexpr int count = Count;
  static constexpr int result_rank = Keeps || Count > N ? N : N - Count;

  /// Throws `shape_error` for an axis that is out of range, or named twice.
  static axis_set of(const indices<Count>& numbers, const call_site& where) {
    static_assert(Count <= N, "more axes are named than the array has");
    axis_set chosen{0};
    for (const index_t number : numbers) {
      const int axis = checked_axis(number, N, where);
      if (chosen.has(axis)) {
        throw shape_error(concat("axes ", numbers, " name axis ", axis, " twice"), where);
      }
      chosen.bits |= 1U << (N - 1 - axis);
    }
    return chosen;
  }

  [[nodiscard]] bool has(int axis) const { return (bits >> (N - 1 - axis) & 1U) != 0; }

  /// `extents`, with 1 on these axes.
  [[nodiscard]] shape<N> collapsed(shape<N> extents) const {
    for (int axis = 0; axis < N; ++axis) extents[axis] = has(axis) ? 1 : extents[axis];
    return extents;
  }

  /// The shape of a reduction over them.
  [[nodiscard]] shape<result_rank> result_shape(const shape<N>& extents) const {
    shape<result_rank> result;
    for (int axis = 0, next = 0; axis < N; ++axis) {
      if (Keeps || !has(axis)) result[next++] = has(axis) ? 1 : extents[axis];
    }
    return result;
  }

  unsigned bits = (1U << N) - 1;  ///< The last axis is bit 0.
};

template <int N>
axis_set<N, N> chosen_axes(all_axes /*all*/, const call_site& /*where*/) {
  return {};
}

template <int N>
axis_set<N, 1> chosen_axes(axis one, const call_site& where) {
  return axis_set<N, 1>::of(one.number(), where);
}

template <int N, int Count>
axis_set<N, Count> chosen_axes(const axes<Count>& several, const call_site& where) {
  return axis_set<N, Count>::of(several.numbers(), where);
}

template <int N, int Count>
auto chosen_axes([[maybe_unused]] const keepdims<Count>& kept,
                 [[maybe_unused]] const call_site& where) {
  if constexpr (Count == 0) {
    return axis_set<N, N, true>();
  } else {
    return axis_set<N, Count, true>::of(kept.numbers(), where);
  }
}

template <class Along>
concept axis_choice = std::same_as<Along, all_axes> || std::same_as<Along, axis> ||
                      requires(const Along& several) { several.numbers(); };

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

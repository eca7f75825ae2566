// What can stand between a subscript's commas, and the layout that it picks.
#pragma once

#include <devarray/core/layout.cuh>
#include <devarray/core/range.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

struct new_axis {};
struct other_axes {};

/// What braces in a subscript become. The subscript checks the step, since it knows the line.
struct braced_range {
  braced_range(range::end from, range::end to, range::end by = _)
      : start(from), stop(to), step(by.is_open ? 1 : by.index) {}

  range::end start;
  range::end stop;
  index_t step;
};

template <class T>
concept ranged =
    std::same_as<T, range> || std::same_as<T, braced_range> || std::same_as<T, whole_axis>;

template <class T>
concept selector =
    integer<T> || ranged<T> || std::same_as<T, new_axis> || std::same_as<T, other_axes>;

template <class Kind, class... Selectors>
inline constexpr int count_of = (0 + ... + int{std::same_as<Kind, Selectors>});

/// How many of an array's axes the selectors name.
template <class... Selectors>
inline constexpr int axes_named = (0 + ... + int{integer<Selectors> || ranged<Selectors>});

template <int N, class... Selectors>
inline constexpr int sliced_rank =
    N - (0 + ... + int{integer<Selectors>}) + count_of<new_axis, Selectors...>;

/// A range keeps its axis, an integer drops it, and axes that no selector names stay whole.
template <int N, selector... Selectors>
auto sliced(const layout<N>& from, [[maybe_unused]] const call_site& where,
            const Selectors&... selectors) {
  static_assert(axes_named<Selectors...> <= N, "more indices than the array has axes");
  static_assert(count_of<other_axes, Selectors...> <= 1, "a subscript can have only one ellipsis");
  layout<sliced_rank<N, Selectors...>> to{{}, {}, from.offset};
  int axis = 0;
  int kept = 0;
  const auto keep = [&](const range& chosen) {
    const auto [first, count, step] = chosen.within(from.extents[axis]);
    to.offset += first * from.strides[axis];
    to.extents[kept] = count;
    to.strides[kept++] = step * from.strides[axis++];
  };
  [[maybe_unused]] const auto select = [&]<class Selector>(
                                           [[maybe_unused]] const Selector& chosen) {
    if constexpr (integer<Selector>) {
      const index_t extent = from.extents[axis];
      if (std::cmp_less(+chosen, -extent) || std::cmp_greater_equal(+chosen, extent)) {
        throw index_error(
            concat("index ", chosen, " is outside axis ", axis, " of shape ", from.extents), where);
      }
      const auto index = static_cast<index_t>(chosen);
      to.offset += (index < 0 ? index + extent : index) * from.strides[axis++];
    } else if constexpr (std::same_as<Selector, range>) {
      keep(chosen);
    } else if constexpr (std::same_as<Selector, braced_range>) {
      keep(range(chosen.start, chosen.stop, chosen.step, where));
    } else if constexpr (std::same_as<Selector, whole_axis>) {
      keep(range());
    } else if constexpr (std::same_as<Selector, new_axis>) {
      to.extents[kept++] = 1;
    } else {
      for (int named = axes_named<Selectors...>; named < N; ++named) keep(range());
    }
  };
  (select(selectors), ...);
  for (int left = N - axis; left > 0; --left) keep(range());
  return to;
}

}  // namespace detail

/// In a subscript: inserts an axis of extent 1.
inline constexpr detail::new_axis newaxis;

/// In a subscript: Python's `...`, as many whole axes as the other selectors leave.
inline constexpr detail::other_axes ellipsis;

}  // namespace devarray::inline DEVARRAY_ABI

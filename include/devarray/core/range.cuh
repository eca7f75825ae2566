#pragma once

#include <devarray/core/error.cuh>
#include <devarray/core/shape.cuh>

#include <algorithm>

namespace devarray::inline DEVARRAY_ABI {

/// The open end of a `range`.
inline constexpr struct none_t {
} none;

namespace detail {
struct whole_axis {};
}  // namespace detail

/// Python's `:` in a subscript, and an open end in braces: `a(_, {1, _})` is `a[:, 1:]`.
inline constexpr detail::whole_axis _;

/// Python's `start:stop:step`: negative ends count from the back, and both are clamped.
/// `range()` is a whole axis, `range(stop)` is `:stop`, and `range(none, none, -1)` reverses.
class range {
 public:
  struct end {
    constexpr end(none_t /*open*/) {}
    constexpr end(detail::whole_axis /*open*/) {}
    template <detail::integer Int>
    constexpr end(Int at) : index(detail::saturated(at)), is_open(false) {}

    index_t index = 0;
    bool is_open = true;
  };

  /// The elements that a range picks from an axis.
  struct selection {
    index_t first;
    index_t count;
    index_t step;
  };

  range() = default;
  explicit range(end stop) : stop_(stop) {}

  /// Throws `index_error` for a step of 0.
  range(end start, end stop, detail::any_index step = 1,
        const detail::call_site& where = detail::call_site::current())
      : start_(start), stop_(stop), step_(step.value) {
    if (step_ == 0) throw index_error("a range's step can't be 0", where);
  }

  [[nodiscard]] selection within(index_t extent) const {
    const bool forward = step_ > 0;
    const index_t lowest = forward ? 0 : -1;
    const index_t highest = forward ? extent : extent - 1;
    const auto resolve = [&](end given, index_t open) {
      if (given.is_open) return open;
      return std::clamp(given.index < 0 ? given.index + extent : given.index, lowest, highest);
    };
    const index_t first = resolve(start_, forward ? lowest : highest);
    const index_t distance = resolve(stop_, forward ? highest : lowest) - first;
    if (forward ? distance <= 0 : distance >= 0) return {0, 0, 1};
    const index_t count = detail::ceil_div(distance, step_);
    return {first, count, count == 1 ? 1 : step_};
  }

 private:
  end start_ = none;
  end stop_ = none;
  index_t step_ = 1;
};

}  // namespace devarray::inline DEVARRAY_ABI

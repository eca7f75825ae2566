#pragma once

#include <devarray/core/shape.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// The axis that a call works along. A negative one counts from the back.
class axis {
 public:
  constexpr explicit axis(detail::integer auto number) : number_(detail::saturated(number)) {}
  [[nodiscard]] constexpr index_t number() const noexcept { return number_; }

 private:
  index_t number_;
};

namespace detail {

/// What a reduction is given in place of an axis.
struct all_axes {};

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

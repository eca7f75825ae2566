#pragma once

#include <devarray/core/shape.cuh>

#include <vector>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// From one integer, or several in braces.
struct length_list {
  template <integer... Ints>
  length_list(Ints... given) : values{saturated(given)...} {}

  std::vector<index_t> values;
};

}  // namespace detail

namespace fft {

/// Which direction divides by the number of points. With `ortho`, both divide by its root.
enum class norm : std::uint8_t { backward, ortho, forward };

/// NumPy's keywords: `{.n = 512, .norm = da::fft::norm::ortho}`.
struct options {
  /// The number of points on each axis, such as `{480, 640}`. The input is cut, or padded with
  /// zeros.
  detail::length_list n = {};
  fft::norm norm = fft::norm::backward;
};

}  // namespace fft
}  // namespace devarray::inline DEVARRAY_ABI

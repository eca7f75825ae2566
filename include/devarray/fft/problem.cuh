// What a back end is asked to do: a batch of transforms of contiguous arrays, with no scaling.
#pragma once

#include <devarray/devarray.cuh>

#include <cuda/std/complex>

namespace devarray::inline DEVARRAY_ABI::detail::fourier {

inline constexpr int most_axes = 3;

struct problem {
  friend bool operator==(const problem&, const problem&) = default;

  index_t batch;
  int rank;
  std::array<index_t, most_axes> points;  ///< The first `rank` count. A real side has this shape.
};

}  // namespace devarray::inline DEVARRAY_ABI::detail::fourier

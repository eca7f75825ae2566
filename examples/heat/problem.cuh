// The heat equation by explicit steps: u += alpha * (the four neighbours - 4u).
#pragma once

#include <devarray/devarray.cuh>

namespace examples {

namespace da = devarray;

template <std::floating_point T>
struct heat_problem {
  T alpha = T(0.1);
  // The fixed values just outside the plate.
  T top = 0;
  T bottom = 1;
  T left = 0;
  T right = 0;
};

/// Every kernel rounds in just this way, so that no result depends on which of them ran. The sums
/// are paired because one cell's `below_and_right` is its diagonal neighbour's `above_and_left`.
template <std::floating_point T>
__device__ T heat_update(T centre, T above_and_left, T below_and_right, T alpha) {
  return std::fma(alpha, std::fma(T{-4}, centre, above_and_left + below_and_right), centre);
}

}  // namespace examples

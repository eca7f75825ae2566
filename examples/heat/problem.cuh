// The heat equation by explicit steps: u += alpha * (the four neighbours - 4u).
#pragma once

#include <devarray/stencil.cuh>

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

template <std::floating_point T>
struct heat_rule {
  __device__ T operator()(da::window<T, 2> u) const {
    return heat_update(u(0, 0), u(-1, 0) + u(0, -1), u(1, 0) + u(0, 1), alpha);
  }

  T alpha;
};

template <std::floating_point T>
da::stencil<heat_rule<T>> heat_stencil(const heat_problem<T>& problem) {
  return {{problem.alpha},
          da::boundary::constant({{problem.top, problem.bottom}, {problem.left, problem.right}})};
}

}  // namespace examples

// The heat equation by explicit steps, one launch for each: u += alpha * (neighbours - 4u).
#pragma once

#include "common/tiles.cuh"

#include <string>
#include <utility>

namespace examples {

template <std::floating_point T>
struct heat_problem {
  T alpha = T(0.1);
  // The fixed values just outside the plate.
  T top = 0;
  T bottom = 1;
  T left = 0;
  T right = 0;
};

using heat_tiles = tiling<8, 32>;

template <class T>
__global__ void heat_step(da::view<const T, 2> u, da::view<T, 2> next, heat_problem<T> problem) {
  const auto [i, j] = heat_tiles::position(u.shape());
  const auto [rows, cols] = u.shape();
  if (i >= rows || j >= cols) return;

  const T above = i > 0 ? u(i - 1, j) : problem.top;
  const T below = i + 1 < rows ? u(i + 1, j) : problem.bottom;
  const T left = j > 0 ? u(i, j - 1) : problem.left;
  const T right = j + 1 < cols ? u(i, j + 1) : problem.right;
  next(i, j) = u(i, j) + problem.alpha * (above + below + left + right - 4 * u(i, j));
}

/// The plate after `steps` steps. Throws unless alpha is from 0 to 0.25, where they are stable.
template <std::floating_point T>
da::device_array<T, 2> simple_heat(da::device_array<T, 2> u, const heat_problem<T>& problem,
                                   da::index_t steps) {
  if (!(problem.alpha >= 0 && problem.alpha <= T(0.25))) {
    throw da::error("alpha is " + std::to_string(problem.alpha) +
                    ", but the steps are stable only from 0 to 0.25");
  }
  auto next = da::empty_like(u);
  for (da::index_t step = 0; step < steps; ++step) {
    da::launch(heat_step<T>, heat_tiles::over(u.shape()), u, next, problem);
    std::swap(u, next);
  }
  return u;
}

}  // namespace examples

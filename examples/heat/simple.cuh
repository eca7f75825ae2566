// The heat equation by explicit steps, one launch for each: u += alpha * (neighbours - 4u).
#pragma once

#include "common/tiles.cuh"
#include "problem.cuh"

namespace examples {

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
  next(i, j) = heat_update(u(i, j), above + left, below + right, problem.alpha);
}

template <std::floating_point T>
void simple_step(const da::device_array<T, 2>& u, da::device_array<T, 2>& next,
                 const heat_problem<T>& problem) {
  da::launch(heat_step<T>, heat_tiles::over(u.shape()), u, next, problem);
}

}  // namespace examples

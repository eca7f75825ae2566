// The plate in colours, framed by its fixed edge values.
#pragma once

#include "common/image.hpp"
#include "problem.cuh"

#include <cuda/cmath>

namespace examples {

/// From black through purple and orange to pale yellow, for `t` from 0 to 1.
__device__ inline rgb heat_colour(double t) {
  constexpr int last = 4;
  constexpr double stops[last + 1][3] = {
      {0, 0, 10}, {85, 15, 110}, {190, 55, 85}, {250, 140, 10}, {255, 255, 170}};
  const int below = min(static_cast<int>(t * last), last - 1);
  const auto channel = [&](int c) {
    const double low = stops[below][c];
    return static_cast<std::uint8_t>(
        std::lround(std::fma(stops[below + 1][c] - low, t * last - below, low)));
  };
  return {channel(0), channel(1), channel(2)};
}

struct picture_layout {
  static constexpr da::index_t frame = 4;

  /// One pixel for each cell, or for every few if a side has more than 2,048.
  picture_layout(const da::shape<2>& plate, double coldest, double hottest)
      : stride(cuda::ceil_div<da::index_t>(std::max(plate[0], plate[1]), 2048)),
        pixels(cuda::ceil_div<da::index_t>(plate[0], stride) + 2 * frame,
               cuda::ceil_div<da::index_t>(plate[1], stride) + 2 * frame),
        low(coldest),
        span(hottest > coldest ? hottest - coldest : 1) {}

  da::index_t stride;
  da::shape<2> pixels;
  double low;
  double span;
};

/// `part` is the plate's rows from `first_row`. Pixels of other rows are 0.
template <class T>
__global__ void paint(da::view<const T, 2> part, da::index_t first_row, heat_problem<T> problem,
                      picture_layout layout, da::view<rgb, 2> picture) {
  constexpr da::index_t frame = picture_layout::frame;
  const auto colour = [&](T value) { return heat_colour((value - layout.low) / layout.span); };
  for (const auto [y, x] : da::grid_stride(layout.pixels)) {
    const da::index_t i = (y - frame) * layout.stride - first_row;
    if (y < frame || y >= layout.pixels[0] - frame) {
      picture(y, x) = colour(y < frame ? problem.top : problem.bottom);
    } else if (x < frame || x >= layout.pixels[1] - frame) {
      picture(y, x) = colour(x < frame ? problem.left : problem.right);
    } else {
      picture(y, x) =
          i >= 0 && i < part.shape(0) ? colour(part(i, (x - frame) * layout.stride)) : rgb{};
    }
  }
}

/// The least and the greatest of the cells and the edges.
template <class T>
std::pair<double, double> value_range(const da::device_array<T, 2>& part,
                                      const heat_problem<T>& p) {
  if (part.empty()) return std::minmax<double>({p.top, p.bottom, p.left, p.right});
  return std::minmax<double>({da::min(part.ravel()).item(), da::max(part.ravel()).item(), p.top,
                              p.bottom, p.left, p.right});
}

template <class T>
da::host_array<rgb, 2> painted(const da::device_array<T, 2>& part, da::index_t first_row,
                               const heat_problem<T>& problem, const picture_layout& layout) {
  da::device_array<rgb, 2> picture(layout.pixels);
  da::launch(paint<T>, da::saturate(), part, first_row, problem, layout, picture);
  return picture.copy_to_host();
}

inline void save_picture(const std::string& path, const da::host_array<rgb, 2>& picture) {
  save_png(path, {picture.begin(), picture.end()}, static_cast<int>(picture.shape()[1]));
}

}  // namespace examples

// Escape times of the Mandelbrot set, by a masked step of the whole plane at a time.
#include <devarray/devarray.cuh>

#include "workload.cuh"

namespace da = devarray;
using da::_, da::newaxis;

using axis_values = da::device_array<double>;

da::device_array<int, 2> solve(axis_values re, axis_values im, int steps) {
  const auto advance = da::fuse([](auto x, auto y, auto n, auto cx, auto cy) {
    auto inside = x * x + y * y <= 4;
    return std::tuple(where(inside, x * x - y * y + cx, x), where(inside, 2 * x * y + cy, y),
                      n + inside);
  });
  auto times = da::zeros<int>({im.size(), re.size()});
  auto zx = da::zeros<double>(times.shape()), zy = zx.copy();
  for (int step = 0; step < steps; ++step)
    std::tie(zx, zy, times) = eval(advance(zx, zy, times, re, im(_, newaxis)));
  return times;
}

int main() { return workloads::run(solve); }

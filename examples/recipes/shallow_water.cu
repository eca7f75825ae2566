// Shallow water on a staggered grid that wraps: three fields, stepped together.
// u(i, j) is the flow from cell (i, j) to its right, and v(i, j) the flow downward.
#include <devarray/stencil.cuh>

#include "recipe.cuh"

#include <cuda/std/tuple>

namespace da = devarray;
using da::_, da::newaxis;

constexpr float dt = 0.1F;
constexpr float gravity = 9.8F;

/// The heights move first, and the velocities then follow their new slopes.
struct water {
  using field = da::window<float, 2>;

  __device__ cuda::std::tuple<float, float, float> operator()(field h, field u, field v) const {
    const auto next = [&](int i, int j) {
      return h(i, j) - dt * (u(i, j) - u(i, j - 1) + v(i, j) - v(i - 1, j));
    };
    const float here = next(0, 0);
    return {here, u(0, 0) - dt * gravity * (next(0, 1) - here),
            v(0, 0) - dt * gravity * (next(1, 0) - here)};
  }
};

void splash() {
  const da::index_t n = examples::default_size(2000, 14);
  const int steps = examples::default_size(60, 7);
  const auto x = da::linspace<float>(-20, 30, n);
  da::device_array h = 1 + exp(-0.1F * (square(x) + square(x(_, newaxis) - 5)));
  auto u = da::zeros_like(h);
  auto v = da::zeros_like(h);
  const auto start = h.to_vector();

  const double volume = da::sum<double>(h).item();
  da::stencil(water(), da::boundary::wrap).iterate(steps, h, u, v);
  std::cout << "the volume changed by " << da::sum<double>(h).item() / volume - 1 << " of itself\n";

  std::vector<double> height(start.begin(), start.end());
  std::vector<double> right(start.size());
  std::vector<double> down(start.size());
  const auto for_each_cell = [&](da::index_t shift, const auto& visit) {
    for (da::index_t i = 0; i < n; ++i) {
      const da::index_t other_row = (i + shift + n) % n;
      for (da::index_t j = 0, other = (shift + n) % n; j < n;
           ++j, other = other + 1 < n ? other + 1 : 0)
        visit(i * n + j, i * n + other, other_row * n + j);
    }
  };
  for (int step = 0; step < steps; ++step) {
    for_each_cell(-1, [&](da::index_t at, da::index_t before, da::index_t above) {
      height[at] -= dt * (right[at] - right[before] + down[at] - down[above]);
    });
    for_each_cell(1, [&](da::index_t at, da::index_t after, da::index_t below) {
      right[at] -= dt * gravity * (height[after] - height[at]);
      down[at] -= dt * gravity * (height[below] - height[at]);
    });
  }
  const auto check = [](const char* name, const std::vector<float>& found,
                        const std::vector<double>& expected) {
    examples::verify(name, std::ssize(found), [&](da::index_t i) {
      return examples::is_close(found[i], expected[i], 2e-5);
    });
  };
  check("h", h.to_vector(), height);
  check("u", u.to_vector(), right);
  check("v", v.to_vector(), down);
}

int main() { return examples::run_recipe(splash); }

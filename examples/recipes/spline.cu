// A cubic B-spline on a regular 3-D grid, evaluated at many points of the unit cube.
#include <devarray/devarray.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;

/// Along one axis: the first of the four coefficients that reach a point, and their weights.
struct stencil {
  __device__ stencil(double x, da::index_t coefficients) {
    const double scaled = x * double(coefficients - 3);
    first = da::clip(da::index_t(scaled), 0, coefficients - 4);
    const double t = scaled - double(first);
    const double u = 1 - t;
    weights[0] = u * u * u / 6;
    weights[1] = (4 - 3 * t * t * (1 + u)) / 6;
    weights[2] = (4 - 3 * u * u * (1 + t)) / 6;
    weights[3] = t * t * t / 6;
  }

  da::index_t first;
  double weights[4];
};

struct spline_at {
  __device__ void operator()(da::view<const double, 3> grid, da::view<const double> point,
                             double& value) const {
    const stencil a(point[0], grid.shape(0));
    const stencil b(point[1], grid.shape(1));
    const stencil c(point[2], grid.shape(2));
    double sum = 0;
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j) {
        for (int k = 0; k < 4; ++k) {
          sum += a.weights[i] * b.weights[j] * c.weights[k] *
                 grid(a.first + i, b.first + j, c.first + k);
        }
      }
    }
    value = sum;
  }
};

/// The B-spline on the knots 0 to `degree + 1`, by the recursion of Cox and de Boor.
double basis(double x, int degree = 3) {
  if (x < 0 || x >= degree + 1) return 0;
  if (degree == 0) return 1;
  return (x * basis(x, degree - 1) + (degree + 1 - x) * basis(x - 1, degree - 1)) / degree;
}

void interpolate() {
  const da::index_t n = examples::default_size(4'000'001, 1'001);
  da::generator random(8);
  const auto grid = random.normal<double>({9, 12, 17});
  auto points = random.uniform<double>({n, 3});
  points[0] = 0;
  points[-1] = 1;

  da::device_array<double> values(n);
  da::guvectorize<3, 1, 0>(spline_at())(grid, points, values);
  std::cout << "at the corners: " << values.at(0) << " and " << values.at(-1) << '\n';

  const auto c = grid.copy_to_host();
  examples::verify("spline_at", 100, [&](da::index_t sample) {
    const da::index_t p = sample * (n - 1) / 99;
    const auto x = points[p].to_vector();
    const auto along = [&](int axis, int i) {
      return basis(x[axis] * double(c.shape(axis) - 3) - i + 3);
    };
    double expected = 0;
    for (int i = 0; i < c.size(); ++i) {
      expected += c[i] * along(0, i / (12 * 17)) * along(1, i / 17 % 12) * along(2, i % 17);
    }
    return examples::is_close(values.at(p), expected, 1e-12);
  });
}

int main() { return examples::run_recipe(interpolate); }

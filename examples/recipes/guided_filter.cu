// The guided filter (He, Sun and Tang, 2010) smooths a noisy mask, and keeps an image's edges in
// it. It is two single steps: fit mask = slope * image + offset in each window, and average the
// fits.
#include <devarray/random.cuh>
#include <devarray/stencil.cuh>

#include "recipe.cuh"

#include <cuda/std/tuple>

namespace da = devarray;
using da::_, da::newaxis;

constexpr int box_radius = 3;
constexpr int side = 2 * box_radius + 1;
constexpr float flatness = 0.01F;  // A window whose variance is less counts as having no edge.
using pixels = da::window<float, 2, box_radius>;

template <class Value>
__device__ float box_mean(const Value& value) {
  float sum = 0;
#pragma unroll
  for (int k = 0; k < side * side; ++k) sum += value(k / side - box_radius, k % side - box_radius);
  return sum / (side * side);
}

struct fit {
  __device__ cuda::std::tuple<float, float> operator()(pixels image, pixels mask) const {
    const float image_mean = box_mean(image);
    const float mask_mean = box_mean(mask);
    const float variance =
        box_mean([&](int i, int j) { return image(i, j) * image(i, j); }) - image_mean * image_mean;
    const float covariance =
        box_mean([&](int i, int j) { return image(i, j) * mask(i, j); }) - image_mean * mask_mean;
    const float slope = covariance / (variance + flatness);
    return {slope, mask_mean - slope * image_mean};
  }
};

struct blend {
  __device__ float operator()(pixels slope, pixels offset, pixels image) const {
    return box_mean(slope) * image(0, 0) + box_mean(offset);
  }
};

void filter() {
  const da::index_t rows = examples::default_size(768, 9);
  const da::index_t cols = examples::default_size(1021, 12);
  da::generator random(1);
  const da::device_array disc = square(da::linspace<float>(-1, 1, rows)(_, newaxis)) +
                                    square(da::linspace<float>(-1, 1, cols)) <
                                0.5F;
  const da::device_array image = 0.7F * disc + 0.1F * random.uniform<float>({rows, cols});
  const da::device_array mask =
      da::astype<float>(disc != (random.uniform<float>({rows, cols}) < 0.1F));

  const auto [slope, offset] = da::eval(da::stencil(fit(), da::boundary::edge)(image, mask));
  const da::device_array smooth = da::stencil(blend(), da::boundary::edge)(slope, offset, image);
  std::cout << "wrong pixels: " << count_nonzero(mask != disc).item() << " before, "
            << count_nonzero((smooth > 0.5F) != disc).item() << " after\n";

  const auto mean_at = [&](da::index_t at, const auto& value) {
    double sum = 0;
    for (da::index_t i = at / cols - box_radius; i <= at / cols + box_radius; ++i) {
      for (da::index_t j = at % cols - box_radius; j <= at % cols + box_radius; ++j)
        sum += value(std::clamp<da::index_t>(i, 0, rows - 1) * cols +
                     std::clamp<da::index_t>(j, 0, cols - 1));
    }
    return sum / (side * side);
  };
  const auto x = image.to_vector();
  const auto y = mask.to_vector();
  std::vector<double> a(x.size());
  std::vector<double> b(x.size());
  for (da::index_t at = 0; at < image.size(); ++at) {
    const double centre = mean_at(at, [&](da::index_t k) { return x[k]; });
    a[at] = mean_at(at, [&](da::index_t k) { return (x[k] - centre) * y[k]; }) /
            (mean_at(at, [&](da::index_t k) { return da::square(x[k] - centre); }) + flatness);
    b[at] = mean_at(at, [&](da::index_t k) { return y[k]; }) - a[at] * centre;
  }
  const auto found = smooth.to_vector();
  examples::verify("the filter", image.size(), [&](da::index_t at) {
    return examples::is_close(
        found[at], mean_at(at, [&](da::index_t k) { return a[k] * x[at] + b[k]; }), 1e-4);
  });
}

int main() { return examples::run_recipe(filter); }

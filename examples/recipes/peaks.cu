// The peaks of a 3-D image stack: voxels above a threshold, and brighter than all their neighbours.
#include <devarray/algorithms.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;

__global__ void mark_peaks(da::view<const std::uint16_t, 3> stack, int threshold,
                           da::view<bool, 3> is_peak) {
  // In array order: x is the last axis, and neighbouring threads differ in it.
  const auto [z, y, x] = da::global_index<3>();
  const auto [depth, height, width] = stack.shape();
  if (z >= depth || y >= height || x >= width) return;

  int as_bright = 0;  // The voxel counts itself.
  for (auto k = da::maximum(z - 1, 0); k < da::minimum(z + 2, depth); ++k) {
    for (auto i = da::maximum(y - 1, 0); i < da::minimum(y + 2, height); ++i) {
      for (auto j = da::maximum(x - 1, 0); j < da::minimum(x + 2, width); ++j) {
        as_bright += stack(k, i, j) >= stack(z, y, x) ? 1 : 0;
      }
    }
  }
  is_peak(z, y, x) = stack(z, y, x) > threshold && as_bright == 1;
}

void find_peaks() {
  const da::shape extents = da::is_simulated ? da::shape(5, 19, 37) : da::shape(33, 511, 513);
  const int threshold = 950;
  const auto stack = da::generator(6).integers<std::uint16_t>(0, 1000, extents);

  da::device_array<bool, 3> is_peak(extents);
  da::launch(mark_peaks, da::cover(extents), stack, threshold, is_peak);
  const auto places = da::nonzero(is_peak).transpose();
  std::cout << places.shape(0) << " peaks, the first at " << places[0] << '\n';

  const auto image = stack.copy_to_host();
  const auto found = is_peak.copy_to_host();
  const auto brightness = [&](da::index_t z, da::index_t y, da::index_t x) {
    const bool is_inside =
        std::min({z, y, x}) >= 0 && z < extents[0] && y < extents[1] && x < extents[2];
    return is_inside ? image(z, y, x) : -1;
  };
  examples::verify("mark_peaks", image.size(), [&](da::index_t voxel) {
    const da::index_t z = voxel / extents[2] / extents[1];
    const da::index_t y = voxel / extents[2] % extents[1];
    const da::index_t x = voxel % extents[2];
    bool expected = image[voxel] > threshold;
    for (int n = 0; n < 27 && expected; ++n) {
      expected =
          n == 13 || brightness(z + n / 9 - 1, y + n / 3 % 3 - 1, x + n % 3 - 1) < image[voxel];
    }
    return found[voxel] == expected;
  });
}

int main() { return examples::run_recipe(find_peaks); }

// The same kernel on pointers and on views, for codegen.cmake to compare.
#include <devarray/devarray.cuh>

namespace da = devarray;

extern "C" __global__ void with_pointers(const float* x, float* out, da::index_t cols) {
  const auto [i, j] = da::global_index<2>();
  out[i * cols + j] = 2 * x[j];
}

extern "C" __global__ void with_views(da::view<const float> x, da::view<float, 2> out) {
  const auto [i, j] = da::global_index<2>();
  out(i, j) = 2 * x[j];
}

void add(da::device_array<float, 2>& out, const da::device_array<float, 2>& x) { out += x; }

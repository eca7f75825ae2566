#include <devarray/devarray.cuh>

#include <iostream>

namespace da = devarray;

__global__ void add(da::view<const float> x, da::view<const float> y, da::view<float> out) {
  for (auto i : da::grid_stride(out.size())) out[i] = x[i] + y[i];
}

int main() {
  auto x = da::to_device(std::vector<float>{1, 2, 3});
  da::device_array y = 2 * x;
  da::device_array<float> out(x.shape());
  da::launch(add, da::cover(out.shape()), x, y, out);
  std::cout << out << '\n';  // [3. 6. 9.]
}

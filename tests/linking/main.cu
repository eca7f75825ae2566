#include <devarray/devarray.cuh>

namespace da = devarray;

da::device_array<int> first(da::device_array<int> x);
da::device_array<int> second(da::device_array<int> x);

namespace {
__global__ void twice(da::view<int> x) { x[da::global_index()] *= 2; }
}  // namespace

int main() {
  auto x = first(second(second(first(da::to_device({1, 2})))));
  da::launch(twice, {1, 2}, x);
  return x.to_vector() == std::vector{18, 20} ? 0 : 1;
}

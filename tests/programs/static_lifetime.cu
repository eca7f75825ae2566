// Arrays that are made before main and destroyed after it.
#include <devarray/devarray.cuh>

namespace da = devarray;

da::device_array<int> late;
const auto early = da::arange<int>(4);

int main() {
  late = da::eval(early * 2);
  return late.at(3) == 6 ? 0 : 1;
}

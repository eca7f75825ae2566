// The quickstart's size of program, with a fused softmax, for compile_time.py.
#include <devarray/devarray.cuh>

#include <iostream>

namespace da = devarray;

int main() {
  const auto softmax = da::fuse([](auto x) {
    auto e = exp(x - max(x, da::keepdims(1)));
    return e / sum(e, da::keepdims(1));
  });
  const auto x = da::to_device(std::vector<float>{1, 2, 3, 4}).reshape({2, 2});
  const da::device_array y = softmax(x);
  std::cout << y[0] << '\n';
}

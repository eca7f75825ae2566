// A Python module with a fused formula and a stencil. `pip install .` builds it.
#include <devarray/nanobind.cuh>
#include <devarray/stencil.cuh>

#include "torch_allocator.cuh"

namespace da = devarray;
using matrix = da::device_array<float, 2>;

namespace {

matrix softmax(const da::device_array<const float, 2>& logits) {
  return da::fuse([](auto x) {
    auto e = exp(x - max(x, da::keepdims(-1)));
    return e / sum(e, da::keepdims(-1));
  })(logits);
}

struct five_points {
  DEVARRAY_HOST_DEVICE float operator()(da::window<float, 2> u) const {
    return 0.2F * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

matrix diffuse(const da::device_array<const float, 2>& start, int steps) {
  matrix plate = start.copy();
  da::stencil(five_points(), da::boundary::wrap).iterate(steps, plate);
  return plate;
}

}  // namespace

NB_MODULE(formulas, m) {
  m.def("softmax", softmax, "The softmax of each row.");
  m.def("diffuse", diffuse, "The plate after some steps of diffusion on a torus.");
  m.def(
      "use_torch_allocator", [] { da::set_allocator(torch_allocator()); },
      "Makes later results on the current device come from PyTorch's memory.");
}

#include "harness.cuh"

namespace bench {
namespace {

// They do nothing unless asked, which only the check does.
__global__ void with_views(da::view<const float> x, da::view<const float> y, da::view<float> out,
                           bool work) {
  if (work) out[0] = x[0] + y[0];
}

__global__ void with_pointers(const float* x, const float* y, float* out, bool work) {
  if (work) out[0] = x[0] + y[0];
}

result launch_overhead() {
  const auto x = random_array<float>(1, 1);
  const auto y = random_array<float>(1, 1);
  auto out = da::zeros<float>(1);
  const auto ours = [&](bool work) { da::launch(with_views, {1, 32}, x, y, out, work); };
  const auto raw = [a = x.data(), b = y.data(), c = out.data()](bool work) {
    with_pointers<<<1, 32>>>(a, b, c, work);
  };
  const auto verify = [&](const char* side, const auto& launch) {
    out.assign(-1);
    launch(true);
    examples::verify(side, 1, [&](da::index_t) { return out.item() == x.item() + y.item(); });
  };
  verify("launch", ours);
  verify("<<<>>>", raw);
  return compare([&] { ours(false); }, [&] { raw(false); });
}

}  // namespace

std::vector<row> launch_rows() { return {{"launch/overhead", "raw <<<>>>", launch_overhead}}; }

}  // namespace bench

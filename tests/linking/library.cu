// Built twice, as two shared libraries with every public header. ADD_TWO names the function.
#include <devarray/algorithms.cuh>
#include <devarray/devarray.cuh>
#include <devarray/dlpack.cuh>
#include <devarray/linalg.cuh>
#include <devarray/mdspan.cuh>
#include <devarray/npy.cuh>
#include <devarray/random.cuh>
#include <devarray/thrust.cuh>

namespace da = devarray;

namespace {
__global__ void increment(da::view<int> x) { ++x[da::global_index()]; }
}  // namespace

/// Works on a stream of its own, and frees an array that the other library made.
[[gnu::visibility("default")]] da::device_array<int> ADD_TWO(da::device_array<int> x) {
  const da::stream own;
  const da::stream_scope scope(own);
  auto result = da::eval(x + da::max(x / x));
  da::launch(increment, {1, result.size()}, result);
  return result;
}

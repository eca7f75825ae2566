// What only the simulator does. Each planted bug is caught, and the next launch works.
#include "support.cuh"

namespace {

__global__ void barrier_for_some(unsigned threads) {
  if (threadIdx.x < threads) __syncthreads();
}

__global__ void two_barriers(unsigned split) {
  if (threadIdx.x < split) {  // NOLINT(bugprone-branch-clone): that is the bug.
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void shuffle_with(unsigned mask) {
  if (threadIdx.x < 16) __shfl_sync(mask, 1, 0);
  __syncthreads();
}

template <class... Args>
void run(void (*kernel)(Args...), std::type_identity_t<Args>... arguments) {
  da::launch(kernel, {2, 64}, arguments...);
  da::synchronize();
}

}  // namespace

TEST_CASE("a divergent barrier is an error") {
  CHECK_ERROR(launch_error, "only 16 of 64 threads reach the barrier at simulator.cu:7",
              run(barrier_for_some, 16));
  CHECK_NOTHROW(run(barrier_for_some, 64));
  CHECK_ERROR(launch_error, "different barriers", run(two_barriers, 16));
  CHECK_NOTHROW(run(two_barriers, 0));
}

TEST_CASE("a warp call with the wrong mask is an error") {
  CHECK_ERROR(launch_error, "waits for lanes that never make it", run(shuffle_with, ~0U));
  CHECK_ERROR(launch_error, "leaves out the calling lane", run(shuffle_with, 0xffU));
  CHECK_NOTHROW(run(shuffle_with, 0xffffU));
}

TEST_CASE("fresh memory is poisoned") { CHECK(printed(da::empty<float>(2)) == "[nan nan]"); }

TEST_CASE("an array on another device is refused, but can be fetched") {
  auto first = da::arange<int>(4);
  const da::device_scope scope(1);
  CHECK_ERROR(launch_error, "on device 0, but the call runs on device 1", first += 1);
  CHECK(first.flip().to_vector() == std::vector{3, 2, 1, 0});
  CHECK(first.copy().device() == 0);
}

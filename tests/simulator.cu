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

__global__ void shift_left(da::view<int> x, bool barrier) {
  const int next = x[threadIdx.x + 1];
  if (barrier) __syncthreads();
  x[threadIdx.x] = next;
}

__global__ void count_threads(da::view<int> counts, bool clear) {
  __shared__ da::shared_array<int, 1> count;
  if (clear && threadIdx.x == 0) count[0] = 0;
  __syncthreads();
  da::atomic_add(count[0], 1);
  __syncthreads();
  if (threadIdx.x == 0) counts[blockIdx.x] = count[0];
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

TEST_CASE("a stream on another device is refused, and its scope selects the device") {
  auto a = da::zeros<int>(1);
  const da::stream other = [] {
    const da::device_scope scope(1);
    return da::stream();
  }();
  CHECK_ERROR(launch_error, "the stream is on device 1",
              da::launch(shift_left, {.stream = other}, a, true));
  const da::stream_scope scope(other);
  CHECK(da::zeros<int>(1).device() == 1);
}

TEST_CASE("a wait runs only the work that it depends on, so a missing one shows") {
  const da::stream writer;
  da::device_array<int> flag(1, da::memory::managed);
  const int* const on_host = flag.data();
  {
    const da::stream_scope scope(writer);
    flag.assign(1);
  }
  da::stream().synchronize();
  CHECK(*on_host == -1);
  writer.synchronize();
  CHECK(*on_host == 1);
}

TEST_CASE("shared memory is poisoned in every block") {
  auto counts = da::zeros<int>(2);
  da::launch(count_threads, {2, 8}, counts, false);
  CHECK(counts.to_vector() == std::vector{7, 7});
  da::launch(count_threads, {2, 8}, counts, true);
  CHECK(counts.to_vector() == std::vector{8, 8});
}

TEST_CASE("reversed thread order shows a missing barrier that forward order hides") {
  const auto is_right = [](const char* order, bool barrier) {
    setenv("DEVARRAY_THREAD_ORDER", order, 1);
    auto a = da::arange<int>(4);
    da::launch(shift_left, {1, 3}, a, barrier);
    const bool right = a.to_vector() == std::vector{1, 2, 3, 3};
    unsetenv("DEVARRAY_THREAD_ORDER");
    return right;
  };
  CHECK(is_right("forward", false));
  CHECK_FALSE(is_right("reverse", false));
  CHECK(is_right("reverse", true));
}

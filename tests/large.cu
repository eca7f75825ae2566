// Sizes past 32 bits, and long runs. They are too slow for the simulator, where each reports a
// skip.
#include "support.cuh"

namespace {

void needs_gpu() {
  if (da::is_simulated) SKIP("too large for the simulator");
}

__global__ void increment(da::view<std::uint8_t> bytes) {
  for (const auto i : da::grid_stride(bytes.size())) ++bytes[i];
}

__global__ void count_unequal(da::view<const std::uint8_t> bytes, int value,
                              da::view<index_t, 0> count) {
  for (const auto i : da::grid_stride(bytes.size())) {
    if (bytes[i] != value) da::atomic_add(count(), 1);
  }
}

index_t unequal(const da::device_array<std::uint8_t>& bytes, int value) {
  auto count = da::zeros<index_t>(da::shape<0>());
  da::launch(count_unequal, da::saturate(), bytes, value, count);
  return count.item();
}

}  // namespace

TEST_CASE("more than 2^32 elements, by ufunc and by grid_stride", "[alone]") {
  needs_gpu();
  const index_t n = (index_t{1} << 32) + 3;
  auto bytes = da::zeros<std::uint8_t>(n);
  bytes += 1;
  CHECK(unequal(bytes, 1) == 0);
  da::launch(increment, da::saturate(), bytes);
  CHECK(unequal(bytes, 2) == 0);
  CHECK(bytes.at(-1) == 2);

  bytes.slice(range(none, none, -(index_t{1} << 31))) += 1;
  CHECK(unequal(bytes, 2) == 3);
  CHECK(bytes.at(2) == 3);
}

TEST_CASE("dropped results don't pile up", "[alone]") {
  needs_gpu();
  const auto x = da::arange<float>(10'000'000);
  CHECK(da::eval(da::sqrt(x)).at(16) == 4);
  const std::size_t before = free_device_bytes();
  for (int i = 0; i < 10'000; ++i) static_cast<void>(da::eval(da::sqrt(x)));
  CHECK(free_device_bytes() + 2 * x.nbytes() >= before);
}

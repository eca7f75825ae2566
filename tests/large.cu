// Sizes past 32 bits, and long runs. They are too slow for the simulator, where each reports a
// skip.
#include "support.cuh"

#include <devarray/random.cuh>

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

TEST_CASE("reductions count and index past 31 bits", "[alone]") {
  needs_gpu();
  auto bytes = da::zeros<std::uint8_t>((index_t{1} << 31) + 9);
  bytes[-1].assign(1);
  CHECK(da::argmax(bytes).item() == 2'147'483'656);

  const auto ones = da::ones<std::uint8_t>({70'000, 70'000});
  for (const int k : {0, 1}) {
    CHECK(da::sum(ones, da::axis(k)).to_vector() == std::vector<std::uint64_t>(70'000, 70'000));
  }
  CHECK(da::sum(ones).item() == 4'900'000'000);
}

TEST_CASE("a reduction of more patches than 31 bits count", "[alone]") {
  needs_gpu();
  const auto v = da::arange<int>(400'001);
  CHECK(count_nonzero(v(_, newaxis) < v).item() == 400'001LL * 200'000);
  CHECK(argmax(v(_, newaxis) + v % 7).item() == 400'001LL * 400'000 + 6);

  auto bytes = da::zeros<std::uint8_t>({2, (index_t{1} << 32) + 5});
  bytes(1, -1) = 7;
  const auto largest = da::max(bytes, axis(0));
  CHECK(argmax(largest).item() == largest.size() - 1);
  CHECK(argmax(da::roll(bytes, 3, axis(1))).item() == largest.size() + 2);
}

TEST_CASE("a transpose of more than 2^31 elements", "[alone]") {
  needs_gpu();
  const auto rows = da::eval(da::astype<std::uint8_t>(da::arange<int>(50'000) % 251));
  const auto turned = rows.broadcast_to({43'001, 50'000}).copy().transpose().copy();
  CHECK(da::all_of(turned == rows.expand_dims(1)).item());
}

TEST_CASE("float sums of 2^28 values are within 1e-6", "[alone]") {
  needs_gpu();
  CHECK(da::sum(da::ones<float>({1 << 25, 2}), da::axis(0)).to_vector() ==
        std::vector<float>(2, 33'554'432));

  const auto x = da::generator(1).uniform<float>(1 << 28);
  const auto host = x.copy_to_host();
  const double expected = std::accumulate(host.begin(), host.end(), 0.0);
  CHECK(std::abs(da::sum(x).item() / expected - 1) < 1e-6);
  CHECK(std::abs(da::sum(da::full(1 << 28, 0.1F)).item() / (0x1p28 * 0.1F) - 1) < 1e-6);
}

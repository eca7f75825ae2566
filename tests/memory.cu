// The pool, the other kinds of memory, and transfers.
#include "stream_support.cuh"

#include <span>
#include <thread>

using ints = std::vector<int>;

TEST_CASE("the pool counts what arrays hold, and trimming empties it") {
  da::trim_pool();
  const da::memory_usage before = da::memory_info();
  {
    const auto a = da::empty<char>(1 << 26);
    const da::memory_usage during = da::memory_info();
    CHECK(during.pool_used == before.pool_used + (1 << 26));
    CHECK(during.pool_reserved >= during.pool_used);
    CHECK(during.free < during.total);
  }
  da::trim_pool();
  CHECK(da::memory_info().pool_used == before.pool_used);
  CHECK(da::memory_info().pool_reserved == before.pool_reserved);
}

TEST_CASE("spare blocks are reused by exact size, and the oldest go back to the pool") {
  constexpr std::size_t capacity = da::detail::spare_blocks::capacity;
  const auto& pool = da::detail::current_context().pool;
  const auto used = [&] { return da::synchronize(), pool.used(); };
  const std::size_t before = used();
  da::detail::spare_blocks spares;
  const da::detail::timeline& line = *da::detail::current_context().legacy;
  std::vector<void*> blocks(capacity + 2);
  for (std::size_t i = 1; i < blocks.size(); ++i) {
    REQUIRE(pool.allocate(&blocks[i], i << 20, cudaStreamLegacy) == cudaSuccess);
    REQUIRE(spares.keep(blocks[i], i << 20, line));
  }
  CHECK(spares.take(1 << 20, line) == nullptr);
  CHECK(spares.take((2 << 20) - 1, line) == nullptr);
  CHECK(spares.take(2 << 20, line) == blocks[2]);
  CHECK(spares.take(2 << 20, line) == nullptr);
  CHECK(spares.left_in_use(pool) == before + (2 << 20));
  spares.release();
  CHECK(used() == before + (2 << 20));
  cudaFreeAsync(blocks[2], cudaStreamLegacy);
}

TEST_CASE("a stream's spare blocks have a bound on their bytes") {
  using da::detail::spare_blocks;
  const auto& pool = da::detail::current_context().pool;
  const da::detail::timeline& line = *da::detail::current_context().legacy;
  spare_blocks spares;
  const std::array<std::size_t, 3> sizes{1 << 20, 2 << 20, spare_blocks::most_bytes - (2 << 20)};
  std::array<void*, 3> blocks{};
  for (std::size_t i = 0; i < 3; ++i) {
    REQUIRE(pool.allocate(&blocks[i], sizes[i], cudaStreamLegacy) == cudaSuccess);
    REQUIRE(spares.keep(blocks[i], sizes[i], line));
  }
  CHECK(!spares.keep(nullptr, spare_blocks::most_bytes + 1, line));
  CHECK(spares.take(sizes[0], line) == nullptr);
  CHECK(spares.take(sizes[1], line) == blocks[1]);
  spares.release();
  cudaFreeAsync(blocks[1], cudaStreamLegacy);
}

TEST_CASE("a dropped array's block serves the next, and the simulator poisons it") {
  const auto address = [](const da::device_array<int>& a) {
    return da::detail::access::of(a).data();
  };
  const int* const first = address(da::full(1234, 7));
  const da::device_array<int> next(1234);
  CHECK(address(next) == first);
  CHECK(next.to_vector() == ints(1234, da::is_simulated ? -1 : 7));
}

TEST_CASE("a stream reuses only its own blocks, and gives them up with its handle or its life") {
  const auto address = [] { return da::detail::access::of(da::full(4321, 7)).data(); };
  const auto& pool = da::detail::current_context().pool;
  const auto held = [&] { return cudaDeviceSynchronize(), pool.used(); };
  da::synchronize();
  const std::size_t before = held();
  {
    const da::stream ends;
    const da::stream lent;
    const int* const first = on(ends, address);
    CHECK(on(lent, address) != first);
    CHECK(on(ends, address) == first);
    CHECK(held() == before + 2 * 4321 * sizeof(int));
    CHECK(lent.get() != nullptr);
    on(lent, address);
    CHECK(held() == before + 4321 * sizeof(int));
  }
  CHECK(held() == before);
}

TEST_CASE("a dropped array's memory isn't reused before another stream has read it") {
  const da::stream side;
  auto seen = da::zeros<int>(100);
  auto source = da::full(100, 1);
  on(side, [&] { delay(), seen.assign(source); });
  const auto last_use = source.copy();
  source = {};
  const auto next = da::full(100, 2);
  CHECK(seen.to_vector() == ints(100, 1));
  CHECK(next.to_vector() == ints(100, 2));
}

TEST_CASE("memory that the user's blocking stream may still touch isn't reused at once") {
  const foreign_stream slow(cudaStreamDefault);
  const foreign_stream quick(cudaStreamDefault);
  const std::size_t before = da::memory_info().pool_used;
  {
    da::device_array<std::uint8_t> first(101);
    std::uint8_t* const address = first.data();
    on(slow.get(), [] { delay(); });
    cudaMemsetAsync(address, 1, 101, slow.get());
    first = {};
    da::device_array<std::uint8_t> second(101);
    cudaMemsetAsync(second.data(), 2, 101, quick.get());
    CHECK(second.copy().to_vector() == std::vector<std::uint8_t>(101, 2));
  }
  cudaDeviceSynchronize();
  CHECK(da::memory_info().pool_used == before);
}

TEST_CASE("plain and managed arrays work like any other, outside the pool") {
  const std::size_t before = da::memory_info().pool_used;
  da::device_array<int, 2> plain({2, 3}, da::memory::plain);
  da::device_array<int> managed(3, da::memory::managed);
  CHECK(da::memory_info().pool_used == before);
  on(da::stream(), [&] { delay(), plain.assign(4); });
  managed.assign(plain[1] + 1);
  plain = {};
  const int* const on_host = managed.data();
  da::synchronize();
  CHECK(on_host[2] == 5);
  CHECK_ERROR(out_of_memory, "1.00 PiB",
              da::device_array<char>(index_t{1} << 50, da::memory::plain));
}

TEST_CASE("a wrapped array's deleter runs after its work on any stream") {
  int* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, sizeof(int)) == cudaSuccess);
  const da::stream busy;
  bool was_done = false;
  {
    auto a = da::wrap(memory, 1, [&](int* /*p*/) { was_done = busy.ready(); });
    on(busy, [&] { delay(), a.assign(1); });
  }
  CHECK(was_done);
  cudaFree(memory);
}

TEST_CASE("host access to a pinned array waits for its copies") {
  const da::stream side;
  da::pinned_array<int, 2> host({4, 3});
  std::iota(host.begin(), host.end(), 0);
  auto a = da::zeros<int>({3, 2});

  on(side, [&] { delay(), a.transpose().copy_from_host_async(host.slice(range(1, 3))); });
  host(1, 0) = -1;
  CHECK(a.to_vector() == ints{3, 6, 4, 7, 5, 8});

  on(side, [&] { delay(), a.transpose().copy_to_host_async(host.slice(range(2, none))); });
  CHECK(da::to_device(std::as_const(host)).to_vector() ==
        ints{0, 1, 2, -1, 4, 5, 3, 4, 5, 6, 7, 8});

  CHECK_ERROR(shape_error, "has shape (4, 3), but the device array has (3, 2)",
              a.copy_to_host_async(host));
  CHECK_ERROR(shape_error, "a step of 1", host.slice(range(0, 4, 2)));
  CHECK_ERROR(out_of_memory, "out of pinned host memory", da::pinned_array<char>(index_t{1} << 50));
}

TEST_CASE("an async copy keeps its pinned memory, and dropping that doesn't wait",
          "[concurrent][alone]") {
  const da::stream held;
  auto a = da::zeros<int>(1000);
  da::pinned_array<int> host(1000);
  std::fill(host.begin(), host.end(), 6);
  {
    const gate closed(held);
    on(held, [&] { a.copy_from_host_async(host); });
    host = {};
    CHECK_FALSE(held.ready());
  }
  CHECK(a.to_vector() == ints(1000, 6));
}

TEST_CASE("an upload has finished with its source when it returns") {
  auto a = da::zeros<int>(1000);
  ints pageable(1000, 1);
  delay();
  a.copy_from_host(pageable);
  std::ranges::fill(pageable, -1);
  CHECK(a.to_vector() == ints(1000, 1));

  da::pinned_array<int> pinned(1000);
  const std::span<int> unseen(pinned.data(), 1000);
  std::ranges::fill(unseen, 2);
  delay();
  a.copy_from_host(unseen);
  std::ranges::fill(unseen, -1);
  CHECK(a.to_vector() == ints(1000, 2));
}

TEST_CASE("large transfers are exact on any number of threads") {
  const index_t n = (index_t{5} << 20) + 13;
  const auto values = dice(1).values<int>(n, -1e9, 1e9);
  const da::stream side;
  for (const int threads : {1, 2, 3, 16, 0}) {
    da::set_transfer_threads(threads);
    da::device_array<int> a(n);
    on(side, [&] { delay(), cudaMemsetAsync(a.data(), 0, n * sizeof(int), side.get()); });
    a.copy_from_host(values);
    on(side, [&] { delay(), a[-1].assign(0); });
    const auto back = a.slice(range(1, none)).copy_to_host();
    CAPTURE(threads);
    CHECK(std::equal(values.begin() + 1, values.end() - 1, back.begin()));
    CHECK(back[n - 2] == 0);
  }
  CHECK_ERROR(error, "from 0 to 16, not 17", da::set_transfer_threads(17));
}

TEST_CASE("large transfers take any alignment on any device, and stay inside their bytes") {
  const std::size_t n = (std::size_t{10} << 20) + 77;
  const auto values = dice(2).values<std::uint8_t>(n + 3, 1, 255);
  da::set_transfer_threads(2);
  for (int device = 0; device < std::ssize(da::devices()); ++device) {
    const da::device_scope scope(device);
    std::vector<std::uint8_t> back(n + 6);
    da::to_device(std::span(values).subspan(3)).copy_to_host(std::span(back).subspan(5, n));
    CHECK(std::equal(values.begin() + 3, values.end(), back.begin() + 5));
    CHECK(back[4] + back[n + 5] == 0);
  }
  da::set_transfer_threads(0);
}

TEST_CASE("threads may transfer at once") {
  da::set_transfer_threads(4);
  std::atomic<int> exact = 0;
  {
    const auto round_trip = [&](int value) {
      const ints values(3 << 20, value);
      exact += da::to_device(values).to_vector() == values ? 1 : 0;
    };
    const std::jthread threads[] = {std::jthread(round_trip, 1), std::jthread(round_trip, 2)};
  }
  da::set_transfer_threads(0);
  CHECK(exact == 2);
}

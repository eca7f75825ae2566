#include "stream_support.cuh"

#include <thread>

using ints = std::vector<int>;

TEST_CASE("a graph runs nothing until it is launched, and then each time, temporaries included") {
  auto x = da::arange<int>(4);
  da::device_array<int> doubled;
  const da::graph step = da::capture([&] {
    doubled = da::eval(x * 2);
    x.assign(x.flip() + da::eval(doubled * 2));
  });
  CHECK(x.to_vector() == ints{0, 1, 2, 3});
  step.launch();
  step.launch();
  CHECK(doubled.to_vector() == ints{6, 12, 18, 24});
  CHECK(x.to_vector() == ints{24, 33, 42, 51});
  da::capture([] {}).launch();
  CHECK_ERROR(launch_error, "holds nothing", da::graph().launch());
}

TEST_CASE("replays are ordered like any other call") {
  const da::stream streams[2];
  auto x = da::zeros<int>(1000);
  da::pinned_array<int> host(1000);
  const da::graph step = da::capture([&] {
    const da::stream_scope same(da::current_stream());
    const auto next = da::eval(x * 2);
    delay(2000);
    on(streams[0], [&] { x.assign(next); });
    x.copy_to_host_async(host);
  });
  on(streams[1], [&] { delay(), x.assign(1); });
  for (int i = 0; i < 6; ++i) step.launch(streams[i % 2]);
  CHECK(host[999] == 64);
  CHECK(x.to_vector() == ints(1000, 64));
}

TEST_CASE("a graph keeps its arrays alive, and then lets them go") {
  da::synchronize();
  const std::size_t before = da::memory_info().pool_used;
  {
    auto out = da::zeros<int>(1000);
    auto unrelated = da::zeros<int>(1000);
    da::graph fill;
    {
      const auto input = da::full(1000, 9);
      fill = da::capture([&] {
        out.assign(input);
        unrelated = {};
      });
    }
    const auto would_reuse = da::full(1000, -1);
    fill.launch();
    fill = {};
    CHECK(out.to_vector() == ints(1000, 9));
  }
  da::synchronize();
  CHECK(da::memory_info().pool_used == before);
}

TEST_CASE("what a replay would get wrong is refused, and the next call works") {
  auto a = da::ones<int>(3);
  auto b = da::ones<int>(3);
  da::pinned_array<int> host(3);
  const char* const blocking = "a blocking transfer can't be captured";
  CHECK_ERROR(error, blocking, da::capture([&] { return a.at(0); }));
  CHECK_ERROR(error, blocking, da::capture([&] { a.copy_from_host(ints(3)); }));
  CHECK_ERROR(error, "a wait can't", da::capture([] { da::synchronize(); }));
  CHECK_ERROR(error, "an event can't", da::capture([] { da::event().record(); }));
  CHECK_ERROR(error, "pinned_array can't", da::capture([&] { host[0] = 1; }));
  CHECK_ERROR(error, "another capture", da::capture([] { return da::capture([] {}); }));
  CHECK_ERROR(error, "rebinds or swaps", da::capture([&] { b.assign(a + a), std::swap(a, b); }));
  auto c = da::ones<int>(3);
  CHECK_ERROR(error, "rebinds or swaps", da::capture([&] { c = da::eval(c + c); }));
  auto d = da::ones<int>(3);
  CHECK_ERROR(error, "rebinds or swaps",
              da::capture([&] { return std::exchange(d, da::eval(d + d)); }));
  CHECK_ERROR(out_of_memory, "PiB", da::capture([] { return da::empty<char>(index_t{1} << 50); }));
  CHECK((a + b).to_vector() == ints(3, 2));
}

TEST_CASE("another thread's waits and frees don't break a capture") {
  auto x = da::zeros<int>(3);
  x += 1;
  std::atomic<bool> done = false;
  const std::jthread other([&] {
    while (!done) {
      const da::device_array<int> plain(8, da::memory::plain);
      da::synchronize();
      std::this_thread::yield();
    }
  });
  for (int i = 0; i < 50; ++i) CHECK_NOTHROW(da::capture([&] { x += 1; }).launch());
  done = true;
  CHECK(x.to_vector() == ints(3, 51));
}

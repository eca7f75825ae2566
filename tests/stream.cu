#include "stream_support.cuh"

#include <thread>

namespace {

using ints = std::vector<int>;

__global__ void add_to(da::view<int> x, int amount) {
  for (const auto i : da::grid_stride(x.size())) x[i] += amount;
}

std::size_t tracked_uses(const da::device_array<int>& a) {
  return da::detail::access::of(a).owner->uses().size();
}

/// Random reads, writes, slices, transfers and frees. Each step takes one of `streams`.
std::vector<ints> random_program(unsigned seed, const std::vector<da::stream_ref>& streams,
                                 bool frees) {
  constexpr index_t size = 256;
  dice roll(seed);
  std::vector<da::device_array<int>> arrays;
  while (arrays.size() < 4) arrays.push_back(da::arange<int>(size));
  da::pinned_array<int> pinned(size);
  std::fill(pinned.begin(), pinned.end(), 7);
  std::vector<ints> seen;
  da::synchronize();

  for (int step = 0; step < 120; ++step) {
    const da::stream_scope scope(streams[roll.between(0, 59) % std::ssize(streams)]);
    const index_t length = roll.between(1, size / 2);
    const auto random_range = [&] {
      const index_t first = roll.between(0, size - length);
      return range(first, first + length);
    };
    auto& whole = arrays[roll.between(0, 3)];
    auto to = whole.slice(random_range());
    const auto& other = arrays[roll.between(0, 3)];
    const auto from = other.slice(random_range());
    if (roll.between(0, 2) == 0) delay(static_cast<int>(roll.between(1, 300)));
    switch (roll.between(0, frees ? 8 : 6)) {
      case 0: to.assign(step); break;
      case 1: da::launch(add_to, {1, 32}, to, step); break;
      case 2: seen.push_back(from.to_vector()); break;
      case 3: to.copy_from_host(ints(length, -step)); break;
      case 4: to.copy_from_host_async(pinned.slice(random_range())); break;
      case 5: from.copy_to_host_async(pinned.slice(random_range())); break;
      case 6: to.assign(to * 3 + 1); break;
      case 7: to.assign(to * 3 + from.flip()); break;
      default: whole = da::eval(whole * 3 + other);
    }
  }
  for (const auto& array : arrays) seen.push_back(array.to_vector());
  seen.emplace_back(pinned.begin(), pinned.end());
  da::synchronize();
  return seen;
}

struct many_streams {
  da::stream own[2];
  foreign_stream foreign;
  std::vector<da::stream_ref> all{own[0], own[1], foreign.get(), cudaStreamLegacy,
                                  cudaStreamPerThread};
};

}  // namespace

TEST_CASE("a random program on many streams equals the same on one") {
  const many_streams streams;
  for (unsigned seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    const bool same = random_program(seed, streams.all, true) == random_program(seed, {{}}, true);
    REQUIRE(same);
  }
}

TEST_CASE("with ordering switched off, it doesn't", "[concurrent][alone]") {
  const many_streams streams;
  int differing = 0;
  for (unsigned seed = 0; seed < 10; ++seed) {
    const auto expected = random_program(seed, {{}}, false);
    da::detail::current_context().orders_streams = false;
    differing += random_program(seed, streams.all, false) != expected ? 1 : 0;
    da::detail::current_context().orders_streams = true;
  }
  CHECK(differing >= 5);
}

TEST_CASE("a download waits for a slow fill on another stream") {
  const da::stream writer;
  const foreign_stream reader;
  auto a = da::zeros<int>(1000);
  on(writer, [&] { delay(), a.assign(5); });
  CHECK(on(reader.get(), [&] { return a.to_vector(); }) == ints(1000, 5));

  on(reader.get(), [] { delay(); });
  da::launch(add_to, da::cover(1000).on(reader.get()), a, 1);
  da::launch(add_to, {.block = 64, .stream = writer}, a, 1);
  CHECK(a.to_vector() == ints(1000, 7));

  ints host(4, 1);
  da::launch(add_to, da::cover(4).on(writer), da::inout(host), 2);
  CHECK(host == ints(4, 3));
}

TEST_CASE("data() counts as an access on the current stream") {
  const da::stream own;
  const da::stream reader;
  for (cudaStream_t raw : {own.get(), cudaStreamPerThread}) {
    auto a = da::ones<int>(1000);
    on(raw, [&] {
      int* const pointer = a.data();
      a += 1;
      delay();
      REQUIRE(da::current_stream() == raw);
      REQUIRE(cudaMemsetAsync(pointer, 0, 4000, raw) == cudaSuccess);
    });
    CHECK(on(reader, [&] { return a.to_vector(); }) == ints(1000, 0));
  }
}

TEST_CASE("a freed array isn't reused under a slow reader") {
  const da::stream a;
  const da::stream b;
  auto seen = da::zeros<int>(100'000);
  auto data = on(a, [] { return da::full(100'000, 1); });
  on(b, [&] { delay(), seen.assign(data); });
  on(a, [&] {
    data = {};
    data = da::full(100'000, 2);
  });
  a.synchronize();
  CHECK(seen.to_vector() == ints(100'000, 1));
}

TEST_CASE("an array outlives its streams, whose handles are reused") {
  auto a = on(da::stream(), [] { return delay(), da::full(1000, 3); });
  on(foreign_stream().get(), [&] { delay(), a += 1; });
  const da::stream later[3];
  CHECK(on(later[0], [&] { return a.to_vector(); }) == ints(1000, 4));
  a = {};
  CHECK_NOTHROW(da::synchronize());
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("disjoint slices, shared reads and earlier writes don't wait", "[concurrent][alone]") {
  const da::stream held;
  const da::stream free;
  const auto input = da::ones<int>(100);
  auto earlier = da::zeros<int>(100);
  auto out = da::zeros<int>({2, 100});
  on(held, [&] { earlier.assign(input + input); });
  da::synchronize();
  on(held, [&] { earlier.assign(earlier + input); });
  {
    const gate closed(held);
    on(held, [&] { out[0].assign(input + input); });
    on(free, [&] { out[1].assign(input + earlier); });
    free.synchronize();
    CHECK_FALSE(held.ready());
  }
  CHECK(out.slice(range(), 0).to_vector() == ints{2, 4});
}

TEST_CASE("a stream that has coasted is still waited for, and then marks its calls again",
          "[concurrent][alone]") {
  const da::stream held;
  const da::stream free;
  auto counts = da::zeros<int>(100);
  auto out = da::zeros<int>(100);
  const auto count_for_a_while = [&] {
    on(held, [&] {
      for (int k = 0; k < 400; ++k) counts += 1;
    });
  };
  count_for_a_while();
  on(held, [&] { delay(), counts += 1; });
  on(free, [&] { out.assign(counts + counts); });
  CHECK(out.at(0) == 802);

  count_for_a_while();
  const gate closed(held);
  on(free, [&] { out.assign(counts + counts); });
  CHECK(out.at(0) == 1602);
  CHECK_FALSE(held.ready());
}

TEST_CASE("events order, poll and time") {
  const da::stream first;
  const da::stream second;
  auto a = da::zeros<int>(10);
  const auto unseen = a.view();  // The library can't order work on a bare view.
  da::synchronize();

  da::event start;
  da::event stop;
  CHECK_THROWS_AS(start.elapsed(stop), da::cuda_error);
  start.record(first);
  on(first, [&] { delay(), da::launch(add_to, {1, 10}, unseen, 1); });
  stop.record(first);
  second.wait(stop);
  CHECK(on(second, [&] { return a.at(0); }) == 1);
  CHECK(stop.ready());
  CHECK(start.elapsed(stop).count() > 0);

  on(first, [] { delay(100); });
  while (!first.ready()) {}
}

TEST_CASE("bookkeeping stays bounded over a million operations") {
  const da::stream streams[3];
  const auto a = da::zeros<int>(1 << 20);
  std::size_t most = 0;
  for (index_t i = 0; i < 1'000'000; ++i) {
    const da::stream_scope scope(streams[i % 3]);
    static_cast<void>(a[i].data());
    most = std::max(most, tracked_uses(a));
  }
  CHECK(most <= da::detail::tracker::capacity);
}

TEST_CASE("a write waits for more readers than are tracked one by one") {
  auto source = da::arange<int>(200);
  auto seen = da::zeros<int>(200);
  for (index_t i = 0; i < 200; ++i) {
    on(da::stream(), [&] { delay(i == 0 ? 50'000 : 1), seen[i].assign(source[i]); });
    REQUIRE(tracked_uses(source) <= da::detail::tracker::capacity);
  }
  source.assign(-1);
  CHECK(source.at(0) == -1);
  CHECK(seen.to_vector() == tabulate(200, [](index_t i) { return static_cast<int>(i); }));
}

TEST_CASE("100,000 mixed operations on 8 threads leave the pool empty", "[soak]") {
  da::synchronize();
  std::atomic<int> wrong = 0;
  const auto work = [&](unsigned seed, const da::device_array<const int>& shared) {
    dice roll(seed);
    da::stream own[2];
    auto mine = da::zeros<int>(16);
    da::pinned_array<int> pinned(16);
    const da::graph replay = da::capture([&] { mine.assign(da::eval(mine + shared)); });
    int expected = 0;
    for (int step = 0; step < 12'500; ++step) {
      if (step % 500 == 0) own[step % 1000 / 500] = da::stream();
      const da::stream_ref choices[] = {own[0], own[1], cudaStreamLegacy, cudaStreamPerThread};
      const da::stream_scope scope(choices[roll.between(0, 3)]);
      switch (roll.between(0, 5)) {
        case 0: mine += shared, ++expected; break;
        case 1: da::launch(add_to, {1, 16}, mine, 2), expected += 2; break;
        case 2: mine.assign(mine.copy()); break;
        case 3: replay.launch(), ++expected; break;
        case 4: mine.copy_to_host_async(pinned), wrong += pinned[5] != expected ? 1 : 0; break;
        default: wrong += mine.at(3) != expected ? 1 : 0;
      }
    }
  };
  {
    const da::device_array<const int> shared = da::ones<int>(16);
    std::vector<std::jthread> threads;
    while (threads.size() < 8)
      threads.emplace_back(work, static_cast<unsigned>(threads.size()), shared);
  }
  da::synchronize();
  CHECK(wrong == 0);
  CHECK(da::memory_info().pool_used == 0);
}

TEST_CASE("a stream that is gone, or an event that was moved from, is named") {
  auto a = da::zeros<int>(3);
  const auto config = da::cover(1).on(da::stream());
  const da::stream may_have_its_handle;
  const char* const gone = "the stream has been destroyed";
  CHECK_ERROR(error, gone, da::launch(hold<>, config, nullptr, 0));

  auto doomed = std::make_unique<da::stream>();
  {
    const da::stream_scope scope(*doomed);
    doomed.reset();
    CHECK_LOCATED(error, gone, a += 1);
    CHECK_LOCATED(error, gone, da::empty<int>(3));
    CHECK_ERROR(error, gone, da::current_stream());
  }
  CHECK(a.to_vector() == std::vector{0, 0, 0});

  std::array<da::event, 1> events;
  const da::event taker = std::move(events[0]);
  CHECK_LOCATED(error, "the event has been moved from", events[0].record());
  CHECK_LOCATED(error, "the event has been moved from", may_have_its_handle.wait(events[0]));
}

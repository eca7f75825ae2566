// The library beside other people's CUDA: in their captures, and on their allocators.
#include "stream_support.cuh"

#include <devarray/random.cuh>

#include <cuda/stream_ref>

#include <map>
#include <thread>

namespace guest_tests {

using ints = std::vector<int>;

/// A graph that the library doesn't make, in the strictest mode.
class foreign_graph {
 public:
  template <std::invocable Work>
  foreign_graph(cudaStream_t stream, Work work) : stream_(stream) {
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK_NOTHROW(work());
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&ready_, graph, 0) == cudaSuccess);
    cudaGraphDestroy(graph);
  }
  foreign_graph(const foreign_graph&) = delete;
  foreign_graph& operator=(const foreign_graph&) = delete;
  ~foreign_graph() { cudaGraphExecDestroy(ready_); }

  void replay(int times) const {
    for (int i = 0; i < times; ++i) REQUIRE(cudaGraphLaunch(ready_, stream_) == cudaSuccess);
    REQUIRE(cudaStreamSynchronize(stream_) == cudaSuccess);
  }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t ready_ = nullptr;
};

/// CUDA lets a graph's objects go on a thread of its own, in its own time.
inline std::size_t pool_used_soon(std::size_t expected) {
  for (int tries = 0; tries < 200; ++tries) {
    da::synchronize();
    if (da::memory_info().pool_used == expected) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return da::memory_info().pool_used;
}

__global__ void triple(da::view<int> x) {
  for (const index_t i : da::grid_stride(x.size())) x[i] *= 3;
}

TEST_CASE(
    "someone else's capture records ufuncs, reductions and launches, and keeps their arrays") {
  const foreign_stream stream;
  const std::size_t before = pool_used_soon(0);  // An earlier test's graph may still hold some.
  {
    constexpr int n = 30'011;
    delay();
    auto x = da::zeros<int>(n);  // It is still queued when the capture begins.
    auto step = da::ones<int>(n);
    auto unrelated = on(stream.get(), [] { return da::ones<int>(5); });
    da::device_array<std::int64_t, 0> total;
    const foreign_graph graph(stream.get(), [&] {
      const da::stream_scope scope(stream.get());
      x += da::eval(step * 2);
      da::launch(triple, {4, 64}, x);
      total = da::astype<std::int64_t>(sum(x));
      step = {};
      unrelated = {};
    });
    const auto would_reuse = da::full(n, -1);
    CHECK(x.to_vector() == ints(n, 0));
    graph.replay(2);
    CHECK(x.to_vector() == ints(n, 24));
    CHECK(total.item() == 24 * n);
  }
  CHECK(pool_used_soon(before) == before);
}

TEST_CASE("someone else's capture may begin and end within a scope, or be named by a launch") {
  const da::stream stream;
  auto x = da::ones<int>(4);
  foreign_graph(stream.get(), [&] { da::launch(triple, {.stream = stream}, x); }).replay(2);

  const da::stream_scope scope(stream);
  x += 1;
  auto dropped = da::ones<int>(4);
  foreign_graph(stream.get(), [&] {
    dropped = {};
    x += x.flip();
  }).replay(2);
  CHECK(x.to_vector() == ints(4, 40));
}

TEST_CASE("what someone else's capture can't record is refused, and leaves it whole") {
  const da::stream stream;
  auto x = da::zeros<int>(3);
  da::generator random(1);
  const foreign_graph graph(stream.get(), [&] {
    CHECK_ERROR(error, "a wait can't be captured", stream.synchronize());
    CHECK_ERROR(error, "a query can't be captured", stream.ready());
    const da::stream_scope scope(stream);
    CHECK_LOCATED(error, "a blocking transfer can't be captured", x.to_vector());
    CHECK_ERROR(error, "a blocking transfer can't be captured", da::to_device(ints{1}));
    CHECK_ERROR(error, "a wait can't be captured", da::synchronize());
    CHECK_ERROR(error, "another capture can't be captured", da::capture([] {}));
    CHECK_ERROR(error, "a random draw can't be captured", random.uniform<float>(3));
    const da::device_array<int> plain(3, da::memory::plain);
    x += 5;
  });
  graph.replay(1);
  CHECK(x.to_vector() == ints(3, 5));
}

TEST_CASE("someone else's capture survives calls that only name its stream, and dropped arrays") {
  const da::stream stream;
  const auto make = [&] { return on(stream, [] { return da::ones<int>(1000); }); };
  const da::graph nothing = da::capture([] {});
  da::event point;
  const std::size_t before = pool_used_soon(0);  // An earlier test's graph may still hold some.
  {
    auto x = make();
    da::device_array<int> plain(3, da::memory::plain);
    ints host{1};
    foreign_graph(stream.get(), [&] {
      x = make();
      plain = {};
      CHECK_ERROR(error, "a blocking transfer can't be captured",
                  da::launch(triple, {.stream = stream}, da::inout(host)));
      CHECK_ERROR(error, "an event can't be captured", point.record(stream));
      CHECK_ERROR(error, "an event can't be captured", stream.wait(point));
      CHECK_ERROR(error, "a graph's launch can't be captured", nothing.launch(stream));
    }).replay(1);
    CHECK(x.to_vector() == ints(1000, 1));
  }
  CHECK(pool_used_soon(before) == before);
}

TEST_CASE("a stream may be captured after it has coasted, while others wait for what it did") {
  const da::stream stream;
  const da::stream other;
  auto counts = da::zeros<int>(100);
  auto out = da::zeros<int>(100);
  auto recorded = da::zeros<int>(100);
  on(stream, [&] {
    for (int k = 0; k < 400; ++k) counts += 1;
  });
  foreign_graph(stream.get(), [&] {
    on(stream, [&] { recorded += 1; });
    on(other, [&] { out.assign(counts); });
  }).replay(2);
  CHECK(out.at(0) == 400);
  CHECK(recorded.at(0) == 2);
}

TEST_CASE("a stream that an event draws into someone else's capture is recorded too") {
  const da::stream origin;
  const da::stream side;
  const da::event fork;
  const da::event join;
  auto out = da::zeros<int>(100);
  auto x = da::ones<int>(100);
  da::synchronize();
  const foreign_graph graph(origin.get(), [&] {
    cudaEventRecord(fork.get(), origin.get());
    side.wait(fork);
    on(side, [&] { out += x; });
    cudaEventRecord(join.get(), side.get());
    cudaStreamWaitEvent(origin.get(), join.get(), 0);
  });
  x = {};
  da::synchronize();
  const auto other = da::full(100, 7);
  da::synchronize();
  graph.replay(1);
  CHECK(out.to_vector() == ints(100, 1));
}

/// Reuses a block at once on the stream that asked for it, as PyTorch's allocator does.
class caching_resource {
 public:
  caching_resource() = default;
  caching_resource(const caching_resource&) = delete;
  caching_resource& operator=(const caching_resource&) = delete;

  ~caching_resource() {
    for (const auto& [memory, held] : blocks_) cudaFree(memory);
  }

  void* allocate_async(std::size_t bytes, std::size_t /*alignment*/, cuda::stream_ref stream) {
    if (bytes > 1 << 20) throw std::bad_alloc();
    used += bytes;
    for (auto& [memory, held] : blocks_) {
      if (held.bytes == bytes && held.stream == stream.get() && std::exchange(held.is_free, false))
        return memory;
    }
    void* memory = nullptr;
    CHECK(cudaMalloc(&memory, bytes) == cudaSuccess);
    blocks_[memory] = {bytes, stream.get(), false};
    return memory;
  }

  void deallocate_async(void* memory, std::size_t bytes, std::size_t /*alignment*/,
                        cuda::stream_ref /*stream*/) {
    used -= bytes;
    blocks_.at(memory).is_free = true;
  }

  std::size_t used = 0;

 private:
  struct block {
    std::size_t bytes;
    cudaStream_t stream;
    bool is_free;
  };
  std::map<void*, block> blocks_;
};

/// In CCCL's newer spelling.
struct shifted_resource {
  void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t /*alignment*/) const {
    void* memory = nullptr;
    CHECK(cudaMallocAsync(&memory, bytes + shift, stream.get()) == cudaSuccess);
    ++*blocks;
    return static_cast<char*>(memory) + shift;
  }

  void deallocate(cuda::stream_ref stream, void* memory, std::size_t /*bytes*/,
                  std::size_t /*alignment*/) const {
    --*blocks;
    CHECK(cudaFreeAsync(static_cast<char*>(memory) - shift, stream.get()) == cudaSuccess);
  }

  std::shared_ptr<int> blocks = std::make_shared<int>(0);
  std::size_t shift = 0;
};

TEST_CASE("an allocator may wait for another thread that is using the library") {
  struct waiting_resource : shifted_resource {
    void deallocate(cudaStream_t stream, void* memory, std::size_t bytes, std::size_t unit) const {
      std::thread([&] { *other = {}; }).join();
      shifted_resource::deallocate(stream, memory, bytes, unit);
    }
    da::device_array<int>* other;
  };
  auto other = da::ones<int>(3);
  const da::allocator_scope scope(waiting_resource{{}, &other});
  static_cast<void>(da::ones<int>(3));
  CHECK(other.empty());
}

TEST_CASE("arrays and temporaries come from the allocator of the innermost scope") {
  caching_resource outer;
  const shifted_resource inner;
  da::synchronize();
  const std::size_t pooled = da::memory_info().pool_used;
  da::device_array<int> kept;
  {
    const da::allocator_scope scope(std::ref(outer));
    kept = da::arange<int>(100);
    CHECK(outer.used == 400);
    CHECK(da::memory_info().pool_used == pooled);
    CHECK(da::zeros<int>(0).empty());
    {
      const da::allocator_scope nested(inner);
      const auto other = da::ones<int>(7);
      CHECK(*inner.blocks == 1);
      const da::allocator_scope pool(nullptr);
      const auto last = da::ones<int>(9);
      CHECK(da::memory_info().pool_used == pooled + 36);
    }
    CHECK(*inner.blocks == 0);
    std::size_t beside_another_thread = 0;
    std::thread([&] {
      const auto own = da::ones<int>(5);
      beside_another_thread = outer.used;
    }).join();
    CHECK(beside_another_thread == 400);
    CHECK_COST(2, 0, kept += kept.flip());
    CHECK_LOCATED(out_of_memory, "out of the allocator's memory", da::zeros<int>(1 << 20));
  }
  CHECK(kept.to_vector() == ints(100, 99));
  kept = {};
  CHECK(outer.used == 0);

  const da::allocator_scope crooked(shifted_resource{inner.blocks, 4});
  CHECK_ERROR(error, "isn't aligned to the 256 bytes", da::zeros<int>(3));
  CHECK(*inner.blocks == 0);
}

TEST_CASE("set_allocator serves every thread, and its resource lasts as long as its arrays") {
  const auto blocks = std::make_shared<int>(0);
  da::set_allocator(shifted_resource{blocks});
  da::device_array<int> made;
  std::thread([&] { made = da::ones<int>(5); }).join();
  da::set_allocator(nullptr);
  const auto pooled = da::ones<int>(5);
  CHECK(*blocks == 1);
  CHECK(blocks.use_count() == 2);
  made = {};
  CHECK(*blocks == 0);
  CHECK(blocks.use_count() == 1);
}

TEST_CASE("an allocator gets a block back only after its uses on other streams") {
  caching_resource source;
  const da::stream other;
  auto out = da::zeros<int>(1000);
  const da::allocator_scope scope(std::ref(source));
  const auto read_late_and_reuse = [&](da::device_array<int> in, const da::stream_ref& home) {
    on(other, [&] { delay(), out += in; });
    in = {};
    on(home, [] { return da::full(1000, -1).to_vector(); });
  };
  read_late_and_reuse(da::full(1000, 7), {});
  const foreign_stream left;
  read_late_and_reuse(on(left.get(), [] { return da::full(1000, 30); }), left.get());
  CHECK(out.to_vector() == ints(1000, 37));
}

TEST_CASE("a first failure says what to do") {
  using da::detail::advice;
  using da::detail::platform;
  const auto has = [](const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  };
  const auto pascal = [] { return platform{13000, 12040, 61}; };
  const auto ampere = [] { return platform{12080, 11080, 86}; };
  CHECK(has(advice(cudaErrorInsufficientDriver, [] { return platform(); }), "No usable GPU"));
  CHECK(has(advice(cudaErrorInsufficientDriver, pascal),
            "CUDA 13.0, but the driver supports only 12.4; update the driver, or build with"));
  CHECK(advice(cudaErrorInsufficientDriver, ampere).ends_with("only 11.8; update the driver"));
  CHECK(has(advice(cudaErrorNoKernelImageForDevice, pascal), "-arch=sm_61 and CUDA 12.8"));
  CHECK(advice(cudaErrorNoKernelImageForDevice, ampere).ends_with("-arch=sm_86"));
  CHECK(
      has(advice(cudaErrorUnsupportedPtxVersion, ampere), "its PTX; rebuild it with -arch=sm_86"));
  CHECK(has(da::cuda_error(cudaErrorLaunchTimeout, "waiting").what(), "watchdog"));
  const da::capability found = da::current_device().compute_capability;
  CHECK(platform::current().architecture == 10 * found.major + found.minor);
}

}  // namespace guest_tests

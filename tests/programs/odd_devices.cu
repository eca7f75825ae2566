// A device that is reset in the middle of a program and at its end, and one with no memory pools.
#include <devarray/devarray.cuh>

#include <iostream>

namespace da = devarray;

namespace {

void expect(bool is_true, const std::source_location& where = std::source_location::current()) {
  if (!is_true) std::cout << "line " << where.line() << " failed\n";
}

template <std::invocable Use>
bool names_the_reset(const Use& use) {
  try {
    use();
  } catch (const da::error& error) {
    return std::string_view(error.what()).find("by cudaDeviceReset()") != std::string_view::npos;
  }
  return false;
}

/// One of everything that a reset destroys, all used, and some of the work still queued.
struct belongings {
  belongings() {
    da::set_transfer_threads(2);
    const std::vector<int> large(3 << 20, 1);
    expect(da::to_device(large).to_vector() == large);
    const da::stream_scope scope(stream);
    expect(sum(da::ones<int>(50'000)).item() == 50'000);
    expect(da::eval(pooled[da::full(1, 2)]).at(0) == 2);  // A gather makes the record of faults.
    graph = da::capture([&] { plain(da::_) = pooled + 1; });
    graph.launch();
    plain.copy_to_host_async(pinned);
    expect(pinned[3] == 4);
    pooled.copy_to_host_async(pinned);
    event.record();
  }

  da::stream stream;
  da::event event;
  da::graph graph;
  da::pinned_array<int> pinned{4};
  da::device_array<int> pooled = da::arange<int>(4);
  da::device_array<int> plain{4, da::memory::plain};
};

}  // namespace

int main([[maybe_unused]] int count, char** /*arguments*/) {
#if defined(DEVARRAY_SIMULATOR)
  if (count > 1) da::simulator::machine::get()->has_pools = false;
#endif
  {
    belongings old;
    expect((da::memory_info().pool_used == 0) == (count > 1));
    cudaDeviceReset();
    expect(names_the_reset([&] { old.stream.synchronize(); }));
    expect(names_the_reset([&] { const da::stream_scope scope(old.stream); }));
    expect(names_the_reset([&] { old.event.wait(); }));
    expect(names_the_reset([&] { old.graph.launch(); }));
    expect(names_the_reset([&] { old.plain += 1; }));
    const belongings beside_the_old;
  }
  const belongings last;
  da::trim_pool();
  return cudaDeviceReset();
}

// Thrust's algorithms run on the host here. Its containers take the simulated device's memory, so
// that kernels and copies may use them as on a GPU.
#pragma once
#pragma GCC system_header

#include <devarray/simulator/api/memory.cuh>

#include <thrust/system/cpp/memory_resource.h>

namespace devarray::simulator {

template <memory_kind Kind>
struct thrust_resource final : thrust::mr::memory_resource<> {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* memory = nullptr;
    if (simulator::allocate(&memory, {bytes, Kind}) != cudaSuccess) throw std::bad_alloc();
    return memory;
  }

  void do_deallocate(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    Kind == memory_kind::pinned ? cudaFreeHost(memory) : cudaFree(memory);
  }
};

}  // namespace devarray::simulator

THRUST_NAMESPACE_BEGIN

using device_memory_resource = mr::fancy_pointer_resource<
    devarray::simulator::thrust_resource<devarray::simulator::memory_kind::device>,
    cpp::pointer<void>>;
using universal_memory_resource = mr::fancy_pointer_resource<
    devarray::simulator::thrust_resource<devarray::simulator::memory_kind::managed>,
    cpp::universal_pointer<void>>;
using universal_host_pinned_memory_resource = mr::fancy_pointer_resource<
    devarray::simulator::thrust_resource<devarray::simulator::memory_kind::pinned>,
    cpp::universal_pointer<void>>;

THRUST_NAMESPACE_END

// The simulator's CUDA runtime: allocation.
#pragma once

#include <devarray/simulator/api/device.cuh>

namespace devarray::simulator {

inline cudaError_t allocate(void** memory, const allocation& wanted) {
  const auto use = [&](machine& held) { return held.allocate(memory, wanted); };
  if (wanted.pool == nullptr) return outside_captures(use);
  return machine::get()->has_pools ? with_machine(use) : status(false, cudaErrorNotSupported);
}

/// Calls `release(allocation)`, if `call` may free `memory`.
template <std::invocable<allocation&> Release>
cudaError_t with_allocation(machine& held, const char* call, void* memory, bool pinned,
                            const Release& release) {
  if (memory == nullptr) return cudaSuccess;
  allocation* const found = held.memory.find(memory);
  if (found == nullptr || found->data != memory || !found->owned) {
    return refuse(
        cudaErrorInvalidValue,
        std::string(call) +
            " is given an address at which no allocation begins: it may be freed already");
  }
  if ((found->kind == memory_kind::pinned) != pinned) {
    return refuse(cudaErrorInvalidValue, std::string(call) + " is given memory that needs " +
                                             (pinned ? "cudaFree" : "cudaFreeHost"));
  }
  release(*found);
  return cudaSuccess;
}

inline cudaError_t free_now(const char* call, void* memory, bool pinned) {
  return outside_captures([&](machine& held) {
    held.streams.run_all(current_device);
    if (held.fatal != cudaSuccess) return status(false, held.fatal);
    return with_allocation(held, call, memory, pinned,
                           [&](allocation&) { held.memory.release(memory); });
  });
}

}  // namespace devarray::simulator

#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = devarray::simulator::machine::get()->memory.free_bytes();
  *total = devarray::simulator::card::memory;
  return devarray::simulator::context_status();
}

inline cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return devarray::simulator::allocate(memory, {bytes, devarray::simulator::memory_kind::device});
}

inline cudaError_t cudaMallocPitch(void** memory, std::size_t* pitch, std::size_t width,
                                   std::size_t height) {
  constexpr std::size_t alignment = 512;
  *pitch = (width + alignment - 1) / alignment * alignment;
  return cudaMalloc(memory, *pitch * height);
}

inline cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  *memory = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
}

inline cudaError_t cudaMallocManaged(void** memory, std::size_t bytes, unsigned) {
  return devarray::simulator::allocate(memory, {bytes, devarray::simulator::memory_kind::managed});
}

inline cudaError_t cudaFree(void* memory) {
  return devarray::simulator::free_now("cudaFree", memory, false);
}

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* p) {
  using enum devarray::simulator::memory_kind;
  *attributes = {};
  const auto held = devarray::simulator::machine::get();
  if (const auto* found = held->memory.find(p)) {
    attributes->type = found->kind == pinned    ? cudaMemoryTypeHost
                       : found->kind == managed ? cudaMemoryTypeManaged
                                                : cudaMemoryTypeDevice;
    attributes->device = found->device;
    attributes->devicePointer = const_cast<void*>(p);
    if (attributes->type != cudaMemoryTypeDevice) attributes->hostPointer = const_cast<void*>(p);
  }
  return cudaSuccess;
}

// Hints about managed memory, which never moves here.

#if CUDART_VERSION >= 13000

inline cudaError_t cudaMemPrefetchAsync(const void*, std::size_t, cudaMemLocation, unsigned,
                                        cudaStream_t) {
  return devarray::simulator::context_status();
}

inline cudaError_t cudaMemAdvise(const void*, std::size_t, cudaMemoryAdvise, cudaMemLocation) {
  return devarray::simulator::context_status();
}

#else

inline cudaError_t cudaMemPrefetchAsync(const void*, std::size_t, int, cudaStream_t) {
  return devarray::simulator::context_status();
}

inline cudaError_t cudaMemAdvise(const void*, std::size_t, cudaMemoryAdvise, int) {
  return devarray::simulator::context_status();
}

#endif

inline cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, std::size_t, unsigned) {
  return devarray::simulator::context_status();
}

// Host memory

inline cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return devarray::simulator::allocate(memory, {bytes, devarray::simulator::memory_kind::pinned});
}

inline cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return cudaHostAlloc(memory, bytes, 0);
}

inline cudaError_t cudaFreeHost(void* memory) {
  return devarray::simulator::free_now("cudaFreeHost", memory, true);
}

inline cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned) {
  using namespace devarray::simulator;
  return with_machine([&](machine& held) {
    if (held.memory.find(memory) != nullptr)
      return status(false, cudaErrorHostMemoryAlreadyRegistered);
    held.memory.adopt({static_cast<std::byte*>(memory), bytes}, memory_kind::pinned);
    return cudaSuccess;
  });
}

inline cudaError_t cudaHostUnregister(void* memory) {
  using namespace devarray::simulator;
  cudaDeviceSynchronize();
  return with_machine([&](machine& held) {
    const allocation* const found = held.memory.find(memory);
    const bool is_registered = found != nullptr && found->data == memory && !found->owned;
    if (is_registered) held.memory.release(memory);
    return status(is_registered, cudaErrorHostMemoryNotRegistered);
  });
}

inline cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  using namespace devarray::simulator;
  *on_device = on_host;
  return with_machine([&](machine& held) {
    return status(held.memory.find(on_host) != nullptr, cudaErrorInvalidValue);
  });
}

// Pools. They cache nothing, so that a use after a free can be seen.

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  const bool has_pools = devarray::simulator::machine::get()->has_pools;
  if (has_pools) *pool = new CUmemPoolHandle_st;
  return devarray::simulator::status(has_pools, cudaErrorNotSupported);
}

inline cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  using namespace devarray::simulator;
  static std::array<CUmemPoolHandle_st, card::count> pools;
  const cudaError_t checked = check_device(device);
  if (checked == cudaSuccess) *pool = &pools.at(static_cast<std::size_t>(device));
  return checked;
}

inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) {
  return cudaSuccess;
}
inline cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }

inline cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  const auto held = devarray::simulator::machine::get();
  *static_cast<std::uint64_t*>(value) = pool->used;
  return devarray::simulator::status(
      which == cudaMemPoolAttrUsedMemCurrent || which == cudaMemPoolAttrReservedMemCurrent,
      cudaErrorInvalidValue);
}

inline cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                           cudaStream_t stream) {
  using namespace devarray::simulator;
  const cudaError_t allowed =
      with_queue(stream, [](machine& held, const std::shared_ptr<queue>& on) {
        return on->capture ? cudaSuccess : held.unless_capturing();
      });
  return allowed != cudaSuccess ? allowed : allocate(memory, {bytes, memory_kind::device, pool});
}

inline cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t stream) {
  cudaMemPool_t pool = nullptr;
  cudaDeviceGetDefaultMemPool(&pool, devarray::simulator::current_device);
  return cudaMallocFromPoolAsync(memory, bytes, pool, stream);
}

inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  using namespace devarray::simulator;
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    return with_allocation(held, "cudaFreeAsync", memory, false, [&](allocation& old) {
      // A graph's memory must last for every replay.
      if (!on->capture) held.release_after(on, old);
    });
  });
}

}  // extern "C"

#pragma GCC visibility pop

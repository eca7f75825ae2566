// The simulator's CUDA runtime: allocation and copies.
#pragma once

#include <devarray/simulator/api_stream.cuh>

#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = devarray::simulator::machine::get()->free_bytes();
  *total = devarray::simulator::device_memory;
  return cudaSuccess;
}

inline cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return devarray::simulator::machine::get()->allocate(memory, {bytes, cudaMemoryTypeDevice});
}

inline cudaError_t cudaMallocManaged(void** memory, std::size_t bytes, unsigned) {
  return devarray::simulator::machine::get()->allocate(memory, {bytes, cudaMemoryTypeManaged});
}

inline cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return devarray::simulator::machine::get()->allocate(memory, {bytes, cudaMemoryTypeHost});
}

inline cudaError_t cudaFree(void* memory) {
  cudaDeviceSynchronize();
  return devarray::simulator::machine::get()->release(memory);
}

inline cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* p) {
  *attributes = {};
  const auto held = devarray::simulator::machine::get();
  if (const auto* found = held->find(p)) {
    attributes->type = found->type;
    attributes->device = found->device;
  }
  return cudaSuccess;
}

// Pools. They cache nothing, so that AddressSanitizer sees a use after a free.

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  *pool = new CUmemPoolHandle_st;
  return cudaSuccess;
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
                                           cudaStream_t) {
  return devarray::simulator::machine::get()->allocate(memory, {bytes, cudaMemoryTypeDevice, pool});
}

inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return devarray::simulator::with_queue(
      stream, [&](auto& held, const auto& on) { return held.release_after(on, memory); });
}

// Copies

/// As in CUDA, pageable memory is done with when the call returns, and pinned memory isn't.
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                                   cudaStream_t stream) {
  using namespace devarray::simulator;
  if (bytes == 0) return cudaSuccess;
  const auto held = machine::get();
  const bool pageable_source = held->find(from) == nullptr;
  bool must_wait = held->find(to) == nullptr;
  task copy = [=] { std::memcpy(to, from, bytes); };
  if (pageable_source && bytes <= std::size_t{1} << 20) {
    const auto* const first = static_cast<const char*>(from);
    copy = [to, staged = std::string(first, bytes)] {
      std::memcpy(to, staged.data(), staged.size());
    };
  } else if (pageable_source) {
    must_wait = true;
  }
  const cudaError_t queued = enqueue(stream, std::move(copy));
  return queued == cudaSuccess && must_wait ? cudaStreamSynchronize(stream) : queued;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  cudaMemcpyAsync(to, from, bytes, kind, cudaStreamLegacy);
  return cudaStreamSynchronize(cudaStreamLegacy);
}

inline cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpy(static_cast<char*>(const_cast<void*>(symbol)) + offset, from, bytes, kind);
}

inline cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return devarray::simulator::enqueue(stream, [=] { std::memset(to, value, bytes); });
}

inline cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return cudaMemsetAsync(to, value, bytes, cudaStreamLegacy);
}

}  // extern "C"

#pragma GCC visibility pop

#pragma once

#include <devarray/runtime/error.cuh>

#include <cstdint>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A stream-ordered pool of the library's own, so that CUDA's default pool keeps its settings.
class memory_pool {
 public:
  /// `device` must be current.
  explicit memory_pool(int device) {
    std::size_t free = 0;
    check(cudaMemGetInfo(&free, &total_), "reading the device's memory size");

    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    check(cudaMemPoolCreate(&handle_, &properties), "creating the memory pool");

    // With no cache, a loop that makes an array pays the driver on every turn. With no limit,
    // other libraries in the process starve.
    std::uint64_t kept_across_waits = total_ / 4;
    check(cudaMemPoolSetAttribute(handle_, cudaMemPoolAttrReleaseThreshold, &kept_across_waits),
          "configuring the memory pool");
  }

  [[nodiscard]] void* allocate(std::size_t bytes, cudaStream_t stream, const call_site& where) {
    // A hopeless request would first grow the pool over the whole device.
    if (bytes <= total_) {
      if (void* memory = try_allocate(bytes, stream, where)) return memory;
      // Pending frees and cached blocks may be all that is in the way.
      check(cudaDeviceSynchronize(), "waiting for the device", where);
      trim();
      if (void* memory = try_allocate(bytes, stream, where)) return memory;
      trim();
    }
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "reading the free memory", where);
    throw out_of_memory(bytes, free, total, where);
  }

  void trim() { check(cudaMemPoolTrimTo(handle_, 0), "trimming the memory pool"); }

 private:
  void* try_allocate(std::size_t bytes, cudaStream_t stream, const call_site& where) {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, handle_, stream);
    if (succeeded(status)) return memory;
    if (status != cudaErrorMemoryAllocation) throw cuda_error(status, "allocating", where);
    return nullptr;
  }

  cudaMemPool_t handle_ = nullptr;
  std::size_t total_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#pragma once

#include <devarray/core/error.cuh>

#include <cstdint>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A stream-ordered pool of the library's own, so that CUDA's default pool keeps its settings.
/// Some virtual GPUs have no pools, and there it passes each call to `cudaMalloc` or `cudaFree`.
class memory_pool {
 public:
  /// `device` must be current.
  explicit memory_pool(int device) {
    std::size_t free = 0;
    check(cudaMemGetInfo(&free, &total_), "reading the device's memory size");
    int has_pools = 0;
    check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device),
          "reading the device's limits");
    if (has_pools == 0) return;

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

  [[nodiscard]] bool exists() const noexcept { return handle_ != nullptr; }

  [[nodiscard]] cudaError_t allocate(void** memory, std::size_t bytes, cudaStream_t stream) const {
    // A hopeless request would first grow the pool over the whole device.
    if (bytes > total_) return cudaErrorMemoryAllocation;
    return exists() ? cudaMallocFromPoolAsync(memory, bytes, handle_, stream)
                    : cudaMalloc(memory, bytes);
  }

  [[nodiscard]] cudaError_t free(void* memory, cudaStream_t stream) const noexcept {
    return exists() ? cudaFreeAsync(memory, stream) : cudaFree(memory);
  }

  void trim() const {
    if (exists()) check(cudaMemPoolTrimTo(handle_, 0), "trimming the memory pool");
  }

  [[nodiscard]] std::size_t used() const { return read(cudaMemPoolAttrUsedMemCurrent); }
  [[nodiscard]] std::size_t reserved() const { return read(cudaMemPoolAttrReservedMemCurrent); }

 private:
  [[nodiscard]] std::size_t read(cudaMemPoolAttr attribute) const {
    std::uint64_t bytes = 0;
    if (exists())
      check(cudaMemPoolGetAttribute(handle_, attribute, &bytes), "reading the memory pool's size");
    return bytes;
  }

  cudaMemPool_t handle_ = nullptr;
  std::size_t total_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

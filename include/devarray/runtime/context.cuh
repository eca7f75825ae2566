// What the library keeps for each device.
#pragma once

#include <devarray/runtime/device.cuh>
#include <devarray/runtime/pool.cuh>

#include <array>
#include <mutex>
#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

struct device_limits {
  int multiprocessors;
  int threads_per_block;
  int shared_bytes_per_block;  ///< With the opt-in.
  std::array<int, 3> block;
  std::array<int, 3> grid;

  static device_limits of(int device) {
    const auto read = [device](cudaDeviceAttr attribute) {
      int value = 0;
      check(cudaDeviceGetAttribute(&value, attribute, device), "reading the device's limits");
      return value;
    };
    return {
        read(cudaDevAttrMultiProcessorCount),
        read(cudaDevAttrMaxThreadsPerBlock),
        read(cudaDevAttrMaxSharedMemoryPerBlockOptin),
        {read(cudaDevAttrMaxBlockDimX), read(cudaDevAttrMaxBlockDimY),
         read(cudaDevAttrMaxBlockDimZ)},
        {read(cudaDevAttrMaxGridDimX), read(cudaDevAttrMaxGridDimY), read(cudaDevAttrMaxGridDimZ)}};
  }
};

/// Made on first use and never destroyed, so that arrays at namespace scope can outlive `main`.
struct device_context {
  explicit device_context(int device)
      : id(device), limits(device_limits::of(device)), pool(device) {}

  const int id;
  const device_limits limits;
  memory_pool pool;
};

DEVARRAY_ONE_PER_PROCESS inline device_context& current_context(const call_site& where = {}) {
  const int id = current_device_id(where);
  thread_local device_context* last_used = nullptr;
  if (last_used != nullptr && last_used->id == id) return *last_used;

  static std::mutex mutex;
  static auto& contexts = *new std::vector<device_context*>(std::size_t(device_count()));
  const std::lock_guard lock(mutex);
  device_context*& context = contexts[static_cast<std::size_t>(id)];
  if (context == nullptr) context = new device_context(id);
  last_used = context;
  return *context;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

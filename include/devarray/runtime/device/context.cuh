// What the library keeps for each device.
#pragma once

#include <devarray/runtime/device/device.cuh>
#include <devarray/runtime/memory/pool.cuh>
#include <devarray/runtime/memory/resource.cuh>
#include <devarray/runtime/memory/spare_blocks.cuh>
#include <devarray/runtime/order/timeline.cuh>

#include <algorithm>
#include <array>
#include <forward_list>
#include <mutex>
#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

struct device_limits {
  int multiprocessors;
  int threads_per_block;
  int shared_bytes_per_block;  ///< With the opt-in.
  std::array<int, 3> block;
  std::array<int, 3> grid;
  bool reads_pageable_memory;
  bool has_clusters;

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
        {read(cudaDevAttrMaxGridDimX), read(cudaDevAttrMaxGridDimY), read(cudaDevAttrMaxGridDimZ)},
        read(cudaDevAttrPageableMemoryAccessUsesHostPageTables) != 0,
        read(cudaDevAttrClusterLaunch) != 0};
  }
};

/// Made on first use and never destroyed, so that arrays at namespace scope can outlive `main`.
class device_context {
 public:
  explicit device_context(int device)
      : id(device),
        limits(device_limits::of(device)),
        pool(device),
        scratch_pool(device),
        legacy(std::make_shared<timeline>(cudaStreamLegacy, device)) {}

  [[nodiscard]] bool has_many_streams() const noexcept {
    return open_streams.load(std::memory_order_relaxed) +
               (legacy->was_used.load(std::memory_order_relaxed) ? 1 : 0) >
           1;
  }

  /// Call it before the user gets a stream's handle.
  void make_public(timeline& line) noexcept {
    line.make_public([&] { spares.release(&line); });
  }

  /// Waits for the whole device, which must be current.
  void wait(const call_site& where) {
    const std::lock_guard lock(whole_device);
    spares.release();
    check(cudaDeviceSynchronize(), "waiting for the device", where);
    release_retired();
  }

  /// Keeps `memory` until the work that ends at `pending` is done.
  void retire(std::shared_ptr<void> memory, std::vector<marker> pending) {
    const std::lock_guard lock(whole_device);
    retired_.push_front({std::move(memory), std::move(pending)});
    release_retired();
  }

  void release_retired() {
    const std::lock_guard lock(whole_device);
    retired_.remove_if([](const retiree& old) {
      return std::all_of(old.pending.begin(), old.pending.end(), is_reached);
    });
  }

  const int id;
  const device_limits limits;
  const memory_pool pool;
  const memory_pool scratch_pool;  ///< Apart, so that `pool` is empty when there are no arrays.
  const std::shared_ptr<timeline> legacy;
  spare_blocks spares;
  resource_slot allocator;  ///< From `set_allocator`.

  std::atomic<int> open_streams = 0;        ///< Besides the legacy one.
  std::atomic<bool> orders_streams = true;  ///< Tests turn it off, to show that they can fail.

  /// Held by a capture, and by whatever waits for the whole device, which would break one.
  std::recursive_mutex whole_device;

 private:
  struct retiree {
    std::shared_ptr<void> memory;
    std::vector<marker> pending;
  };
  std::forward_list<retiree> retired_;
};

DEVARRAY_ONE_PER_PROCESS inline device_context& current_context(const call_site& where = {}) {
  const int id = current_device_id(where);
  thread_local device_context* last_used = nullptr;
  if (last_used != nullptr && last_used->id == id) return *last_used;

  static std::mutex mutex;
  static auto* const contexts = new device_context*[std::size_t(device_count())]();
  const std::lock_guard lock(mutex);
  device_context*& context = contexts[id];
  if (context == nullptr) {
    const relaxed_capture_mode relaxed;  // The first call may come in someone else's capture.
    context = new device_context(id);
  }
  last_used = context;
  return *context;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

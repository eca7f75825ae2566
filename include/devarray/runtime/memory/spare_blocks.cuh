#pragma once

#include <devarray/runtime/memory/pool.cuh>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The last few blocks of the pool that the legacy stream was done with, for that stream's next
/// arrays. A trip through the pool costs the host 1.2 us, and leaves a gap of 1.4 us between two
/// kernels. Other streams keep none: they can be destroyed, or captured by a call that the library
/// doesn't see.
class spare_blocks {
 public:
  static constexpr std::size_t capacity = 8;

  /// Work on a larger array dwarfs that cost.
  static constexpr std::size_t most_bytes = std::size_t{32} << 20;

  /// A block of exactly this size, or null.
  [[nodiscard]] void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(blocks_.begin(), blocks_.end(),
                                    [&](const block& spare) { return spare.bytes == bytes; });
    if (found == blocks_.end() || bytes == 0) return nullptr;
#if defined(DEVARRAY_SIMULATOR)
    simulator::reuse(found->memory, bytes, cudaStreamLegacy);
#endif
    return std::exchange(*found, {}).memory;
  }

  /// In place of `cudaFreeAsync`. The oldest block makes room.
  void keep(void* memory, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
#if defined(DEVARRAY_SIMULATOR)
    simulator::set_aside(memory, bytes, cudaStreamLegacy);
#endif
    block moving{memory, bytes};
    for (auto place = blocks_.begin(); place != blocks_.end() && moving.memory != nullptr; ++place)
      std::swap(*place, moving);
    free(moving);
  }

  /// Hands them all back to the pool.
  void release() {
    const std::lock_guard lock(mutex_);
    for (block& spare : blocks_) free(std::exchange(spare, {}));
  }

  /// The bytes of `pool` that are neither free nor spare.
  [[nodiscard]] std::size_t left_in_use(const memory_pool& pool) {
    const std::lock_guard lock(mutex_);
    std::size_t used = pool.used();
    for (const block& spare : blocks_) used -= spare.bytes;
    return used;
  }

 private:
  struct block {
    void* memory = nullptr;
    std::size_t bytes = 0;
  };

  /// If a kernel's fault makes it fail, the caller's next step reports that with the user's line.
  static void free(const block& spare) noexcept {
    if (spare.memory != nullptr) succeeded(cudaFreeAsync(spare.memory, cudaStreamLegacy));
  }

  std::mutex mutex_;
  std::array<block, capacity> blocks_;  // Newest first.
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

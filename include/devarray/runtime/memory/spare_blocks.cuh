#pragma once

#include <devarray/runtime/memory/pool.cuh>
#include <devarray/runtime/order/timeline.cuh>

#include <algorithm>
#include <mutex>
#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The last few blocks of the pool that each stream was done with, for that stream's next arrays. A
/// trip through the pool costs a third of a launch, and leaves a gap between two kernels. A
/// stream that someone could capture keeps none, since a block couldn't be freed on it then.
class spare_blocks {
 public:
  static constexpr std::size_t capacity = 8;  ///< For each stream.
  static constexpr std::size_t total_capacity = 4 * capacity;

  /// Of a stream's blocks together, which arrays of other sizes can't use.
  static constexpr std::size_t most_bytes = std::size_t{256} << 20;

  spare_blocks() { blocks_.reserve(total_capacity); }

  /// A block of exactly this size, or null.
  [[nodiscard]] void* take(std::size_t bytes, const timeline& line) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const block& spare) {
      return spare.bytes == bytes && spare.line == &line;
    });
    if (found == blocks_.rend()) return nullptr;
    void* const memory = found->memory;
    blocks_.erase(found.base() - 1);
#if defined(DEVARRAY_SIMULATOR)
    simulator::reuse(memory, bytes, line.handle());
#endif
    return memory;
  }

  /// In place of `cudaFreeAsync`, unless it returns false. The stream's oldest blocks make room.
  bool keep(void* memory, std::size_t bytes, const timeline& line) {
    const std::lock_guard lock(mutex_);
    if (bytes > most_bytes || line.can_be_captured() || line.is_closed()) return false;
    const auto is_own = [&](const block& spare) { return spare.line == &line; };
    const auto has_room = [&] {
      std::size_t count = 0;
      std::size_t total = bytes;
      for (const block& spare : blocks_) {
        count += is_own(spare) ? 1 : 0;
        total += is_own(spare) ? spare.bytes : 0;
      }
      return blocks_.size() < total_capacity && count < capacity && total <= most_bytes;
    };
    while (!has_room()) {
      const auto oldest = std::find_if(blocks_.begin(), blocks_.end(), is_own);
      if (oldest == blocks_.end()) return false;
      free(*oldest);
      blocks_.erase(oldest);
    }
#if defined(DEVARRAY_SIMULATOR)
    simulator::set_aside(memory, bytes, line.handle());
#endif
    blocks_.push_back({memory, bytes, &line});
    return true;
  }

  /// Hands one stream's back to the pool, or all. A stream that ends or becomes public must call
  /// it.
  void release(const timeline* only = nullptr) noexcept {
    const std::lock_guard lock(mutex_);
    std::erase_if(blocks_, [&](const block& spare) {
      if (only != nullptr && spare.line != only) return false;
      free(spare);
      return true;
    });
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
    void* memory;
    std::size_t bytes;
    const timeline* line;
  };

  /// If a kernel's fault makes it fail, the caller's next step reports that with the user's line.
  static void free(const block& spare) noexcept {
    const relaxed_capture_mode relaxed;  // Someone may be capturing another stream.
    succeeded(cudaFreeAsync(spare.memory, spare.line->stream_to_free_on()));
  }

  std::mutex mutex_;
  std::vector<block> blocks_;  // Oldest first.
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

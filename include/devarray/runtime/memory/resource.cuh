// The library's view of a user's allocator.
#pragma once

#include <devarray/core/error.cuh>

#include <atomic>
#include <memory>
#include <mutex>

namespace devarray::inline DEVARRAY_ABI::detail {

class resource {
 public:
  static constexpr std::size_t alignment = 256;  ///< As from `cudaMalloc`.

  virtual ~resource() = default;

  /// Throws `out_of_memory`, and never gives null.
  virtual void* allocate(std::size_t bytes, cudaStream_t stream, const call_site& where) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) = 0;
};

/// Holds a resource, or null for the pool, which is read with no lock.
class resource_slot {
 public:
  [[nodiscard]] std::shared_ptr<resource> get() {
    if (!is_set_.load(std::memory_order_acquire)) return nullptr;
    const std::lock_guard lock(mutex_);
    return chosen_;
  }

  void set(std::shared_ptr<resource> next) {
    const std::lock_guard lock(mutex_);
    chosen_.swap(next);
    is_set_ = chosen_ != nullptr;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<resource> chosen_;
  std::atomic<bool> is_set_ = false;
};

/// What an `allocator_scope` has chosen.
struct scoped_resource {
  std::shared_ptr<resource> chosen;
  int device;
  const scoped_resource* outer;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

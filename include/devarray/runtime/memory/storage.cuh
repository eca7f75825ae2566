// The owner of the memory behind arrays. Every handle and slice shares one.
#pragma once

#include <devarray/runtime/device/context.cuh>
#include <devarray/runtime/order/tracker.cuh>

#include <memory>

namespace devarray::inline DEVARRAY_ABI::detail {

/// As it is, it leaves the memory to someone else. Its subclasses free theirs.
class storage {
 public:
  storage(device_context& context, const void* data, bool on_host = false)
      : context_(&context), data_(const_cast<void*>(data)), on_host_(on_host) {}

  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;
  virtual ~storage() = default;

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] device_context& context() const noexcept { return *context_; }
  [[nodiscard]] bool on_host() const noexcept { return on_host_; }
  [[nodiscard]] tracker& uses() noexcept { return uses_; }

  std::atomic<bool> was_lent = false;  ///< The user has had its address, for work of their own.
  const device_life* life = nullptr;   ///< Set if it is ours, and a reset would free it.

 protected:
  /// Runs a destructor's work on the right device. If CUDA fails there, the context is gone, and
  /// the memory with it.
  template <std::invocable Release>
  void release(const Release& work) const noexcept {
    try {
      const device_scope scope(context_->id, {});
      work();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  device_context* context_;
  void* data_;
  bool on_host_;
  tracker uses_;
};

/// Keeps alive the memory that some work will touch.
struct held_use {
  std::shared_ptr<storage> owner;
  footprint what;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#pragma once

#include <devarray/runtime/fault.cuh>
#include <devarray/runtime/storage.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

enum class access_mode : std::uint8_t { read, write };

/// One call's worth of device work. Everything the library queues goes through one: it declares
/// the arrays it touches, then queues on `stream()`.
class operation {
 public:
  explicit operation(const call_site& where, cudaStream_t stream = cudaStreamLegacy)
      : context_(&current_context(where)), stream_(stream), where_(where) {}

  /// Throws `launch_error` for an array on another device.
  void touch(const region& target, access_mode /*mode*/) const {
    if (target.span.empty()) return;
    if (const int device = (*target.owner)->context().id; device != context_->id) {
      throw launch_error(concat("an array is on device ", device, ", but the call runs on device ",
                                context_->id, "; select its device with device_scope"),
                         where_);
    }
  }

  /// Waits for the stream, and throws what went wrong on it.
  void wait() const {
    check(cudaStreamSynchronize(stream_), "waiting for the device", where_);
    throw_pending_fault();
  }

  [[nodiscard]] device_context& context() const noexcept { return *context_; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] const call_site& where() const noexcept { return where_; }

 private:
  device_context* context_;
  cudaStream_t stream_;
  call_site where_;
};

}  // namespace detail

/// Waits for everything queued on the current device, and throws what went wrong in it.
inline void synchronize(const detail::call_site& where = detail::call_site::current()) {
  detail::check(cudaDeviceSynchronize(), "waiting for the device", where);
  detail::throw_pending_fault();
}

}  // namespace devarray::inline DEVARRAY_ABI

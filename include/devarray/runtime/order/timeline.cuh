// The library's view of a stream. A CUDA handle can't serve as one: a destroyed stream's handle is
// reused at once, and `cudaStreamPerThread` is a different stream in every thread.
#pragma once

#include <devarray/runtime/device/device.cuh>

#include <pthread.h>

#include <atomic>
#include <memory>
#include <mutex>

namespace devarray::inline DEVARRAY_ABI::detail {

using unique_event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;
using unique_stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;

inline unique_event make_event(unsigned flags, const call_site& where = {}) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event", where);
  return {event, [](cudaEvent_t done) { return succeeded(cudaEventDestroy(done)), cudaSuccess; }};
}

inline unique_stream make_stream(const call_site& where = {}) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream", where);
  return {stream,
          [](cudaStream_t done) { return succeeded(cudaStreamDestroy(done)), cudaSuccess; }};
}

/// The answer of `cudaEventQuery` or `cudaStreamQuery`.
inline bool is_done(cudaError_t status, const call_site& where = {}) {
  if (status != cudaErrorNotReady) check(status, "asking whether work is done", where);
  return status == cudaSuccess;
}

/// A point on a stream: an event that is recorded once. It outlives its stream.
using marker = std::shared_ptr<CUevent_st>;

class timeline {
 public:
  timeline(cudaStream_t handle, int device) : handle_(handle), device_(device) {}

  [[nodiscard]] cudaStream_t handle() const noexcept { return handle_; }
  [[nodiscard]] int device() const noexcept { return device_; }

  /// A point after everything queued so far; null if that is all known to be done.
  [[nodiscard]] marker mark() {
    const std::lock_guard lock(mutex_);
    return closed_ ? end_ : record();
  }

  /// Throws if the stream's owner has destroyed it, since its handle may now be another's.
  void require_open(const call_site& where) const {
    if (!closed_) return;
    throw error(
        "the stream has been destroyed: a da::stream must outlive the scopes and launch "
        "configurations that name it",
        where);
  }

  /// The handle is never used after this, so its owner may destroy it.
  void close() noexcept {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    try {
      if (scratch_ != nullptr) succeeded(cudaFreeAsync(scratch_, handle_));
      if (was_used) end_ = record();
    } catch (const std::exception&) {
      succeeded(cudaStreamSynchronize(handle_));
    }
  }

  /// Calls `queue(handle)` from any thread, unless the stream may be gone.
  template <std::invocable<cudaStream_t> Queue>
  bool try_queue(const Queue& queue) {
    const std::lock_guard lock(mutex_);
    if (closed_ || !is_reachable()) return false;
    queue(handle_);
    return true;
  }

  /// Memory for this stream's kernels to use in turn; null until `keep_scratch`.
  [[nodiscard]] void* scratch() const noexcept { return scratch_; }

  /// Takes over pool memory, and returns `scratch()`, which another thread may have set first.
  void* keep_scratch(void* memory) {
    void* first = nullptr;
    if (!scratch_.compare_exchange_strong(first, memory)) succeeded(cudaFreeAsync(memory, handle_));
    return scratch_;
  }

  std::atomic<bool> was_used = false;

 private:
  /// Whether the handle means this stream in the calling thread.
  [[nodiscard]] bool is_reachable() const {
    return handle_ != cudaStreamPerThread || pthread_equal(opener_, pthread_self()) != 0;
  }

  [[nodiscard]] marker record() const {
    const device_scope scope(device_, {});
    marker point = make_event(cudaEventDisableTiming);
    // The legacy stream waits for every thread's own.
    check(cudaEventRecord(point.get(), is_reachable() ? handle_ : cudaStreamLegacy),
          "recording an event");
    return point;
  }

  cudaStream_t handle_;
  int device_;
  pthread_t opener_ = pthread_self();
  std::mutex mutex_;
  std::atomic<bool> closed_ = false;
  marker end_;
  std::atomic<void*> scratch_ = nullptr;
};

inline void wait_for(cudaStream_t stream, const marker& point) {
  if (point) check(cudaStreamWaitEvent(stream, point.get(), 0), "ordering two streams");
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

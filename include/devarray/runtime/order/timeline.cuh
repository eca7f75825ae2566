// The library's view of a stream. A CUDA handle can't serve as one: a destroyed stream's handle is
// reused at once, and `cudaStreamPerThread` is a different stream in every thread.
#pragma once

#include <devarray/runtime/device/life.cuh>

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <memory>
#include <mutex>

namespace devarray::inline DEVARRAY_ABI::detail {

using unique_event = device_owned<CUevent_st>;
using unique_stream = device_owned<CUstream_st>;

inline unique_event make_event(unsigned flags, const call_site& where = {}) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event", where);
  return own(event, cudaEventDestroy);
}

inline unique_stream make_stream(const call_site& where = {}) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream", where);
  return own(stream, cudaStreamDestroy);
}

/// The answer of `cudaEventQuery` or `cudaStreamQuery`.
inline bool is_done(cudaError_t status, const call_site& where = {}) {
  if (status != cudaErrorNotReady) check(status, "asking whether work is done", where);
  return status == cudaSuccess;
}

/// Whether what is queued on `stream` now would join a capture, or spoil one.
inline bool is_captured(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream, &state);
  return succeeded(status) ? state != cudaStreamCaptureStatusNone
                           : status == cudaErrorStreamCaptureImplicit;
}

/// A point on a stream: an event that is recorded once. It outlives its stream.
using marker = std::shared_ptr<const unique_event>;

/// A null marker has been reached, and so has one from before a reset.
inline bool may_be_pending(const marker& point) noexcept { return point && is_alive(*point); }

inline bool is_reached(const marker& point) {
  return !may_be_pending(point) || is_done(cudaEventQuery(point->get()));
}

inline void wait_for(const marker& point) {
  if (may_be_pending(point)) check(cudaEventSynchronize(point->get()), "waiting for the device");
}

inline void wait_for(cudaStream_t stream, const marker& point) {
  if (may_be_pending(point))
    check(cudaStreamWaitEvent(stream, point->get(), 0), "ordering two streams");
}

class timeline {
 public:
  /// `device` must be current. Only the library has a private stream's handle, so it sees all of
  /// the stream's work, and nobody can capture it.
  timeline(cudaStream_t handle, int device, bool is_private = false)
      : handle_(handle),
        device_(device),
        life_(handle == cudaStreamLegacy ? nullptr : &device_life::current()),
        is_private_(is_private),
        is_public_(!is_private) {}

  [[nodiscard]] cudaStream_t handle() const noexcept { return handle_; }
  [[nodiscard]] int device() const noexcept { return device_; }

  [[nodiscard]] bool is_closed() const noexcept { return closed_; }

  [[nodiscard]] bool can_be_captured() const noexcept {
    return handle_ != cudaStreamLegacy && !is_private_;
  }

  [[nodiscard]] bool is_in_capture() const noexcept {
    return can_be_captured() && !closed_ && is_captured(handle_);
  }

  /// Call it before the user gets the handle. The first call also runs `tidy`, and others wait for
  /// it.
  template <std::invocable Tidy>
  void make_public(const Tidy& tidy) noexcept {
    if (is_public_) return;
    const relaxed_capture_mode relaxed;
    const std::lock_guard lock(mutex_);
    if (!is_private_.exchange(false)) return;
    try {
      if (has_coasted_ && !closed_ && !was_reset()) coasted_to_ = record();
    } catch (const std::exception&) {
      succeeded(cudaStreamSynchronize(handle_));
    }
    tidy();
    is_public_ = true;
  }

  /// The end of the call just queued, or null to leave that to `mark_late`. A late mark also covers
  /// unrelated work, but an event costs half of a small call. So a stream that is alone makes none,
  /// and a private one coasts while nothing has waited for it lately.
  [[nodiscard]] marker mark_call(bool has_company) {
    if (!is_private_) return has_company || has_coasted_ ? mark() : nullptr;
    if (!has_company) return nullptr;
    const std::uint64_t calls = unawaited_calls_.load(std::memory_order_relaxed);
    unawaited_calls_.store(calls + 1, std::memory_order_relaxed);
    if (calls < patience_.load(std::memory_order_relaxed)) return mark();
    if (!has_coasted_) has_coasted_ = true;
    return nullptr;
  }

  /// A point after the calls that `mark_call` left unmarked.
  [[nodiscard]] marker mark_late() {
    const std::lock_guard lock(mutex_);
    if (coasted_to_) return coasted_to_;  // By now the user may be capturing the stream.
    return closed_ || was_reset() ? end_ : record();
  }

  /// Something has to wait for this stream, and may well do so again after as many calls.
  void note_wait() noexcept {
    const std::uint64_t calls = unawaited_calls_.exchange(0, std::memory_order_relaxed);
    if (4 * calls > patience_.load(std::memory_order_relaxed)) patience_ = 4 * calls;
  }

  /// For memory that the stream was the last to use. Its owner must not have destroyed it.
  [[nodiscard]] cudaStream_t stream_to_free_on() const noexcept {
    return was_reset() ? cudaStreamLegacy : handle_;
  }

  /// Whether `mark` would leave every capture as it is.
  [[nodiscard]] bool can_mark() {
    const std::lock_guard lock(mutex_);
    return closed_ || was_reset() || !is_captured(handle_);
  }

  /// A point after everything queued so far; null if that is all known to be done.
  [[nodiscard]] marker mark() {
    const std::lock_guard lock(mutex_);
    return closed_ || was_reset() ? end_ : record();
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
    while (callers_ > 0) sched_yield();
    try {
      if (scratch_ != nullptr) succeeded(cudaFreeAsync(scratch_, stream_to_free_on()));
      if (was_used && !was_reset()) end_ = record();
    } catch (const std::exception&) {
      succeeded(cudaStreamSynchronize(handle_));
    }
  }

  /// Calls `queue(handle)` from any thread, unless the stream may be gone. It holds no lock then,
  /// since a user's allocator may wait for one of its own, such as Python's.
  template <std::invocable<cudaStream_t> Queue>
  bool try_queue(const Queue& queue) {
    ++callers_;
    const std::unique_ptr<timeline, void (*)(timeline*)> leave(
        this, [](timeline* line) { --line->callers_; });
    if (closed_ || !is_reachable() || was_reset()) return false;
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
  [[nodiscard]] bool was_reset() const noexcept { return life_ != nullptr && life_->is_over(); }

  /// Whether the handle means this stream in the calling thread.
  [[nodiscard]] bool is_reachable() const {
    return handle_ != cudaStreamPerThread || pthread_equal(opener_, pthread_self()) != 0;
  }

  [[nodiscard]] marker record() const {
    const device_scope scope(device_, {});
    marker point = std::make_shared<unique_event>(make_event(cudaEventDisableTiming));
    // The legacy stream waits for every thread's own.
    check(cudaEventRecord(point->get(), is_reachable() ? handle_ : cudaStreamLegacy),
          "recording an event");
    return point;
  }

  cudaStream_t handle_;
  int device_;
  const device_life* life_;  // Null for the legacy stream, which outlasts a reset.
  pthread_t opener_ = pthread_self();
  std::mutex mutex_;
  std::atomic<bool> closed_ = false;
  std::atomic<int> callers_ = 0;  // In `try_queue`.
  marker end_;
  std::atomic<void*> scratch_ = nullptr;

  std::atomic<bool> is_private_;
  std::atomic<bool> is_public_;  // Neither, while `make_public` runs.
  std::atomic<std::uint64_t> unawaited_calls_ = 0;
  std::atomic<std::uint64_t> patience_ = 256;  // It coasts past so many.
  std::atomic<bool> has_coasted_ = false;
  marker coasted_to_;  // Where it became public.
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

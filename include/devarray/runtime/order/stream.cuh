#pragma once

#include <devarray/runtime/capture/listener.cuh>
#include <devarray/runtime/check/fault.cuh>
#include <devarray/runtime/device/context.cuh>

namespace devarray::inline DEVARRAY_ABI {

class event;

namespace detail {

/// A stream that may be queued on while this lives. Its work stays tracked afterwards.
class open_stream {
 public:
  open_stream() = default;

  open_stream(device_context& context, cudaStream_t handle, bool is_private = false)
      : context_(&context), line_(std::make_shared<timeline>(handle, context.id, is_private)) {
    ++context.open_streams;
  }

  open_stream(open_stream&&) noexcept = default;

  open_stream& operator=(open_stream&& other) noexcept {
    close();
    context_ = other.context_;
    line_ = std::move(other.line_);
    return *this;
  }

  ~open_stream() { close(); }

  [[nodiscard]] const std::shared_ptr<timeline>& line() const noexcept { return line_; }

  void make_public() const noexcept {
    if (line_) context_->make_public(*line_);
  }

 private:
  void close() noexcept {
    if (!line_) return;
    const relaxed_capture_mode relaxed;
    line_->close();
    context_->spares.release(line_.get());
    line_ = nullptr;
    --context_->open_streams;
  }

  device_context* context_ = nullptr;
  std::shared_ptr<timeline> line_;
};

/// The innermost scope's stream if that is on this device, or else the device's legacy stream.
inline const std::shared_ptr<timeline>& current_timeline(device_context& context) {
  const auto* scoped = this_thread().stream;
  return scoped != nullptr && (*scoped)->device() == context.id ? *scoped : context.legacy;
}

inline void wait_for_stream(cudaStream_t handle, const call_site& where) {
  if (in_capture() || (handle != cudaStreamLegacy && is_captured(handle)))
    throw_uncapturable("a wait", where);
  check(cudaStreamSynchronize(handle), "waiting for the device", where);
  throw_pending_fault();
}

}  // namespace detail

/// A non-blocking CUDA stream on the device that is current when it is made. Destroying it doesn't
/// wait, and arrays may outlive it.
class stream {
  using site = detail::call_site;

 public:
  explicit stream(const site& where = site::current())
      : handle_(detail::make_stream(where)),
        open_(detail::current_context(where), handle_.get(), true) {}

  stream(stream&&) noexcept = default;

  stream& operator=(stream&& other) noexcept {
    open_ = std::move(other.open_);  // First: closing needs the old handle.
    handle_ = std::move(other.handle_);
    return *this;
  }

  /// From now on, small calls on this stream cost more, since the library can't see all its work.
  [[nodiscard]] cudaStream_t get() const noexcept {
    open_.make_public();
    return handle_.get();
  }

  /// Later work on this stream waits for the event. The host doesn't.
  void wait(const event& point, const site& where = site::current()) const;

  /// Waits for everything queued on this stream.
  void synchronize(const site& where = site::current()) const {
    detail::wait_for_stream(handle(where), where);
  }

  [[nodiscard]] bool ready(const site& where = site::current()) const {
    return detail::is_done(cudaStreamQuery(uncaptured("a query", where)), where);
  }

 private:
  friend class stream_ref;

  /// A null handle would mean the default stream.
  [[nodiscard]] cudaStream_t handle(const site& where) const {
    return detail::usable(handle_, "the stream", where);
  }

  [[nodiscard]] cudaStream_t uncaptured(const char* action, const site& where) const {
    if (detail::in_capture() || detail::is_captured(handle(where)))
      detail::throw_uncapturable(action, where);
    return handle(where);
  }

  detail::unique_stream handle_;
  detail::open_stream open_;
};

/// Names a `stream`, a foreign `cudaStream_t` or, by default, whichever stream is current.
class stream_ref {
 public:
  stream_ref() = default;
  stream_ref(const stream& own) : own_(own.open_.line()) {
    detail::usable(own.handle_, "the stream", {});
  }
  stream_ref(cudaStream_t foreign) : foreign_(foreign != nullptr ? foreign : null_stream()) {}

  /// For the library. A foreign stream is opened into `opened`, and must outlive that.
  const std::shared_ptr<detail::timeline>& resolve(detail::device_context& context,
                                                   detail::open_stream& opened) const {
    if (own_) return own_;
    const detail::capture_listener* const capture = detail::this_thread().capture;
    if (foreign_ == nullptr || (capture != nullptr && foreign_ == capture->line->handle()))
      return detail::current_timeline(context);
    if (foreign_ == cudaStreamLegacy) return context.legacy;
    int device = context.id;
    if (!detail::is_captured(foreign_)) {  // On some drivers, to ask would spoil the capture.
      // A driver older than 12.8 can't tell, and the stream is taken to be the current device's.
      const cudaError_t status = cudaStreamGetDevice(foreign_, &device);
      if (!detail::succeeded(status) && status != cudaErrorCallRequiresNewerDriver)
        throw cuda_error(status, "finding a stream's device");
    }
    const device_scope scope(device, {});
    opened = detail::open_stream(detail::current_context(), foreign_);
    return opened.line();
  }

 private:
  /// What a handle of 0 means in this build.
  static cudaStream_t null_stream() {
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
    return cudaStreamPerThread;
#else
    return cudaStreamLegacy;
#endif
  }

  std::shared_ptr<detail::timeline> own_;
  cudaStream_t foreign_ = nullptr;
};

/// Makes a stream, and its device, current on this thread until the end of the scope. The stream
/// must outlive the scope.
class stream_scope {
 public:
  explicit stream_scope(const stream_ref& chosen,
                        const detail::call_site& where = detail::call_site::current())
      : line_(chosen.resolve(detail::current_context(where), opened_)),
        device_(line_->device(), where),
        previous_(std::exchange(detail::this_thread().stream, &line_)) {}

  explicit stream_scope(stream&&) = delete;
  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;
  ~stream_scope() { detail::this_thread().stream = previous_; }

 private:
  detail::open_stream opened_;
  std::shared_ptr<detail::timeline> line_;
  device_scope device_;
  const std::shared_ptr<detail::timeline>* previous_;
};

/// The stream that this thread's calls queue on, for your own CUDA calls.
[[nodiscard]] inline cudaStream_t current_stream() {
  if (const auto* capture = detail::this_thread().capture) return capture->line->handle();
  detail::device_context& context = detail::current_context();
  detail::timeline& line = *detail::current_timeline(context);
  line.require_open({});
  context.make_public(line);
  return line.handle();
}

}  // namespace devarray::inline DEVARRAY_ABI

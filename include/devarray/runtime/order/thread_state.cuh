// What a host thread is in the middle of: a scope, a capture or an `explain`.
#pragma once

#include <devarray/runtime/order/timeline.cuh>

#include <optional>
#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

class capture_listener;
class rehearsal;
struct scoped_resource;

/// Trivial, so that it stays valid while arrays at namespace scope are destroyed.
struct thread_state {
  const std::shared_ptr<timeline>* stream;
  const scoped_resource* allocator;
  capture_listener* capture;  ///< Of `da::capture`.
  rehearsal* rehearsed;
  bool capture_is_paused;  ///< By `outside_capture`.
};

DEVARRAY_ONE_PER_PROCESS inline thread_state& this_thread() noexcept {
  thread_local thread_state state{};
  return state;
}

/// Whether someone else is capturing this thread's current stream.
inline bool in_foreign_capture() noexcept {
  const thread_state& state = this_thread();
  return state.stream != nullptr && state.capture == nullptr && !state.capture_is_paused &&
         (*state.stream)->is_in_capture();
}

inline bool in_capture() noexcept {
  return this_thread().capture != nullptr || in_foreign_capture();
}

[[noreturn]] inline void throw_uncapturable(const char* action, const call_site& where) {
  throw error(concat(action,
                     " can't be captured, because a replay wouldn't repeat it: do it "
                     "before or after the capture"),
              where);
}

/// For what a replay would silently leave out.
inline void refuse_in_capture(const char* action, const call_site& where) {
  if (in_capture()) throw_uncapturable(action, where);
}

/// Lets a capturing thread do something outside its graph.
class outside_capture {
 public:
  outside_capture() {
    const bool is_foreign = in_foreign_capture();
    if (!is_foreign && this_thread().capture == nullptr) return;
    relaxed_.emplace();
    if (is_foreign) side_.emplace((*this_thread().stream)->device());
    paused_ = std::exchange(this_thread().capture, nullptr);
    this_thread().capture_is_paused = true;
  }

  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;

  ~outside_capture() {
    if (!relaxed_) return;
    side_.reset();
    this_thread().capture = paused_;
    this_thread().capture_is_paused = false;
  }

 private:
  /// Is current in place of a stream that someone else is capturing. It ends with its work done,
  /// since their replays won't wait for that.
  class side_stream {
   public:
    explicit side_stream(int device)
        : device_(device, {}),
          handle_(make_stream()),
          line_(std::make_shared<timeline>(handle_.get(), device)),
          captured_(std::exchange(this_thread().stream, &line_)) {}

    side_stream(const side_stream&) = delete;
    side_stream& operator=(const side_stream&) = delete;

    ~side_stream() {
      line_->close();
      succeeded(cudaStreamSynchronize(handle_.get()));
      this_thread().stream = captured_;
    }

   private:
    device_scope device_;
    unique_stream handle_;
    std::shared_ptr<timeline> line_;
    const std::shared_ptr<timeline>* captured_;
  };

  capture_listener* paused_ = nullptr;
  std::optional<relaxed_capture_mode> relaxed_;
  std::optional<side_stream> side_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

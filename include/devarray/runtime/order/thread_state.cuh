// What a host thread is in the middle of: a `stream_scope`, a `capture` or an `explain`.
#pragma once

#include <devarray/runtime/order/timeline.cuh>

#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

class capture_listener;
class rehearsal;

/// Trivial, so that it stays valid while arrays at namespace scope are destroyed.
struct thread_state {
  const std::shared_ptr<timeline>* stream;
  capture_listener* capture;
  rehearsal* rehearsed;
  bool capture_is_paused;  ///< By `outside_capture`.
};

DEVARRAY_ONE_PER_PROCESS inline thread_state& this_thread() noexcept {
  thread_local thread_state state{};
  return state;
}

/// For what a replay would silently leave out.
inline void refuse_in_capture(const char* action, const call_site& where) {
  if (this_thread().capture != nullptr) {
    throw error(concat(action,
                       " can't be captured, because a replay wouldn't repeat it: do it "
                       "before or after capture()"),
                where);
  }
}

/// Lets a capturing thread do something outside its graph.
class outside_capture {
 public:
  outside_capture() : paused_(std::exchange(this_thread().capture, nullptr)) { swap_mode(); }
  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;

  ~outside_capture() {
    swap_mode();
    this_thread().capture = paused_;
  }

 private:
  void swap_mode() {
    if (paused_ == nullptr) return;
    succeeded(cudaThreadExchangeStreamCaptureMode(&mode_));
    this_thread().capture_is_paused = !this_thread().capture_is_paused;
  }

  capture_listener* paused_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

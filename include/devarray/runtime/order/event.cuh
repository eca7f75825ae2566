#pragma once

#include <devarray/runtime/order/operation.cuh>

#include <mutex>  // For std::chrono::duration: <chrono> brings <format>, which is slow to compile.

namespace devarray::inline DEVARRAY_ABI {

/// A point on a stream of the device that is current when it is made. Arrays order their own work,
/// so an event is for timing, and for work that the library can't see.
class event {
  using site = detail::call_site;

 public:
  explicit event(const site& where = site::current())
      : handle_(detail::make_event(cudaEventDefault, where)) {}

  [[nodiscard]] cudaEvent_t get() const noexcept { return handle_.get(); }

  /// Moves the event to after everything queued so far.
  void record(const stream_ref& on = {}, const site& where = site::current()) {
    const detail::operation op(where, on);
    op.refuse_capture("an event");
    detail::check(cudaEventRecord(handle(where), op.stream()), "recording an event", where);
  }

  /// The host waits. An event that was never recorded is ready.
  void wait(const site& where = site::current()) const {
    detail::refuse_in_capture("a wait", where);
    detail::check(cudaEventSynchronize(handle(where)), "waiting for an event", where);
    detail::throw_pending_fault();
  }

  [[nodiscard]] bool ready(const site& where = site::current()) const {
    detail::refuse_in_capture("a query", where);
    return detail::is_done(cudaEventQuery(handle(where)), where);
  }

  /// The time from this event to `stop`. It waits for both.
  [[nodiscard]] std::chrono::duration<double> elapsed(const event& stop,
                                                      const site& where = site::current()) const {
    wait(where);
    stop.wait(where);
    float milliseconds = 0;
    detail::check(cudaEventElapsedTime(&milliseconds, get(), stop.get()),
                  "timing two events, which must both be recorded,", where);
    return std::chrono::duration<double>(milliseconds * 1e-3);
  }

 private:
  friend stream;

  [[nodiscard]] cudaEvent_t handle(const site& where) const {
    return detail::usable(handle_, "the event", where);
  }

  detail::unique_event handle_;
};

inline void stream::wait(const event& point, const detail::call_site& where) const {
  open_.make_public();  // The event may be part of a capture, which this stream would then join.
  detail::check(cudaStreamWaitEvent(uncaptured("an event", where), point.handle(where), 0),
                "waiting for an event", where);
}

}  // namespace devarray::inline DEVARRAY_ABI

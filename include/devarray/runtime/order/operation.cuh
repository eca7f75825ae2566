#pragma once

#include <devarray/runtime/order/stream.cuh>

#include <algorithm>
#include <array>
#include <forward_list>

namespace devarray::inline DEVARRAY_ABI::detail {

/// One call's worth of device work, and the one place where streams are ordered. A call declares
/// what it touches, which makes its stream wait for conflicts; queues on `stream()`; and on
/// destruction is noted for later calls. In a capture it is recorded instead.
class operation {
 public:
  /// `on` and every touched `owner` must outlive it.
  explicit operation(const call_site& where, const stream_ref& on)
      : context_(&current_context(where)),
        capture_(this_thread().capture),
        line_(capture_ != nullptr ? &capture_->line : &on.resolve(*context_, opened_)),
        where_(where) {
    (*line_)->require_open(where);
    require_device("the stream", (*line_)->device());
    is_guest_ = capture_ == nullptr && (*line_)->is_in_capture();
    if (is_guest_) {
      const relaxed_capture_mode relaxed;
      prepare_checks(context_->id);
      return;
    }
    if (!(*line_)->was_used.load(std::memory_order_relaxed)) (*line_)->was_used = true;
    if (capture_ != nullptr) return;
    prepare_checks(context_->id);
    is_plain_ = this_thread().rehearsed == nullptr &&
                context_->orders_streams.load(std::memory_order_relaxed);
  }

  explicit operation(const call_site& where) : operation(where, stream_ref()) {}

  operation(const operation&) = delete;
  operation& operator=(const operation&) = delete;

  ~operation() {
    if (count_ == 0) return;
    try {
      const marker done = open_ended_ ? nullptr : (*line_)->mark_call(context_->has_many_streams());
      const auto note = [&](const touched& entry) {
        entry.uses->note(*line_, entry.what, done, open_ended_);
      };
      std::for_each_n(first_.data(), std::min(count_, first_.size()), note);
      rest_.reverse();
      for (const touched& entry : rest_) note(entry);
    } catch (const std::exception&) {
      succeeded(cudaStreamSynchronize(stream()));  // Finished work needs no record.
    }
  }

  /// Throws `launch_error` for an array on another device.
  void touch(const std::shared_ptr<storage>& owner, const footprint& what) {
    if (what.span.empty()) return;
    tracker& uses = owner->uses();
    const bool is_as_before = is_plain_ && owner->life == nullptr && uses.is_only_on(**line_);
    if (!is_as_before && !admit(owner, what)) return;
    touched& entry = count_ < first_.size() ? first_[count_] : rest_.emplace_front();
    entry.uses = &uses;
    entry.what = what;
    ++count_;
  }

  /// The work is the user's, and is queued after this call returns.
  void leave_open_ended() noexcept { open_ended_ = true; }

  /// For work that a replay would get wrong. The call may name a stream that is being captured.
  void refuse_capture(const char* action) const {
    if (is_guest_) throw_uncapturable(action, where_);
    refuse_in_capture(action, where_);
  }

  /// Waits for the stream, and throws what went wrong on it.
  void wait() {
    wait_for_stream(stream(), where_);
    count_ = 0;
    rest_.clear();
  }

  [[nodiscard]] bool is_recorded() const noexcept { return capture_ != nullptr || is_guest_; }
  [[nodiscard]] device_context& context() const noexcept { return *context_; }
  [[nodiscard]] timeline& line() const noexcept { return **line_; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return (*line_)->handle(); }
  [[nodiscard]] const call_site& where() const noexcept { return where_; }

 private:
  struct touched {
    tracker* uses;
    footprint what;
  };

  /// Checks and orders an access. False if it is not to be noted.
  __attribute__((noinline)) bool admit(const std::shared_ptr<storage>& owner,
                                       const footprint& what) {
    if (!owner->on_host()) require_device("an array", owner->context().id);
    if (this_thread().rehearsed != nullptr) return false;
    if (owner->life != nullptr) owner->life->require("the array's memory", where_);
    if (capture_ != nullptr) {
      capture_->add(owner, what);
    } else if (is_guest_) {
      owner->uses().finish_before_capture(what);
      give_to_graph(stream(), owner, where_);
    } else if (is_plain_) {
      owner->uses().order(*line_, what);
    }
    return is_plain_;
  }

  void require_device(const char* what, int device) const {
    if (device != context_->id) throw_other_device(what, device);
  }

  [[noreturn]] void throw_other_device(const char* what, int device) const {
    throw launch_error(concat(what, " is on device ", device, ", but the call runs on device ",
                              context_->id, "; select its device with device_scope"),
                       where_);
  }

  device_context* context_;
  capture_listener* capture_;
  open_stream opened_;
  const std::shared_ptr<timeline>* line_;
  call_site where_;
  bool is_guest_ = false;  ///< In a capture that someone else began.
  bool is_plain_ = false;  ///< It is queued, not recorded or rehearsed.
  bool open_ended_ = false;

  // Most launches fit in `first_`, and allocate nothing.
  std::size_t count_ = 0;
  std::array<touched, 8> first_;
  std::forward_list<touched> rest_;  // Newest first.
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

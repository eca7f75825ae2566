// Remembers which streams have touched which bytes of one storage, so that later work can wait for
// exactly what it conflicts with.
#pragma once

#include <devarray/core/byte_span.cuh>
#include <devarray/runtime/order/thread_state.cuh>

#include <pthread.h>

#include <algorithm>
#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

enum class access_mode : std::uint8_t { read, write };

struct footprint {
  byte_span span;
  access_mode mode;

  static constexpr footprint everything() { return {{0, UINTPTR_MAX}, access_mode::write}; }

  [[nodiscard]] bool conflicts_with(const footprint& other) const noexcept {
    return std::max(mode, other.mode) == access_mode::write && span.overlaps(other.span);
  }

  /// Whatever conflicts with `other` conflicts with this too.
  [[nodiscard]] bool subsumes(const footprint& other) const noexcept {
    return mode >= other.mode && span.covers(other.span);
  }

  [[nodiscard]] footprint joined(const footprint& other) const noexcept {
    return {{std::min(span.begin, other.span.begin), std::max(span.end, other.span.end)},
            std::max(mode, other.mode)};
  }
};

class tracker {
 public:
  /// Past this many uses, some are joined. That can add waits, and never loses one.
  static constexpr std::size_t capacity = 64;

  /// Makes `line` wait for what conflicts with `next` on other streams.
  void order(const std::shared_ptr<timeline>& line, const footprint& next) {
    if (is_only_on(*line)) return;
    const auto lock = lock_to_change();
    for (use& earlier : uses_) {
      if (earlier.line == line || earlier.awaited_by == line) continue;
      if (!earlier.what.conflicts_with(next)) continue;
      wait_for(line->handle(), earlier.end());
      earlier.awaited_by = line;
    }
  }

  /// Adds work that was ordered and then queued on `line`. With no `done`, its end is marked only
  /// if another stream comes to need it. `open_ended` work may still grow until then.
  void note(const std::shared_ptr<timeline>& line, const footprint& what, const marker& done,
            bool open_ended = false) {
    if (!done && !open_ended && latest_.stands_for(line.get(), what)) return;
    add(line, what, done, open_ended);
  }

  /// Blocks until the host may make the access `next`, and says whether it had to.
  bool wait_on_host(const footprint& next) {
    if (is_idle_.load(std::memory_order_acquire)) return false;
    // Other threads' copies must not queue up behind this wait, so it doesn't hold the lock.
    const std::vector<marker> pending = ends_of_conflicts(next);
    if (pending.empty()) return false;
    for (const marker& point : pending) wait_for(point);
    const auto lock = lock_to_change();
    std::erase_if(uses_, [&](const use& earlier) {
      return earlier.done &&
             std::find(pending.begin(), pending.end(), earlier.done) != pending.end();
    });
    is_idle_.store(uses_.empty(), std::memory_order_release);
    return true;
  }

  /// For an access in someone else's capture, whose replays can't be made to wait. A use that can't
  /// be marked is on the captured stream, or takes turns with it.
  void finish_before_capture(const footprint& next) {
    const relaxed_capture_mode relaxed;
    const auto lock = lock_to_change();
    for (use& earlier : uses_) {
      if (earlier.what.conflicts_with(next) && earlier.line->can_mark()) wait_for(earlier.end());
    }
  }

  /// Where the uses that conflict with `next` end, leaving out those on `ignored`.
  [[nodiscard]] std::vector<marker> ends_of_conflicts(const footprint& next,
                                                      const timeline* ignored = nullptr) {
    const auto lock = lock_to_change();
    std::vector<marker> ends;
    for (use& earlier : uses_) {
      if (earlier.line.get() != ignored && earlier.what.conflicts_with(next)) {
        ends.push_back(earlier.end());
      }
    }
    return ends;
  }

  /// Whether someone is capturing a stream that has used it.
  [[nodiscard]] bool has_captured_user() {
    const std::lock_guard lock(mutex_);
    return std::any_of(uses_.begin(), uses_.end(), [](const use& each) {
      return each.line->can_be_captured() && !each.line->can_mark();
    });
  }

  [[nodiscard]] std::shared_ptr<timeline> last_user() {
    const std::lock_guard lock(mutex_);
    return uses_.empty() ? nullptr : uses_.back().line;
  }

  /// Whether all of its uses are on `line`.
  [[nodiscard]] bool is_only_on(const timeline& line) const noexcept {
    return only_line_.load(std::memory_order_acquire) == &line;
  }

  [[nodiscard]] std::size_t size() {
    const std::lock_guard lock(mutex_);
    return uses_.size();
  }

 private:
  struct use {
    footprint what;
    std::shared_ptr<timeline> line;
    marker done;
    std::shared_ptr<timeline> awaited_by;  ///< The last stream that was made to wait for it.

    pthread_t thread;
    bool open_ended;  ///< A mark that was made with it may not cover all of it.

    /// Stands for an earlier use on the same stream too.
    void absorb(const use& earlier) {
      what = what.joined(earlier.what);
      // Two threads may note their work in another order than they queued it.
      if (pthread_equal(thread, earlier.thread) != 0 && (!earlier.open_ended || earlier.done))
        return;
      open_ended = true;
      done = nullptr;
      awaited_by = nullptr;
    }

    const marker& end() {
      line->note_wait();
      if (!done) done = open_ended ? line->mark() : line->mark_late();
      return done;
    }
  };

  /// A copy of the last use, while its end is yet to be marked. It then covers a repeat by the same
  /// thread, which is the common case of a loop on one stream, and takes no lock.
  class repeatable {
   public:
    [[nodiscard]] bool stands_for(const timeline* line, const footprint& repeat) const noexcept {
      // The thread is read last. If it is still this one, no other has written the rest.
      return line_ == line && begin_ == repeat.span.begin && end_ == repeat.span.end &&
             mode_ == repeat.mode && thread_ == &this_thread();
    }

    void set(const timeline* line, const footprint& what) noexcept {
      constexpr auto in_order = std::memory_order_release;
      line_.store(line, in_order);
      begin_.store(what.span.begin, in_order);
      end_.store(what.span.end, in_order);
      mode_.store(what.mode, in_order);
      thread_.store(&this_thread(), in_order);
    }

    void clear() noexcept { thread_.store(nullptr, std::memory_order_release); }

   private:
    std::atomic<const timeline*> line_ = nullptr;
    std::atomic<std::uintptr_t> begin_ = 0;
    std::atomic<std::uintptr_t> end_ = 0;
    std::atomic<access_mode> mode_ = access_mode::read;
    std::atomic<const thread_state*> thread_ = nullptr;
  };

  /// A mark takes the timeline's lock after this, so it follows any repeat that went unnoted.
  [[nodiscard]] std::unique_lock<std::mutex> lock_to_change() {
    std::unique_lock lock(mutex_);
    latest_.clear();
    return lock;
  }

  __attribute__((noinline)) void add(const std::shared_ptr<timeline>& line, const footprint& what,
                                     const marker& done, bool open_ended) {
    const auto lock = lock_to_change();

    // To wait for the new use is to wait for those before it on its stream, and those it waited
    // for.
    use added{what, line, done, nullptr, pthread_self(), open_ended};
    std::erase_if(uses_, [&](const use& earlier) {
      if (!what.subsumes(earlier.what)) return false;
      if (earlier.line == line) added.absorb(earlier);
      return earlier.line == line || what.mode == access_mode::write;
    });
    uses_.push_back(std::move(added));
    if (uses_.size() > capacity) shrink(line);
    const bool is_alone =
        std::all_of(uses_.begin(), uses_.end(), [&](const use& each) { return each.line == line; });
    only_line_.store(is_alone ? line.get() : nullptr, std::memory_order_release);
    is_idle_.store(false, std::memory_order_release);
    if (!uses_.back().done) latest_.set(line.get(), uses_.back().what);
  }

  /// Brings the uses down to half the capacity, by the means that cost the least overlap first.
  void shrink(const std::shared_ptr<timeline>& line) {
    std::erase_if(uses_,
                  [](const use& earlier) { return earlier.done && is_reached(earlier.done); });

    // An old use joins the next on its stream.
    for (auto old = uses_.begin(); old != uses_.end() && uses_.size() > capacity / 2;) {
      const auto next = std::find_if(old + 1, uses_.end(),
                                     [&](const use& later) { return later.line == old->line; });
      if (next == uses_.end()) {
        ++old;
        continue;
      }
      next->absorb(*old);
      old = uses_.erase(old);
    }
    if (uses_.size() <= capacity / 2) return;

    // Each is on a stream of its own. This one waits for the oldest, and then stands for them.
    const auto kept = uses_.end() - capacity / 2 + 1;
    footprint joined = uses_.front().what;
    for (auto old = uses_.begin(); old != kept; ++old) {
      wait_for(line->handle(), old->end());
      joined = joined.joined(old->what);
    }
    const marker done = line->mark();
    uses_.erase(uses_.begin(), kept);
    uses_.push_back({joined, line, done, nullptr, pthread_self(), false});
  }

  std::mutex mutex_;
  std::vector<use> uses_;  // Oldest first.
  repeatable latest_;
  std::atomic<bool> is_idle_ = true;
  std::atomic<const timeline*> only_line_ = nullptr;  ///< Of all the uses, if they have but one.
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

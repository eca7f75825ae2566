// Which of a grid's accesses come before which. The simulator runs one thread at a time, so one
// clock serves them all: each barrier records the time before which it has made accesses visible.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

namespace devarray::tools {

/// A thread at a time. Time 0 is never.
struct moment {
  static constexpr std::uint32_t most_threads = 1024;

  [[nodiscard]] std::uint32_t block() const { return thread / most_threads; }
  [[nodiscard]] std::uint32_t rank() const { return thread % most_threads; }

  std::uint32_t time = 0;
  std::uint32_t thread = 0;
};

class ordering {
 public:
  void begin_grid(unsigned threads_per_block);
  void enter_block(std::uint64_t rank);
  void end_block() { blocks_.erase(now_.block()); }

  void run_thread(unsigned rank) { now_.thread = now_.block() * moment::most_threads + rank; }

  void warp_barrier(unsigned warp, unsigned lanes);
  void block_barrier();
  void grid_barrier() { grid_barrier_ = ++now_.time; }

  // A thread hands its work to another by a fence and then an atomic or volatile write, which the
  // other reads. Which address that was isn't kept: two different locks count as one.

  void fence();
  [[nodiscard]] bool block_has_fenced() const { return block_->has_fenced; }

  /// For such a write. Returns whether it hands anything over.
  bool release();

  /// For a read of a write that did.
  void acquire() { block_->threads[now_.rank()].acquired = ++now_.time; }

  [[nodiscard]] moment now() const { return now_; }

  /// Whether the running thread is sure to come after `earlier`.
  [[nodiscard]] bool follows(moment earlier) const {
    if (earlier.thread == now_.thread || earlier.time < grid_barrier_) return true;
    return (earlier.block() == now_.block() && earlier.time < block_->barrier) ||
           follows_otherwise(earlier);
  }

 private:
  static constexpr unsigned warp_size = 32;
  using lane_times = std::array<std::uint32_t, warp_size>;

  struct thread_clock {
    std::uint32_t fenced = 0;
    std::uint32_t acquired = 0;
  };

  struct warp_clock {
    std::uint32_t whole = 0;         ///< The last barrier of all its lanes,
    std::uint32_t latest = 0;        ///< and of any.
    std::vector<lane_times> partly;  ///< What each lane has seen of each other, by the rest.
  };

  struct block_clock {
    std::uint32_t barrier = 0;
    bool has_fenced = false;
    std::vector<warp_clock> warps;
    std::vector<thread_clock> threads;
  };

  /// At `time`, what came before `covers` was handed over.
  struct handover {
    std::uint32_t covers;
    std::uint32_t time;
  };
  using handovers = std::unordered_map<std::uint32_t, std::vector<handover>>;

  [[nodiscard]] bool follows_otherwise(moment earlier) const;

  moment now_;
  unsigned threads_per_block_ = 0;
  std::uint32_t grid_barrier_ = 0;
  std::map<std::uint32_t, block_clock> blocks_;
  block_clock* block_ = nullptr;
  handovers by_thread_;
  handovers by_warp_;
  handovers by_block_;
};

}  // namespace devarray::tools

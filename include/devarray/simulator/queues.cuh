// Streams and events. Work is queued, and runs only when a wait depends on it, so that a missing
// wait shows.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace devarray::simulator {

using task = std::function<void()>;

/// A capture. Every stream that has joined it adds to the one list.
struct recording {
  std::vector<task> tasks;
  std::vector<std::shared_ptr<void>> objects;  ///< The user's, which last as long as it does.
  cudaGraph_t graph = nullptr;                 ///< What it will end as.
  bool is_open = true;
  bool is_spoiled = false;
};

struct queue;

/// The moment when a queue has finished its first `count` tasks.
struct point {
  std::shared_ptr<queue> on;
  std::uint64_t count = 0;
};

struct queue {
  struct entry {
    task run;
    std::vector<point> after;
  };

  int device = 0;
  bool is_legacy = false;
  bool blocking = false;  ///< It takes turns with the legacy stream.
  std::deque<entry> pending;
  std::uint64_t finished = 0;
  std::shared_ptr<recording> capture;
};

inline point end_of(const std::shared_ptr<queue>& on) {
  return {on, on->finished + on->pending.size()};
}

inline bool is_reached(const point& p) { return !p.on || p.on->finished >= p.count; }

/// Runs the work before `p`, and what that waits for, and nothing else.
inline void run_until(const point& p) {
  while (!is_reached(p)) {
    for (const point& earlier : p.on->pending.front().after) run_until(earlier);
    const task next = std::move(p.on->pending.front().run);
    p.on->pending.pop_front();
    ++p.on->finished;
    if (next) next();
  }
}

/// Says no the first time, but takes a step, or else polling would never end.
inline bool poll(const point& p) {
  if (is_reached(p)) return true;
  run_until({p.on, p.on->finished + 1});
  return false;
}

class scheduler {
 public:
  /// With no `run`, it only waits for `after`.
  void enqueue(const std::shared_ptr<queue>& on, task run, std::vector<point> after = {}) {
    if (on->capture) {
      if (run) on->capture->tasks.push_back(std::move(run));
      return;
    }
    std::erase_if(busy_, [&](const auto& other) { return other == on || other->pending.empty(); });
    for (const auto& other : busy_) {
      const bool take_turns =
          (on->is_legacy && other->blocking) || (on->blocking && other->is_legacy);
      if (take_turns && on->device == other->device) after.push_back(end_of(other));
    }
    on->pending.push_back({std::move(run), std::move(after)});
    busy_.push_back(on);

    // A GPU's queues are bounded too.
    if (on->pending.size() > max_pending) run_until({on, on->finished + 1});
    if (busy_.size() > max_busy_queues) run_until(end_of(busy_.front()));
  }

  /// The most recently used stream goes first: the order that a program is least likely to expect.
  void run_all(int device) {
    for (auto on = busy_.rbegin(); on != busy_.rend(); ++on) {
      if ((*on)->device == device) run_until(end_of(*on));
    }
  }

 private:
  static constexpr std::size_t max_pending = 1024;
  static constexpr std::size_t max_busy_queues = 256;

  std::vector<std::shared_ptr<queue>> busy_;
};

}  // namespace devarray::simulator

// What CUDA's opaque handles point to.

struct CUstream_st {
  std::shared_ptr<devarray::simulator::queue> work;
};

struct CUevent_st {
  devarray::simulator::point recorded;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
  bool has_timing = true;
  int device = 0;
  std::shared_ptr<devarray::simulator::recording>
      capture;  ///< The one that it was last recorded in, if any.
};

struct CUgraph_st {
  std::shared_ptr<devarray::simulator::recording> work;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUuserObject_st {
  std::shared_ptr<void> object;
  unsigned references;
};

// Runs a grid, one block at a time. A block's threads run back to back on one fiber, and take
// another only when one of them waits.
#pragma once

#include <devarray/simulator/fiber.cuh>

#include <cuda_runtime.h>

#include <algorithm>
#include <csetjmp>
#include <cstdint>
#include <cstring>
#include <deque>
#include <exception>
#include <source_location>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;

namespace devarray::simulator {

inline constexpr int poison_byte = 0xff;  // NaN as a float, -1 as an integer.

struct grid {
  const void* kernel;
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
  std::source_location launched;
  std::function<void()> body;
};

/// A mistake that only the simulator sees, such as a divergent barrier.
struct kernel_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The first thing that went wrong in a grid, which stops there.
struct failure {
  std::exception_ptr cause;
  const void* kernel = nullptr;
  dim3 block;
  dim3 thread;
  std::source_location launched;
};

/// What a thread learns from the other lanes in a warp-wide call.
struct warp_result {
  std::uint64_t received = 0;  ///< The source lane's value.
  unsigned nonzero = 0;        ///< The lanes whose value was not 0.
  unsigned equal = 0;          ///< The lanes whose value was this thread's.
  unsigned lanes = 0;          ///< The lanes that took part.
};

class block_runner {
 public:
  /// The runner whose kernel this host thread is in, if any.
  static inline thread_local block_runner* active = nullptr;

  /// Returns a failure with no cause if all went well.
  failure run(const grid& work) {
    work_ = &work;
    failure_ = {};
    gridDim = work.blocks;
    blockDim = work.threads;
    shared_ = std::vector<std::byte>(work.shared_bytes);
    threads_.resize(std::size_t{blockDim.x} * blockDim.y * blockDim.z);
    for (unsigned rank = 0; auto& thread : threads_) thread.index = unravel(rank++, blockDim);

    active = this;
    const std::uint64_t blocks = std::uint64_t{gridDim.x} * gridDim.y * gridDim.z;
    for (std::uint64_t block = 0; block < blocks && !failure_.cause; ++block) {
      blockIdx = unravel(block, gridDim);
      run_block();
    }
    active = nullptr;
    return failure_;
  }

  /// Waits for the whole block. Returns how many threads passed true.
  int barrier(bool predicate, const std::source_location& where) {
    thread_state& self = *current_;
    if (!at_barrier_.empty() && !same_line(where, barrier_site_)) {
      record(kernel_error("threads wait at different barriers, " + text(barrier_site_) + " and " +
                          text(where) + ","));
      exit_thread();
    }
    barrier_site_ = where;
    barrier_votes_ += predicate ? 1 : 0;
    at_barrier_.push_back(&self);
    if (at_barrier_.size() == threads_.size()) {
      barrier_result_ = std::exchange(barrier_votes_, 0);
      ready_.insert(ready_.end(), at_barrier_.begin(), at_barrier_.end());
      at_barrier_.clear();
    }
    wait();
    return barrier_result_;
  }

  /// Waits for the lanes of `mask` that haven't exited, and trades values with them.
  warp_result exchange(unsigned mask, std::uint64_t value, unsigned source_lane) {
    thread_state& self = *current_;
    if ((mask >> lane() & 1U) == 0) {
      record(kernel_error("a warp-wide call's mask leaves out the calling lane"));
      exit_thread();
    }
    self.mask = mask;
    self.value = value;
    self.source_lane = source_lane;
    ++in_exchange_;
    try_exchange(warp_of(self), mask);
    wait();
    return self.result;
  }

  /// Lets the block's other threads run.
  void yield() {
    ready_.push_back(current_);
    wait();
  }

  /// Records the first failure and ends the thread, with no unwinding, as on a GPU.
  template <std::copyable Cause>
  [[noreturn]] void fail(const Cause& cause) {
    record(std::make_exception_ptr(cause));
    exit_thread();
  }

  /// Fills a shared variable with poison the first time that a block uses it.
  void poison_once(const void* variable, std::size_t bytes) {
    if (std::ranges::find(poisoned_, variable) != poisoned_.end()) return;
    poisoned_.push_back(variable);
    std::memset(const_cast<void*>(variable), poison_byte, bytes);
  }

  [[nodiscard]] unsigned lane() const { return rank_of(*current_) % warpSize; }
  [[nodiscard]] std::span<std::byte> shared_memory() { return shared_; }
  [[nodiscard]] bool is_local(const void* p) const { return current_->host->stack.on_stack(p); }

 private:
  struct worker {
    fiber stack;
    std::jmp_buf exit{};
  };

  struct thread_state {
    uint3 index{};
    worker* host = nullptr;
    bool exited = false;
    unsigned mask = 0;  // Not 0 while it waits in an exchange.
    unsigned source_lane = 0;
    std::uint64_t value = 0;
    warp_result result;
  };

  void run_block() {
    std::ranges::fill(shared_, std::byte{poison_byte});
    for (auto& thread : threads_) thread.exited = false;
    poisoned_.clear();
    started_ = 0;
    while (started_ < threads_.size() && !failure_.cause) idle_worker().stack.resume();
    while (!ready_.empty() && !failure_.cause) {
      thread_state& next = *ready_.front();
      ready_.pop_front();
      resume(next);
    }
    if (failure_.cause || !at_barrier_.empty() || in_exchange_ > 0) abandon_block();
  }

  /// Nothing more can run: says why, and ends the threads that still wait.
  void abandon_block() {
    for (auto& thread : threads_) {
      if (thread.host == nullptr) continue;
      threadIdx = thread.index;
      record(kernel_error(thread.mask != 0
                              ? "a warp-wide call waits for lanes that never make it"
                              : "only " + std::to_string(at_barrier_.size()) + " of " +
                                    std::to_string(threads_.size()) +
                                    " threads reach the barrier at " + text(barrier_site_)));
      thread.mask = 0;
      resume(thread);
    }
    ready_.clear();
    at_barrier_.clear();
    barrier_votes_ = in_exchange_ = 0;
  }

  worker& idle_worker() {
    if (idle_.empty()) {
      const std::size_t slot = workers_.size();
      workers_.push_back(new worker{fiber([this, slot](fiber&) { serve(*workers_[slot]); })});
      return *workers_.back();
    }
    worker* const found = idle_.back();
    idle_.pop_back();
    return *found;
  }

  [[noreturn]] void serve(worker& self) {
    if (setjmp(self.exit) != 0) finish_thread();
    for (;;) {
      while (started_ < threads_.size() && !failure_.cause) {
        current_ = &threads_[started_++];
        current_->host = &self;
        threadIdx = current_->index;
        try {
          work_->body();
        } catch (...) {
          record(std::current_exception());
        }
        finish_thread();
      }
      idle_.push_back(&self);
      self.stack.suspend();
    }
  }

  void finish_thread() {
    current_->exited = true;
    current_->host = nullptr;
    if (in_exchange_ == 0 || failure_.cause) return;
    const auto warp = warp_of(*current_);
    for (const auto& other : warp) {
      if (other.mask != 0) try_exchange(warp, other.mask);
    }
  }

  void try_exchange(std::span<thread_state> warp, unsigned mask) {
    unsigned lanes = 0;
    for (unsigned i = 0; i < warp.size(); ++i) {
      if ((mask >> i & 1U) == 0 || warp[i].exited) continue;
      if (warp[i].mask != mask) return;
      lanes |= 1U << i;
    }
    const auto takes_part = [lanes](unsigned i) { return (lanes >> i & 1U) != 0; };
    for (unsigned i = 0; i < warp.size(); ++i) {
      if (!takes_part(i)) continue;
      thread_state& thread = warp[i];
      const unsigned source = thread.source_lane;
      thread.result = {.received = takes_part(source) ? warp[source].value : ~std::uint64_t{0},
                       .lanes = lanes};
      for (unsigned j = 0; j < warp.size(); ++j) {
        if (takes_part(j) && warp[j].value != 0) thread.result.nonzero |= 1U << j;
        if (takes_part(j) && warp[j].value == thread.value) thread.result.equal |= 1U << j;
      }
      thread.mask = 0;
      --in_exchange_;
      ready_.push_back(&thread);
    }
  }

  void wait() {
    current_->host->stack.suspend();
    if (failure_.cause) exit_thread();
  }

  void resume(thread_state& thread) {
    current_ = &thread;
    threadIdx = thread.index;
    thread.host->stack.resume();
  }

  void record(std::exception_ptr cause) {
    if (failure_.cause) return;
    failure_ = {std::move(cause), work_->kernel, blockIdx, threadIdx, work_->launched};
  }

  void record(const kernel_error& cause) { record(std::make_exception_ptr(cause)); }

  [[noreturn]] void exit_thread() { std::longjmp(current_->host->exit, 1); }

  [[nodiscard]] unsigned rank_of(const thread_state& thread) const {
    return static_cast<unsigned>(&thread - threads_.data());
  }

  std::span<thread_state> warp_of(const thread_state& thread) {
    const auto rest = std::span(threads_).subspan(rank_of(thread) - rank_of(thread) % warpSize);
    return rest.first(std::min<std::size_t>(rest.size(), warpSize));
  }

  static uint3 unravel(std::uint64_t rank, dim3 extents) {
    return {static_cast<unsigned>(rank % extents.x),
            static_cast<unsigned>(rank / extents.x % extents.y),
            static_cast<unsigned>(rank / extents.x / extents.y)};
  }

  static bool same_line(const std::source_location& a, const std::source_location& b) {
    return a.line() == b.line() && std::strcmp(a.file_name(), b.file_name()) == 0;
  }

  static std::string text(const std::source_location& where) {
    const std::string path = where.file_name();
    return path.substr(path.find_last_of('/') + 1) + ':' + std::to_string(where.line());
  }

  const grid* work_ = nullptr;
  failure failure_;
  std::vector<std::byte> shared_;
  std::vector<const void*> poisoned_;

  std::vector<thread_state> threads_;
  std::size_t started_ = 0;
  thread_state* current_ = nullptr;
  std::deque<thread_state*> ready_;
  std::vector<worker*> workers_;
  std::vector<worker*> idle_;

  std::vector<thread_state*> at_barrier_;
  std::source_location barrier_site_;
  int barrier_votes_ = 0;
  int barrier_result_ = 0;
  int in_exchange_ = 0;
};

inline block_runner& running_block() {
  if (block_runner::active == nullptr) throw std::logic_error("device code ran outside a kernel");
  return *block_runner::active;
}

}  // namespace devarray::simulator

#pragma GCC visibility pop

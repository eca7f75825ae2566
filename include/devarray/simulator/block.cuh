// Runs a grid, one block at a time. A block's threads run back to back on one fiber, and take
// another only when one of them waits.
#pragma once

#include <devarray/simulator/fiber.cuh>
#include <devarray/simulator/grid.cuh>
#include <devarray/simulator/warp.cuh>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace devarray::simulator {

class block_runner {
 public:
  /// The runner whose kernel this host thread is in, if any.
  static inline thread_local block_runner* active = nullptr;

  /// Returns a failure with no cause if all went well.
  failure run(const grid& work) {
    race_detector::pause();
    const char* const order = std::getenv("DEVARRAY_THREAD_ORDER");
    reversed_ = order != nullptr && std::strcmp(order, "reverse") == 0;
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
      blockIdx = unravel(in_order(block, blocks), gridDim);
      run_block();
    }
    active = nullptr;
    race_detector::resume();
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
    // Two tokens in turn, so that a thread that runs ahead doesn't vouch for what it does next.
    char& token = barrier_tokens_[barriers_passed_ % 2];
    race_detector::release(token);
    barrier_site_ = where;
    barrier_votes_ += predicate ? 1 : 0;
    at_barrier_.push_back(&self);
    if (at_barrier_.size() == threads_.size()) {
      ++barriers_passed_;
      barrier_result_ = std::exchange(barrier_votes_, 0);
      ready_.insert(ready_.end(), at_barrier_.begin(), at_barrier_.end());
      at_barrier_.clear();
    }
    wait();
    race_detector::acquire(token);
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
    const auto warp = warp_of(self);
    self.turns ^= mask;
    for (unsigned i = 0; race_detector::is_on() && i < warp.size(); ++i) {
      if ((mask >> i & 1U) != 0) race_detector::release(warp[i].tokens[self.turns >> i & 1U]);
    }
    try_exchange(warp, mask);
    wait();
    if ((mask & ~self.turns) != 0) race_detector::acquire(self.tokens[0]);
    if ((mask & self.turns) != 0) race_detector::acquire(self.tokens[1]);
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
  [[nodiscard]] bool is_local(const void* p) const { return current_->host->on_stack(p); }

 private:
  void run_block() {
    std::ranges::fill(shared_, std::byte{poison_byte});
    for (auto& thread : threads_) {
      thread.exited = false;
      thread.turns = 0;
    }
    poisoned_.clear();
    started_ = 0;
    idle_ = workers_.size();
    race_detector::release(start_token_);
    while (started_ < threads_.size() && !failure_.cause) unused_worker().resume();
    while (!ready_.empty() && !failure_.cause) {
      thread_state& next = *ready_.front();
      ready_.pop_front();
      resume(next);
    }
    if (failure_.cause || !at_barrier_.empty() || in_exchange_ > 0) abandon_block();
    race_detector::acquire(end_token_);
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
      std::exchange(thread.host, nullptr)->restart();
    }
    ready_.clear();
    at_barrier_.clear();
    barrier_votes_ = in_exchange_ = 0;
  }

  fiber& unused_worker() {
    if (idle_ > 0) return *workers_[--idle_];
    return *workers_.emplace_back(new fiber([this](fiber& self) { serve(self); }));
  }

  [[noreturn]] void serve(fiber& self) {
    for (;; self.suspend()) {
      // To the race detector a fiber is a thread, so there it runs only one of a block's.
      do {
        current_ = &threads_[in_order(started_++, threads_.size())];
        current_->host = &self;
        threadIdx = current_->index;
        run_body();
        finish_thread();
      } while (started_ < threads_.size() && !failure_.cause && !race_detector::is_on());
    }
  }

  void run_body() {
    const auto& body = work_->body;
    race_detector::acquire(start_token_);
    race_detector::resume();
    try {
      body();
    } catch (...) {
      record(std::current_exception());
    }
    race_detector::pause();
    race_detector::release(end_token_);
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
    complete_exchange(warp, mask, reversed_, [this](thread_state& thread) {
      --in_exchange_;
      ready_.push_back(&thread);
    });
  }

  void wait() { current_->host->suspend(); }

  void resume(thread_state& thread) {
    current_ = &thread;
    threadIdx = thread.index;
    thread.host->resume();
  }

  void record(std::exception_ptr cause) {
    if (failure_.cause) return;
    failure_ = {std::move(cause), work_->kernel, blockIdx, threadIdx, work_->launched};
  }

  void record(const kernel_error& cause) { record(std::make_exception_ptr(cause)); }

  /// `abandon_block` restarts the fiber.
  [[noreturn]] void exit_thread() {
    race_detector::release(end_token_);
    for (;;) wait();
  }

  [[nodiscard]] std::uint64_t in_order(std::uint64_t turn, std::uint64_t count) const {
    return reversed_ ? count - 1 - turn : turn;
  }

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
  std::vector<fiber*> workers_;
  std::size_t idle_ = 0;  // The first so many workers haven't run in this block.
  bool reversed_ = false;

  std::vector<thread_state*> at_barrier_;
  std::source_location barrier_site_;
  int barrier_votes_ = 0;
  int barrier_result_ = 0;
  int in_exchange_ = 0;

  std::size_t barriers_passed_ = 0;
  std::array<char, 2> barrier_tokens_{};
  char start_token_ = 0;
  char end_token_ = 0;
};

/// A kernel's way in to its scheduler: `running_block()->barrier(...)`.
class running_block {
 public:
  running_block() {
    if (block_runner::active == nullptr) throw std::logic_error("device code ran outside a kernel");
    race_detector::pause();
  }
  running_block(const running_block&) = delete;
  running_block& operator=(const running_block&) = delete;
  ~running_block() { race_detector::resume(); }

  block_runner* operator->() const { return block_runner::active; }
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

// Runs a block. Its threads run back to back on one fiber, and take another only when one of them
// waits.
#pragma once

#include <devarray/simulator/shared_memory.cuh>
#include <devarray/simulator/warp.cuh>

#include <array>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)

namespace devarray::simulator {

/// What the blocks of a running grid have in common.
struct grid_state {
  const grid* work = nullptr;
  failure failed;
  observer* seen = nullptr;
  bool reversed = false;
  // For ThreadSanitizer: each block's turn comes after the one before.
  char turn_begins = 0;
  char turn_ends = 0;
};

class block_runner {
 public:
  /// The runner whose kernel this host thread is in, if any.
  static inline thread_local block_runner* active = nullptr;

  /// Why a turn ended.
  enum class outcome : std::uint8_t { finished, at_grid_barrier, spinning };

  explicit block_runner(grid_state& shared) : grid_(shared) {}

  // For the grid

  void prepare(dim3 extents) {
    threads_.resize(volume(extents));
    warps_.resize((threads_.size() + warpSize - 1) / warpSize);
    for (unsigned rank = 0; auto& thread : threads_) thread.index = unravel(rank++, extents);
  }

  outcome start(std::uint64_t rank) {
    rank_ = rank;
    enter();
    shared_.begin_block(work().shared_bytes);
    live_ = threads_.size();
    for (std::size_t first = 0; auto& warp : warps_) {
      const std::size_t lanes = std::min<std::size_t>(live_ - first, warpSize);
      warp = {.threads = &threads_[first], .live = ~0U >> (warpSize - lanes)};
      first += lanes;
    }
    started_ = 0;
    idle_ = workers_.size();
    while (started_ < threads_.size() && !has_failed()) unused_worker().resume();
    return take_turn();
  }

  /// After `spinning`; or after `at_grid_barrier`, once every block has reached it.
  outcome go_on() {
    enter();
    shared_.restore();
    if (at_grid_barrier_.size() == live_) wake_all(at_grid_barrier_);
    return take_turn();
  }

  /// Ends the threads that still wait, with no unwinding, as on a GPU.
  void abandon() {
    for (auto& thread : threads_) {
      if (thread.host != nullptr) std::exchange(thread.host, nullptr)->restart();
    }
    for (auto* list : {&ready_, &yielded_, &at_barrier_, &at_grid_barrier_}) list->clear();
    barrier_votes_ = 0;
  }

  // For the running thread

  /// Waits for the whole block. Returns how many threads passed true.
  int barrier(bool predicate, const std::source_location& where) {
    if (!at_barrier_.empty() && !same_line(where, barrier_site_)) {
      object("threads wait at different barriers, " + text(barrier_site_) + " and " + text(where) +
             ",");
      if (has_failed()) halt();
    }
    // Two tokens in turn, so that a thread that runs ahead doesn't vouch for what it does next.
    char& token = barrier_tokens_[barriers_passed_ % 2];
    race_detector::release(token);
    barrier_site_ = where;
    barrier_votes_ += predicate ? 1 : 0;
    at_barrier_.push_back(current_);
    if (at_barrier_.size() == threads_.size()) open_barrier();
    wait();
    race_detector::acquire(token);
    return barrier_result_;
  }

  void grid_barrier() {
    if (!work().cooperative) {
      fail([&] {
        return fatal_error(cudaErrorLaunchFailure, "a grid's sync() needs a cooperative launch,");
      });
    }
    at_grid_barrier_.push_back(current_);
    give_way();
  }

  /// Waits for the lanes of the mask that haven't exited, and trades values with them.
  warp_result exchange(const warp_call& call) {
    thread_state& self = *current_;
    warp_state& warp = own_warp();
    if ((call.mask >> lane() & 1U) == 0) {
      fail([&] { return kernel_error("a warp-wide call's mask leaves out the calling lane"); });
    }
    if (grid_.seen != nullptr && call.source >= 0 && (call.mask >> call.source & 1U) == 0) {
      grid_.seen->report("a shuffle reads a lane outside its mask", {});
    }
    self.call = &call;
    warp.calling |= 1U << lane();
    self.turns ^= call.mask;
    for (unsigned rest = call.mask & warp.live; race_detector::is_on() && rest != 0;
         rest &= rest - 1) {
      const int other = warp_state::first_lane(rest);
      race_detector::release(warp.threads[other].tokens[self.turns >> other & 1U]);
    }
    try_exchange(warp, call.mask);
    wait();
    if (race_detector::is_on()) {
      if ((call.mask & ~self.turns) != 0) race_detector::acquire(self.tokens[0]);
      if ((call.mask & self.turns) != 0) race_detector::acquire(self.tokens[1]);
    }
    return self.result;
  }

  /// Waits until no lane can run, and returns those that came here by the same `path`.
  unsigned converge(std::uint64_t path, unsigned line) {
    current_->path = path;
    current_->line = line;
    own_warp().converging |= 1U << lane();
    wait();
    return current_->result.lanes;
  }

  /// Lets other threads run.
  void yield() {
    yielded_.push_back(current_);
    give_way();
  }

  void note_polling() {
    constexpr unsigned patience = 256;
    if (++polls_ % patience == 0) yield();
  }

  /// Records the first failure and ends the thread. Its stack isn't unwound, so the cause is made
  /// here, where what it allocates is freed.
  template <std::invocable Make>
  [[noreturn]] void fail(const Make& make_cause) {
    record(std::make_exception_ptr(make_cause()));
    halt();
  }

  void declare_shared(const shared_variable& variable) {
    if (shared_.declare(variable)) check_shared_size();
  }

  [[nodiscard]] const grid& work() const { return *grid_.work; }
  [[nodiscard]] unsigned lane() const { return current_rank_ % warpSize; }
  [[nodiscard]] bool is_local(const void* p) const { return current_->host->on_stack(p); }
  [[nodiscard]] bool is_shared(const void* p) const { return shared_.holds(p); }

 private:
  void enter() {
    active = this;
    blockIdx = unravel(rank_, gridDim);
    if (grid_.seen != nullptr) grid_.seen->enter_block(rank_);
    race_detector::release(grid_.turn_begins);
  }

  outcome take_turn() {
    const outcome result = run_threads();
    race_detector::acquire(grid_.turn_ends);
    if (result != outcome::finished) {
      shared_.save();
    } else if (grid_.seen != nullptr) {
      grid_.seen->end_block();
    }
    return result;
  }

  outcome run_threads() {
    // Blocks that share a static unknown to the rewriter can't take turns, unless they must.
    const bool takes_turns = work().plain || work().cooperative;
    constexpr int patience = 16;
    for (int idle_rounds = 0; live_ > 0 && !has_failed();) {
      if (!ready_.empty()) {
        run_ready();
      } else if (converge_warps()) {
        continue;
      } else if (!yielded_.empty()) {
        if (takes_turns && ++idle_rounds > patience) return outcome::spinning;
        wake_all(yielded_);
      } else if (at_grid_barrier_.size() == live_) {
        return outcome::at_grid_barrier;
      } else {
        settle_deadlock();
      }
    }
    return outcome::finished;
  }

  void run_ready() {
    running_.swap(ready_);
    for (thread_state **next = running_.data(), **end = next + running_.size();
         next != end && !has_failed(); ++next) {
      select(**next);
      current_->host->resume();
    }
    running_.clear();
  }

  bool converge_warps() {
    for (warp_state& warp : warps_) {
      if (warp.converging != 0) wake(warp, warp.converge());
    }
    return !ready_.empty();
  }

  /// Nothing more can run. A GPU counts a thread that has exited as being at the barrier.
  void settle_deadlock() {
    for (const warp_state& warp : warps_) {
      if (warp.calling == 0) continue;
      select(warp.threads[warp_state::first_lane(warp.calling)]);
      return record(kernel_error("a warp-wide call waits for lanes that never make it"));
    }
    const std::string what = "only " + std::to_string(at_barrier_.size()) + " of " +
                             std::to_string(threads_.size()) + " threads reach the barrier at " +
                             text(barrier_site_);
    select(*at_barrier_.front());
    if (!work().plain || at_barrier_.size() < live_) return record(kernel_error(what));
    if (grid_.seen != nullptr) grid_.seen->report(what.c_str(), barrier_site_);
    open_barrier();
  }

  /// For what CUDA leaves undefined, and a GPU lets pass.
  void object(const std::string& what) {
    if (!work().plain) return record(kernel_error(what));
    if (grid_.seen != nullptr) grid_.seen->report(what.c_str(), barrier_site_);
  }

  void check_shared_size() {
    const std::size_t declared = shared_.declared_bytes();
    const std::size_t most = work().plain ? work().most_shared : simulated_card().shared_per_block;
    const bool is_static = declared > card::shared_without_opt_in;
    if (!is_static && declared + work().shared_bytes <= most) return;
    fail([&] {
      return kernel_error(
          std::to_string(declared) + " bytes of static shared memory" +
          (is_static ? "" : " and " + std::to_string(work().shared_bytes) + " of dynamic") +
          " are above the limit of " +
          std::to_string(is_static ? card::shared_without_opt_in : most));
    });
  }

  /// `abandon` restarts the fiber.
  [[noreturn]] void halt() {
    race_detector::release(grid_.turn_ends);
    for (;;) wait();
  }

  void open_barrier() {
    ++barriers_passed_;
    barrier_result_ = std::exchange(barrier_votes_, 0);
    wake_all(at_barrier_);
    if (grid_.seen != nullptr) grid_.seen->block_barrier();
  }

  fiber& unused_worker() {
    if (idle_ > 0) return *workers_[--idle_];
    return *workers_.emplace_back(new fiber([this](fiber& self) { serve(self); }));
  }

  [[noreturn]] void serve(fiber& self) {
    for (;; self.suspend()) {
      if (race_detector::is_on()) {
        run_next_thread<true>(
            self);  // To it a fiber is a thread, so that runs only one of a block's.
      } else if (grid_.seen != nullptr) {
        while (run_next_thread<true>(self)) {}
      } else {
        while (run_next_thread<false>(self)) {}
      }
    }
  }

  /// Returns whether another is to start.
  template <bool Watched>
  [[gnu::always_inline]] bool run_next_thread(fiber& self) {
    const std::size_t count = threads_.size();
    thread_state& thread = threads_[grid_.reversed ? count - 1 - started_ : started_];
    ++started_;
    thread.host = &self;
    thread.turns = 0;
    select(thread);

    if (Watched) race_detector::acquire(grid_.turn_begins);
    try {
      Watched ? work().body.run_watched() : work().body();
    } catch (...) {
      leave_kernel();
      record(std::current_exception());
    }
    if (Watched) race_detector::release(grid_.turn_ends);

    thread.host = nullptr;
    --live_;
    warp_state& warp = own_warp();
    warp.live &= ~(1U << lane());
    if (warp.calling != 0) retry_calls(warp);
    return started_ < count && !has_failed();
  }

  /// A lane has exited, and may have been the last that they waited for.
  [[gnu::noinline]] void retry_calls(warp_state& warp) {
    for (unsigned rest = warp.calling; rest != 0; rest &= (rest - 1) & warp.calling) {
      try_exchange(warp, warp.threads[warp_state::first_lane(rest)].call->mask);
    }
  }

  void try_exchange(warp_state& warp, unsigned mask) {
    const unsigned lanes = warp.complete_call(mask);
    if (lanes == 0) return;
    wake(warp, lanes);
    if (grid_.seen != nullptr) grid_.seen->warp_barrier(current_rank_ / warpSize, mask);
  }

  void wake(const warp_state& warp, unsigned lanes) {
    while (lanes != 0) {
      const int next = grid_.reversed ? 31 - __builtin_clz(lanes) : warp_state::first_lane(lanes);
      ready_.push_back(&warp.threads[next]);
      lanes &= ~(1U << next);
    }
  }

  void wake_all(std::vector<thread_state*>& waiting) {
    ready_.insert(ready_.end(), waiting.begin(), waiting.end());
    waiting.clear();
  }

  [[gnu::always_inline]] void wait() { current_->host->suspend(); }

  /// Waits, perhaps until the block's next turn.
  void give_way() {
    race_detector::release(grid_.turn_ends);
    wait();
    race_detector::acquire(grid_.turn_begins);
  }

  [[gnu::always_inline]] void select(thread_state& thread) {
    current_ = &thread;
    current_rank_ = static_cast<unsigned>(&thread - threads_.data());
    threadIdx = thread.index;
    built_ins.loop_rounds = 0;
    if (grid_.seen != nullptr) grid_.seen->run_thread(current_rank_, thread.host->stack());
  }

  warp_state& own_warp() { return warps_[current_rank_ / warpSize]; }
  [[nodiscard]] bool has_failed() const { return static_cast<bool>(grid_.failed.cause); }

  void record(std::exception_ptr cause) {
    if (has_failed()) return;
    grid_.failed = {std::move(cause), work().kernel, blockIdx, threadIdx, work().launched};
  }

  void record(const kernel_error& cause) { record(std::make_exception_ptr(cause)); }

  static bool same_line(const std::source_location& a, const std::source_location& b) {
    return a.line() == b.line() &&
           (a.file_name() == b.file_name() || std::strcmp(a.file_name(), b.file_name()) == 0);
  }

  grid_state& grid_;
  std::uint64_t rank_ = 0;
  shared_memory shared_;

  std::vector<thread_state> threads_;
  std::vector<warp_state> warps_;
  std::size_t started_ = 0;
  std::size_t live_ = 0;
  thread_state* current_ = nullptr;
  unsigned current_rank_ = 0;
  unsigned polls_ = 0;
  std::vector<fiber*> workers_;
  std::size_t idle_ = 0;  // The first so many workers haven't run in this block.

  std::vector<thread_state*> running_;
  std::vector<thread_state*> ready_;
  std::vector<thread_state*> yielded_;
  std::vector<thread_state*> at_barrier_;
  std::vector<thread_state*> at_grid_barrier_;

  std::source_location barrier_site_;
  int barrier_votes_ = 0;
  int barrier_result_ = 0;
  std::size_t barriers_passed_ = 0;
  std::array<char, 2> barrier_tokens_{};
};

/// Whether this host thread is running a kernel. Asking is no access of the kernel's.
[[gnu::no_sanitize("thread")]] inline bool in_kernel() { return block_runner::active != nullptr; }

/// A kernel's way in to its scheduler: `running_block()->barrier(...)`.
class running_block {
 public:
  [[gnu::always_inline]] running_block() {
    if (!in_kernel()) throw std::logic_error("device code ran outside a kernel");
    leave_kernel();
  }
  running_block(const running_block&) = delete;
  running_block& operator=(const running_block&) = delete;
  [[gnu::always_inline]] ~running_block() { enter_kernel(); }

  [[gnu::always_inline]] block_runner* operator->() const { return block_runner::active; }
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

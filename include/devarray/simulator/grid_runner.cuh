// Runs a grid. Blocks run one after another, and take turns only when one waits for the others.
#pragma once

#include <devarray/simulator/block.cuh>

#include <algorithm>
#include <cstdlib>
#include <vector>

#pragma GCC visibility push(default)

namespace devarray::simulator {

class grid_runner {
 public:
  /// Returns a failure with no cause if all went well.
  failure run(const grid& work) {
    race_detector::pause();
    begin(work);
    const std::uint64_t count = volume(work.blocks);
    const std::size_t most_resident = resident_threads / volume(work.threads);
    for (std::uint64_t next = 0; !state_.failed.cause && (next < count || !waiting_.empty());) {
      if (next < count && waiting_.size() < most_resident) {
        start_block(state_.reversed ? count - 1 - next : next);
        ++next;
      } else {
        take_turns(count);
      }
    }
    end();
    race_detector::resume();
    return std::move(state_.failed);
  }

 private:
  using outcome = block_runner::outcome;

  /// Each has a stack and a guard page, and Linux allows a process 65,530 mappings.
  static constexpr std::size_t resident_threads = 16384;

  struct waiting_block {
    block_runner* runner;
    outcome reason;
  };

  void begin(const grid& work) {
    const char* const order = std::getenv("DEVARRAY_THREAD_ORDER");
    state_.work = &work;
    state_.failed = {};
    state_.seen = current_observer();
    state_.reversed = order != nullptr && std::strcmp(order, "reverse") == 0;
    gridDim = work.blocks;
    blockDim = work.threads;
    used_ = 0;
    ASAN_POISON_MEMORY_REGION(dynamic_buffer.before, sizeof dynamic_buffer.before);
    ASAN_POISON_MEMORY_REGION(dynamic_buffer.value, sizeof dynamic_buffer.value);
    ASAN_UNPOISON_MEMORY_REGION(dynamic_buffer.value, work.shared_bytes);
    if (state_.seen == nullptr) return;
    state_.seen->begin_grid({work.kernel,
                             work.name,
                             {gridDim.x, gridDim.y, gridDim.z},
                             {blockDim.x, blockDim.y, blockDim.z},
                             work.launched,
                             work.body.arguments(),
                             bytes_of(built_ins),
                             stop});
  }

  void end() {
    for (std::size_t k = 0; state_.failed.cause && k < used_; ++k) runners_[k]->abandon();
    waiting_.clear();
    free_.clear();
    block_runner::active = nullptr;
    if (state_.seen != nullptr) state_.seen->end_grid();
  }

  void start_block(std::uint64_t rank) {
    if (free_.empty()) {
      if (used_ == runners_.size()) runners_.push_back(new block_runner(state_));
      free_.push_back(runners_[used_++]);
      free_.back()->prepare(blockDim);
    }
    block_runner* const runner = free_.back();
    if (const outcome reason = runner->start(rank); reason != outcome::finished) {
      waiting_.push_back({runner, reason});
      free_.pop_back();
    }
  }

  /// Gives a turn to each block that spins, or else opens the grid's barrier.
  void take_turns(std::uint64_t count) {
    const bool spins =
        std::any_of(waiting_.begin(), waiting_.end(),
                    [](const waiting_block& block) { return block.reason == outcome::spinning; });
    if (!spins && waiting_.size() < count) {
      const kernel_error cause("only " + std::to_string(waiting_.size()) + " of " +
                               std::to_string(count) + " blocks reach the grid's barrier");
      state_.failed = {std::make_exception_ptr(cause), state_.work->kernel, blockIdx, threadIdx,
                       state_.work->launched};
      return;
    }
    if (!spins && state_.seen != nullptr) state_.seen->grid_barrier();
    for (auto& [runner, reason] : waiting_) {
      if (state_.failed.cause || (spins && reason != outcome::spinning)) continue;
      reason = runner->go_on();
      if (reason == outcome::finished) free_.push_back(runner);
    }
    std::erase_if(waiting_,
                  [](const waiting_block& block) { return block.reason == outcome::finished; });
  }

  [[noreturn]] static void stop(bad_access kind) {
    running_block()->fail([&] {
      return fatal_error(
          kind == bad_access::illegal ? cudaErrorIllegalAddress : cudaErrorMisalignedAddress, "");
    });
  }

  grid_state state_;
  std::vector<block_runner*> runners_;  // Kept for their fibers.
  std::size_t used_ = 0;                // The first so many are this grid's.
  std::vector<block_runner*> free_;
  std::vector<waiting_block> waiting_;
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

// The simulated computer: its devices, their memory, and the work queued on them.
#pragma once

#include <devarray/simulator/block.cuh>
#include <devarray/simulator/queues.cuh>
#include <devarray/simulator/symbols.cuh>

#if __has_include(<sanitizer/asan_interface.h>)
#  include <sanitizer/asan_interface.h>
#else
#  define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#  define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#pragma GCC visibility push(default)

namespace devarray::simulator {

inline constexpr int device_count = 2;
inline constexpr std::size_t device_memory = std::size_t{16} << 30;

inline thread_local int current_device = 0;
inline thread_local cudaError_t last_error = cudaSuccess;

inline cudaError_t status(bool ok, cudaError_t otherwise) {
  return ok ? cudaSuccess : last_error = otherwise;
}

struct allocation {
  std::size_t bytes;
  cudaMemoryType type;
  cudaMemPool_t pool = nullptr;
  int device = current_device;
};

/// What the program has asked for so far, for tests of fusion.
struct activity {
  std::size_t launches = 0;
  std::size_t allocations = 0;
  std::size_t allocated_bytes = 0;
};

class machine {
 public:
  /// Holds the machine for one host thread.
  struct guard {
    machine* operator->() const { return held; }
    std::unique_lock<std::recursive_mutex> lock;
    machine* held;
  };

  static guard get() {
    static machine& only = *new machine;
    return {std::unique_lock(only.mutex_), &only};
  }

  // Memory

  /// The memory is poisoned.
  cudaError_t allocate(void** memory, const allocation& wanted) {
    // A real pool would reuse what is waiting to be freed. This one runs the work before it.
    for (; !frees_.empty() && (is_reached(frees_.front().first) || freeing_ > max_freeing);
         frees_.pop_front()) {
      run_until(frees_.front().first);
      freeing_ -= frees_.front().second;
    }
    *memory = nullptr;
    if (wanted.bytes == 0) return cudaSuccess;
    if (wanted.bytes > free_bytes() || posix_memalign(memory, 256, wanted.bytes) != 0) {
      return status(false, cudaErrorMemoryAllocation);
    }
    std::memset(*memory, poison_byte, wanted.bytes);
    allocations_.emplace(*memory, wanted);
    if (wanted.pool != nullptr) count_allocation(wanted.bytes);
    if (wanted.type != cudaMemoryTypeHost) used(wanted.device) += wanted.bytes;
    if (wanted.pool != nullptr) wanted.pool->used += wanted.bytes;
    return cudaSuccess;
  }

  void count_allocation(std::size_t bytes) {
    ++so_far.allocations;
    so_far.allocated_bytes += bytes;
  }

  activity so_far;

  cudaError_t release(void* memory) {
    const auto found = allocations_.find(memory);
    if (found == allocations_.end()) return status(memory == nullptr, cudaErrorInvalidValue);
    const allocation& old = found->second;
    if (old.type != cudaMemoryTypeHost) used(old.device) -= old.bytes;
    if (old.pool != nullptr) old.pool->used -= old.bytes;
    allocations_.erase(found);
    std::free(memory);
    return cudaSuccess;
  }

  cudaError_t release_after(const std::shared_ptr<queue>& on, void* memory) {
    const auto found = allocations_.find(memory);
    if (found == allocations_.end()) return status(memory == nullptr, cudaErrorInvalidValue);
    allocation& old = found->second;
    if (old.pool != nullptr) std::exchange(old.pool, nullptr)->used -= old.bytes;
    const std::size_t bytes = old.bytes;
    streams.enqueue(on, [this, memory] { release(memory); });
    frees_.emplace_back(end_of(on), bytes);
    freeing_ += bytes;
    return cudaSuccess;
  }

  /// The allocation that holds `address`, or null.
  [[nodiscard]] const allocation* find(const void* address) const {
    auto after = allocations_.upper_bound(address);
    if (after == allocations_.begin()) return nullptr;
    const auto& [begin, found] = *--after;
    return address < static_cast<const char*>(begin) + found.bytes ? &found : nullptr;
  }

  [[nodiscard]] std::size_t free_bytes() { return device_memory - used(current_device); }

  // Streams

  cudaStream_t open(bool blocking) {
    auto* const handle = new CUstream_st{make_queue(false, blocking)};
    open_.insert(handle);
    return handle;
  }

  bool close(cudaStream_t handle) {
    const bool was_open = open_.erase(handle) > 0;
    if (was_open) delete handle;
    return was_open;
  }

  /// Null for a handle that isn't open.
  std::shared_ptr<queue> queue_of(cudaStream_t handle) {
    if (handle != nullptr && handle != cudaStreamLegacy && handle != cudaStreamPerThread) {
      return open_.contains(handle) ? handle->work : nullptr;
    }
    const bool legacy = handle != cudaStreamPerThread;
    auto& built_in = built_in_[{current_device, legacy ? nullptr : &last_error}];
    if (!built_in) built_in = make_queue(legacy, !legacy);
    return built_in;
  }

  scheduler streams;

  // Kernels

  void run(const grid& work) {
    failure result = runner_.run(work);
    if (!failure_.cause) failure_ = std::move(result);
  }

  failure take_failure() { return std::exchange(failure_, {}); }

 private:
  static constexpr std::size_t max_freeing = std::size_t{256} << 20;

  static std::shared_ptr<queue> make_queue(bool legacy, bool blocking) {
    return std::make_shared<queue>(queue{current_device, legacy, blocking, {}, 0, nullptr});
  }

  std::size_t& used(int device) { return used_.at(static_cast<std::size_t>(device)); }

  std::recursive_mutex mutex_;
  std::map<const void*, allocation> allocations_;
  std::array<std::size_t, device_count> used_{};
  std::deque<std::pair<point, std::size_t>> frees_;
  std::size_t freeing_ = 0;
  std::set<cudaStream_t> open_;
  std::map<std::pair<int, const void*>, std::shared_ptr<queue>> built_in_;  // By device and thread.
  block_runner runner_;
  failure failure_;
};

/// Calls `use(machine, queue)` for a stream that is open.
template <class Use>
cudaError_t with_queue(cudaStream_t stream, Use use) {
  const auto held = machine::get();
  const std::shared_ptr<queue> on = held->queue_of(stream);
  return on ? use(*held.held, on) : status(false, cudaErrorInvalidResourceHandle);
}

inline cudaError_t enqueue(cudaStream_t stream, task run, std::vector<point> after = {}) {
  return with_queue(stream, [&](machine& held, const auto& on) {
    held.streams.enqueue(on, std::move(run), std::move(after));
    return cudaSuccess;
  });
}

// For an allocator that keeps blocks of a pool. To a test, a block is then freed and allocated
// anew.

inline void set_aside(void* memory, std::size_t bytes, cudaStream_t stream) {
  enqueue(stream, [=] { ASAN_POISON_MEMORY_REGION(memory, bytes); });
}

inline void reuse(void* memory, std::size_t bytes, cudaStream_t stream) {
  machine::get()->count_allocation(bytes);
  enqueue(stream, [=] {
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    std::memset(memory, poison_byte, bytes);
  });
}

inline cudaError_t launch(cudaStream_t stream, grid work) {
  ++machine::get()->so_far.launches;
  return enqueue(stream, [work = std::move(work)] { machine::get()->run(work); });
}

}  // namespace devarray::simulator

#pragma GCC visibility pop

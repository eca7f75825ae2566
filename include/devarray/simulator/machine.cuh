// The simulated computer: its devices, their memory, and the work queued on them.
#pragma once

#include <devarray/simulator/block.cuh>
#include <devarray/simulator/symbols.cuh>

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

#pragma GCC visibility push(default)

namespace devarray::simulator {

inline constexpr int device_count = 2;
inline constexpr std::size_t device_memory = std::size_t{16} << 30;

inline thread_local int current_device = 0;
inline thread_local cudaError_t last_error = cudaSuccess;

struct allocation {
  std::size_t bytes;
  int device;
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

  /// Poisoned memory on the current device, or null if it is full.
  void* allocate(std::size_t bytes) {
    void* memory = nullptr;
    if (bytes > free_bytes() || posix_memalign(&memory, 256, bytes) != 0) return nullptr;
    std::memset(memory, poison_byte, bytes);
    allocations_[memory] = {bytes, current_device};
    used_.at(static_cast<std::size_t>(current_device)) += bytes;
    return memory;
  }

  bool release(void* memory) {
    const auto found = allocations_.find(memory);
    if (found == allocations_.end()) return memory == nullptr;
    used_.at(static_cast<std::size_t>(found->second.device)) -= found->second.bytes;
    allocations_.erase(found);
    std::free(memory);
    return true;
  }

  /// The allocation that holds `address`, or null.
  [[nodiscard]] const allocation* find(const void* address) const {
    auto after = allocations_.upper_bound(address);
    if (after == allocations_.begin()) return nullptr;
    const auto& [begin, found] = *--after;
    return address < static_cast<const char*>(begin) + found.bytes ? &found : nullptr;
  }

  [[nodiscard]] std::size_t free_bytes() const {
    return device_memory - used_.at(static_cast<std::size_t>(current_device));
  }

  void launch(cudaStream_t /*stream*/, const grid& work) {
    failure result = runner_.run(work);
    if (!failure_.cause) failure_ = std::move(result);
  }

  failure take_failure() { return std::exchange(failure_, {}); }

 private:
  std::recursive_mutex mutex_;
  std::map<const void*, allocation> allocations_;
  std::array<std::size_t, device_count> used_{};
  block_runner runner_;
  failure failure_;
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

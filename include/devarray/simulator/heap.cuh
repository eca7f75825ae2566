// The memory that kernels can reach.
#pragma once

#include <devarray/simulator/card.cuh>
#include <devarray/simulator/grid.cuh>

#include <array>
#include <cstdlib>
#include <iterator>
#include <map>
#include <utility>

struct CUmemPoolHandle_st {
  std::uint64_t used = 0;
};

#pragma GCC visibility push(default)

namespace devarray::simulator {

inline thread_local int current_device = 0;

struct allocation {
  std::size_t bytes;
  memory_kind kind;
  cudaMemPool_t pool = nullptr;
  bool owned = true;  ///< If not, it is a variable or registered host memory.
  int device = current_device;
  std::byte* data = nullptr;

  /// The bytes from `address` to the end.
  [[nodiscard]] std::size_t left_at(const void* address) const {
    return bytes - static_cast<std::size_t>(static_cast<const std::byte*>(address) - data);
  }
};

class heap {
 public:
  /// Null if there is no room. The memory is poisoned.
  void* allocate(allocation wanted) {
    constexpr std::size_t alignment = 256;
    void* memory = nullptr;
    if (wanted.bytes > free_bytes()) return nullptr;
    if (observer* seen = current_observer()) {
      memory = seen->allocate(wanted.bytes);
    } else if (posix_memalign(&memory, alignment, wanted.bytes) != 0) {
      return nullptr;
    }
    if (memory == nullptr) return nullptr;
    if (wanted.kind != memory_kind::pinned) used(wanted.device) += wanted.bytes;
    if (wanted.pool != nullptr) wanted.pool->used += wanted.bytes;
    wanted.data = static_cast<std::byte*>(memory);
    allocations_.insert_or_assign(memory, wanted);
    refresh(memory, wanted.bytes, wanted.kind);
    return memory;
  }

  /// Makes the program's own memory known.
  void adopt(byte_range range, memory_kind kind) {
    if (range.empty() || find(range.data()) != nullptr) return;
    allocations_.emplace(range.data(), allocation{.bytes = range.size(),
                                                  .kind = kind,
                                                  .owned = false,
                                                  .data = const_cast<std::byte*>(range.data())});
    if (observer* seen = current_observer()) seen->begin_life(range, kind, false);
  }

  static void refresh(void* memory, std::size_t bytes, memory_kind kind) {
    std::memset(memory, poison_byte, bytes);
    if (observer* seen = current_observer()) {
      seen->begin_life({static_cast<std::byte*>(memory), bytes}, kind, true);
    }
  }

  /// An allocation, or adopted memory, must begin there.
  void release(void* memory) {
    auto entry = allocations_.extract(memory);
    if (entry.empty()) return;
    allocation& old = entry.mapped();
    observer* const seen = current_observer();
    if (seen != nullptr) seen->end_life(memory);
    if (!old.owned) return;
    if (old.kind != memory_kind::pinned) used(old.device) -= old.bytes;
    leave_pool(old);
    seen != nullptr ? seen->deallocate(memory) : std::free(memory);
  }

  /// All that the current device has, but for pools, which stay as they are.
  void release_all() {
    for (auto next = allocations_.begin(); next != allocations_.end();) {
      const allocation& old = next++->second;
      const bool is_variable = !old.owned && old.kind != memory_kind::pinned;
      if (!is_variable && old.pool == nullptr && old.device == current_device) release(old.data);
    }
  }

  static void leave_pool(allocation& old) {
    if (old.pool != nullptr) std::exchange(old.pool, nullptr)->used -= old.bytes;
  }

  /// The allocation that holds `address`, or null.
  [[nodiscard]] allocation* find(const void* address) {
    const auto after = allocations_.upper_bound(address);
    if (after == allocations_.begin()) return nullptr;
    allocation& found = std::prev(after)->second;
    return address < found.data + found.bytes ? &found : nullptr;
  }

  [[nodiscard]] std::size_t free_bytes() { return card::memory - used(current_device); }

 private:
  std::size_t& used(int device) { return used_.at(static_cast<std::size_t>(device)); }

  std::map<const void*, allocation> allocations_;
  std::array<std::size_t, card::count> used_{};
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

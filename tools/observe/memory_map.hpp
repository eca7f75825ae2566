// What is at an address, for --check.
#pragma once

#include "watcher.hpp"

#include <deque>
#include <map>
#include <vector>

namespace devarray::tools {

enum class region_kind : std::uint8_t {
  global,
  shared,
  statics,    ///< A file's variables, of which some are `__device__` or `__constant__`.
  constants,  ///< Nothing can write these.
  freed,
  host_variable
};

struct region {
  byte_range range;
  region_kind kind;
  std::string name{};
  byte_range with_guards{};
  std::vector<bool> written{};  ///< For each word, if it began as poison.

  /// "4 bytes past the end of an allocation of 400 bytes"
  [[nodiscard]] std::string place_of(const std::byte* address) const;

  void poison();
  void mark_written(const std::byte* address, std::size_t bytes);

  /// The host may write where that isn't seen, so the poison must still be there too. A copy of a
  /// struct reads its padding, so every word must be unwritten.
  [[nodiscard]] bool is_unwritten(const std::byte* address, std::size_t bytes) const;
};

class memory_map {
 public:
  /// With guards around it. It isn't used again for a long while after `deallocate`.
  void* allocate(std::size_t bytes);
  void deallocate(void* memory);

  void add(region fresh);
  void mark_freed(const void* memory);

  /// Finds the loaded files, and the host's variables that a kernel's arguments point into.
  void begin_grid(byte_range arguments);

  void forget_shared() { shared_count_ = 0; }
  region& add_shared(const simulator::shared_variable& variable);

  /// The region that holds `address`, or whose guard does. Null for the rest of the host's memory.
  [[nodiscard]] region* find(const std::byte* address) {
    for (std::size_t k = 0; k < shared_count_; ++k) {
      if (contains(shared_[k].with_guards, address)) return &shared_[k];
    }
    for (region* const recent : recent_) {
      if (recent != nullptr && contains(recent->range, address)) return recent;
    }
    return search(address);
  }

  /// Unlike `find`, it knows only what was added.
  [[nodiscard]] region* find_added(const std::byte* address);

 private:
  region* search(const std::byte* address);

  std::map<const std::byte*, region> added_;
  std::array<region*, 4> recent_{};
  std::size_t oldest_recent_ = 0;

  std::vector<region> shared_;  // Those past the count are kept for their memory.
  std::size_t shared_count_ = 0;
  std::vector<region> segments_;
  std::vector<region> host_variables_;
  std::map<const void*, region> symbols_;  // By an address that was an argument.

  std::map<const void*, std::size_t> sizes_;
  std::deque<void*> quarantine_;
  std::size_t quarantined_bytes_ = 0;
};

}  // namespace devarray::tools

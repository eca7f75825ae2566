// Finds two accesses to the same bytes that nothing orders, of which one writes.
#pragma once

#include "ordering.hpp"
#include "watcher.hpp"

#include <functional>
#include <memory>
#include <set>

namespace devarray::tools {

/// An access as it is remembered.
struct stamp {
  moment when;
  std::uintptr_t code : 56 = 0;
  bool writes : 1 = false;
  bool is_strong : 1 = false;  ///< Atomic, or a volatile that acts as one. Two such never race.
  bool releases : 1 = false;
  bool is_atomic : 1 = false;

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  [[nodiscard]] const void* site() const { return reinterpret_cast<const void*>(code); }
};

struct race {
  stamp earlier;
  stamp later;
  const std::byte* address;
};

/// Two kinds of race are let pass, since correct programs are full of them: a write that changes
/// nothing, and a look at a value before an atomic on it.
class race_finder {
 public:
  /// `describe` is called once for each pair of places in the code. If the race proves real, its
  /// text goes to `report`.
  race_finder(std::function<std::string(const race&)> describe,
              std::function<void(const std::string&)> report)
      : describe_(std::move(describe)), report_(std::move(report)) {}

  void on_access(const access& made, bool is_shared);

  /// The last write has been done, so its value can be seen.
  void settle() {
    if (!overwritten_.empty()) settle_write();
  }

  /// For memory that a kernel has just been given.
  void forget(byte_range range);

  void end_grid();

  ordering order;

 private:
  /// The last plain write and the last strong one, and two reads that nothing orders.
  struct cell {
    stamp write;
    stamp strong_write;
    std::array<stamp, 2> reads;
  };

  /// A cell for each word, until something takes part of one. From then on, one for each byte.
  struct page {
    static constexpr std::uintptr_t bytes = 1024;
    std::vector<cell> cells;
    unsigned cell_bits = 2;
  };

  using site_pair = std::pair<const void*, const void*>;

  page& page_of(std::uintptr_t address);
  void visit(cell& history, stamp now, const access& made, bool is_shared);
  void found(const race& what, const access& made);
  void settle_write();

  std::function<std::string(const race&)> describe_;
  std::function<void(const std::string&)> report_;

  std::unordered_map<std::uintptr_t, page> pages_;
  std::array<std::pair<std::uintptr_t, page*>, 64> recent_{};

  std::set<site_pair> known_;
  race suspect_{};                                          // It stands if the write changes
  std::vector<std::byte> overwritten_;                      // these bytes.
  std::vector<std::pair<const void*, std::string>> peeks_;  // By the place of the read.
  std::set<const void*> reads_before_atomics_;
};

}  // namespace devarray::tools

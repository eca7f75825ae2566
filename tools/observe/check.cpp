// --check: reports a kernel's bad addresses, reads of unwritten memory, and races.
#include "memory_map.hpp"
#include "races.hpp"
#include "source_lines.hpp"

#include <devarray/simulator/symbols.cuh>

#include <execinfo.h>

#include <sstream>

namespace devarray::tools {
namespace {

using simulator::bad_access;
using simulator::oddity;

std::string coordinates(std::uint64_t rank, const std::array<unsigned, 3>& extents) {
  return '(' + std::to_string(rank % extents[0]) + ", " +
         std::to_string(rank / extents[0] % extents[1]) + ", " +
         std::to_string(rank / extents[0] / extents[1]) + ')';
}

std::string file_and_line(const std::source_location& where) {
  const std::string path = where.file_name();
  return source_line{path.substr(path.rfind('/') + 1), where.line()}.text();
}

/// Reports that differ only in offsets, threads, or which of two lines came first, are of one
/// mistake. An optimiser makes several places of one line, too.
std::multiset<std::string> identity_of(const std::string& report) {
  std::multiset<std::string> lines;
  std::istringstream text(report);
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with(' ') && line.ends_with(')'))
      line.erase(0, std::min(line.find(" at "), line.size()));
    std::string kept;
    for (std::size_t at = 0, digits = 0; at < line.size(); ++at) {
      digits = line[at] >= '0' && line[at] <= '9' ? digits + 1 : 0;
      if (digits == 0 || (at >= digits && line[at - digits] == ':')) kept += line[at];
    }
    lines.insert(kept);
  }
  return lines;
}

std::string action(const access& made) {
  const char* const verb = made.style == access_style::atomic ? "an atomic"
                           : made.writes                      ? "a write"
                                                              : "a read";
  return verb + (" of " + std::to_string(made.bytes)) + (made.bytes == 1 ? " byte " : " bytes ");
}

class checker final : public watcher {
 public:
  // Memory

  void* allocate(std::size_t bytes) override { return map_.allocate(bytes); }
  void deallocate(void* memory) override { map_.deallocate(memory); }

  void begin_life(byte_range range, simulator::memory_kind /*kind*/, bool fresh) override {
    region added{range, region_kind::global};
    if (fresh) added.poison();
    map_.add(std::move(added));
    if (is_running_) races_.forget(range);
  }

  void end_life(const void* memory) override {
    races_.settle();
    map_.mark_freed(memory);
  }

  void copied_into(byte_range range) override {
    if (region* const target = map_.find_added(range.data()))
      target->mark_written(range.data(), range.size());
  }

  // Threads

  void begin_grid(const simulator::observed_grid& work) override {
    grid_ = work;
    is_running_ = true;
    ++launches_;
    map_.begin_grid(work.arguments);
    races_.order.begin_grid(work.threads[0] * work.threads[1] * work.threads[2]);
  }

  void end_grid() override {
    races_.end_grid();
    map_.forget_shared();
    is_running_ = false;
    allowed_ = oddity::none;
  }

  void enter_block(std::uint64_t rank) override {
    map_.forget_shared();
    races_.order.enter_block(rank);
  }

  void declare_shared(const simulator::shared_variable& variable, bool fresh) override {
    region& added = map_.add_shared(variable);
    if (fresh) added.poison();
  }

  void end_block() override { races_.order.end_block(); }

  void run_thread(unsigned rank, byte_range stack) override {
    stack_ = stack;
    races_.order.run_thread(rank);
  }

  void warp_barrier(unsigned warp, unsigned lanes) override {
    races_.order.warp_barrier(warp, lanes);
  }
  void block_barrier() override { races_.order.block_barrier(); }
  void grid_barrier() override { races_.order.grid_barrier(); }
  void fence() override { races_.order.fence(); }
  void allow(oddity what) override { allowed_ = what; }

  // Findings

  void on_access(const access& made) override {
    region* const target = map_.find(made.address);
    if (target == nullptr || target->kind > region_kind::constants ||
        !contains(target->range, made.address) ||
        !contains(target->range, made.address + made.bytes - 1)) {
      return stop_at_illegal(made, target);
    }
    if (target->kind == region_kind::constants) return;
    if (made.style == access_style::atomic &&
        reinterpret_cast<std::uintptr_t>(made.address) % made.bytes != 0) {
      on_misaligned(made.address, "an atomic", made.bytes);
    }
    if (made.writes) {
      target->mark_written(made.address, made.bytes);
    } else if (allowed_ != oddity::unwritten_read &&
               target->is_unwritten(made.address, made.bytes) &&
               unwritten_reads_.insert(made.code).second) {
      report_here("unwritten memory: " + action(made) + target->place_of(made.address));
    }
    if (allowed_ != oddity::race) races_.on_access(made, target->kind == region_kind::shared);
  }

  void on_misaligned(const void* address, const char* type, std::size_t alignment) override {
    const auto* const byte = static_cast<const std::byte*>(address);
    const region* const target = map_.find(byte);
    report_here(std::string("misaligned address: ") + type + " needs a multiple of " +
                std::to_string(alignment) +
                (target != nullptr ? ", but is " + target->place_of(byte) : ""));
    grid_.stop(bad_access::misaligned);
  }

  void on_pause() override { races_.settle(); }

  void report(const char* what, const std::source_location& where) override {
    // A mistake in a loop comes here each time round, and a line is slow to look up.
    std::vector<void*> calls(16);
    calls.resize(static_cast<std::size_t>(backtrace(calls.data(), static_cast<int>(calls.size()))));
    if (!reported_calls_.insert(calls).second) return;
    std::string text = what;
    if (text.ends_with(',')) text.pop_back();
    if (!is_running_) {
      print(text + "\n  at " +
            (where.line() != 0 ? file_and_line(where) : line_of_caller().text()));
    } else if (where.line() !=
               0) {  // A barrier's mistake is no one thread's, and its text has the line.
      print(text + '\n' + kernel());
    } else {
      report_here(text);
    }
  }

  bool on_exit() override {
    if (launches_ == 0 && printed_.empty()) return true;
    std::fprintf(stderr, "devarray-sim: --check found %zu %s in %zu simulated %s\n",
                 printed_.size(), printed_.size() == 1 ? "error" : "errors", launches_,
                 launches_ == 1 ? "launch" : "launches");
    return printed_.empty();
  }

 private:
  [[gnu::cold]] void stop_at_illegal(const access& made, const region* near) {
    constexpr std::uintptr_t first_page = 4096;
    if (near == nullptr) {
      const bool is_null = reinterpret_cast<std::uintptr_t>(made.address) < first_page;
      report_here(is_null ? "null pointer: " + action(made) + "through it"
                          : "host pointer: " + action(made) +
                                "in the host's memory, or far outside any allocation");
    } else {
      const char* const title = near->kind == region_kind::freed           ? "freed pointer: "
                                : near->kind == region_kind::host_variable ? "host pointer: "
                                                                           : "overrun: ";
      report_here(title + action(made) + near->place_of(made.address));
    }
    grid_.stop(bad_access::illegal);
  }

  [[nodiscard]] std::string kernel() const {
    return "  in kernel " + simulator::kernel_label(grid_.kernel, grid_.name) +
           (grid_.launched.line() != 0 ? ", launched at " + file_and_line(grid_.launched) : "");
  }

  [[nodiscard]] std::string by(moment when) const {
    return " by block " + coordinates(when.block(), grid_.blocks) + ", thread " +
           coordinates(when.rank(), grid_.threads) + '\n';
  }

  void report_here(const std::string& what) {
    print(what + "\n  at " + line_of_caller().text() + by(races_.order.now()) + kernel());
  }

  std::string describe(const race& what) {
    const region& target = *map_.find(what.address);
    const simulator::symbol variable = target.kind == region_kind::statics
                                           ? simulator::symbol_around(what.address)
                                           : simulator::symbol{};
    const region named{
        {variable.begin, variable.bytes}, target.kind, simulator::short_name(variable.mangled)};
    const auto part = [&](const stamp& one) {
      return (one.is_atomic ? "  updated atomically at "
              : one.writes  ? "  written at "
                            : "  read at ") +
             line_of(one.site()).text() + by(one.when);
    };
    return std::string(what.earlier.when.block() == what.later.when.block()
                           ? "race within a block "
                           : "race between blocks ") +
           (variable.bytes > 0 ? named : target).place_of(what.address) + '\n' +
           part(what.earlier) + part(what.later) + kernel();
  }

  void print(const std::string& text) {
    if (printed_.insert(identity_of(text)).second)
      std::fprintf(stderr, "devarray-sim: %s\n", text.c_str());
  }

  memory_map map_;
  race_finder races_{[this](const race& what) { return describe(what); },
                     [this](const std::string& text) { print(text); }};
  bool is_running_ = false;
  oddity allowed_ = oddity::none;
  std::size_t launches_ = 0;
  std::set<const void*> unwritten_reads_;
  std::set<std::vector<void*>> reported_calls_;
  std::set<std::multiset<std::string>> printed_;
};

}  // namespace

watcher* make_watcher() { return new checker; }

}  // namespace devarray::tools

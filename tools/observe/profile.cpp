// --profile: counts, for each line, the sectors of global memory that a warp's request touches, and
// the ways in which it conflicts in shared memory's banks.
//
// Lanes don't run in step here. A request is each lane's nth visit to one place in the code,
// counted from the last barrier.
#include "source_lines.hpp"
#include "watcher.hpp"

#include <devarray/simulator/symbols.cuh>

#include <algorithm>
#include <map>
#include <unordered_map>

namespace devarray::tools {
namespace {

constexpr unsigned warp_size = 32;
constexpr std::size_t sector_bytes = 32;
constexpr std::size_t bank_bytes = 4;
constexpr std::size_t banks = 32;
constexpr std::size_t widest_access = 16;

/// Each lane's address, or 0.
using request = std::array<std::uintptr_t, warp_size>;

/// The different values of address / unit.
std::vector<std::uintptr_t> distinct(std::span<const std::uintptr_t> addresses, std::size_t unit) {
  std::vector<std::uintptr_t> units;
  for (const std::uintptr_t address : addresses) {
    if (address != 0) units.push_back(address / unit);
  }
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  return units;
}

struct tally {
  std::uint64_t requests = 0;
  std::uint64_t spent = 0;  ///< Sectors, or passes through the banks.
  std::uint64_t least = 0;  ///< As many as the same bytes need at best.

  void add_global(const request& lanes, std::size_t bytes) {
    ++requests;
    spent += distinct(lanes, sector_bytes).size();
    least += (distinct(lanes, bytes).size() * bytes + sector_bytes - 1) / sector_bytes;
  }

  /// The banks serve 128 bytes at a time, so wide accesses go by halves or quarters of a warp.
  void add_shared(const request& lanes, std::size_t bytes) {
    ++requests;
    const std::size_t unit = std::max(bytes, bank_bytes);
    const std::size_t together = banks * bank_bytes / unit;
    for (std::size_t first = 0; first < warp_size; first += together) {
      std::array<std::uint64_t, banks> depth{};
      for (const std::uintptr_t each : distinct(std::span(lanes).subspan(first, together), unit))
        ++depth[each % together];
      spent += std::ranges::max(depth);
      least += std::ranges::max(depth) > 0 ? 1 : 0;
    }
  }
};

struct site {
  const void* code;
  std::size_t bytes;
  const char* kind;
  bool is_shared;

  friend auto operator<=>(const site&, const site&) = default;
};

struct visits {
  std::array<std::size_t, warp_size> made{};
  std::vector<request> requests;
};

using warp_log = std::map<site, visits>;

struct kernel_profile {
  std::string name;
  std::size_t launches = 0;
  std::map<site, tally> sites;
};

class profiler final : public watcher {
 public:
  void* allocate(std::size_t bytes) override {
    return std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  }
  void deallocate(void* memory) override { std::free(memory); }

  void begin_life(byte_range range, simulator::memory_kind kind, bool /*fresh*/) override {
    if (kind != simulator::memory_kind::variable)
      global_[range.data()] = range;  // It may be `__constant__`.
  }

  void end_life(const void* memory) override { global_.erase(memory); }

  void begin_grid(const simulator::observed_grid& work) override {
    grid_ = work;
    const auto [place, is_new] = numbers_.try_emplace({work.kernel, work.name}, kernels_.size());
    if (is_new) kernels_.push_back({simulator::kernel_label(work.kernel, work.name), 0, {}});
    kernel_ = &kernels_[place->second];
    ++kernel_->launches;
  }

  void end_grid() override { blocks_.clear(); }

  void enter_block(std::uint64_t rank) override {
    block_ = rank;
    warps_ = &blocks_[rank];
    warps_->resize((grid_.threads[0] * grid_.threads[1] * grid_.threads[2] + warp_size - 1) /
                   warp_size);
    shared_.clear();
  }

  void declare_shared(const simulator::shared_variable& variable, bool /*fresh*/) override {
    shared_.emplace_back(variable.data, variable.bytes);
  }

  void run_thread(unsigned rank, byte_range stack) override {
    thread_ = rank;
    stack_ = stack;
  }

  void warp_barrier(unsigned warp, unsigned lanes) override {
    if (lanes == ~0U) count((*warps_)[warp]);
  }

  void block_barrier() override {
    for (warp_log& warp : *warps_) count(warp);
  }

  void end_block() override {
    block_barrier();
    blocks_.erase(block_);
  }

  void on_access(const access& made) override {
    const bool is_atomic = made.style == access_style::atomic;
    const bool is_shared =
        std::ranges::any_of(shared_, [&](byte_range each) { return contains(each, made.address); });
    if ((is_atomic && !made.writes) || (!is_shared && !is_global(made.address))) return;
    // A struct takes several instructions, each as wide as its size allows.
    const std::size_t width = std::min(made.bytes & -made.bytes, widest_access);
    visits& log = (*warps_)[thread_ / warp_size][{made.code, width,
                                                  is_atomic     ? "atomic"
                                                  : made.writes ? "store"
                                                                : "load",
                                                  is_shared}];
    const unsigned lane = thread_ % warp_size;
    for (std::size_t offset = 0; offset < made.bytes; offset += width) {
      if (log.made[lane] == log.requests.size()) log.requests.emplace_back();
      log.requests[log.made[lane]++][lane] =
          reinterpret_cast<std::uintptr_t>(made.address) + offset;
    }
  }

  bool on_exit() override {
    if (kernels_.empty()) return true;
    std::vector<const void*> places;
    for (const kernel_profile& kernel : kernels_) {
      for (const auto& entry : kernel.sites) places.push_back(entry.first.code);
    }
    learn_lines(places);
    std::fputs(
        "devarray-sim: --profile counts simulated accesses, as the source has them. It measures no "
        "time.\n",
        stderr);
    for (const kernel_profile& kernel : kernels_) print(kernel);
    return true;
  }

 private:
  [[nodiscard]] bool is_global(const void* address) const {
    const auto after = global_.upper_bound(address);
    return after != global_.begin() && contains(std::prev(after)->second, address);
  }

  void count(warp_log& warp) {
    for (const auto& [where, log] : warp) {
      tally& total = kernel_->sites[where];
      for (const request& lanes : log.requests) {
        where.is_shared ? total.add_shared(lanes, where.bytes)
                        : total.add_global(lanes, where.bytes);
      }
    }
    warp.clear();
  }

  static void print(const kernel_profile& kernel) {
    std::map<source_line, std::map<std::pair<bool, std::string>, tally>> lines;
    for (const auto& [where, part] : kernel.sites) {
      tally& total = lines[line_of(where.code)][{where.is_shared, where.kind}];
      total = {total.requests + part.requests, total.spent + part.spent, total.least + part.least};
    }
    std::fprintf(stderr, "%s, %zu %s\n", kernel.name.c_str(), kernel.launches,
                 kernel.launches == 1 ? "launch" : "launches");
    const auto ratio = [](std::uint64_t a, std::uint64_t b) {
      return static_cast<double>(a) / static_cast<double>(b);
    };
    for (const auto& [line, kinds] : lines) {
      for (const auto& [kind, total] : kinds) {
        std::fprintf(stderr, "  %-22s %s %-6s %9lu requests", line.text().c_str(),
                     kind.first ? "shared" : "global", kind.second.c_str(), total.requests);
        if (kind.first) {
          std::fprintf(stderr, " %5.1f ways\n", ratio(total.spent, total.least));
        } else {
          std::fprintf(stderr, " %5.1f sectors each, %.1f at best\n",
                       ratio(total.spent, total.requests), ratio(total.least, total.requests));
        }
      }
    }
  }

  std::map<const void*, byte_range> global_;
  std::vector<byte_range> shared_;

  std::vector<kernel_profile> kernels_;  // In the order of their first launches.
  std::map<std::pair<const void*, const void*>, std::size_t> numbers_;
  kernel_profile* kernel_ = nullptr;

  std::unordered_map<std::uint64_t, std::vector<warp_log>> blocks_;
  std::vector<warp_log>* warps_ = nullptr;
  std::uint64_t block_ = 0;
  unsigned thread_ = 0;
};

}  // namespace

watcher* make_watcher() { return new profiler; }

}  // namespace devarray::tools

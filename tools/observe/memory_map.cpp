#include "memory_map.hpp"

#include <devarray/simulator/symbols.cuh>

#include <algorithm>
#include <cstring>

namespace devarray::tools {
namespace {

constexpr std::size_t guard_bytes = 1024;
constexpr std::size_t most_quarantined = std::size_t{256} << 20;

/// A NaN at every width, and unlike the simulator's usual -1, a value that no program computes.
constexpr std::uint32_t poison_word = 0xfff5ffa5;
constexpr std::size_t word = sizeof poison_word;

}  // namespace

std::string region::place_of(const std::byte* address) const {
  const std::string size = " of " + std::to_string(range.size()) + " bytes";
  const std::string whole = (!name.empty()                ? name + ','
                             : kind == region_kind::freed ? "a freed allocation"
                                                          : "an allocation") +
                            size;
  return "at offset " + std::to_string(address - range.data()) + " of " + whole;
}

void region::poison() {
  written.assign(range.size() / word, false);
  auto* const first = const_cast<std::byte*>(range.data());
  for (std::size_t k = 0; k < written.size(); ++k)
    __builtin_memcpy(first + k * word, &poison_word, word);
}

void region::mark_written(const std::byte* address, std::size_t bytes) {
  const auto offset = static_cast<std::size_t>(address - range.data());
  const std::size_t end = std::min((offset + bytes + word - 1) / word, written.size());
  for (std::size_t k = offset / word; k < end; ++k) written[k] = true;
}

bool region::is_unwritten(const std::byte* address, std::size_t bytes) const {
  const auto offset = static_cast<std::size_t>(address - range.data());
  for (std::size_t k = offset / word; k * word < offset + bytes; ++k) {
    if (k >= written.size() || written[k] ||
        __builtin_memcmp(range.data() + k * word, &poison_word, word) != 0)
      return false;
  }
  return true;
}

void* memory_map::allocate(std::size_t bytes) {
  void* all = nullptr;
  if (posix_memalign(&all, 256, bytes + 2 * guard_bytes) != 0) return nullptr;
  std::byte* const memory = static_cast<std::byte*>(all) + guard_bytes;
  sizes_[memory] = bytes;
  return memory;
}

void memory_map::deallocate(void* memory) {
  quarantine_.push_back(memory);
  quarantined_bytes_ += sizes_[memory] + 2 * guard_bytes;
  for (; quarantined_bytes_ > most_quarantined; quarantine_.pop_front()) {
    auto* const oldest = static_cast<std::byte*>(quarantine_.front());
    quarantined_bytes_ -= sizes_.extract(oldest).mapped() + 2 * guard_bytes;
    added_.erase(oldest);
    recent_ = {};
    std::free(oldest - guard_bytes);
  }
}

void memory_map::add(region fresh) {
  const std::byte* const begin = fresh.range.data();
  const std::size_t guard = sizes_.contains(begin) ? guard_bytes : 0;
  fresh.with_guards = {begin - guard, fresh.range.size() + 2 * guard};
  // What a kernel has freed is soon in use again.
  if (const region* old = find_added(begin)) added_.erase(old->range.data());
  added_.erase(added_.lower_bound(begin), added_.lower_bound(begin + fresh.range.size()));
  added_.insert_or_assign(begin, std::move(fresh));
  recent_ = {};
}

void memory_map::mark_freed(const void* memory) {
  const auto found = added_.find(static_cast<const std::byte*>(memory));
  if (found == added_.end()) return;
  found->second.kind = region_kind::freed;
  found->second.written = {};
}

void memory_map::begin_grid(byte_range arguments) {
  recent_ = {};
  segments_.clear();
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* all) {
        for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD) continue;
          const auto* const begin =  // NOLINTNEXTLINE(performance-no-int-to-ptr)
              reinterpret_cast<const std::byte*>(file->dlpi_addr + segment.p_vaddr);
          static_cast<std::vector<region>*>(all)->push_back(
              {{begin, segment.p_memsz},
               (segment.p_flags & PF_W) != 0 ? region_kind::statics : region_kind::constants});
        }
        return 0;
      },
      &segments_);

  host_variables_.clear();
  for (std::size_t offset = 0; offset + sizeof(void*) <= arguments.size();
       offset += sizeof(void*)) {
    const std::byte* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), &arguments[offset], sizeof pointer);
    const region* const target = search(pointer);
    if (target == nullptr || target->kind != region_kind::statics) continue;
    if (!symbols_.contains(pointer)) {
      const simulator::symbol found = simulator::symbol_around(pointer);
      symbols_[pointer] = {{found.begin, found.bytes},
                           region_kind::host_variable,
                           simulator::short_name(found.mangled)};
    }
    host_variables_.push_back(symbols_[pointer]);
  }
}

region& memory_map::add_shared(const simulator::shared_variable& variable) {
  if (shared_count_ == shared_.size()) shared_.push_back({{}, region_kind::shared});
  region& added = shared_[shared_count_++];
  added.range = {variable.data, variable.bytes};
  added.with_guards = variable.with_guards.empty() ? added.range : variable.with_guards;
  added.name = variable.name;
  added.written.assign(variable.bytes / word, false);
  return added;
}

region* memory_map::find_added(const std::byte* address) {
  const auto after = added_.upper_bound(address);
  if (after != added_.begin() && contains(std::prev(after)->second.with_guards, address))
    return &std::prev(after)->second;
  return after != added_.end() && contains(after->second.with_guards, address) ? &after->second
                                                                               : nullptr;
}

region* memory_map::search(const std::byte* address) {
  if (region* const found = find_added(address))
    return recent_[oldest_recent_++ % recent_.size()] = found;
  for (auto* list : {&host_variables_, &segments_}) {
    for (region& each : *list) {
      if (contains(each.range, address)) return &each;
    }
  }
  return nullptr;
}

}  // namespace devarray::tools

#include "races.hpp"

#include <algorithm>

namespace devarray::tools {

race_finder::page& race_finder::page_of(std::uintptr_t address) {
  const std::uintptr_t number = address / page::bytes;
  auto& [cached, found] = recent_[number % recent_.size()];
  if (cached != number) {
    cached = number;
    found = &pages_[number];
    found->cells.resize(page::bytes >> found->cell_bits);
  }
  return *found;
}

void race_finder::on_access(const access& made, bool is_shared) {
  if (made.writes) settle();
  // Volatile shared memory with no fence is the old way to leave out a warp's barrier.
  const bool is_strong =
      made.style == access_style::atomic ||
      (made.style == access_style::is_volatile && (!is_shared || order.block_has_fenced()));
  const stamp now{order.now(),
                  reinterpret_cast<std::uintptr_t>(made.code) << 8 >> 8,
                  made.writes,
                  is_strong,
                  is_strong && made.writes && order.release(),
                  made.style == access_style::atomic};

  const auto first = reinterpret_cast<std::uintptr_t>(made.address);
  for (std::uintptr_t address = first; address < first + made.bytes;) {
    page& home = page_of(address);
    if (home.cell_bits > 0 && (first | made.bytes) % 4 != 0) {
      std::vector<cell> finer(page::bytes);
      for (std::size_t k = 0; k < finer.size(); ++k) finer[k] = home.cells[k >> home.cell_bits];
      home = {std::move(finer), 0};
    }
    visit(home.cells[address % page::bytes >> home.cell_bits], now, made, is_shared);
    address += std::uintptr_t{1} << home.cell_bits;
  }
}

void race_finder::visit(cell& history, stamp now, const access& made, bool is_shared) {
  // Each block has shared memory of its own, though at the same address.
  const auto is_present = [&](const stamp& old) {
    return old.when.time != 0 && (!is_shared || old.when.block() == now.when.block());
  };
  const auto is_unordered = [&](const stamp& old) {
    return is_present(old) && !order.follows(old.when);
  };
  const auto compare = [&](const stamp& old) {
    if (!(old.is_strong && now.is_strong) && is_unordered(old))
      found({old, now, made.address}, made);
  };

  const bool was_released = history.strong_write.releases && is_present(history.strong_write);
  if (now.is_strong && was_released) order.acquire();
  compare(history.write);
  compare(history.strong_write);
  if (!now.writes) {
    // An atomic is a load and then a store, and the load mustn't hide the thread's look before it.
    if (made.style != access_style::atomic)
      history.reads[is_unordered(history.reads[0]) ? 1 : 0] = now;
    return;
  }
  for (const stamp& read : history.reads) {
    compare(read);
    if (now.is_strong && is_present(read) && read.when.thread == now.when.thread)
      reads_before_atomics_.insert(read.site());
  }
  now.releases = now.is_strong && (now.releases || was_released);
  (now.is_strong ? history.strong_write : history.write) = now;
}

void race_finder::found(const race& what, const access& made) {
  const site_pair sites = std::minmax(what.earlier.site(), what.later.site());
  if (known_.contains(sites)) return;
  const stamp& reader = what.later.writes ? what.earlier : what.later;
  const bool is_peek =
      !reader.writes && !reader.is_strong && (what.earlier.is_strong || what.later.is_strong);
  if (made.writes && !is_peek) {
    if (!overwritten_.empty()) return;
    suspect_ = what;
    overwritten_.assign(made.address, made.address + made.bytes);
    return;
  }
  known_.insert(sites);
  if (!is_peek) return report_(describe_(what));
  if (!reads_before_atomics_.contains(reader.site()))
    peeks_.emplace_back(reader.site(), describe_(what));
}

void race_finder::settle_write() {
  const bool has_changed = !std::equal(overwritten_.begin(), overwritten_.end(), suspect_.address);
  overwritten_.clear();
  if (!has_changed) return;
  known_.insert(std::minmax(suspect_.earlier.site(), suspect_.later.site()));
  report_(describe_(suspect_));
}

void race_finder::forget(byte_range range) {
  for (const std::byte& byte : range) {
    const auto address = reinterpret_cast<std::uintptr_t>(&byte);
    page& home = page_of(address);
    home.cells[address % page::bytes >> home.cell_bits] = {};
  }
}

void race_finder::end_grid() {
  for (const auto& [site, text] : peeks_) {
    if (!reads_before_atomics_.contains(site)) report_(text);
  }
  peeks_.clear();
  pages_.clear();
  recent_ = {};
}

}  // namespace devarray::tools

#include "ordering.hpp"

#include <algorithm>
#include <bit>

namespace devarray::tools {

void ordering::begin_grid(unsigned threads_per_block) {
  *this = {};
  threads_per_block_ = threads_per_block;
  now_.time = grid_barrier_ = 1;
}

void ordering::enter_block(std::uint64_t rank) {
  now_.thread = static_cast<std::uint32_t>(rank * moment::most_threads);
  block_ = &blocks_[now_.block()];
  block_->warps.resize((threads_per_block_ + warp_size - 1) / warp_size);
  block_->threads.resize(block_->warps.size() * warp_size);
}

void ordering::warp_barrier(unsigned warp, unsigned lanes) {
  const auto for_each_lane = [lanes](auto visit) {
    for (unsigned rest = lanes; rest != 0; rest &= rest - 1)
      visit(static_cast<unsigned>(std::countr_zero(rest)));
  };
  warp_clock& clock = block_->warps[warp];
  clock.latest = ++now_.time;
  if (!by_block_.empty()) {
    thread_clock* const threads = &block_->threads[warp * warp_size];
    std::uint32_t acquired = 0;
    for_each_lane([&](unsigned lane) { acquired = std::max(acquired, threads[lane].acquired); });
    for_each_lane([&](unsigned lane) { threads[lane].acquired = acquired; });
  }
  if (lanes == ~0U) {
    clock.whole = now_.time;
    return;
  }
  clock.partly.resize(warp_size);
  lane_times seen{};
  for_each_lane([&](unsigned lane) {
    for (unsigned other = 0; other < warp_size; ++other)
      seen[other] = std::max(seen[other], clock.partly[lane][other]);
    seen[lane] = now_.time;
  });
  for_each_lane([&](unsigned lane) { clock.partly[lane] = seen; });
}

void ordering::block_barrier() {
  block_->barrier = ++now_.time;
  if (by_block_.empty()) return;
  const std::uint32_t acquired =
      std::ranges::max(block_->threads, {}, &thread_clock::acquired).acquired;
  for (thread_clock& thread : block_->threads) thread.acquired = acquired;
}

void ordering::fence() {
  block_->threads[now_.rank()].fenced = ++now_.time;
  block_->has_fenced = true;
}

bool ordering::release() {
  if (!block_->has_fenced) return false;
  const auto add = [&](std::vector<handover>& list, std::uint32_t covers) {
    if (list.empty() || list.back().covers < covers) list.push_back({covers, now_.time});
  };
  add(by_thread_[now_.thread], block_->threads[now_.rank()].fenced);
  add(by_warp_[now_.thread / warp_size], block_->warps[now_.rank() / warp_size].latest);
  add(by_block_[now_.block()], block_->barrier);
  return true;
}

bool ordering::follows_otherwise(moment earlier) const {
  if (earlier.thread / warp_size == now_.thread / warp_size) {
    const warp_clock& clock = block_->warps[now_.rank() / warp_size];
    if (earlier.time < clock.whole) return true;
    if (!clock.partly.empty() &&
        earlier.time < clock.partly[now_.thread % warp_size][earlier.thread % warp_size])
      return true;
  }
  const std::uint32_t acquired = block_->threads[now_.rank()].acquired;
  const auto was_handed = [&](const handovers& all, std::uint32_t key) {
    const auto list = all.find(key);
    if (list == all.end()) return false;
    const auto first = std::ranges::upper_bound(list->second, earlier.time, {}, &handover::covers);
    return first != list->second.end() && first->time < acquired;
  };
  return acquired != 0 && (was_handed(by_thread_, earlier.thread) ||
                           was_handed(by_warp_, earlier.thread / warp_size) ||
                           was_handed(by_block_, earlier.block()));
}

}  // namespace devarray::tools

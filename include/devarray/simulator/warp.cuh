// A block's threads, and how a warp's lanes trade values.
#pragma once

#include <devarray/simulator/fiber.cuh>
#include <devarray/simulator/grid.cuh>

#include <array>
#include <concepts>
#include <span>

#pragma GCC visibility push(default)

namespace devarray::simulator {

struct thread_state {
  uint3 index{};
  fiber* host = nullptr;
  bool exited = false;
  unsigned mask = 0;  // Not 0 while it waits in an exchange.
  unsigned source_lane = 0;
  std::uint64_t value = 0;
  warp_result result;
  // As for barriers, but each pair of lanes takes its own turns.
  unsigned turns = 0;
  std::array<char, 2> tokens{};
};

/// If every lane of `mask` has arrived or exited, gives each its result and calls `wake` on it.
template <std::invocable<thread_state&> Wake>
void complete_exchange(std::span<thread_state> warp, unsigned mask, bool reversed,
                       const Wake& wake) {
  unsigned lanes = 0;
  for (unsigned i = 0; i < warp.size(); ++i) {
    if ((mask >> i & 1U) == 0 || warp[i].exited) continue;
    if (warp[i].mask != mask) return;
    lanes |= 1U << i;
  }
  const auto takes_part = [lanes](unsigned i) { return (lanes >> i & 1U) != 0; };
  for (unsigned turn = 0; turn < warp.size(); ++turn) {
    const auto i = static_cast<unsigned>(reversed ? warp.size() - 1 - turn : turn);
    if (!takes_part(i)) continue;
    thread_state& thread = warp[i];
    const unsigned source = thread.source_lane;
    thread.result = {.received = takes_part(source) ? warp[source].value : ~std::uint64_t{0},
                     .lanes = lanes};
    for (unsigned j = 0; j < warp.size(); ++j) {
      if (takes_part(j) && warp[j].value != 0) thread.result.nonzero |= 1U << j;
      if (takes_part(j) && warp[j].value == thread.value) thread.result.equal |= 1U << j;
    }
    thread.mask = 0;
    wake(thread);
  }
}

}  // namespace devarray::simulator

#pragma GCC visibility pop

// A block's threads, and how a warp's lanes trade values.
#pragma once

#include <devarray/simulator/fiber.cuh>
#include <devarray/simulator/grid.cuh>

#include <array>
#include <bit>
#include <concepts>

#pragma GCC visibility push(default)

namespace devarray::simulator {

/// One lane's part in a warp-wide call.
struct warp_call {
  static constexpr int every_lane = -1;

  unsigned mask;
  bool vote = false;
  const void* value = nullptr;
  std::size_t bytes = 0;
  int source = every_lane;
  void* into = nullptr;  ///< Room for the source's value, or for each lane's at its own place.
};

struct warp_result {
  unsigned lanes = 0;  ///< Those that took part.
  unsigned votes = 0;
};

struct thread_state {
  uint3 index{};
  fiber* host = nullptr;
  const warp_call* call = nullptr;  ///< While it waits in one.
  warp_result result;
  std::uint64_t path = 0;  ///< While it waits to converge: a digest of its calls,
  unsigned line = 0;       ///< and the line of the last.
  // For ThreadSanitizer. As for barriers, but each pair of lanes takes its own turns.
  unsigned turns = 0;
  std::array<char, 2> tokens{};
};

/// The fields are sets of lanes.
struct warp_state {
  thread_state* threads = nullptr;
  unsigned live = 0;
  unsigned calling = 0;
  unsigned converging = 0;

  /// If every live lane of `mask` has made the call, gives each its result. Returns those lanes.
  unsigned complete_call(unsigned mask) {
    warp_result result{.lanes = mask & live};
    if ((result.lanes & ~calling) != 0) return 0;
    for (unsigned rest = result.lanes; rest != 0; rest &= rest - 1) {
      const warp_call& call = *threads[first_lane(rest)].call;
      if (call.mask != mask) return 0;
      if (call.vote) result.votes |= 1U << first_lane(rest);
    }
    for (unsigned rest = result.lanes; rest != 0; rest &= rest - 1) {
      threads[first_lane(rest)].result = result;
      deliver(*threads[first_lane(rest)].call, result.lanes);
    }
    calling &= ~result.lanes;
    return result.lanes;
  }

  /// Of the lanes that wait to converge, picks those at one place. The earliest line goes first, so
  /// that lanes inside a branch can catch up with those that went round it.
  unsigned converge() {
    const thread_state* leader = &threads[first_lane(converging)];
    for (unsigned rest = converging; rest != 0; rest &= rest - 1) {
      if (threads[first_lane(rest)].line < leader->line) leader = &threads[first_lane(rest)];
    }
    unsigned lanes = 0;
    for (unsigned rest = converging; rest != 0; rest &= rest - 1) {
      if (threads[first_lane(rest)].path == leader->path) lanes |= 1U << first_lane(rest);
    }
    for (unsigned rest = lanes; rest != 0; rest &= rest - 1) {
      threads[first_lane(rest)].result = {.lanes = lanes};
    }
    converging &= ~lanes;
    return lanes;
  }

  [[gnu::always_inline]] static int first_lane(unsigned lanes) { return __builtin_ctz(lanes); }

 private:
  void deliver(const warp_call& call, unsigned lanes) const {
    if (call.bytes == 0) return;
    const auto receive = [&](int lane, void* into) {
      if ((lanes >> lane & 1U) != 0 && threads[lane].call->bytes == call.bytes) {
        std::memcpy(into, threads[lane].call->value, call.bytes);
      } else {
        std::memset(into, poison_byte, call.bytes);
      }
    };
    if (call.source != warp_call::every_lane) return receive(call.source, call.into);
    for (int lane = 0; lane < warpSize; ++lane) {
      receive(lane, static_cast<std::byte*>(call.into) + lane * call.bytes);
    }
  }
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

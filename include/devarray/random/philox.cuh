// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
// (2011): a keyed bijection on 128-bit counters.
#pragma once

#include <devarray/core/basics.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

struct philox_block {
  std::uint32_t words[4];
};

/// The counter's low half is `step`, and its high half `sequence`.
DEVARRAY_HOST_DEVICE constexpr philox_block philox(std::uint64_t key, std::uint64_t sequence,
                                                   std::uint64_t step) {
  constexpr std::uint64_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
  constexpr std::uint32_t key_steps[] = {0x9E3779B9, 0xBB67AE85};
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  const auto high = [](std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32); };

  philox_block x{{low(step), high(step), low(sequence), high(sequence)}};

  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = multipliers[0] * x.words[0];
    const std::uint64_t second = multipliers[1] * x.words[2];
    x = {{high(second) ^ x.words[1] ^ (low(key) + round * key_steps[0]), low(second),
          high(first) ^ x.words[3] ^ (high(key) + round * key_steps[1]), low(first)}};
  }
  return x;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

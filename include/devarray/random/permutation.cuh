// A random permutation that can be read at any index, with no sort and no table.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/random/philox.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A Feistel network permutes a range of 4^k numbers. Applying it until the result is below `count`
/// permutes those.
class random_permutation {
 public:
  /// A range of at least twice the count, since the network alone gives only even permutations; and
  /// of at least 256, since halves of a bit or two mix slowly.
  random_permutation(std::uint64_t seed, std::uint64_t sequence, index_t count)
      : count_(static_cast<std::uint64_t>(count)),
        half_bits_(std::max(4, (static_cast<int>(std::bit_width(count_)) + 2) / 2)) {
    for (int round = 0; round < rounds; ++round) {
      const philox_block block = philox(seed, sequence, static_cast<std::uint64_t>(round));
      keys_[round] = std::uint64_t{block.words[0]} << 32 | block.words[1];
    }
  }

  __device__ index_t operator()(index_t i) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    auto x = static_cast<std::uint64_t>(i);
    do {
      for (const std::uint64_t key : keys_) {
        const std::uint64_t low = x & mask;
        x = low << half_bits_ | ((x >> half_bits_) ^ (mixed(low + key) & mask));
      }
    } while (x >= count_);
    return static_cast<index_t>(x);
  }

 private:
  static constexpr int rounds = 12;

  /// The finaliser of Steele, Lea and Flood's SplitMix64.
  __device__ static std::uint64_t mixed(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  std::uint64_t count_;
  int half_bits_;
  std::uint64_t keys_[rounds];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

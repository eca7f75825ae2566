#pragma once

#include <devarray/core/basics.cuh>

#include <algorithm>
#include <bit>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int warp_bits = 5;

/// The bits that it takes to number `count` things, or else `most`.
inline int bits_for(index_t count, int most = 62) {
  return std::min(int(std::bit_width(std::uint64_t(std::max<index_t>(count, 1) - 1))), most);
}

/// How a block's threads are arranged. A team of `lanes` threads works on the same outputs; its
/// members are `apart` threads from each other. Both are powers of two.
struct team_layout {
  /// A lane for each of `count` patches, as far as a block has room.
  static team_layout fitting(index_t count, int apart_bits, int block_bits) {
    return {bits_for(count, block_bits - apart_bits), apart_bits};
  }

  [[nodiscard]] DEVARRAY_HOST_DEVICE int lanes() const { return 1 << lane_bits; }
  [[nodiscard]] DEVARRAY_HOST_DEVICE int apart() const { return 1 << apart_bits; }

  [[nodiscard]] DEVARRAY_HOST_DEVICE int lane_of(unsigned thread) const {
    return static_cast<int>(thread >> apart_bits) & (lanes() - 1);
  }
  [[nodiscard]] DEVARRAY_HOST_DEVICE int team_of(unsigned thread) const {
    const auto outer = static_cast<int>(thread >> apart_bits >> lane_bits);
    return outer << apart_bits | (static_cast<int>(thread) & (apart() - 1));
  }

  int lane_bits = 0;
  int apart_bits = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

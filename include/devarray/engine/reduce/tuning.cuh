// The reduction kernel's constants, tuned on an H100.
#pragma once

#include <devarray/engine/loader.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::reduce_tuning {

inline constexpr int block_bits = 8;
inline constexpr int block_size = 1 << block_bits;

/// The fewest that keep memory busy. More would leave more partial results to merge.
inline constexpr int resident_blocks = 4;

/// Large states get more registers, in place of spills.
constexpr int occupancy(std::size_t state_bytes) {
  return state_bytes < 128 ? resident_blocks : state_bytes == 128 ? 3 : 2;
}

/// Past four, each element's accumulator costs more registers than the wider load gains.
template <class... Inputs>
inline constexpr int width = std::min(pack_width<Inputs...>, 4);

/// Packs that a thread loads before it uses one: 64 bytes keep memory busy. More than two packs of
/// several positions each, as a stencil takes, would spill.
template <class... Inputs>
inline constexpr int unroll = static_cast<int>(std::clamp<std::size_t>(
    64 / (width<Inputs...> * (bytes_of<Inputs...> == 0 ? 8 : bytes_of<Inputs...>)), 1,
    (int{is_counted<Inputs>} + ... + 0) > 1 ? 2 : 8));

/// Below this length a thread takes several whole rows, or it would have too little to load.
inline constexpr index_t least_row = 16;

/// With a transposed input, a block's tile is 2^`turned_x_bits` packs wide.
inline constexpr int turned_x_bits = 3;

/// An output is split among blocks until there are this many times the resident blocks, so that the
/// last wave is a small part of the time...
inline constexpr index_t waves = 4;
constexpr index_t most_blocks(index_t multiprocessors) {
  return waves * resident_blocks * multiprocessors;
}

/// ...as long as each block still goes this many times round its loop, or a multiprocessor would
/// have no block.
inline constexpr index_t least_rounds = 8;

}  // namespace devarray::inline DEVARRAY_ABI::detail::reduce_tuning

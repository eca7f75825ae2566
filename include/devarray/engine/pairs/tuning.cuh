// The pairs kernels' constants.
#pragma once

#include <devarray/engine/reduce/tuning.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::pairs_tuning {

inline constexpr int block_size = reduce_tuning::block_size;
inline constexpr int resident_blocks = 2;

/// Rows of a side that a thread reads from shared memory in one access.
inline constexpr int group = 4;

/// Groups that a thread takes on each side. 8 x 8 results read shared memory half as often as 4 x
/// 4, and fit the registers if each is one.
constexpr int groups(std::size_t state_bytes, std::size_t input_bytes) {
  return state_bytes <= 4 && input_bytes <= 16 ? 2 : 1;
}

/// Terms that a block stages at a time, in each of two buffers.
inline constexpr int most_depth = 32;

/// A block is made smaller only if its stages stay this deep.
inline constexpr int least_depth = 16;

/// The most times that a second reduction's blocks fill the chip.
inline constexpr int most_waves = 8;

/// States that a thread of a second reduction loads before it merges one.
inline constexpr int shared_states_at_once = 4;
inline constexpr int global_states_at_once = 12;

/// What a multiprocessor spends, as fitted on an H200 to the tilings of 800 random shapes.
namespace nanoseconds {
inline constexpr double term = 9.5;       ///< For each warp.
inline constexpr double staging = 10.5;   ///< Eight terms of a thread's rows.
inline constexpr double storing = 7.7;    ///< For each warp, and each thread on axis 1.
inline constexpr double sharing = 87;     ///< A thread's states, if terms are shared out.
inline constexpr double finishing = 140;  ///< A warp's part in a second reduction.

// Latencies, which the tiles that run together wait for once.
inline constexpr double wave = 1400;
inline constexpr double term_in_wave = 50;
inline constexpr double stage_in_wave = 8.6;  ///< Of a thread's rows, by a full block.

// If blocks share a second reduction, the last merges their states.
inline constexpr double last_block = 2300;
inline constexpr double merging = 3.8;  ///< A thread's rows from one block, by a full block.

/// The host takes a fraction of this to try every width of tile.
inline constexpr double worth_searching = 20'000;
}  // namespace nanoseconds

/// Two blocks of this size fit on an H100's multiprocessor.
inline constexpr std::size_t most_shared_bytes = 112 * 1024;

inline constexpr int term_unroll = 4;

/// A float sum is carried into a double after about this many terms.
inline constexpr int carry_terms = 128;

/// Sharing out the terms of a few tiles repays the merging of their states from so many terms on.
constexpr index_t least_split_terms(index_t tiles) { return 128 + 2 * tiles; }

/// A second block on a multiprocessor repays the merging of its states if it gets this many terms.
inline constexpr index_t second_block_terms = 256;

/// A formula of the results slows the tile kernel by a few percent. That is more than a map of them
/// takes, if it reads many elements for each.
constexpr bool maps_later(index_t read, index_t results) {
  return read >= 1 << 23 && read / 8 >= results;
}

// A matrix of few pairs leaves most of its tile idle, and below these the reduce schedule is as
// quick.

inline constexpr index_t least_pairs = 32;

/// With more matrices than resident blocks.
inline constexpr index_t least_batched_pairs = 512;

/// With many terms that lie side by side, which the reduce schedule reads best: the pairs, and the
/// terms of all pairs for each multiprocessor.
inline constexpr index_t least_dense_pairs = 176;
inline constexpr index_t least_dense_work = 1 << 16;

/// A block's threads, and the bodies that it stages at a time.
inline constexpr int bodies_block_size = 128;

/// The most components that the kernel takes. Up to `few_components` have a kernel of their own.
inline constexpr int most_components = 8;
inline constexpr int few_components = 3;

/// A thread's own bodies. With one, reading the others from shared memory limits the speed.
template <int Width>
inline constexpr int bodies_in_thread = Width <= few_components ? 2 : 1;

/// Blocks of bodies on a multiprocessor. The streamed side is split to give it so many.
constexpr int bodies_blocks(index_t components) { return components <= few_components ? 8 : 4; }

}  // namespace devarray::inline DEVARRAY_ABI::detail::pairs_tuning

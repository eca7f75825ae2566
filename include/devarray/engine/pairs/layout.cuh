// How the tile kernel's work is dealt out to blocks and threads.
#pragma once

#include <devarray/engine/pairs/tuning.cuh>
#include <devarray/engine/patch.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A block's threads are `threads[0]` along axis 0, by `threads[1]` along axis 1, by `slices` that
/// share the terms of each stage.
struct pairs_layout {
  int threads[2];
  int depth;  ///< Terms in a stage.
  int pitch;  ///< Between groups in shared memory. It is odd, so that neighbours are in other
              ///< banks.
  unsigned buffer_bytes;
  index_t block_terms;  ///< Fewer than all, if blocks share a tile's.
  int slices;
  int slice_depth;
};

/// A launch of the tile kernel.
struct pairs_grid {
  pairs_layout layout{};
  index_t tiles = 0;
  index_t turns = 1;  ///< Tiles whose results a second reduction takes together.
  index_t parts = 1;  ///< Blocks that share those turns, or else a tile's terms.
  int block = pairs_tuning::block_size;
  std::size_t shared_bytes = 0;

  /// On each multiprocessor.
  [[nodiscard]] int resident_blocks() const {
    return pairs_tuning::resident_blocks * pairs_tuning::block_size / block;
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Copies the next terms of a tile's rows into shared memory, and reads them back a group at a time.
#pragma once

#include <devarray/engine/outputs.cuh>
#include <devarray/engine/pairs/layout.cuh>
#include <devarray/kernel/async_copy.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// One term of neighbouring rows.
template <class T>
using row_group = pack<T, pairs_tuning::group>;

/// What one input has of a tile.
struct tile_side {
  int rows;
  int last_row;  ///< The last that exists. Those past it repeat it.
  index_t row_stride;
  index_t term_stride;
};

/// One `thread`'s copies. A full block takes 32 rows by 8 terms at a time, with a warp along
/// whichever lie closer in memory. Neither way has a bank conflict.
template <class T>
__device__ void stage_terms(int thread, row_group<T>* to, const T* first, const tile_side& side,
                            int terms, int pitch) {
  const bool rows_are_dense = side.row_stride == 1;
  const int first_row = rows_are_dense ? thread % 32 : thread / 32 * 4 + thread % 4;
  const int term = rows_are_dense ? thread / 32 : thread / 4 % 8;
  T* place = to[first_row / 4 * pitch + term].values + first_row % 4;
  first += term * side.term_stride;
  const auto copy_rows = [&](int most_terms) {
    DEVARRAY_ROLLED
    for (int row = first_row; row < side.rows; row += 32, place += 32 * pitch) {
      const T* from = first + (row < side.last_row ? row : side.last_row) * side.row_stride;
      DEVARRAY_UNROLL
      for (int k = 0; k < most_terms; k += 8, from += 8 * side.term_stride) {
        if (term + k < terms) copy_async(place + 4 * k, from);
      }
    }
  };
  // With a short inner axis, copies that are skipped would take longer than the arithmetic.
  terms <= 8 ? copy_rows(8) : copy_rows(pairs_tuning::most_depth);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

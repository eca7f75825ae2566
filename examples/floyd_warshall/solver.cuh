// All-pairs shortest distances, in place, for a matrix of any size.
#pragma once

#include "solver/range_checks.cuh"
#include "solver/tiled.cuh"
#include "solver/tuned.cuh"

namespace examples {

struct floyd_warshall_options {
  bool classic = false;  ///< Use the readable kernels on 32 x 32 tiles.
  progress_fn report = {};
};

/// Turns edge weights into shortest distances. An entry is `unreachable<T>` where there is no edge,
/// and afterwards where there is no path. The matrix must be square and contiguous.
///
/// It waits. It throws `negative_cycle` or `distance_overflow`, after which the matrix holds
/// nothing of use. Besides the matrix it takes 1 KiB of device memory for each node, or 2 for
/// 64-bit types.
template <distance_type T>
void floyd_warshall(da::device_array<T, 2>& distances, const floyd_warshall_options& options = {}) {
  const da::index_t n = distances.shape(0);
  if (distances.shape(1) != n || !distances.is_contiguous()) {
    throw da::shape_error("a distance matrix must be square and contiguous, but has shape " +
                          to_text(distances.shape()) + " and strides " +
                          to_text(distances.strides()));
  }
  if (n == 0) return;
  auto diagonal = distances.ravel()({0, da::_, n + 1});
  diagonal(da::_) = minimum(diagonal, T{0});

  const auto weights = entry_range<T>::of(distances);
  if (!weights.is_valid) throw distance_overflow("a weight is NaN, or above unreachable<T>");
  const bool has_negative = weights.least != 0;
  if (has_negative) require_room_for_negatives(weights, n);

  auto cycle = da::full(da::shape<0>(), no_cycle);
  if (options.classic) {
    classic::run_rounds(distances, cycle, has_negative, options.report);
  } else {
    const auto matches_transpose = [&](da::index_t rows) {
      const da::range top(rows);
      return da::all_of(distances(top) == distances.transpose()(top)).item();
    };
    const bool symmetric = matches_transpose(8) && matches_transpose(n);
    if constexpr (sizeof(T) <= 2) {
      tuned::run_rounds<tuned::packed_arithmetic<T>>(distances, cycle, symmetric, options.report);
    } else if (!std::same_as<T, float> || has_negative) {
      tuned::run_rounds<tuned::plain_arithmetic<T>>(distances, cycle, symmetric, options.report);
    } else if constexpr (std::same_as<T, float>) {
      tuned::run_rounds<tuned::nonnegative_float_arithmetic>(distances, cycle, symmetric,
                                                             options.report);
    }
  }

  if (const da::index_t found = cycle.item(); found != no_cycle) throw negative_cycle(found);
  if (!has_negative) return require_unsaturated(distances, weights.greatest);
  if (std::integral<T>) da::launch(restore_unreachable<T>, da::saturate(), distances.ravel());
}

}  // namespace examples

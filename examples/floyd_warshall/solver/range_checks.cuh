// Makes sure that no distance is wrong for want of range.
#pragma once

#include "distance.cuh"

namespace examples {

/// The least and the greatest entry that is a path, and whether any is neither that nor
/// unreachable.
template <distance_type T>
struct entry_range {
  entry_range() = default;
  __device__ explicit entry_range(T entry)
      : least(entry < unreachable<T> ? entry : T{0}),
        greatest(least),
        is_valid(entry <= unreachable<T>) {}

  struct join {
    __device__ entry_range operator()(entry_range a, const entry_range& b) const {
      if (b.least < a.least) a.least = b.least;
      if (b.greatest > a.greatest) a.greatest = b.greatest;
      a.is_valid &= b.is_valid;
      return a;
    }
  };

  /// Waits.
  static entry_range of(const da::device_array<T, 2>& d) {
    return da::reduce(d.ravel(), entry_range(), join()).item();
  }

  T least = 0;
  T greatest = 0;
  bool is_valid = true;
};

/// Negative weights wear an integer `unreachable` down. It stays above half its value, and every
/// path below that, if no path can be longer than this either way. It also keeps floats from
/// -infinity.
template <distance_type T>
inline constexpr T signed_path_limit = std::numeric_limits<T>::max() / 16;

template <distance_type T>
void require_room_for_negatives(const entry_range<T>& weights, da::index_t nodes) {
  const long double heaviest = std::max<long double>(-1.0L * weights.least, weights.greatest);
  if (heaviest * static_cast<long double>(nodes) <= signed_path_limit<T>) return;
  throw distance_overflow("with negative weights this large, a path could overflow the type");
}

template <distance_type T>
__global__ void restore_unreachable(da::view<T> d) {
  for (const da::index_t i : da::grid_stride(d.size())) {
    if (d[i] > unreachable<T> / 2) d[i] = unreachable<T>;
  }
}

/// A distance too long for its type comes out as unreachable. Then some `k` on the way is within
/// one edge of the limit, and reaches a node that `i` doesn't. Each block takes a row `i`.
template <distance_type T>
__global__ void find_saturated(da::view<const T, 2> d, T heaviest, da::view<int, 0> found) {
  const da::view<const T> own = d.row(blockIdx.x);
  const auto any_column = [&](const auto& holds) {
    bool any = false;
    for (da::index_t j = threadIdx.x; j < own.size(); j += blockDim.x) any |= holds(j);
    return __syncthreads_or(any) != 0;
  };
  const auto is_missing = [&](da::index_t j) { return own[j] == unreachable<T>; };
  const auto is_near_limit = [&](da::index_t k) {
    return !is_missing(k) && own[k] + heaviest >= unreachable<T>;
  };
  if (!any_column(is_missing) || !any_column(is_near_limit)) return;

  for (da::index_t k = 0; k < own.size(); ++k) {
    if (!is_near_limit(k)) continue;
    if (any_column([&](da::index_t j) { return is_missing(j) && d(k, j) < unreachable<T>; })) {
      if (threadIdx.x == 0) da::atomic_max(found(), 1);
      return;
    }
  }
}

/// For distances from weights that aren't negative. Waits.
template <distance_type T>
void require_unsaturated(const da::device_array<T, 2>& d, T heaviest) {
  if (heaviest * static_cast<long double>(d.shape(0)) < signed_path_limit<T>) return;
  auto found = da::zeros<int>(da::shape<0>());
  da::launch(find_saturated<T>, {d.shape(0), 256}, d, heaviest, found);
  if (found.item() != 0) throw distance_overflow("a distance is too long for the type");
}

}  // namespace examples

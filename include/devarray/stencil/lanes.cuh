// A row of cells in a warp's registers, of which each lane has a run.
#pragma once

#include <devarray/kernel/words.cuh>
#include <devarray/stencil/unroll.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The `value` of the lane before (-1) or after (1). The lane at the end gets its own.
template <int Direction, class T>
__device__ T from_next_lane(const T& value) {
  const auto shuffle = [](auto word) {
    return Direction < 0 ? __shfl_up_sync(~0U, word, 1) : __shfl_down_sync(~0U, word, 1);
  };
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(shuffle(+value));
  } else {
    unsigned words[words_in<T>];
    store_words(value, [&](int k, unsigned word) { words[k] = shuffle(word); });
    return load_words<T>([&](int k) { return words[k]; });
  }
}

/// Writes a lane's run, and the `Radius` cells on either side of it.
template <int Radius, class T, int Width>
  requires(Radius <= Width)
__device__ void widen(const T (&own)[Width], T* row) {
  unrolled<Width>([&](int j) { row[Radius + j] = own[j]; });
  unrolled<Radius>([&](int j) {
    row[j] = from_next_lane<-1>(own[Width - Radius + j]);
    row[Radius + Width + j] = from_next_lane<1>(own[j]);
  });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

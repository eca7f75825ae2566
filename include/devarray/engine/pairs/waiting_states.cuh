// States that a thread of the tile kernel sets aside while it folds terms.
#pragma once

#include <devarray/engine/reducer.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// They wait in local memory: registers are full, and shared memory would be taken from the cache
/// that feeds the tiles.
template <class Reducer, int Count>
class waiting_states {
 public:
  [[nodiscard]] __device__ typename Reducer::state get(int i) const {
    return load_state<Reducer>([&](int k) { return words_[i * merged_words<Reducer> + k]; });
  }

  __device__ void put(int i, const typename Reducer::state& s) {
    store_state<Reducer>(
        s, [&](int k, unsigned word) { words_[i * merged_words<Reducer> + k] = word; });
  }

  /// It stays a loop, since ptxas moves an array that has only constant indices to registers.
  __device__ void fill(const typename Reducer::state& s) {
    DEVARRAY_UNROLL_BY(4)
    for (int i = 0; i < Count; ++i) put(i, s);
  }

 private:
  volatile unsigned words_[Count * merged_words<Reducer>];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

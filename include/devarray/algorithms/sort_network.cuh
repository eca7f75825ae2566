// A bitonic network that sorts the lines of a block's tile. A line is padded to a power of two, and
// each thread holds a run of it in registers. So a short line stays in one thread, one of up to 512
// in a warp, and only a longer one goes through shared memory between steps.
#pragma once

#include <devarray/kernel/shared.cuh>
#include <devarray/kernel/thread.cuh>
#include <devarray/kernel/words.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int sort_threads = 256;

/// A block's items, in shared memory.
template <class Item>
struct sort_tile {
  static constexpr int run = sizeof(Item) > 8 ? 8 : 16;  // The tile fits in 48 KiB.
  static constexpr int size = sort_threads * run;

  /// A gap after each run keeps the threads' runs in different banks.
  DEVARRAY_HOST_DEVICE static int padded(int place) { return place + int(unsigned(place) / run); }

  __device__ static Item& slot(int place) { return padded_slot(padded(place)); }
  __device__ static Item& padded_slot(int index) {
    __shared__ shared_array<Item, size + sort_threads> slots;
    return slots[index];
  }
};

/// The same, in the registers of its threads.
template <class Item>
class sorting_network {
  static constexpr int run = sort_tile<Item>::run;

 public:
  /// Sorts each aligned `length` of the slots, which is a power of two.
  __device__ void sort(int length) {
    __syncthreads();
    DEVARRAY_UNROLL
    for (int k = 0; k < run; ++k) own_[k] = slot(int(threadIdx.x), k);

    // A merge compares each item with its mirror image, and then halves the distance to 1.
    DEVARRAY_UNROLL
    for (int size = 2; size <= run; size *= 2) {
      if (size > length) break;
      order_in_thread(size - 1);
      halve_in_thread(size / 4);
    }
    for (int threads = 2; threads * run <= length; threads *= 2) {
      order_with<true>(threads - 1, threads / 2);
      for (int distance = threads / 4; distance > 0; distance /= 2)
        order_with<false>(distance, distance);
      halve_in_thread(run / 2);
    }

    post();
    __syncthreads();
  }

 private:
  __device__ static Item& slot(int thread, int k) {
    return sort_tile<Item>::padded_slot(thread * (run + 1) + k);
  }

  __device__ void post() const {
    DEVARRAY_UNROLL
    for (int k = 0; k < run; ++k) slot(int(threadIdx.x), k) = own_[k];
  }

  /// Orders each pair of items whose numbers differ in the bits of `flip`.
  __device__ void order_in_thread(int flip) {
    DEVARRAY_UNROLL
    for (int k = 0; k < run; ++k) {
      if ((k ^ flip) < k) continue;
      const Item a = own_[k];
      const Item b = own_[k ^ flip];
      own_[k] = b < a ? b : a;
      own_[k ^ flip] = b < a ? a : b;
    }
  }

  __device__ void halve_in_thread(int most) {
    DEVARRAY_UNROLL
    for (int distance = run / 2; distance > 0; distance /= 2) {
      if (distance <= most) order_in_thread(distance);
    }
  }

  /// The same for threads. Of a pair, the one with the bit `upper` keeps the larger items.
  template <bool Mirrors>
  __device__ void order_with(int flip, int upper) {
    Item other[run];
    if (flip < warp_size) {
      DEVARRAY_UNROLL
      for (int k = 0; k < run; ++k) {
        other[k] =
            shuffled(own_[k], [&](unsigned word) { return __shfl_xor_sync(~0U, word, flip); });
      }
    } else {
      post();
      __syncthreads();
      DEVARRAY_UNROLL
      for (int k = 0; k < run; ++k) other[k] = slot(int(threadIdx.x) ^ flip, k);
      __syncthreads();
    }
    const bool keeps_larger = (int(threadIdx.x) & upper) != 0;
    DEVARRAY_UNROLL
    for (int k = 0; k < run; ++k) {
      const Item& theirs = other[Mirrors ? run - 1 - k : k];
      if ((theirs < own_[k]) != keeps_larger) own_[k] = theirs;
    }
  }

  Item own_[run];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

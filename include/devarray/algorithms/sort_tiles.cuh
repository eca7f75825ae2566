// Sorts lines that fit in a block, by a bitonic network. A line is padded to a power of two, and
// each thread holds a run of it in registers. So a short line stays in one thread, one of up to 512
// in a warp, and only a longer one goes through shared memory between steps.
#pragma once

#include <devarray/algorithms/lines.cuh>
#include <devarray/algorithms/sort_key.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int sort_threads = 256;

/// A block's items, in the registers of its threads.
template <class Item>
class sorting_network {
 public:
  static constexpr int run = sizeof(Item) > 8 ? 8 : 16;  // The tile fits in 48 KiB.
  static constexpr int tile = sort_threads * run;

  /// A gap after each run keeps the threads' runs in different banks.
  __device__ static Item& slot(int place) {
    __shared__ shared_array<Item, tile + sort_threads> slots;
    return slots[place + place / run];
  }

  /// Sorts each aligned `length` of the slots, which is a power of two.
  __device__ void sort(int length) {
    __syncthreads();
    DEVARRAY_UNROLL
    for (int k = 0; k < run; ++k) own_[k] = slot(first() + k);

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
  __device__ static int first() { return int(threadIdx.x) * run; }

  __device__ void post() const {
    DEVARRAY_UNROLL
    for (int k = 0; k < run; ++k) slot(first() + k) = own_[k];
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
      for (int k = 0; k < run; ++k) other[k] = slot((int(threadIdx.x) ^ flip) * run + k);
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

template <class T, bool GivesPlaces, class Key = typename sort_keys<T>::key>
using network_for = sorting_network<std::conditional_t<GivesPlaces, placed_key<Key>, Key>>;

/// Calls `visit(line, j, slot)` for this thread's share of a tile. Neighbouring threads go along
/// the axis on which the array's elements are closer.
template <int Tile, class Element, std::invocable<int, int, int> Visit>
__device__ void for_each_in_tile(const strided_view<Element, 2>& array, int length_bits,
                                 const Visit& visit) {
  const int lines = Tile >> length_bits;
  const bool goes_across = std::abs(array.strides()[0]) < std::abs(array.strides()[1]);
  DEVARRAY_UNROLL
  for (int k = 0; k < Tile / sort_threads; ++k) {
    const int n = k * sort_threads + int(threadIdx.x);
    const int line = goes_across ? n & (lines - 1) : n >> length_bits;
    const int j = goes_across ? (n << length_bits) / Tile : n & ((1 << length_bits) - 1);
    visit(line, j, (line << length_bits) + j);
  }
}

/// A key doesn't tell -0 from 0, or one NaN from another. A warp writes those that have
/// `shared_key` into the sorted line as they were, and in their order.
template <class T>
__device__ void restore_equals(strided_view<const T> from, sort_keys<T> key_of,
                               typename sort_keys<T>::key shared_key, strided_view<T> sorted) {
  const int lane = int(threadIdx.x) % warp_size;
  int before = 0;
  for (index_t j = lane; j < from.size(); j += warp_size)
    before += key_of(from[j]) < shared_key ? 1 : 0;
  int next = warp_sum(before);
  for (index_t j = lane; j - lane < from.size(); j += warp_size) {
    const bool is_one = j < from.size() && key_of(from[j]) == shared_key;
    const unsigned found = __ballot_sync(~0U, is_one);
    if (is_one) sorted[next + __popc(found & ((1U << lane) - 1))] = from[j];
    next += __popc(found);
  }
}

/// Writes each line's sorted elements, or the places that they came from.
template <class T, class Out, bool GivesPlaces>
__global__ void __launch_bounds__(sort_threads)
    sort_tiles_kernel(strided_view<const T, 2> in, sort_keys<T> key_of, int length_bits,
                      strided_view<Out, 2> out) {
  using network = network_for<T, GivesPlaces>;
  const int lines = network::tile >> length_bits;
  for (index_t top = index_t{blockIdx.x} * lines; top < in.shape(0);
       top += index_t{gridDim.x} * lines) {
    bool key_loses_bits = false;
    for_each_in_tile<network::tile>(in, length_bits, [&](int line, int j, int slot) {
      const bool is_inside = top + line < in.shape(0) && j < in.shape(1);
      const T value = is_inside ? in(top + line, j) : T();
      const auto key = is_inside ? key_of(value) : highest<typename sort_keys<T>::key>;
      if constexpr (GivesPlaces) {
        network::slot(slot) = {std::uint32_t(j), key};
      } else {
        network::slot(slot) = key;
        key_loses_bits |= real_float<T> && is_inside &&
                          copy_bits<bits_t<T>>(key_of.value_of(key)) != copy_bits<bits_t<T>>(value);
      }
    });

    network().sort(1 << length_bits);

    for_each_in_tile<network::tile>(out, length_bits, [&](int line, int j, int slot) {
      if (top + line >= out.shape(0) || j >= out.shape(1)) return;
      if constexpr (GivesPlaces) {
        out(top + line, j) = network::slot(slot).place;
      } else {
        out(top + line, j) = key_of.value_of(network::slot(slot));
      }
    });

    [[maybe_unused]] const bool needs_restoring = __syncthreads_or(key_loses_bits) != 0;
    if constexpr (!GivesPlaces && real_float<T>) {
      for (int line = int(threadIdx.x) / warp_size;
           needs_restoring && line < lines && top + line < in.shape(0);
           line += sort_threads / warp_size) {
        restore_equals(in.row(top + line), key_of, key_of(T()), out.row(top + line));
        restore_equals(in.row(top + line), key_of, key_of(convert<T>(NAN)), out.row(top + line));
      }
    }
  }
}

/// The lines of `in` fit a tile. Those of places may be shorter, and get the first few.
template <bool GivesPlaces, class T, class Out>
void sort_in_tiles(const lines<const T>& in, bool descending, lines<Out>& out,
                   const call_site& where) {
  const auto length_bits = static_cast<int>(std::bit_width(std::uint64_t(in.shape(1) - 1)));
  const index_t tiles =
      ceil_div<index_t>(in.shape(0), network_for<T, GivesPlaces>::tile >> length_bits);
  launch(sort_tiles_kernel<T, Out, GivesPlaces>, block_for_each(tiles, sort_threads, where), in,
         sort_keys<T>(descending), length_bits, out);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

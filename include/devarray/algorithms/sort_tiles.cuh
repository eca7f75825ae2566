// Sorts lines that fit in a block, by a bitonic network. A line is padded to a power of two, and
// each thread holds a run of it in registers. So a short line stays in one thread, one of up to 512
// in a warp, and only a longer one goes through shared memory between steps.
#pragma once

#include <devarray/algorithms/lines.cuh>
#include <devarray/algorithms/sort_key.cuh>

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

template <class T, bool GivesPlaces, class Key = typename sort_keys<T>::key>
using sorted_item = std::conditional_t<GivesPlaces, placed_key<Key>, Key>;

template <class T, bool GivesPlaces>
inline constexpr int sort_tile_size = sort_tile<sorted_item<T, GivesPlaces>>::size;

/// An item as it is, or else its place.
template <class Out, class Item>
__device__ Out as_output(const Item& item) {
  if constexpr (std::same_as<Out, Item>) {
    return item;
  } else {
    return item.place;
  }
}

/// Takes a block through its tile of an array, with neighbouring threads along the axis on which
/// the elements are closer. An element's number has some bits from its thread and the rest from the
/// turn, so all that follows from it is a sum of two parts, and the host works out the turns'.
template <class Item>
class sort_walk {
  using tile = sort_tile<Item>;

 public:
  sort_walk(const indices<2>& strides, int length_bits)
      : length_bits_(length_bits),
        line_bits_(std::countr_zero(unsigned{tile::size}) - length_bits),
        goes_across_(std::abs(strides[0]) < std::abs(strides[1])) {
    for (int k = 0; k < tile::run; ++k) turns_[k] = spot_of(k * sort_threads, strides);
  }

  /// Calls `visit(is_inside, element, j, slot)` for this thread's share of the tile at `top, left`.
  template <class Element, std::invocable<bool, Element*, int, Item&> Visit>
  __device__ void operator()(const strided_view<Element, 2>& array, index_t top, int left,
                             const Visit& visit) const {
    const spot own = spot_of(int(threadIdx.x), array.strides());
    const int lines = int(minimum_fn()(array.shape(0) - top, index_t{tile::size})) - own.line;
    const int length = int(array.shape(1)) - left - own.j;
    Element* const first =
        array.data() + strided_offset(indices<2>(top, left), array.strides()) + own.offset;
    DEVARRAY_UNROLL
    for (const spot& turn : turns_) {
      visit(turn.line < lines && turn.j < length, first + turn.offset, left + own.j + turn.j,
            tile::padded_slot(own.slot + turn.slot));
    }
  }

 private:
  struct spot {
    int line;
    int j;
    int slot;
    index_t offset;
  };

  [[nodiscard]] DEVARRAY_HOST_DEVICE spot spot_of(int n, const indices<2>& strides) const {
    const int line = goes_across_ ? n & ((1 << line_bits_) - 1) : n >> length_bits_;
    const int j = goes_across_ ? n >> line_bits_ : n & ((1 << length_bits_) - 1);
    return {line, j, tile::padded((line << length_bits_) + j), line * strides[0] + j * strides[1]};
  }

  int length_bits_;
  int line_bits_;
  bool goes_across_;
  spot turns_[tile::run];
};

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

/// Sorts each line, or each tile of a longer one. `out` takes elements, or with `GivesPlaces` items
/// or their places.
template <class T, class Out, bool GivesPlaces, class Item = sorted_item<T, GivesPlaces>>
__global__ void __launch_bounds__(sort_threads)
    sort_tiles_kernel(strided_view<const T, 2> in, sort_walk<Item> read, sort_keys<T> key_of,
                      int length_bits, unsigned bands, strided_view<Out, 2> out,
                      sort_walk<Item> write) {
  constexpr int tile = sort_tile<Item>::size;
  const int lines = tile >> length_bits;
  const index_t top = index_t{blockIdx.x % bands} * lines;
  const int left = int(blockIdx.x / bands) * tile;

  bool key_loses_bits = false;
  read(in, top, left, [&](bool is_inside, const T* element, int j, Item& slot) {
    const T value = is_inside ? *element : T();
    const auto key = is_inside ? key_of(value) : highest<typename sort_keys<T>::key>;
    if constexpr (GivesPlaces) {
      slot = {std::uint32_t(j), key};
    } else {
      slot = key;
      key_loses_bits |= sort_keys<T>::may_lose_bits(value);
    }
  });

  sorting_network<Item>().sort(1 << length_bits);

  write(out, top, left, [&](bool is_inside, Out* element, int /*j*/, const Item& slot) {
    if constexpr (GivesPlaces) {
      if (is_inside) *element = as_output<Out>(slot);
    } else {
      if (is_inside) *element = key_of.value_of(slot);
    }
  });

  if constexpr (!GivesPlaces && real_float<T>) {
    if (__syncthreads_or(key_loses_bits) == 0) return;
    const index_t length = minimum_fn()(in.shape(1) - left, index_t{tile});
    for (index_t line = top + int(threadIdx.x) / warp_size;
         line < top + lines && line < in.shape(0); line += sort_threads / warp_size) {
      const strided_view<const T> from(&in(line, left), length, in.strides()[1]);
      const strided_view<T> sorted(&out(line, left), length, out.strides()[1]);
      restore_equals(from, key_of, key_of(T()), sorted);
      restore_equals(from, key_of, key_of(convert<T>(NAN)), sorted);
    }
  }
}

/// Lines of places may be shorter than those of `in`, and get the first few.
template <bool GivesPlaces, class T, class Out>
void sort_in_tiles(const lines<const T>& in, bool descending, lines<Out>& out,
                   const call_site& where) {
  using walk = sort_walk<sorted_item<T, GivesPlaces>>;
  constexpr index_t tile = sort_tile_size<T, GivesPlaces>;
  const auto [count, length] = in.shape();
  const auto length_bits =
      static_cast<int>(std::bit_width(std::uint64_t(std::min(length, tile) - 1)));
  const index_t bands = ceil_div(count, tile >> length_bits);
  launch(sort_tiles_kernel<T, Out, GivesPlaces>,
         {.grid = bands * ceil_div(length, tile), .block = sort_threads, .where = where}, in,
         walk(in.strides(), length_bits), sort_keys<T>(descending), length_bits,
         static_cast<unsigned>(bands), out, walk(out.strides(), length_bits));
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

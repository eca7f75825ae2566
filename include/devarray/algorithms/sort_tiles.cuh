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

/// Takes a block through its tile of a matrix, with neighbouring threads along the axis on which
/// the elements are closer. An element's number has some bits from its thread and the rest from the
/// turn, so all that follows from it is a sum of two parts, and the host works out the turns'.
template <class Item, class Step>
class sort_walk {
  using tile = sort_tile<Item>;

  struct spot {
    int line;
    int j;
    int slot;
    Step offset;
  };

 public:
  sort_walk(const Step& line_step, const Step& j_step, bool goes_across, int length_bits)
      : line_step_(line_step),
        j_step_(j_step),
        length_bits_(length_bits),
        line_bits_(std::countr_zero(unsigned{tile::size}) - length_bits),
        goes_across_(goes_across) {
    for (int k = 0; k < tile::run; ++k) turns_[k] = spot_of(k * sort_threads);
  }

  /// One thread's elements, by turn.
  template <class Place>
  struct share {
    [[nodiscard]] __device__ bool has(int k) const {
      return turns[k].line < lines && turns[k].j < length;
    }
    [[nodiscard]] __device__ Place place(int k) const { return first + turns[k].offset; }
    [[nodiscard]] __device__ int j(int k) const { return first_j + turns[k].j; }
    [[nodiscard]] __device__ Item& slot(int k) const {
      return tile::padded_slot(first_slot + turns[k].slot);
    }

    /// Calls `visit(element, slot)` for those that exist. If the last does, all do.
    template <class Visit>
    __device__ void for_each(const Visit& visit) const {
      if (has(tile::run - 1)) {
        DEVARRAY_UNROLL
        for (int k = 0; k < tile::run; ++k) visit(*place(k), slot(k));
      } else if (has(0)) {
        DEVARRAY_UNROLL
        for (int k = 0; k < tile::run - 1; ++k) {
          if (has(k)) visit(*place(k), slot(k));
        }
      }
    }

    const spot* turns;
    Place first;
    int first_j;
    int first_slot;
    int lines;
    int length;
  };

  /// This thread's, of the tile at `top, left` in a matrix that starts at `origin`.
  template <class Place>
  [[nodiscard]] __device__ share<Place> share_of(const Place& origin, const shape<2>& extents,
                                                 index_t top, int left) const {
    const spot own = spot_of(int(threadIdx.x));
    return {turns_,
            origin + (top * line_step_ + left * j_step_ + own.offset),
            left + own.j,
            own.slot,
            int(minimum_fn()(extents[0] - top, index_t{tile::size})) - own.line,
            int(extents[1]) - left - own.j};
  }

 private:
  [[nodiscard]] DEVARRAY_HOST_DEVICE spot spot_of(int n) const {
    const int line = goes_across_ ? n & ((1 << line_bits_) - 1) : n >> length_bits_;
    const int j = goes_across_ ? n >> line_bits_ : n & ((1 << length_bits_) - 1);
    return {line, j, tile::padded((line << length_bits_) + j), line * line_step_ + j * j_step_};
  }

  Step line_step_;
  Step j_step_;
  int length_bits_;
  int line_bits_;
  bool goes_across_;
  spot turns_[tile::run];
};

/// A key doesn't tell -0 from 0, or one NaN from another. A warp finds those that have `shared_key`
/// in the unsorted line, and puts their exact keys in order in the sorted one, from slot `first`
/// on.
template <class T, class Key = typename sort_keys<T>::key>
__device__ void restore_equals(strided_view<const T> from, sort_keys<T> key_of,
                               std::type_identity_t<Key> shared_key, int first) {
  const int lane = int(threadIdx.x) % warp_size;
  int before = 0;
  for (index_t j = lane; j < from.size(); j += warp_size)
    before += key_of(from[j]) < shared_key ? 1 : 0;
  int next = first + warp_sum(before);
  for (index_t j = lane; j - lane < from.size(); j += warp_size) {
    const bool is_one = j < from.size() && key_of(from[j]) == shared_key;
    const unsigned found = __ballot_sync(~0U, is_one);
    if (is_one)
      sort_tile<Key>::slot(next + __popc(found & ((1U << lane) - 1))) = key_of.exact(from[j]);
    next += __popc(found);
  }
}

/// Sorts each line, or each tile of a longer one, and reads each element once. `out` takes
/// elements, or with `GivesPlaces` items or their places.
template <class In, class Out, bool GivesPlaces, class T = typename In::value_type,
          class Item = sorted_item<T, GivesPlaces>>
__global__ void __launch_bounds__(sort_threads, sizeof(Item) > 4 ? 3
                                                : In::is_plain   ? 6
                                                                 : 4)
    sort_tiles_kernel(In in, sort_walk<Item, typename In::place> read, sort_keys<T> key_of,
                      int length_bits, unsigned bands, strided_view<Out, 2> out,
                      sort_walk<Item, index_t> write) {
  using tile = sort_tile<Item>;
  const int lines = tile::size >> length_bits;
  const index_t top = index_t{blockIdx.x % bands} * lines;
  const int left = int(blockIdx.x / bands) * tile::size;
  const auto for_each_output = [&](const auto& visit) {
    write.share_of(out.data(), out.shape(), top, left).for_each(visit);
  };

  [[maybe_unused]] bool loses_bits = false;
  const auto from = read.share_of(typename In::place(), in.shape(), top, left);
  in.template read<tile::run>(
      [&](int k) { return from.has(k); }, [&](int k) { return from.place(k); },
      [&](int k, T value) {
        constexpr auto last = highest<typename sort_keys<T>::key>;
        if constexpr (GivesPlaces) {
          from.slot(k) = {std::uint32_t(from.j(k)), from.has(k) ? key_of(value) : last};
        } else {
          from.slot(k) = from.has(k) ? key_of.exact(value) : last;
          loses_bits |= sort_keys<T>::may_lose_bits(value);
        }
      });

  // With a NaN or a -0 in the tile, the output holds the unsorted elements meanwhile.
  constexpr bool may_lose_bits = !GivesPlaces && real_float<T>;
  if constexpr (may_lose_bits) {
    loses_bits = __syncthreads_or(loses_bits) != 0;
    if (loses_bits)
      for_each_output(
          [&](T& element, Item& slot) { slot = key_of(element = key_of.value_of(slot)); });
  }

  sorting_network<Item>().sort(1 << length_bits);

  if constexpr (may_lose_bits) {
    if (loses_bits) {
      const index_t length = minimum_fn()(out.shape(1) - left, index_t{tile::size});
      for (int line = int(threadIdx.x) / warp_size; line < lines && top + line < out.shape(0);
           line += sort_threads / warp_size) {
        const strided_view<const T> unsorted(&out(top + line, left), length, out.strides()[1]);
        restore_equals(unsorted, key_of, key_of(T()), line << length_bits);
        restore_equals(unsorted, key_of, key_of(convert<T>(NAN)), line << length_bits);
      }
      __syncthreads();
    }
  }

  if constexpr (GivesPlaces) {
    for_each_output([&](Out& element, const Item& slot) { element = as_output<Out>(slot); });
  } else {
    for_each_output([&](Out& element, const Item& slot) { element = key_of.value_of(slot); });
  }
}

/// Lines of places may be shorter than those of `in`, and get the first few.
template <bool GivesPlaces, feeding Feed, class Out>
void sort_in_tiles(const Feed& in, bool descending, lines<Out>& out, const call_site& where) {
  using T = typename Feed::value_type;
  using item = sorted_item<T, GivesPlaces>;
  constexpr index_t tile = sort_tile<item>::size;
  const auto [count, length] = in.shape();
  const auto length_bits =
      static_cast<int>(std::bit_width(std::uint64_t(std::min(length, tile) - 1)));
  const index_t bands = ceil_div(count, tile >> length_bits);
  const auto [line_stride, j_stride] = out.strides();
  launch(sort_tiles_kernel<typename Feed::view_type, Out, GivesPlaces>,
         {.grid = bands * ceil_div(length, tile), .block = sort_threads, .where = where}, in,
         sort_walk<item, typename Feed::place>(in.step(0), in.step(1),
                                               in.bytes_along(0) < in.bytes_along(1), length_bits),
         sort_keys<T>(descending), length_bits, static_cast<unsigned>(bands), out,
         sort_walk<item, index_t>(line_stride, j_stride, line_stride < j_stride, length_bits));
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

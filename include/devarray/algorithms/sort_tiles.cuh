// The kernel that sorts lines which fit in a block, or each tile of longer ones.
#pragma once

#include <devarray/algorithms/lines.cuh>
#include <devarray/algorithms/sort_key.cuh>
#include <devarray/algorithms/sort_walk.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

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
        // Padding goes last. With a branch here, ptxas waits for each load before the next.
        const auto padding = from.has(k) ? 0 : highest<typename sort_keys<T>::key>;
        if constexpr (GivesPlaces) {
          from.slot(k) = {std::uint32_t(from.j(k)), key_of(value) | padding};
        } else {
          from.slot(k) = key_of.exact(value) | padding;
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

// Sorts lines that are longer than a tile. Each tile is sorted, and then each pass merges pairs of
// neighbouring runs, a tile of the result to a block (Green, McColl and Bader's merge path, 2012).
#pragma once

#include <devarray/algorithms/ordering.cuh>
#include <devarray/algorithms/sort_tiles.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// What a merge compares: an element's key, or a key and its place as they are.
template <class T>
struct merge_key_fn {
  __device__ auto operator()(T value) const { return key_of(value); }

  template <class Key>
  __device__ placed_key<Key> operator()(const placed_key<Key>& item) const {
    return item;
  }

  sort_keys<T> key_of;
};

/// How many of the first `count` of a stable merge come from `left`.
template <std::invocable<int> Left, std::invocable<int> Right>
__device__ int taken_from_left(int count, int left_size, int right_size, const Left& left,
                               const Right& right) {
  const int least = maximum_fn()(count - right_size, 0);
  const auto is_taken = [&](int i) { return !(right(count - 1 - least - i) < left(least + i)); };
  return least + partition_point(minimum_fn()(count, left_size) - least, is_taken);
}

/// The two runs of a line that hold place `j`.
struct run_pair {
  __device__ run_pair(int j, int run, int length)
      : first(j & -(2 * run)),
        middle(minimum_fn()(first + run, length)),
        end(minimum_fn()(middle + run, length)) {}

  int first;
  int middle;
  int end;
};

/// For each tile of the result, how much of its left run the tiles before it have taken.
template <class T, class Item>
__global__ void split_merges_kernel(view<const Item, 2> in, merge_key_fn<T> key_of, int run,
                                    view<int, 2> splits) {
  for (const auto [line, piece] : grid_stride(splits.shape())) {
    const auto items = in.row(line);
    const int j = int(piece) * sort_tile<Item>::size;
    const run_pair runs(j, run, int(items.size()));
    splits(line, piece) = taken_from_left(
        j - runs.first, runs.middle - runs.first, runs.end - runs.middle,
        [&](int i) { return key_of(items[runs.first + i]); },
        [&](int i) { return key_of(items[runs.middle + i]); });
  }
}

/// Merges the tile's first `left_size` slots with the rest of its `size`, in place.
template <class Item, class T>
__device__ void merge_slots(int left_size, int size, const merge_key_fn<T>& key_of) {
  using tile = sort_tile<Item>;
  // A side that has run out reads some other slot, and is never chosen.
  const auto item_at = [&](int place) { return tile::slot(minimum_fn()(place, size - 1)); };
  const int first = minimum_fn()(int(threadIdx.x) * tile::run, size);
  int left = taken_from_left(
      first, left_size, size - left_size, [&](int i) { return key_of(tile::slot(i)); },
      [&](int i) { return key_of(tile::slot(left_size + i)); });
  int right = left_size + first - left;

  Item merged[tile::run];
  Item a = item_at(left);
  Item b = item_at(right);
  auto a_key = key_of(a);
  auto b_key = key_of(b);
  DEVARRAY_UNROLL
  for (int k = 0; k < tile::run; ++k) {
    const bool takes_right = right < size && (left >= left_size || b_key < a_key);
    merged[k] = takes_right ? b : a;
    const Item next = item_at(takes_right ? ++right : ++left);
    const auto next_key = key_of(next);
    if (takes_right) {
      b = next;
      b_key = next_key;
    } else {
      a = next;
      a_key = next_key;
    }
  }
  __syncthreads();
  DEVARRAY_UNROLL
  for (int k = 0; k < tile::run; ++k) tile::slot(int(threadIdx.x) * tile::run + k) = merged[k];
}

/// `out` takes items, or their places. Its lines may be shorter.
template <class T, class Item, class Out>
__global__ void __launch_bounds__(sort_threads)
    merge_kernel(view<const Item, 2> in, merge_key_fn<T> key_of, int run, view<const int, 2> splits,
                 strided_view<Out, 2> out) {
  using tile = sort_tile<Item>;
  const unsigned line = blockIdx.x % unsigned(in.shape(0));
  const int piece = int(blockIdx.x / unsigned(in.shape(0)));
  const int j = piece * tile::size;
  const run_pair runs(j, run, int(in.shape(1)));
  const int size = minimum_fn()(runs.end - j, int{tile::size});
  const int taken = splits(line, piece);
  const int left_size =
      (j + size < runs.end ? splits(line, piece + 1) : runs.middle - runs.first) - taken;
  const int left = runs.first + taken;
  const int right = runs.middle + (j - runs.first - taken);

  const auto items = in.row(line);
  const int rank = int(threadIdx.x);
  DEVARRAY_UNROLL
  for (int k = 0; k < tile::run; ++k) {
    const int n = minimum_fn()(k * sort_threads + rank, size - 1);
    tile::slot(k * sort_threads + rank) = items[n < left_size ? left + n : right + n - left_size];
  }
  __syncthreads();
  merge_slots<Item>(left_size, size, key_of);
  __syncthreads();

  const auto sorted = out.row(line);
  DEVARRAY_UNROLL
  for (int k = 0; k < tile::run; ++k) {
    const int n = k * sort_threads + rank;
    if (j + n < int(sorted.size())) sorted[j + n] = as_output<Out>(tile::slot(n));
  }
}

/// Past this length a radix sort of each line takes fewer passes.
inline constexpr index_t longest_merged_line = 1 << 20;

template <bool GivesPlaces, feeding Feed, class Out>
void sort_by_merges(const Feed& in, bool descending, lines<Out>& out, const call_site& where) {
  using T = typename Feed::value_type;
  using item = std::conditional_t<GivesPlaces, sorted_item<T, true>, T>;
  constexpr int tile = sort_tile<item>::size;
  const merge_key_fn<T> key_of{sort_keys<T>(descending)};
  const index_t count = in.shape()[0];
  const index_t length = in.shape()[1];
  lines<item> sides[]{lines<item>(in.shape(), where),
                      lines<item>({length > 2 * tile ? count : 0, length}, where)};
  lines<int> splits({count, ceil_div<index_t>(length, tile)}, where);
  const auto merge = [&]<class To>(int run, const lines<item>& runs, lines<To>& to) {
    launch(split_merges_kernel<T, item>, saturate(where), runs, key_of, run, splits);
    const index_t tiles = count * ceil_div<index_t>(to.shape(1), tile);
    launch(merge_kernel<T, item, To>, {.grid = tiles, .block = sort_threads, .where = where}, runs,
           key_of, run, splits, to);
  };

  sort_in_tiles<GivesPlaces>(in, descending, sides[0], where);
  int pass = 0;
  for (; 2 * tile << pass < length; ++pass)
    merge(tile << pass, sides[pass % 2], sides[1 - pass % 2]);
  merge(tile << pass, sides[pass % 2], out);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#pragma once

#include <devarray/algorithms/sorting.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

// For a few of many, a warp takes a piece of a line. To pick k, it finds the k-th best of its
// lanes' bests, which rules out nearly all of the rest, and picks from what is left one at a time.
// The pieces' picks then compete in the same way.

inline constexpr int piece_run = 32;
inline constexpr int piece_length = piece_run * warp_size;
inline constexpr int most_picks = 32;
inline constexpr int pick_threads = 128;

struct lesser_fn {
  template <class Item>
  __device__ Item operator()(const Item& a, const Item& b) const {
    return b < a ? b : a;
  }
};

/// The lane's elements that may be among the warp's `count` least keys, as a bit for each. The lane
/// has `present` of them.
template <std::invocable<int> ItemAt>
__device__ unsigned contenders(const ItemAt& item_at, int present, int count) {
  using key = decltype(item_at(0).key);
  key keys[piece_run];
  key least = highest<key>;
  DEVARRAY_UNROLL
  for (int k = 0; k < piece_run; ++k) {
    keys[k] = k < present ? item_at(k).key : highest<key>;
    least = minimum_fn()(least, keys[k]);
  }
  int lesser_lanes = 0;
  DEVARRAY_UNROLL
  for (int lane = 0; lane < warp_size; ++lane)
    lesser_lanes += warp_lanes<true>().from(lane, least) < least ? 1 : 0;
  const key bound = warp_max(lesser_lanes < count ? least : key{0});

  unsigned found = 0;
  DEVARRAY_UNROLL
  for (int k = 0; k < piece_run; ++k) found |= keys[k] <= bound ? 1U << k : 0;
  return present < piece_run ? found & ~(~0U << present) : found;
}

/// `Element` is `T`, or in later rounds what this writes. `picks` has axes (line, piece, rank).
template <class T, class Element, class Item = placed_key<typename sort_keys<T>::key>>
__global__ void __launch_bounds__(pick_threads)
    pick_kernel(strided_view<const Element, 2> in, sort_keys<T> key_of,
                divisor<std::uint64_t> pieces, view<Item, 3> picks) {
  const index_t n = grid_thread_rank() / warp_size;
  const auto line = static_cast<index_t>(pieces.quotient(std::uint64_t(n)));
  if (line >= in.shape(0)) return;
  const index_t piece = n - line * index_t(pieces.value);
  const int lane = int(threadIdx.x) % warp_size;
  const index_t first = piece * piece_length + lane;
  const Element* const own = in.data() + line * in.strides()[0] + first * in.strides()[1];
  const auto item_at = [&, step = warp_size * in.strides()[1]](int k) -> Item {
    if constexpr (std::same_as<Element, Item>) {
      return own[k * step];
    } else {
      return {std::uint32_t(first + k * warp_size), key_of(own[k * step])};
    }
  };

  const int count = int(picks.shape(2));
  const index_t present = (in.shape(1) - first + warp_size - 1) / warp_size;
  unsigned left = contenders(item_at, int(minimum_fn()(present, index_t{piece_run})), count);
  const auto take_best = [&] {
    Item best = Item::last();
    unsigned taken = 0;
    for (unsigned rest = left; rest != 0; rest &= rest - 1) {
      if (const Item item = item_at(__ffs(int(rest)) - 1); item < best) {
        best = item;
        taken = rest & -rest;
      }
    }
    left ^= taken;
    return best;
  };

  Item best = take_best();
  for (int rank = 0; rank < count; ++rank) {
    const Item picked = warp_reduce(best, lesser_fn());
    if (lane == 0) picks(line, piece, rank) = picked;
    if (picked.place == best.place) best = take_best();
  }
}

struct place_of_pick_fn {
  template <class Item>
  __device__ void operator()(index_t line, index_t rank, strided_view<const Item, 3> picks,
                             strided_view<index_t, 2> out) const {
    out(line, rank) = picks(line, 0, rank).place;
  }
};

template <class T, class Element>
void pick_largest(const lines<const Element>& in, lines<index_t>& out, const call_site& where) {
  using item = placed_key<typename sort_keys<T>::key>;
  const index_t pieces = ceil_div<index_t>(in.shape(1), piece_length);
  device_array<item, 3> picks({in.shape(0), pieces, out.shape(1)}, where);
  const index_t blocks = ceil_div<index_t>(in.shape(0) * pieces, pick_threads / warp_size);
  launch(pick_kernel<T, Element>, {.grid = blocks, .block = pick_threads, .where = where}, in,
         sort_keys<T>(true), divisor<std::uint64_t>(std::uint64_t(pieces)), picks);
  if (pieces > 1) return pick_largest<T, item>(picks.reshape({in.shape(0), -1}, where), out, where);
  devarray::for_each(out.shape(), place_of_pick_fn(), std::as_const(picks), out);
}

}  // namespace detail

template <class T, int N>
struct topk_result {
  device_array<T, N> values;
  device_array<index_t, N> indices;
};

/// The `k` largest along the axis, largest first. A NaN is the largest, and equal elements keep
/// their order. It doesn't wait, and throws `shape_error` if there aren't `k`.
template <detail::real_numbers X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] topk_result<detail::value_t<X>, detail::rank_of<X>> topk(
    X&& x, detail::any_index k, axis along = axis(-1),
    const detail::call_site& where = detail::call_site::current()) {
  using T = detail::value_t<X>;
  const int chosen = detail::checked_axis(along.number(), detail::rank_of<X>, where);
  const index_t length = x.shape()[chosen];
  if (k.value < 0 || k.value > length) {
    throw shape_error(detail::concat("can't take the top ", k.value, " along axis ", chosen,
                                     " of shape ", x.shape()),
                      where);
  }
  const auto pick = [&](const detail::lines<const T>& in, detail::lines<index_t>& out) {
    // Sorting a short line costs less than a warp's passes over a piece that is mostly empty.
    const bool is_few =
        k.value <= detail::most_picks && length > detail::piece_length / 4 && length < UINT32_MAX;
    if (is_few) return detail::pick_largest<T, T>(in, out, where);
    detail::sort_lines<true>(in, true, out, where);
  };
  const auto all = detail::evaluated(std::forward<X>(x), where);
  auto places = detail::map_lines<index_t>(all, chosen, k.value, pick, where);
  return {eval(devarray::take_along_axis(all, places, along, where), where), std::move(places)};
}

}  // namespace devarray::inline DEVARRAY_ABI

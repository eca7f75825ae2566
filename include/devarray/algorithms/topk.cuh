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

/// The lane's keys that may be among the warp's `count` least, as a bit for each. The lane has
/// `present` of them, and the rest are the highest.
template <std::unsigned_integral Key>
__device__ unsigned contenders(const Key (&keys)[piece_run], int present, int count) {
  Key least = highest<Key>;
  DEVARRAY_UNROLL
  for (const Key key : keys) least = minimum_fn()(least, key);
  int lesser_lanes = 0;
  DEVARRAY_UNROLL
  for (int lane = 0; lane < warp_size; ++lane)
    lesser_lanes += warp_lanes<true>().from(lane, least) < least ? 1 : 0;
  const Key bound = warp_max(lesser_lanes < count ? least : Key{0});

  unsigned found = 0;
  DEVARRAY_UNROLL
  for (int k = 0; k < piece_run; ++k) found |= keys[k] <= bound ? 1U << k : 0;
  return present < piece_run ? found & ~(~0U << present) : found;
}

/// `in` has `T`s, or in later rounds what this writes. `picks` has axes (line, piece, rank).
template <class T, class In, class Key = typename sort_keys<T>::key, class Item = placed_key<Key>>
__global__ void __launch_bounds__(pick_threads)
    pick_kernel(In in, sort_keys<T> key_of, divisor<std::uint64_t> pieces, view<Item, 3> picks) {
  using Element = typename In::value_type;
  const index_t n = grid_thread_rank() / warp_size;
  const auto line = static_cast<index_t>(pieces.quotient(std::uint64_t(n)));
  if (line >= in.shape()[0]) return;
  const index_t piece = n - line * index_t(pieces.value);
  const int lane = int(threadIdx.x) % warp_size;
  const index_t first = piece * piece_length + lane;
  const auto find = [own = line * in.step(0) + first * in.step(1),
                     step = warp_size * in.step(1)](int k) { return own + k * step; };
  const auto as_item = [&](int k, const Element& element) -> Item {
    if constexpr (std::same_as<Element, Item>) {
      return element;
    } else {
      return {std::uint32_t(first + k * warp_size), key_of(element)};
    }
  };
  const auto item_at = [&](int k) { return as_item(k, in[find(k)]); };

  const int count = int(picks.shape(2));
  const int present =
      int(minimum_fn()((in.shape()[1] - first + warp_size - 1) / warp_size, index_t{piece_run}));
  Key keys[piece_run];
  in.template read<piece_run>([&](int k) { return k < present; }, find,
                              [&](int k, const Element& element) {
                                keys[k] =
                                    as_item(k, element).key | (k < present ? 0 : highest<Key>);
                              });
  unsigned left = contenders(keys, present, count);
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

template <class In>
__global__ void values_at_kernel(In in, strided_view<const index_t, 2> places,
                                 strided_view<typename In::value_type, 2> out) {
  for (const auto [line, rank] : grid_stride(out.shape()))
    out(line, rank) = in[in.place_of({line, places(line, rank)})];
}

template <class T, feeding Feed>
void pick_largest(const Feed& in, lines<index_t>& out, const call_site& where) {
  using item = placed_key<typename sort_keys<T>::key>;
  const auto [count, length] = in.shape();
  const index_t pieces = ceil_div<index_t>(length, piece_length);
  device_array<item, 3> picks({count, pieces, out.shape(1)}, where);
  const index_t blocks = ceil_div<index_t>(count * pieces, pick_threads / warp_size);
  launch(pick_kernel<T, typename Feed::view_type>,
         {.grid = blocks, .block = pick_threads, .where = where}, in, sort_keys<T>(true),
         divisor<std::uint64_t>(std::uint64_t(pieces)), picks);
  if (pieces > 1)
    return pick_largest<T>(feed_from(picks.reshape({count, -1}, where), where), out, where);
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
  auto extents = x.shape();
  extents[chosen] = k.value;
  const auto kept = detail::chosen_axes<detail::rank_of<X>>(along, where);
  detail::line_result<T, detail::rank_of<X>> values(extents, kept, where);
  detail::line_result<index_t, detail::rank_of<X>> places(extents, kept, where);
  const auto pick = [&]<class Feed>(const Feed& in) {
    // Sorting a short line costs less than a warp's passes over a piece that is mostly empty.
    if (k.value <= detail::most_picks && length > detail::piece_length / 4 && length < UINT32_MAX) {
      detail::pick_largest<T>(in, places.rows, where);
    } else {
      detail::sort_lines<true>(in, true, places.rows, where);
    }
    launch(detail::values_at_kernel<typename Feed::view_type>, saturate(where), in, places.rows,
           values.rows);
  };
  if (k.value > 0)
    detail::with_lines<detail::reading::repeatedly>(std::forward<X>(x), kept, where, pick);
  return {std::move(values).finish(), std::move(places).finish()};
}

}  // namespace devarray::inline DEVARRAY_ABI

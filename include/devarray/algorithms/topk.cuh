#pragma once

#include <devarray/algorithms/sorting.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

// For a few of many, a warp holds a piece of a line in registers, and picks its best one at a time.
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

/// `Element` is `T`, or in later rounds what this writes. `picks` has axes (line, piece, rank).
template <class T, class Element, class Item = placed_key<typename sort_keys<T>::key>>
__global__ void __launch_bounds__(pick_threads)
    pick_kernel(strided_view<const Element, 2> in, sort_keys<T> key_of, view<Item, 3> picks) {
  const int lane = int(threadIdx.x) % warp_size;
  const index_t pieces = picks.shape(1);
  for (index_t n = grid_thread_rank() / warp_size; n < in.shape(0) * pieces;
       n += grid_threads() / warp_size) {
    const auto line = in.row(n / pieces);
    Item own[piece_run];
    DEVARRAY_UNROLL
    for (int k = 0; k < piece_run; ++k) {
      const index_t j = n % pieces * piece_length + k * warp_size + lane;
      if constexpr (std::same_as<Element, Item>) {
        own[k] = j < line.size() ? line[j] : Item::last();
      } else {
        own[k] = j < line.size() ? Item{std::uint32_t(j), key_of(line[j])} : Item::last();
      }
    }

    Item picked{};
    for (int rank = 0; rank < picks.shape(2); ++rank) {
      Item best = Item::last();
      DEVARRAY_UNROLL
      for (int k = 0; k < piece_run; ++k) {
        if ((rank == 0 || picked < own[k]) && own[k] < best) best = own[k];
      }
      picked = warp_reduce(best, lesser_fn());
      if (lane == 0) picks(n / pieces, n % pieces, rank) = picked;
    }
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
  launch(pick_kernel<T, Element>, block_for_each(blocks, pick_threads, where), in,
         sort_keys<T>(true), picks);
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
    detail::argsort_lines(in, true, out, where);
  };
  const auto all = detail::evaluated(std::forward<X>(x), where);
  auto places = detail::map_lines<index_t>(all, chosen, k.value, pick, where);
  return {eval(devarray::take_along_axis(all, places, along, where), where), std::move(places)};
}

}  // namespace devarray::inline DEVARRAY_ABI

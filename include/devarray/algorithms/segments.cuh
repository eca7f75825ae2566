// Reductions over ragged rows. CUB gives each segment one block, which is too much for a tiny
// segment and too little for a huge one.
#pragma once

#include <devarray/algorithms/inputs.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// One thread takes a segment up to this long, and a warp a longer one.
inline constexpr index_t longest_serial_segment = 32;

/// If any segment is long, each aligned run of this many elements is reduced first, by the whole
/// chip, and a segment uses those that it covers.
inline constexpr index_t segment_tile = 2048;

inline constexpr int segment_block_size = 256;

template <class Reducer, class T>
__device__ void add_run(const Reducer& reducer, typename Reducer::state& state,
                        view<const T> values, index_t first, index_t end, int step) {
#pragma unroll 4
  for (index_t i = first; i < end; i += step) reducer.add(state, values[i], 0);
}

/// Each warp takes `batch` segments, one for each of its first lanes.
template <class T, class Offset, class Reducer>
__global__ void __launch_bounds__(segment_block_size)
    segment_kernel(view<const T> values, view<const Offset> offsets,
                   view<const typename Reducer::result> tiles, Reducer reducer, int batch,
                   view<typename Reducer::result> out) {
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const index_t segment = global_index() / warp_size * batch + lane;
  const bool has_segment = lane < batch && segment < out.size();
  const auto begin = has_segment ? static_cast<index_t>(offsets[segment]) : 0;
  const auto end = has_segment ? static_cast<index_t>(offsets[segment + 1]) : 0;
  const bool is_long = end - begin > longest_serial_segment;

  if (has_segment && !is_long) {
    auto state = reducer.identity();
    add_run(reducer, state, values, begin, end, 1);
    out[segment] = reducer.finish(state, 0);
  }

  for (unsigned waiting = __ballot_sync(~0U, is_long); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const index_t from = __shfl_sync(~0U, begin, owner);
    const index_t to = __shfl_sync(~0U, end, owner);
    const index_t first_tile = ceil_div(from, segment_tile);
    const index_t end_tile = to / segment_tile;
    auto state = reducer.identity();
    if (tiles.size() > 0 && first_tile < end_tile) {
      add_run(reducer, state, values, from + lane, first_tile * segment_tile, warp_size);
      add_run(reducer, state, tiles, first_tile + lane, end_tile, warp_size);
      add_run(reducer, state, values, end_tile * segment_tile + lane, to, warp_size);
    } else {
      add_run(reducer, state, values, from + lane, to, warp_size);
    }
    merge_in_warp(reducer, state, 1, warp_size);
    if (lane == 0) out[segment + owner] = reducer.finish(state, 0);
  }
}

/// Notes the first offset that is out of order or range, and the longest segment.
template <class Offset>
__global__ void survey_offsets(view<const Offset> offsets, index_t size, view<index_t> findings) {
  index_t longest = 0;
  for (const index_t i : grid_stride(offsets.size())) {
    const auto offset = static_cast<index_t>(offsets[i]);
    const auto before = i > 0 ? static_cast<index_t>(offsets[i - 1]) : offset;
    if (offset < 0 || offset > size || offset < before) {
      atomic_max(findings[0], offsets.size() - i);
    } else if (before >= 0 && offset - before > longest) {
      longest = offset - before;
    }
  }
  if (longest > segment_tile) atomic_max(findings[1], longest);
}

/// Waits, and says whether any segment is long enough to gain from tiles.
template <class Offset>
bool check_offsets(const device_array<const Offset>& offsets, index_t size,
                   const call_site& where) {
  if (offsets.empty())
    throw shape_error("n segments need n + 1 offsets, but there are none", where);
  auto findings = zeros<index_t>(2, where);
  launch(survey_offsets<Offset>, saturate(where), offsets, size, findings);
  const auto found = findings.copy_to_host(where);
  if (found[0] == 0) return found[1] > 4 * segment_tile;

  const index_t i = offsets.size() - found[0];
  const Offset offset = offsets.at(i);
  const bool is_inside = std::cmp_greater_equal(+offset, 0) && std::cmp_less_equal(+offset, size);
  throw index_error(concat("offset ", i, " is ", offset,
                           is_inside ? concat(", below the ", offsets.at(i - 1), " before it")
                                     : concat(", outside the array's 0 to ", size)),
                    where);
}

}  // namespace detail

/// Element `i` is `reduce` of `x` from `offsets[i]` up to `offsets[i + 1]`, and `init` if that is
/// empty. It waits to check the offsets, and throws `index_error` if they decrease or overrun.
template <detail::on_device X, detail::on_device Offsets, detail::element Init, class Op>
  requires(detail::rank_of<X> == 1 && detail::rank_of<Offsets> == 1 &&
           detail::integer<detail::value_t<Offsets>>)
[[nodiscard]] auto segment_reduce(X&& x, Offsets&& offsets, const Init& init, const Op& op,
                                  const detail::call_site& where = detail::call_site::current()) {
  using T = detail::value_t<X>;
  const auto reducer = detail::make_reducer<T>(init, op, where);
  using reducer_type = std::remove_const_t<decltype(reducer)>;
  const auto values = detail::flattened(std::forward<X>(x), where);
  const auto bounds = detail::flattened(std::forward<Offsets>(offsets), where);

  const bool has_long = detail::check_offsets(bounds, values.size(), where);
  const index_t count = has_long ? values.size() / detail::segment_tile : 0;
  const auto tiles = detail::run_reduction(
      values.slice(range(0, count * detail::segment_tile)).reshape({count, detail::segment_tile}),
      axis(1), reducer_type{{}, reducer.init, op, false}, where);

  // Some 512 elements for each warp.
  device_array<typename reducer_type::result> out(bounds.size() - 1, where);
  const index_t batch = std::clamp<index_t>(512 * out.size() / std::max<index_t>(values.size(), 1),
                                            1, detail::warp_size);
  launch(detail::segment_kernel<T, detail::value_t<Offsets>, reducer_type>,
         cover(detail::ceil_div(out.size(), batch) * detail::warp_size, detail::segment_block_size,
               where),
         values, bounds, tiles, reducer, batch, out);
  return out;
}

}  // namespace devarray::inline DEVARRAY_ABI

// The elementwise schedule for many atomic updates of a small array. Each block gathers its own in
// shared memory, and updates an element once.
#pragma once

#include <devarray/engine/map/kernel.cuh>
#include <devarray/kernel/block_bins.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The formula gives a `target`, which is null or lies in the bins from `first` on, and a `value`.
template <int Width, int Unroll, int Rank, atomic_op Op, class T, class Formula, class Inputs>
__global__ void __launch_bounds__(map_tuning::block_size)
    tally_kernel(tiling<Rank> space, edges<int, Rank> bounds, Formula formula, Inputs inputs,
                 block_bins<Op, T> bins, T* first) {
  bins.clear();
  await_previous_kernel();
  for (unsigned tile = blockIdx.x; tile < space.tiles; tile += gridDim.x) {
    const unsigned index = space.index(tile, threadIdx.x);
    if (index >= space.count) continue;
    const auto mine = bounds.template patch_at<Width, Unroll>(space.axes.split(index));
    const auto updates = compute(formula, inputs.load(mine), mine);
    DEVARRAY_UNROLL
    for (int k = 0; k < Width * Unroll; ++k) {
      const auto& update = updates(k / Width, k % Width);
      if (mine.has(k / Width, k % Width) && update.target != nullptr)
        bins.add(static_cast<int>(update.target - first), update.value);
    }
  }
  bins.drain([&](int bin, T total) { atomic_update<Op>(first + bin, total); });
}

/// Makes the updates that `source` gives, all of them within `target`, unless that is too large to
/// gain.
template <atomic_op Op, atomic_number T, int N, class Formula, class... Inputs>
bool try_tally(const shape<N>& extents, byte_span target,
               const bound_formula<Formula, Inputs...>& source, const call_site& where) {
  const auto count = static_cast<index_t>((target.end - target.begin) / sizeof(T));
  const index_t block_share = map_tuning::least_updates_a_bin * std::max<index_t>(count, 64);
  if (count == 0 || extents.size() < map_tuning::least_tally_blocks * block_share) return false;
  const block_bins<Op, T> bins(count);
  if (bins.empty()) return false;

  constexpr int rank = std::max(N, 1);
  constexpr int width = map_tuning::width<N, position, Inputs...>;
  constexpr int unroll = std::clamp(8 / width, 1, 2 * map_tuning::unroll<N, width, Inputs...>);
  const auto kernel =
      tally_kernel<width, unroll, rank, Op, T, Formula, device_inputs<int, rank, Inputs...>>;
  operation op(where);
  const index_t wave = blocks_in_wave(address_of(kernel), map_tuning::block_size,
                                      bins.shared_bytes(), op.context(), where);

  plan work(extents);
  work.add_outputs(op, operand::counting(extents, c_strides(extents)));
  work.add_inputs(op, source.operands, source.side.tables);
  announce(work);
  work.simplify(work.output());
  work.for_each_piece(map_axis_to_split, [&](plan& piece) {
    const index_t worthwhile = ceil_div(piece.size(piece.kept), block_share);
    const tile_shape tile = arrange_map(piece, width, unroll);
    const tiling<rank> space(piece, piece.kept, map_tuning::block_bits, tile);
    const index_t blocks = std::min<index_t>({space.tiles, worthwhile, wave});
    launch_schedule(op, "tally", piece, kernel,
                    {.grid = static_cast<unsigned>(blocks),
                     .block = map_tuning::block_size,
                     .shared_bytes = bins.shared_bytes()},
                    space, edges<int, rank>(piece), source.formula, {piece, piece.inputs(), width},
                    bins, reinterpret_cast<T*>(target.begin));  // NOLINT(performance-no-int-to-ptr)
  });
  return true;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

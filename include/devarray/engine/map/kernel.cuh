// The elementwise kernel behind copies, fills and ufuncs, for operands that lie in the same order.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/engine/map/arrange.cuh>
#include <devarray/engine/map/lookahead.cuh>
#include <devarray/kernel/early_start.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <int Width, int Unroll, int Rank, class Formula, class Out, class Inputs>
__global__ void __launch_bounds__(map_tuning::block_size)
    map_kernel(tiling<Rank> space, edges<int, Rank> bounds, Formula formula, Out out, Inputs inputs,
               lookahead ahead) {
  const unsigned index = space.index(blockIdx.x, threadIdx.x);
  await_previous_kernel();
  if (index >= space.count) return;
  const auto mine = bounds.template patch_at<Width, Unroll>(space.axes.split(index));
  if constexpr (Rank > 1 && Inputs::may_be_alike) ahead.request(nth<0>(inputs.operands), mine);
  out.store(mine, compute(formula, inputs.load(mine), mine));
}

template <int N, class Out, class Formula, class... Inputs>
struct map_kernel_for {
  static constexpr int rank = std::max(N, 1);
  static constexpr int width = map_tuning::width<N, Out, Inputs...>;
  static constexpr int unroll = map_tuning::unroll<N, width, Inputs...>;
  static constexpr auto kernel =
      &map_kernel<width, unroll, rank, Formula, device_output<Out, int, rank>,
                  device_inputs<int, rank, Inputs...>>;
};

/// `work` must fit 31 bits.
template <int N, class Out, class... Inputs, class Formula>
void launch_map(const operation& op, plan& work, const Formula& formula) {
  using chosen = map_kernel_for<N, Out, Formula, Inputs...>;
  const tile_shape tile = arrange_map(work, chosen::width, chosen::unroll);
  const tiling<chosen::rank> space(work, work.kept, map_tuning::block_bits, tile);
  // With three axes and no tiles, the L2 cache serves the repeats too, and prefetching is slower.
  const bool looks_ahead =
      sizeof...(Inputs) > 2 && (work.kept.count == 2 || space.x_bits < space.bits);
  launch_schedule(op, "map", work, chosen::kernel,
                  {.grid = space.tiles, .block = map_tuning::block_size}, space,
                  edges<int, chosen::rank>(work), formula, {work, work.outputs(), chosen::width},
                  {work, work.inputs(), chosen::width},
                  looks_ahead ? lookahead(work, chosen::width, chosen::unroll) : lookahead());
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

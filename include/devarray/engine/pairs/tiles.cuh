// The pairs kernel that works in tiles, as a matrix product does.
#pragma once

#include <devarray/engine/pairs/fold.cuh>
#include <devarray/engine/pairs/sinks.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/shared.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// `outer` is a formula of each pair's result, and of `extras`. Its values go to `sink`.
template <int Rank, class Fold, class Outer, class Extras, class Sink>
__global__ void __launch_bounds__(pairs_tuning::block_size, pairs_tuning::resident_blocks)
    pairs_kernel(pairs_space<Rank> space, Fold inner, Outer outer, Extras extras, Sink sink) {
  constexpr int group = pairs_tuning::group;
  std::byte* const buffers = dynamic_shared<std::byte>().data();
  const int x = int(threadIdx.x) % space.layout.threads[0];
  const int y = int(threadIdx.x) / space.layout.threads[0];
  typename Sink::template held<Fold::groups> own;
  sink.begin(own);
  await_previous_kernel();
  inner.stage(space, space.corner(blockIdx.y), 0, buffers);

  DEVARRAY_ROLLED
  for (unsigned turn = blockIdx.y; turn < space.turns; turn += gridDim.y) {
    const coordinates<Rank> corner = space.corner(turn);
    const auto patch_for = [&](int row, int column) {
      coordinates<Rank> mine = corner;
      mine.along[0] += x + column * space.layout.threads[0];
      mine.along[1] += y + row * space.layout.threads[1];
      const bool exists = y < space.layout.threads[1] &&
                          index_t{mine.along[0]} * group < space.extents[0] &&
                          index_t{mine.along[1]} * group < space.extents[1];
      return exists ? space.bounds.template patch_at<group, group>(mine)
                    : pair_patch<Rank>{corner, 0};
    };
    const auto done = inner.fold_tile(space, corner, x, y, buffers);
    if (Sink::takes_turns && turn + gridDim.y < space.turns) {  // The next tile arrives meanwhile.
      __syncthreads();
      inner.stage(space, space.corner(turn + gridDim.y), 0, buffers);
    }

    DEVARRAY_UNROLL
    for (int row = 0; row < Fold::groups; ++row) {
      sink.take(own, row, [&](const auto& visit) {
        DEVARRAY_UNROLL
        for (int column = 0; column < Fold::groups; ++column) {
          const pair_patch<Rank> at = patch_for(row, column);
          if (at.live == 0) continue;
          auto values = extras.load(at);
          for_each_member(extras.operands, [&]<class Extra>(auto n, const Extra& /*extra*/) {
            if constexpr (is_reduction_result<Extra>) {
              DEVARRAY_UNROLL
              for (int k = 0; k < group * group; ++k)
                nth<n.value>(values)(k / group, k % group) =
                    done(row * group + k / group, column * group + k % group);
            }
          });
          visit(at, compute(outer, values, at));
        }
      });
    }
  }
  sink.finish(own, buffers, space);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

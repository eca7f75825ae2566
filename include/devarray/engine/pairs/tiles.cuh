// The pairs kernel that works in tiles, as a matrix product does.
#pragma once

#include <devarray/engine/pairs/fold.cuh>
#include <devarray/engine/pairs/sinks.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/shared.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// `outer` is a formula of each pair's result, and of `extras`. Its values go to `sink`. Blocks
/// along the grid's y share a second reduction's tiles, or else one tile's terms.
template <int Rank, class Fold, class Outer, class Extras, class Sink>
__global__ void __launch_bounds__(pairs_tuning::block_size, pairs_tuning::resident_blocks)
    pairs_kernel(pairs_space<Rank> space, Fold inner, Outer outer, Extras extras, Sink sink) {
  constexpr int group = pairs_tuning::group;
  std::byte* const buffers = dynamic_shared<std::byte>().data();
  const seat me = space.template own_seat<!Sink::takes_turns>();
  const index_t first_term = Sink::takes_turns ? 0 : blockIdx.y * space.layout.block_terms;
  unsigned turn = Sink::takes_turns ? blockIdx.y : 0;
  typename Sink::template held<Fold::groups> own;
  sink.begin(own);
  await_previous_kernel();
  inner.stage(space, space.corner(turn), first_term, buffers);

  for (bool has_next = true; has_next; turn += gridDim.y) {
    const coordinates<Rank> corner = space.corner(turn);
    typename Fold::carried_square carried;
    auto folded = inner.fold_tile(space, corner, me, first_term, buffers, carried);
    if constexpr (!Sink::takes_turns) {
      if (sink.shares.is_used()) {
        inner.carry(folded, carried);
        return sink.shares.template store<Fold::groups>(space, corner, me, carried);
      }
    }
    const auto done = inner.finish(space, folded, carried);
    has_next = Sink::takes_turns && turn + gridDim.y < space.turns;
    if (has_next) {  // The next tile arrives meanwhile.
      __syncthreads();
      inner.stage(space, space.corner(turn + gridDim.y), 0, buffers);
    }

    DEVARRAY_UNROLL
    for (int row = 0; row < Fold::groups; ++row) {
      sink.template take<Fold::groups>(
          own, space, corner, me, row, [&](int column, const pair_patch<Rank>& at) {
            auto values = extras.load(at);
            for_each_member(extras.operands, [&]<class Extra>(auto n, const Extra& /*extra*/) {
              if constexpr (is_reduction_result<Extra>) {
                DEVARRAY_UNROLL
                for (int k = 0; k < group * group; ++k)
                  nth<n.value>(values)(k / group, k % group) =
                      done(row * group + k / group, column * group + k % group);
              }
            });
            return compute(outer, values, at);
          });
    }
  }
  sink.finish(own, buffers, space);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

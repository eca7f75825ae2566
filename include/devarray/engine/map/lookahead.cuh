// Shifted slices of one array load most elements several times, so that few of a thread's loads in
// flight are new to the chip, and it waits on memory's latency. So each thread also asks the L2
// cache for an element that a later block will be the first to need.
#pragma once

#include <devarray/engine/map/tuning.cuh>
#include <devarray/kernel/async_copy.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

struct lookahead {
  /// Asks for nothing.
  lookahead() = default;

  /// `work` has been cut into patches of `width` x `unroll`.
  lookahead(const plan& work, index_t width, index_t unroll) {
    const mapping& first = work.input(0);
    const index_t step = std::max(first.neighbour * width, first.leap * unroll);
    if (first.neighbour <= 1 || step * first.unit > map_tuning::most_lookahead_bytes) return;
    index_t lead = 0;
    for (const mapping& other : work.inputs()) {
      const index_t shift = other.origin - first.origin;
      if (!other.steps_like(first) || std::abs(shift) > map_tuning::most_lookahead_bytes) return;
      lead = std::max(lead, shift / first.unit);
    }
    index_t reach = 0;
    for (int axis = 0; axis < work.kept.count; ++axis) {
      if (first.strides[axis] < 0) return;
      reach += (work.extents[axis] - 1) * first.strides[axis];
    }
    const index_t steps = ceil_div(map_tuning::least_lookahead_bytes, step * first.unit);
    distance = static_cast<int>(lead + steps * step);
    end = static_cast<unsigned>(std::max<index_t>(reach - distance - step, 0));
  }

  /// Neighbouring threads ask for different rows of the later patch.
  template <class T, int W, int U, int Rank>
  __device__ void request(const device_operand<const T, int, Rank>& first,
                          const patch<W, U, Rank>& mine) const {
    const int own = first.step.to(mine.corner);
    const int row = int(threadIdx.x % (W * U));
    if (unsigned(own) < end)
      prefetch(first.data + (own + distance + first.step.within(row / W, row % W)));
  }

  int distance = 0;  ///< In the first input's elements.
  unsigned end = 0;  ///< From this offset on, that would be past the input.
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// Many steps in one pass over a large grid. A block streams down the first axis with a time level
// for each step, so that a cell is read and written once for all of them.
#pragma once

#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/shared.cuh>
#include <devarray/stencil/levels.cuh>
#include <devarray/stencil/pass.cuh>
#include <devarray/stencil/tuning.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Section>
struct stream_memory {
  typename row_queue<Section>::memory queues[Section::warps];
  typename time_levels<Section>::memory rims;
};

template <int N>
struct stream_plan {
  /// A strip at an edge is slower, and would finish last, so two warps share each of its pieces.
  static constexpr unsigned helpers = N == 2 ? 2 : 0;

  box<N> cells;
  int steps;
  int length;            ///< Of a block's piece of the first axis.
  unsigned sections[N];  ///< Along each axis. Along the first they are pieces.
  bool has_dense_rows;
};

/// The cells that a block writes.
template <class Section, int N>
__device__ void find_piece(const stream_plan<N>& work, int (&begin)[N], int (&end)[N]) {
  constexpr unsigned helpers = stream_plan<N>::helpers;
  unsigned number = blockIdx.x;
  int half = -1;
  DEVARRAY_UNROLL
  for (int axis = N - 1; axis >= 0; --axis) {
    const unsigned count = work.sections[axis];
    unsigned place = axis == 0 ? number : number % (count + helpers);
    number /= count + helpers;
    if (N == 2 && axis == 1) {
      half = place >= count ? 1 : place == 0 || place == count - 1 ? 0 : -1;
      if (place >= count) place = place == count ? 0 : count > 1 ? count - 1 : 1;
    }
    const int owned = axis == 0 ? work.length : Section::owned(axis);
    begin[axis] = static_cast<int>(work.cells.begin[axis]) + static_cast<int>(place) * owned;
    end[axis] = ::min(begin[axis] + owned, static_cast<int>(work.cells.end[axis]));
  }
  const int middle = begin[0] + (end[0] - begin[0]) / 2;
  if (half == 0) end[0] = middle;
  if (half == 1) begin[0] = middle;
}

template <class Section, class Rule = typename Section::rule>
__global__ void __launch_bounds__(Section::warps* warp_size, Section::occupancy)
    stencil_stream(stencil_input<Rule> in, field_output<Rule> out, stream_plan<Rule::rank> work) {
  constexpr int N = Rule::rank;
  constexpr int reach = Section::reach;
  constexpr int unroll = stencil_tuning::stream_unroll;
  int begin[N];
  int end[N];
  find_piece<Section>(work, begin, end);
  await_previous_kernel();
  if (begin[0] >= end[0] || begin[N - 1] >= end[N - 1]) return;

  int corner[N];
  bool is_inside = work.has_dense_rows && work.steps == Section::depth;
  DEVARRAY_UNROLL
  for (int axis = 0; axis < N; ++axis) {
    corner[axis] = begin[axis] - reach;
    if (axis > 0)
      is_inside &=
          corner[axis] >= 0 && corner[axis] + Section::extent(axis) <= in.over[axis].extent();
  }
  const int stop = end[0] + reach;

  auto& shared = *reinterpret_cast<stream_memory<Section>*>(dynamic_shared<std::byte>().data());
  row_queue<Section> queue(shared.queues[Section::warp()], in, out, corner, end,
                           work.has_dense_rows);
  typename Section::planes plane;
  queue.take(plane);
  time_levels<Section> levels(shared.rims, in, corner, plane);

  const auto walk = [&]<bool NearEdge>(std::bool_constant<NearEdge>, int i) {
    queue.take(plane);
    levels.template advance<NearEdge>(plane, i, work.steps);
    queue.template put<NearEdge>(i - reach, i - reach >= begin[0], plane);
    queue.template request<NearEdge>(i + Section::slots, i + Section::slots < stop);
  };
  // From `plain_begin` to `plain_end` every cell moves, and every plane is where it should be.
  const int plain_begin = reach + ::max(in.over[0].rim(), 0);
  const auto last = static_cast<int>(in.over[0].held_end());
  const int plain_end = !is_inside ? 0 : stop <= last ? stop : last - Section::slots;
  DEVARRAY_ROLLED
  for (int i = corner[0]; i < stop;) {
    if (i >= plain_begin && i + unroll <= plain_end) {
      DEVARRAY_ROLLED
      for (; i + unroll <= plain_end; i += unroll) {
        DEVARRAY_UNROLL
        for (int k = 0; k < unroll; ++k) walk(std::false_type(), i + k);
      }
    } else {
      walk(std::true_type(), i++);
    }
  }
  await_copies<0>();
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

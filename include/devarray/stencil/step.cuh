// One step, straight from global memory. A thread takes a run of cells down a column, so that they
// share their loads. In three dimensions it does so in several planes, which meet in the cache.
#pragma once

#include <devarray/kernel/divisor.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/stencil/padded_window.cuh>
#include <devarray/stencil/pass.cuh>
#include <devarray/stencil/tuning.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A cell that a fixed boundary keeps. A stencil refuses that boundary if the cell can't be an
/// `Out`.
template <class Out, class T>
__device__ Out kept_as([[maybe_unused]] const T& cell) {
  if constexpr (converts_to<T, Out>) {
    return convert<Out>(cell);
  } else {
    return {};
  }
}

/// The new values of a run of `Count` cells, with any boundary and strides.
template <int Count, class Index = index_t, class Rule, std::size_t... Is, class... Outs>
__device__ void step_near_edge(const stencil_input<Rule>& in, const indices<Rule::rank>& first,
                               numbered<std::index_sequence<Is...>, Outs...>* values) {
  typename Rule::template each<padded_windows<Rule::rank, Rule::radius, Count>::template of>
      windows;
  for_each_constant<Rule::arrays>([&](auto n) {
    nth<n.value>(windows).template fill<Index>(in.over, nth<n.value>(in.from),
                                               nth<n.value>(in.sides), first);
  });
  unrolled<Count>([&](int k) {
    indices<Rule::rank> at = first;
    at[run_axis(Rule::rank)] += k;
    bool moves = true;
    unrolled<Rule::rank>(
        [&](int axis) { moves &= in.over[axis].moves(static_cast<Index>(at[axis])); });
    const auto look = [&](auto n) { return nth<n.value>(windows).around(k, at); };
    values[k] = {{kept_as<Outs>(*nth<Is>(windows).around(k, at).centre)}...};
    if (Rule::skips(moves)) return;
    const auto result = in.apply(look);
    (set_if(moves, nth<Is>(values[k]), Rule::template pick<Is, Outs>(result)), ...);
  });
}

/// Which cells a thread takes.
template <int N>
struct step_plan : addressing {
  static constexpr int along = run_axis(N);

  /// Between the cells of a run. On a line they are a block apart, so that lanes stay together.
  static constexpr int gap = N == 1 ? stencil_tuning::step_block : 1;

  step_plan(const box<N>& wanted, const addressing& arrays, int multiprocessors)
      : addressing(arrays), cells(wanted) {
    const shape<N> extents = cells.extents();
    const index_t share = extents.size() / multiprocessors;
    run =
        extents[along] >= stencil_tuning::step_run && share >= stencil_tuning::least_cells_for_runs
            ? stencil_tuning::step_run
            : 1;
    planes = static_cast<int>(std::clamp<index_t>(share / stencil_tuning::step_cells_per_plane, 1,
                                                  stencil_tuning::step_planes));
    int spare = std::countr_zero(unsigned{stencil_tuning::step_block});
    order.rank = N;
    for (int axis = N - 1; axis >= 0; --axis) {
      const index_t threads = ceil_div<index_t>(extents[axis], taken(axis, run));
      const int most = axis == 2 ? stencil_tuning::step_row_bits : spare;
      bits[axis] =
          axis == 0 ? spare
                    : std::min(static_cast<int>(std::bit_width(std::uint64_t(threads - 1))), most);
      spare -= bits[axis];
      const auto count = static_cast<std::uint32_t>(ceil_div(threads, index_t{1} << bits[axis]));
      order.extents[N - 1 - axis] = divisor(count);
      blocks *= count;
    }
  }

  /// By one thread.
  [[nodiscard]] DEVARRAY_HOST_DEVICE int taken(int axis, int in_run) const {
    return axis == along ? in_run : axis == 0 && in_run > 1 ? planes : 1;
  }

  [[nodiscard]] __device__ indices<N> first_cell(int in_run, unsigned thread) const {
    const digits<std::uint32_t, N> block = order.split(blockIdx.x);
    indices<N> at = cells.begin;
    unrolled<N>([&](int k) {
      const int axis = N - 1 - k;
      const index_t first = index_t{block.along[k]} << bits[axis];
      const unsigned own = thread & ((1U << bits[axis]) - 1);
      at[axis] += N == 1 ? first * in_run + own : (first + own) * taken(axis, in_run);
      thread >>= bits[axis];
    });
    return at;
  }

  box<N> cells;
  int run;
  int planes;
  int bits[N] = {};  ///< Of a block's threads, along each axis.
  mixed_radix<std::uint32_t, N> order;
  unsigned blocks = 1;
};

/// Steps a thread's run. Every cell is read before any is written, so that they share their loads.
template <bool NearEdge, class Rule, int N, std::size_t... Is, class... Outs>
__device__ void step_run(const stencil_input<Rule>& in,
                         const numbered<std::index_sequence<Is...>, field<Outs, N>...>& out,
                         indices<N> first, index_t end) {
  constexpr int along = step_plan<N>::along;
  constexpr int gap = step_plan<N>::gap;
  constexpr int run = stencil_tuning::step_run;
  bundle<Outs...> values[run];
  int repeated = 0;
  if constexpr (NearEdge && gap == 1) {
    // The last run steps back to fit, and leaves the cells that another has.
    repeated = static_cast<int>(::max(first[along] + run - end, index_t{0}));
    first[along] -= repeated;
    step_near_edge<run>(in, first, values);
  } else if constexpr (NearEdge) {
    unrolled<run>([&](int k) {
      step_near_edge<1>(in, indices<N>(::min(first[0] + k * gap, end - 1)), values + k);
    });
  } else {
    unrolled<run>([&](int k) {
      indices<N> at = first;
      at[along] += k * gap;
      const auto result = in.apply([&](auto n) {
        const auto from = with_dense_rows(nth<n.value>(in.from));
        return neighbourhood<typename Rule::template element<n.value>, N>{
            from.find(first) + k * gap * from.strides[along], from.strides, at};
      });
      values[k] = {{Rule::template pick<Is, Outs>(result)}...};
    });
  }
  unrolled<run>([&](int k) {
    if (NearEdge && (gap == 1 ? k < repeated : first[along] + k * gap >= end)) return;
    const auto store = [&](const auto& to, const auto& value) {
      to.find(first)[k * gap * to.strides[along]] = value;
    };
    (store(NearEdge ? nth<Is>(out) : with_dense_rows(nth<Is>(out)), nth<Is>(values[k])), ...);
  });
}

template <class Index, class Rule, int N, std::size_t... Is, class... Outs>
__device__ void step_cell(const stencil_input<Rule>& in,
                          const numbered<std::index_sequence<Is...>, field<Outs, N>...>& out,
                          const indices<N>& at) {
  bundle<Outs...> values;
  step_near_edge<1, Index>(in, at, &values);
  ((*nth<Is>(out).template find<Index>(at) = nth<Is>(values)), ...);
}

template <bool NearEdge, class Rule, class Output, int N>
__device__ void step_runs(const stencil_input<Rule>& in, const Output& out,
                          const step_plan<N>& work, indices<N> at) {
  const index_t end = work.cells.end[work.along];
  if constexpr (N < 3) {
    step_run<NearEdge>(in, out, at, end);
  } else {
    DEVARRAY_ROLLED
    for (auto left = static_cast<int>(::min(index_t{work.planes}, work.cells.end[0] - at[0]));
         left-- > 0; ++at[0]) {
      // Most of a run's loads hit a cache, so by themselves they would keep memory too idle.
      const indices<N> next(at[0] + Rule::radius + 1,
                            at[1] + threadIdx.x % stencil_tuning::step_run, at[2]);
      if (left > 0 && (!NearEdge || (next[0] < in.over[0].held_end() && next[1] < end)))
        for_each_constant<Rule::arrays>(
            [&](auto n) { prefetch(nth<n.value>(in.from).find(next)); });
      step_run<NearEdge>(in, out, at, end);
    }
  }
}

/// The warp shares out the cells of the lanes in `pending`, and takes them one at a time.
template <class Rule, class Output, int N>
__device__ void share_cells(const stencil_input<Rule>& in, const Output& out,
                            const step_plan<N>& work, unsigned pending) {
  constexpr int run = stencil_tuning::step_run;
  const int lanes = __popc(pending);
  DEVARRAY_ROLLED
  for (int k = static_cast<int>(threadIdx.x % warp_size);
       k < lanes * run * (N == 3 ? work.planes : 1); k += warp_size) {
    unsigned rest = pending;
    for (int skipped = k % lanes; skipped > 0; --skipped) rest &= rest - 1;
    indices<N> at = work.first_cell(
        run, threadIdx.x / warp_size * warp_size + __ffs(static_cast<int>(rest)) - 1);
    at[work.along] += k / lanes % run;
    at[0] += k / lanes / run;
    if (at[0] < work.cells.end[0] && at[work.along] < work.cells.end[work.along])
      step_cell<index_t>(in, out, at);
  }
}

template <int Occupancy, class Rule, class Output>
__global__ void __launch_bounds__(stencil_tuning::step_block, Occupancy)
    stencil_step(stencil_input<Rule> in, Output out, step_plan<Rule::rank> work) {
  const indices<Rule::rank> at = work.first_cell(stencil_tuning::step_run, threadIdx.x);
  bool is_wanted = true;
  bool is_plain = work.has_dense_rows;
  unrolled<Rule::rank>([&](int axis) {
    const index_t last = at[axis] + (work.taken(axis, stencil_tuning::step_run) - 1) * work.gap;
    is_wanted &= at[axis] < work.cells.end[axis];
    is_plain &= at[axis] >= Rule::radius && last < in.over[axis].extent() - Rule::radius &&
                last < work.cells.end[axis];
  });
  const unsigned pending = __ballot_sync(~0U, is_wanted && !is_plain);
  await_previous_kernel();
  if constexpr (stencil_tuning::is_wide(Rule::rank, Rule::radius)) {
    if (is_wanted && is_plain) step_runs<false>(in, out, work, at);
    share_cells(in, out, work, pending);
  } else if (is_wanted) {
    pending == 0 ? step_runs<false>(in, out, work, at) : step_runs<true>(in, out, work, at);
  }
}

/// A thread for each cell: for a grid that is too thin for runs, or too small to spare threads.
template <class Index, class Rule, class Output>
__global__ void __launch_bounds__(stencil_tuning::step_block)
    stencil_cells(stencil_input<Rule> in, Output out, step_plan<Rule::rank> work) {
  const indices<Rule::rank> at = work.first_cell(1, threadIdx.x);
  bool is_wanted = true;
  unrolled<Rule::rank>([&](int axis) {
    is_wanted &= static_cast<Index>(at[axis]) < static_cast<Index>(work.cells.end[axis]);
  });
  await_previous_kernel();
  if (is_wanted) step_cell<Index>(in, out, at);
}

template <class Rule, class Output>
auto step_kernel(const step_plan<Rule::rank>& work, [[maybe_unused]] const call_site& where) {
  if (work.run == 1)
    return work.has_short_offsets ? stencil_cells<int, Rule, Output>
                                  : stencil_cells<index_t, Rule, Output>;
  const auto usual = stencil_step<stencil_tuning::step_occupancy(Rule::rank, Rule::radius,
                                                                 Rule::words(Rule::arrays)),
                                  Rule, Output>;
  if constexpr (stencil_tuning::is_wide(Rule::rank, Rule::radius)) {
    // A rule that reads all of its window needs more registers than a star does.
    if (spills(address_of(usual), where, 0)) return stencil_step<1, Rule, Output>;
  }
  return usual;
}

template <class Rule, class Output>
void launch_step(const pass<Rule, Output>& one, const box<Rule::rank>& cells, int multiprocessors) {
  const step_plan<Rule::rank> work(cells, one.arrays, multiprocessors);
  one.launch(step_kernel<Rule, Output>(work, one.op.where()),
             {work.blocks, stencil_tuning::step_block}, work);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// One step, straight from global memory. A thread takes a run of cells along the first axis, so
// that they share their loads, and the caches serve the other axes.
#pragma once

#include <devarray/stencil/padded_window.cuh>
#include <devarray/kernel/divisor.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/stencil/pass.cuh>
#include <devarray/stencil/tuning.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The new values of `Count` cells along the first axis, with any boundary and strides.
template <int Count, class Rule, std::size_t... Is, class... Outs>
__device__ void step_near_edge(const stencil_input<Rule>& in, const indices<Rule::rank>& first, index_t end,
                               numbered<std::index_sequence<Is...>, Outs...>* values) {
  typename Rule::template each<padded_windows<Rule::rank, Rule::radius, Count>::template of> windows;
  for_each_constant<Rule::arrays>([&](auto n) {
    nth<n.value>(windows).fill(in.over, nth<n.value>(in.from), nth<n.value>(in.sides), first, end);
  });
  unrolled<Count>([&](int k) {
    indices<Rule::rank> at = first;
    if (k > 0) at[0] = ::min(first[0] + k, end - 1);
    bool moves = true;
    unrolled<Rule::rank>([&](int axis) { moves &= in.over.moves(axis, at[axis]); });
    const auto look = [&](auto n) { return nth<n.value>(windows).around(k, at); };
    values[k] = {{convert<Outs>(*nth<Is>(windows).around(k, at).centre)}...};
    if (is_skipped(moves)) return;
    const auto result = in.apply(look);
    (keep_if(moves, nth<Is>(values[k]), convert<Outs>(value_at<Is>(result))), ...);
  });
}

/// Which cells a thread takes.
template <int N>
struct step_plan {
  static constexpr int run = stencil_tuning::step_run;

  /// Between the cells of a run. On a line they are a block apart, so that lanes stay together.
  static constexpr int gap = N == 1 ? stencil_tuning::step_block : 1;

  step_plan(const box<N>& wanted, bool dense) : cells(wanted), has_dense_rows(dense) {
    const shape<N> extents = cells.extents();
    const auto bits_for = [](index_t extent, int most) {
      return std::min(static_cast<int>(std::bit_width(std::uint64_t(extent - 1))), most);
    };
    int spare = std::countr_zero(unsigned{stencil_tuning::step_block});
    for (int axis = N - 1; axis > 0; --axis) {
      bits[axis] = bits_for(extents[axis], axis == 2 ? stencil_tuning::step_row_bits : spare);
      spare -= bits[axis];
    }
    bits[0] = spare;

    const auto blocks_along = [&](int axis) {
      return ceil_div(extents[axis], index_t{axis == 0 ? run : 1} << bits[axis]);
    };
    const index_t layers = ceil_div<index_t>(blocks_along(0), stencil_tuning::step_group);
    const index_t counts[] = {N > 1 ? blocks_along(N - 1) : 1,
                              N > 2 ? ceil_div(blocks_along(0), layers) : blocks_along(0),
                              N > 2 ? blocks_along(N - 2) : 1, N > 2 ? layers : 1};
    order.rank = 4;
    for (int k = 0; k < 4; ++k) {
      order.extents[k] = divisor(static_cast<std::uint32_t>(counts[k]));
      blocks *= static_cast<unsigned>(counts[k]);
    }
  }

  [[nodiscard]] __device__ indices<N> first_cell() const {
    const auto [block] = order.split(blockIdx.x);
    unsigned thread = threadIdx.x;
    indices<N> at = cells.begin;
    DEVARRAY_UNROLL
    for (int axis = N - 1; axis > 0; --axis) {
      at[axis] += (index_t{block[axis == N - 1 ? 0 : 2]} << bits[axis]) + (thread & ((1U << bits[axis]) - 1));
      thread >>= bits[axis];
    }
    const index_t first = index_t{block[3] * order.extents[1].value + block[1]} << bits[0];
    at[0] += N == 1 ? first * run + thread : (first + thread) * run;
    return at;
  }

  box<N> cells;
  bool has_dense_rows;
  int bits[N] = {};  ///< Of a block's threads, along each axis.
  /// The last axis, a few blocks of the first, the middle, and the rest of the first. In that
  /// order, what two blocks both read is still in the cache.
  mixed_radix<std::uint32_t, 4> order;
  unsigned blocks = 1;
};

/// Steps a thread's run. Every cell is read before any is written, so that they share their loads.
template <bool NearEdge, class Rule, int N, std::size_t... Is, class... Outs>
__device__ void step_run(const stencil_input<Rule>& in,
                         const numbered<std::index_sequence<Is...>, field<Outs, N>...>& out,
                         const indices<N>& first, index_t end) {
  constexpr int gap = step_plan<N>::gap;
  constexpr int run = step_plan<N>::run;
  bundle<Outs...> values[run];
  if constexpr (NearEdge && gap == 1) {
    step_near_edge<run>(in, first, end, values);
  } else if constexpr (NearEdge) {
    unrolled<run>([&](int k) { step_near_edge<1>(in, ::min(first[0] + k * gap, end - 1), end, values + k); });
  } else {
    unrolled<run>([&](int k) {
      indices<N> at = first;
      at[0] += k * gap;
      const auto result = in.apply([&](auto n) {
        const auto from = with_dense_rows(nth<n.value>(in.from));
        return neighbourhood<typename Rule::template element<n.value>, N>{
            from.find(first) + k * gap * from.strides[0], from.strides, at};
      });
      values[k] = {{convert<Outs>(value_at<Is>(result))}...};
    });
  }
  unrolled<run>([&](int k) {
    if (NearEdge && first[0] + k * gap >= end) return;
    const auto store = [&](const auto& to, const auto& value) { to.find(first)[k * gap * to.strides[0]] = value; };
    (store(NearEdge ? nth<Is>(out) : with_dense_rows(nth<Is>(out)), nth<Is>(values[k])), ...);
  });
}

template <class Rule, class Output>
__global__ void __launch_bounds__(stencil_tuning::step_block, stencil_tuning::step_occupancy)
    stencil_step(stencil_input<Rule> in, Output out, step_plan<Rule::rank> work) {
  constexpr int rank = Rule::rank;
  constexpr int gap = step_plan<rank>::gap;
  constexpr int run = step_plan<rank>::run;
  const indices<rank> at = work.first_cell();
  bool is_wanted = true;
  bool is_plain = work.has_dense_rows && at[0] + (run - 1) * gap < work.cells.end[0];
  DEVARRAY_UNROLL
  for (int axis = 0; axis < rank; ++axis) {
    const index_t last = at[axis] + (axis == 0 ? (run - 1) * gap : 0);
    is_wanted &= at[axis] < work.cells.end[axis];
    is_plain &= at[axis] >= Rule::radius && last < in.over.extents[axis] - Rule::radius;
  }
  is_plain = __all_sync(~0U, is_plain || !is_wanted) != 0;
  await_previous_kernel();
  if (!is_wanted) return;
  if (is_plain) {
    step_run<false>(in, out, at, work.cells.end[0]);
  } else {
    step_run<true>(in, out, at, work.cells.end[0]);
  }
}

template <class Rule, class Output>
void launch_step(const pass<Rule, Output>& one, const box<Rule::rank>& cells) {
  const step_plan<Rule::rank> work(cells, one.has_dense_rows);
  one.launch(stencil_step<Rule, Output>, {work.blocks, stencil_tuning::step_block}, work);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

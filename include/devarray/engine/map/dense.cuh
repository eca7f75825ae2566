// Elementwise work on contiguous arrays of one shape. The kernel is the one that a plan would
// launch, but the host has nothing to work out, and small calls are limited by the host.
#pragma once

#include <devarray/engine/map/kernel.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// There is one output, and every operand is in memory.
template <class Out, class... Inputs>
inline constexpr bool may_be_dense = (is_in_memory<Out> && ... && is_in_memory<Inputs>);
template <class... Outs, class... Inputs>
inline constexpr bool may_be_dense<several<Outs...>, Inputs...> = false;

/// Whether it lies in C order with no gaps, and starts on a pack of `width` elements.
template <int N>
bool is_dense(const operand& elements, const shape<N>& extents, index_t width) {
  return elements.layout_in(extents).is_contiguous() &&
         (width == 1 || (elements.origin & (width * elements.unit - 1)) == 0);
}

/// Declares the accesses to `op` if every operand is dense, and says whether they are.
template <int N>
bool touch_if_dense(operation& op, const shape<N>& extents, index_t width, const operand& out,
                    std::span<const operand> inputs) {
  const index_t count = extents.size();
  if (count >= most_patches || !is_dense(out, extents, width)) return false;
  for (const operand& input : inputs) {
    if (!is_dense(input, extents, width)) return false;
  }
  const auto touch = [&](const operand& run, access_mode mode) {
    const auto first = static_cast<std::uintptr_t>(run.origin);
    op.touch(run.owner, {{first, first + static_cast<std::uintptr_t>(count * run.unit)}, mode});
  };
  touch(out, access_mode::write);
  for (const operand& input : inputs) touch(input, access_mode::read);
  return true;
}

template <class Out, int N, class Formula, class... Inputs>
bool try_map_dense(operation& op, const shape<N>& extents, const operand& out,
                   const bound_formula<Formula, Inputs...>& source) {
  using chosen = map_kernel_for<N, Out, Formula, Inputs...>;
  const bool needs_plan = !source.side.tables.empty() || this_thread().rehearsed != nullptr;
  if (needs_plan || !touch_if_dense(op, extents, chosen::width, out, source.operands)) return false;
  const dense_run run(static_cast<int>(extents.size()), chosen::width, chosen::unroll);
  const tiling<chosen::rank> space(run, map_tuning::block_bits);
  raw_launch(
      op, chosen::kernel,
      {.grid = space.tiles, .block = map_tuning::block_size, .mode = launch_mode::early_start},
      space, edges<int, chosen::rank>(run), source.formula, {run, out}, {run, source.operands},
      lookahead());
  return true;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

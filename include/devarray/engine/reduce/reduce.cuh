// From an expression and a reducer to a launch.
#pragma once

#include <devarray/core/axis.cuh>
#include <devarray/engine/reduce/kernel.cuh>
#include <devarray/engine/reduce/scratch.cuh>
#include <devarray/engine/reducers.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

#if defined(DEVARRAY_HAS_KERNELS)

/// `operands` are the inputs, with their axes reversed as a `map_plan` has them. `is_reduced` is
/// given an axis in array order.
template <int N, std::size_t Inputs, std::predicate<int> IsReduced>
reduce_plan<Inputs + 2> divide_axes(const shape<N>& extents,
                                    const std::array<map_operand, Inputs>& operands,
                                    const void* out, index_t out_element_size, bool needs_position,
                                    const IsReduced& is_reduced) {
  reduce_plan<Inputs + 2> plan;
  plan.kept.operands[1] = {reinterpret_cast<std::uintptr_t>(out), out_element_size, {}};
  plan.reduced.operands[1].element_size = 1;
  for (std::size_t i = 0; i < Inputs; ++i) {
    plan.kept.operands[i + 2] = {operands[i].address, operands[i].element_size, {}};
    plan.reduced.operands[i + 2].element_size = operands[i].element_size;
  }

  std::array<index_t, Inputs> distinct;
  distinct.fill(1);
  for (int back = 0; back < N; ++back) {
    const index_t extent = extents[N - 1 - back];
    auto& space = is_reduced(N - 1 - back) ? plan.reduced : plan.kept;
    if (&space == &plan.kept || needs_position)
      space.operands[1].strides[space.rank] = space.size();
    for (std::size_t i = 0; i < Inputs && extents.size() > 0; ++i) {
      space.operands[i + 2].strides[space.rank] = operands[i].strides[back];
      if (operands[i].strides[back] != 0) distinct[i] *= extent;
    }
    space.extents[space.rank++] = extent;
  }

  // The input with the most to read decides the order.
  if constexpr (Inputs > 0) {
    const auto lead = std::max_element(distinct.begin(), distinct.end()) - distinct.begin() + 2;
    plan.kept.operands[0] = plan.kept.operands[lead];
    plan.reduced.operands[0] = plan.reduced.operands[lead];
  }
  return plan;
}

template <int Rank, std::size_t Count>
mixed_radix<std::uint64_t, Rank> to_mixed_radix(const map_plan<Count>& space) {
  mixed_radix<std::uint64_t, Rank> axes{static_cast<int>(space.rank), {}};
  for (std::size_t k = 0; k + 1 < space.rank && k < Rank && space.size() > 0; ++k) {
    axes.extents[k] = divisor(static_cast<std::uint64_t>(space.extents[k]));
  }
  return axes;
}

template <class T, class Ranks, std::size_t Count>
reduce_operand<T, Ranks> to_reduce_operand(const reduce_plan<Count>& plan, std::size_t i) {
  const map_operand& kept = plan.kept.operands[i];
  const map_operand& reduced = plan.reduced.operands[i];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): plans hold addresses of any type.
  T* const data = reinterpret_cast<T*>(kept.address + (i > 1 ? reduced.address : 0));
  reduce_operand<T, Ranks> operand{data, {{}, {}, plan.neighbours[i], plan.leaps[i]}};
  std::copy_n(kept.strides.begin(), Ranks::kept, operand.strides.kept);
  std::copy_n(reduced.strides.begin(), Ranks::reduced, operand.strides.reduced);
  return operand;
}

template <class Ranks, class... Inputs, class Reducer, class Formula, std::size_t... Is>
void launch_reduce(operation& op, reduce_scratch& scratch, reduce_plan<sizeof...(Inputs) + 2>& plan,
                   const Reducer& reducer, const Formula& formula,
                   std::index_sequence<Is...> /*inputs*/) {
  const index_t elements = plan.reduced.size();
  plan.arrange(reduce_tuning::width<Inputs...>, reduce_tuning::unroll<Inputs...>,
               op.context().limits.multiprocessors);
  if (plan.tiles > op.context().limits.grid[0]) {
    throw launch_error(concat("a reduction to ", plan.kept.size(), " long rows needs more blocks ",
                              "than a grid has: reduce it in slices"),
                       op.where());
  }

  const index_t states =
      plan.parts * plan.kept.size() * (plan.across ? reduce_columns<Ranks, Inputs...> : 1);
  const part_board board =
      plan.parts > 1 ? scratch.prepare(op, plan.tiles, states * words_in<typename Reducer::state>)
                     : part_board{};
  raw_launch(op, reduce_kernel<Ranks, Reducer, Formula, Inputs...>,
             {.grid = {static_cast<unsigned>(plan.tiles), static_cast<unsigned>(plan.parts)},
              .block = reduce_tuning::block_size,
              .mode = launch_mode::early_start},
             {to_mixed_radix<Ranks::kept>(plan.kept), to_mixed_radix<Ranks::reduced>(plan.reduced),
              plan.kept.size(), plan.reduced.size(), elements, plan.sizes, plan.rounds, plan.team,
              plan.across, plan.is_packed},
             reducer, formula, board, to_reduce_operand<typename Reducer::result, Ranks>(plan, 1),
             static_cast<index_t>(plan.reduced.operands[1].address),
             to_reduce_operand<const Inputs, Ranks>(plan, Is + 2)...);
}

#endif

/// Reduces an expression over all its axes or one.
template <class Formula, int N, class... Handles, class Axis,
          reducer_of<typename Formula::value_type> Reducer>
auto reduce_expression(expression<Formula, N, Handles...> x, const Axis& along,
                       const Reducer& reducer, const call_site& where) {
  constexpr bool has_axis = std::same_as<Axis, axis>;
  static_assert(has_axis || std::same_as<Axis, all_axes>,
                "name the axis with da::axis(k); to compare two arrays, use minimum or maximum");
  static_assert(!has_axis || N > 0, "an array of rank 0 has no axis");
  constexpr int kept = has_axis && N > 0 ? N - 1 : 0;

  const shape<N> extents = x.shape();
  shape<kept> remaining;
  int chosen = 0;
  if constexpr (has_axis) chosen = checked_axis(along.number(), N, where);
  for (int k = 0; k < kept; ++k) remaining[k] = extents[k < chosen ? k : k + 1];
  if (Reducer::needs_elements && (has_axis ? extents[chosen] : extents.size()) == 0) {
    throw shape_error(concat(has_axis ? concat("axis ", chosen, " of ") : "", "shape ", extents,
                             " is empty, so it has no minimum or maximum"),
                      where);
  }

  using result = typename Reducer::result;
  auto out = handle<result, kept>::allocate(remaining, where);
#if defined(DEVARRAY_HAS_KERNELS)
  const auto run = [&](const Handles&... inputs) {
    reduce_scratch scratch;
    operation op(where);
    const std::array<map_operand, sizeof...(Handles)> operands{
        to_map_operand(op, inputs, extents, access_mode::read)...};
    auto plan =
        divide_axes(extents, operands, out.use(op, access_mode::write), sizeof(result),
                    Reducer::needs_position, [&](int k) { return !has_axis || k == chosen; });
    using ranks = reduce_ranks<kept, has_axis ? 1 : std::max(N, 1)>;
    launch_reduce<ranks, typename Handles::value_type...>(op, scratch, plan, reducer, x.formula(),
                                                          std::index_sequence_for<Handles...>());
  };
  if (remaining.size() > 0) std::apply(run, x.take_inputs());
#else
  static_assert(never<Reducer>, "this call runs a kernel, so it must be in a .cu file");
#endif
  return access::make<result>(std::move(out));
}

template <on_device X, class Axis, class Reducer>
auto run_reduction(X&& x, const Axis& along, const Reducer& reducer, const call_site& where) {
  return reduce_expression(as_expression(std::forward<X>(x)), along, reducer, where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

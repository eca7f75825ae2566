// The reduce schedule: one kernel that folds a formula over some axes, for any strides.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/engine/reduce/kernel.cuh>
#include <devarray/engine/reduce/scratch.cuh>
#include <devarray/engine/reducers.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Reduces `Reduced` of the `N` axes: those whose bits, counted from the last, are in `axes`. `out`
/// and the epilogue's operands are constant along them, and `out` must overlap no input.
template <class Out, int Reduced, int N, class Formula, class... Inputs,
          reducer_of<typename Formula::value_type> Reducer, class Then, class... Extras>
void reduce_into(const shape<N>& extents, unsigned axes, output_list out,
                 const bound_formula<Formula, Inputs...>& source, const Reducer& reducer,
                 const bound_formula<Then, Extras...>& epilogue, const call_site& where) {
#if defined(DEVARRAY_HAS_KERNELS)
  using space_type = reduce_space<N - Reduced, std::max(Reduced, 1)>;
  using epilogue_type = device_epilogue<space_type::rank, Then, Out, Extras...>;
  using inputs_type = device_inputs<index_t, space_type::rank, Inputs...>;
  constexpr int width = reduce_tuning::width<Inputs...>;
  constexpr int unroll = reduce_tuning::unroll<Inputs...>;

  reduce_scratch scratch;
  operation op(where);
  plan work(extents, axes);
  if (work.size(work.kept) == 0) return;
  work.add_outputs(op, out);
  work.add_inputs(op, source.operands, source.side.tables);
  work.add_inputs(op, epilogue.operands, epilogue.side.tables);
  announce(work);
  if (!Reducer::needs_position) work.ordinal = mapping();

  const index_t elements = work.size(work.reduced);
  const index_t multiprocessors = op.context().limits.multiprocessors;
  const reduce_layout layout = arrange_reduce(work, width, unroll, multiprocessors);
  const unsigned pieces = pieces_of_each_output(work, where);
  part_board board{};
  work.for_each_piece(reduce_axis_to_split, [&](const plan& piece) {
    const space_type space(piece, layout, elements);
    const auto parts = static_cast<unsigned>(
        parts_for(space.kept.tiles, pieces > 1 ? most_patches : space.reduced.tiles,
                  reduce_tuning::occupancy(sizeof(typename Reducer::state) *
                                           reduce_columns<space_type, width>),
                  multiprocessors));
    if (board.first_part == 0) {
      const index_t states = index_t{parts} * pieces * space.kept.count *
                             (layout.across ? reduce_columns<space_type, width> : 1);
      board = scratch.prepare(op, space.kept.tiles, parts * pieces, states * merged_words<Reducer>);
    }
    launch_schedule(
        op, "reduce", piece,
        reduce_kernel<width, unroll, space_type, Reducer, Formula, inputs_type, epilogue_type>,
        {.grid = {space.kept.tiles, parts}, .block = reduce_tuning::block_size}, space, reducer,
        source.formula, {piece, piece.inputs(), width},
        {piece, epilogue.formula, sizeof...(Inputs)}, board);
    board.first_part += parts;
  });
#else
  static_assert(never<Reducer>, "this call runs a kernel, so it must be in a .cu file");
#endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

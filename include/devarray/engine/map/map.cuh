// The elementwise schedule: `out = formula(inputs...)` at each element, for any strides.
#pragma once

#include <devarray/engine/map/dense.cuh>
#include <devarray/engine/map/tiles.cuh>
#include <devarray/engine/overlap.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// An unsigned integer that can stand for a `T` in a copy, or else `T`, so that one kernel copies
/// every type of a size.
template <class T>
using copied_t = std::conditional_t<sizeof(T) == alignof(T) && sizeof(T) <= 8, bits_t<T>, T>;

template <class T>
bound_formula<input_node<T>, T> copy_of(operand source) {
  bound_formula<input_node<T>, T> copy{input_node<T>()};
  copy.operands[0] = std::move(source);
  return copy;
}

/// An input may be the output itself, but must not overlap it in any other way. Without `MayTurn`,
/// the inputs lie in the output's order, and the tile kernel isn't compiled.
template <class Out, bool MayTurn = true, int N, class Formula, class... Inputs>
void map_disjoint(const shape<N>& extents, output_list out,
                  const bound_formula<Formula, Inputs...>& source, const call_site& where) {
#if defined(DEVARRAY_HAS_KERNELS)
  operation op(where);
  if (extents.size() == 0) return;
  if constexpr (may_be_dense<Out, Inputs...>) {
    if (try_map_dense<Out>(op, extents, out[0], source)) return;
  }
  plan work(extents);
  work.add_outputs(op, out);
  work.add_inputs(op, source.operands, source.side.tables);
  announce(work);
  work.simplify(work.output());
  work.for_each_piece(map_axis_to_split, [&](plan& piece) {
    if constexpr (MayTurn && N > 1 && tileable<Inputs...>) {
      if (arrange_tiles(piece, tile_size<Inputs...>)) {
        return launch_map_tiles<N, Out, Inputs...>(op, piece, source.formula,
                                                   std::index_sequence_for<Inputs...>());
      }
    }
    launch_map<N, Out, Inputs...>(op, piece, source.formula);
  });
#else
  static_assert(never<Formula>, "this call runs a kernel, so it must be in a .cu file");
#endif
}

/// Calls `write(out)`, or if `must_stage`, writes to new memory and copies that to `out`.
template <class Out, int N, std::invocable<const operand&> Write>
void write_through(bool must_stage, const shape<N>& extents, const operand& out,
                   const call_site& where, const Write& write) {
  if (!must_stage) return write(out);
  operand staged = operand::allocate_like(out, extents, where);
  write(staged);
  map_disjoint<copied_t<Out>, false>(extents, out, copy_of<copied_t<Out>>(std::move(staged)),
                                     where);
}

/// With any overlap: the result is that of reading the inputs first.
template <class Out, int N, class Formula, class... Inputs>
void map(const shape<N>& extents, const operand& out,
         const bound_formula<Formula, Inputs...>& source, const call_site& where) {
  write_through<Out>(interferes(extents, out, source.operands, source.side.tables), extents, out,
                     where,
                     [&](const operand& to) { map_disjoint<Out>(extents, to, source, where); });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// The rows schedule: a chain of reductions along the same axes, and what uses them, as one kernel.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/engine/rows/kernel.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Sorts a program's slots by when they are loaded. `Reduced` has a bit for each that a stage
/// reads.
template <std::uint64_t Reduced, class Each, class... Slots>
struct row_slots;

template <std::uint64_t Reduced, std::size_t... Is, class... Slots>
struct row_slots<Reduced, std::index_sequence<Is...>, Slots...> {
  static constexpr std::uint64_t in_memory = ((std::uint64_t{is_in_memory<Slots>} << Is) | ...);
  static constexpr std::uint64_t positions = ((std::uint64_t{is_counted<Slots>} << Is) | ...);
  static constexpr std::size_t held_bytes = (((Reduced >> Is & 1U) * bytes_of<Slots>)+...);

  using held = slot_sequence<in_memory & Reduced>;
  using counted = slot_sequence<positions>;
  using last = slot_sequence<in_memory & ~Reduced>;
};

DEVARRAY_BEGIN_PER_LIBRARY

/// In the largest clusters that help, and that the device runs `kernel` in.
inline std::optional<rows_layout> hold_rows(const operation& op, const void* kernel,
                                            const plan& work, const row_form& form,
                                            const rows_needs& needs) {
  const device_limits& limits = op.context().limits;
  if (!limits.has_clusters || facts_of(kernel, op.context().id, op.where()).ptx_version < 90)
    return hold_rows(work, form, needs, limits, 0);
  const auto held = hold_rows(
      work, form, needs, limits,
      rows_tuning::most_cluster_bits(needs.is_chain, form.down_columns, form.element_bytes));
  if (!held || allow_cluster(op, kernel, held->config(1))) return held;
  return hold_rows(work, form, needs, limits, bits_for(portable_cluster));
}

DEVARRAY_END_PER_LIBRARY

/// Runs `source` over `extents`, of which the `Reduced` axes in `axes` are a row. False, with
/// nothing done, if a row is too long to hold, or not worth holding.
template <int Reduced, int N, class StageNumbers, class... Stages, std::size_t... Os,
          class... Outcomes, class... Slots>
bool run_rows(const shape<N>& extents, unsigned axes, output_list outputs,
              const program<numbered<StageNumbers, Stages...>,
                            numbered<std::index_sequence<Os...>, Outcomes...>, Slots...>& source,
              const call_site& where) {
  using space_type = rows_space<std::max(N - Reduced, 1), Reduced>;
  using slots = row_slots<(mask_of(typename Stages::wires()) | ...),
                          std::index_sequence_for<Slots...>, Slots...>;
  using outputs_type = bundle<row_output<Outcomes, space_type::rank>...>;
  using inputs_type = device_inputs<int, space_type::rank, Slots...>;
  // A result for each row is rare enough not to narrow the packs.
  constexpr int width =
      std::min(pack_width<std::conditional_t<is_in_memory<Slots>, Slots, short>...>,
               ((max_access_bytes % sizeof(typename Outcomes::out_type) == 0) && ...)
                   ? std::max(pack_width<typename Outcomes::out_type...>, 4)
                   : 1);
  constexpr int unroll = rows_tuning::unroll(width, slots::held_bytes);
  constexpr std::size_t state_bytes =
      sizeof(unsigned) * (merged_words<typename Stages::reducer_type> + ...);

  operation op(where);
  plan work(extents, axes);
  work.add_outputs(op, outputs);
  work.add_inputs(op, source.operands, source.side.tables);
  announce(work);
  if (!(Stages::reducer_type::needs_position || ...)) work.ordinal = mapping();
  work.simplify(work.largest_input());
  const index_t elements = work.size(work.reduced);

  if (elements == 0 ||
      std::max(longest_reach(work, work.reduced).elements, elements) >= most_patches / 2)
    return false;

  const row_form form = form_rows(work, width, unroll);
  const auto kernel = form.is_short
                          ? rows_kernel<width, 1, false, slots, space_type, decltype(source.stages),
                                        outputs_type, inputs_type>
                          : rows_kernel<width, unroll, true, slots, space_type,
                                        decltype(source.stages), outputs_type, inputs_type>;
  const std::optional<rows_layout> held =
      hold_rows(op, address_of(kernel), work, form,
                {slots::held_bytes * width * unroll, state_bytes, sizeof...(Stages) > 1});
  if (!held) return false;
  const rows_layout& layout = *held;

  work.for_each_piece(rows_axis_to_split, [&](const plan& piece) {
    const space_type space(piece, layout, elements);
    const auto output = [&]<std::size_t O, class Outcome>(const member<O, Outcome>& each) {
      const mapping& out = piece.output(O);
      const bool varies =
          out.neighbour != 0 || out.leap != 0 || out.strides[piece.reduced.first] != 0;
      return row_output<Outcome, space_type::rank>{each.value, {piece, out, width}, !varies};
    };
    launch_schedule(op, "rows", piece, kernel, layout.config(space.kept.tiles), space,
                    source.stages,
                    {{output(static_cast<const member<Os, Outcomes>&>(source.outcomes))}...},
                    {piece, piece.inputs(), width});
  });
  return true;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

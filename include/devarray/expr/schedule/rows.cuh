// Offers terms to the rows schedule. Types decide whether that is compiled. Each attempt gives
// false, having run none of its own work, if shapes or strides rule it out.
#pragma once

#include <devarray/engine/rows/rows.cuh>
#include <devarray/expr/schedule/pair_sides.cuh>
#include <devarray/expr/schedule/uses.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The kind of the first of the reductions with the most axes, however deep it is.
template <class... Leaves>
constexpr std::pair<int, int> widest_reduction(type_list<Leaves...> /*leaves*/) {
  std::pair<int, int> widest{0, 0};
  [[maybe_unused]] const auto consider = [&]<class Leaf>(Leaf) {
    if constexpr (inlinable<Leaf>) {
      if (Leaf::origin::source_type::rank > widest.first)
        widest = {Leaf::origin::source_type::rank, Leaf::origin::axes_type::count};
    }
  };
  (consider(Leaves()), ...);
  return widest;
}

template <class... Tops>
using row_kind = stage_kind<widest_reduction((typename Tops::leaves() + ...)).first,
                            widest_reduction((typename Tops::leaves() + ...)).second>;

/// A chain, or a reduction that is used beside something as large as its input. Never one over
/// pairs.
template <class... Tops>
constexpr bool suits_rows() {
  using kind = row_kind<Tops...>;
  if constexpr (kind::count == 0) {
    return false;
  } else {
    using flat = flattening_of<kind, Tops...>;
    constexpr bool has_pairs = []<class... Mentions>(type_list<Mentions...>) {
      return (is_certainly_over_pairs<Mentions> || ...);
    }((mentions_in<kind>(typename Tops::leaves()) + ...));
    constexpr bool is_chain = (flat::stage_slots() & (flat::stage_slots() - 1)) != 0;
    constexpr bool is_beside =
        ((Tops::rank == kind::rank && (Tops::arity > 1 || sizeof...(Tops) > 1)) || ...);
    return !has_pairs && flat::slot_count <= most_slots && (is_chain || is_beside);
  }
}

template <class... Outs, class... Tops>
bool try_rows(const std::array<operand, sizeof...(Tops)>& out, const call_site& where,
              Tops&... tops) {
  using kind = row_kind<Tops...>;
  using flat_type = flattening_of<kind, Tops...>;
  flat_type flat;
  std::array<operand, sizeof...(Tops)> moved;
  const bool fits = [&]<std::size_t... Is>(std::index_sequence<Is...>, auto&... each) {
    return (flat.template gather<flat_type::template start_of<Is, Tops...>()>(each, out[Is],
                                                                              &moved[Is]) &&
            ...);
  }(std::index_sequence_for<Tops...>(), tops...);
  if (!fits) return false;
  const auto work = flat.template to_program<Outs...>(tops...);
  for (const operand& each : moved) {
    if (reads(work.operands, work.side, flat.extents, each, flat.extents, true)) return false;
  }
  return run_rows<kind::count>(flat.extents, flat.axes, moved, work, where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

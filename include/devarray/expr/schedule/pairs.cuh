// Offers a term to the pairs schedule. Types decide whether that is compiled. Each attempt gives
// false, having run none of its own work, if shapes or strides rule it out.
#pragma once

#include <devarray/engine/pairs/bodies.cuh>
#include <devarray/engine/pairs/pairs.cuh>
#include <devarray/expr/schedule/pair_sides.cuh>
#include <devarray/expr/schedule/uses.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A reduction over pairs, and `top` of its results: stored, or reduced by `second` along
/// `second_axes`.
template <class Out, class Term, std::size_t Count, class Second = no_reducer>
bool try_pairs(const std::array<operand, Count>& out, const domain& out_extents, Term& top,
               const call_site& where, const Second& second = {}, unsigned second_axes = 0) {
  using origin = typename pair_leaf<Term>::origin;
  constexpr std::uint64_t sides =
      pairs_in<typename origin::source_type, typename origin::axes_type>.sides;
  const auto [inner, place] = sole_use<pair_leaf<Term>>(top);
  if (inner == nullptr) return false;

  // The second reduction may take one axis or all, not counting those of extent 1.
  const domain extents(top.extents);
  operand ordinal;
  int reduced = 0;
  index_t elements = 1;
  for (int axis = 0; axis < extents.rank; ++axis) {
    if ((second_axes >> axis & 1U) == 0 || extents.extents[axis] == 1) continue;
    ordinal.strides[axis] = std::exchange(elements, elements * extents.extents[axis]);
    ++reduced;
  }
  constexpr bool stores = std::same_as<Second, no_reducer>;
  if (!stores && reduced != 1 && elements != extents.size()) return false;
  const pairs_use use = stores         ? pairs_use::stored
                        : reduced == 1 ? pairs_use::reduced_along_one
                                       : pairs_use::reduced_whole;

  // Unless the types show the pairs, the reduce schedule would take them, along with the formula.
  constexpr bool may_map_later =
      stores && is_certainly_over_pairs<pair_leaf<Term>> &&
      !std::same_as<typename Term::formula_type, input_node<typename Term::value_type>>;
  auto& source = inner->source;
  keep_promises(source);
  if (!suits_tiles(source.extents, inner->along.bits, place(out[0]), source.body.operands, sides,
                   use, may_map_later,
                   pair_groups<typename origin::reducer_type, decltype(source.body)>,
                   current_context(where).limits.multiprocessors)) {
    return false;
  }
  keep_promises<origin>(top);
  if (reads(source, out, out_extents) || reads(top, out, out_extents, stores)) return false;
  using inner_type = pair_reduction<origin::source_type::rank, typename origin::reducer_type,
                                    decltype(source.body)>;
  const inner_type pairs{source.extents, inner->along.bits, inner->reducer, source.body};
  const auto outer = as_epilogue<origin>(top, place);
  if constexpr (stores) {
    return store_pairs<Out, sides>(pairs, outer, place(out), where);
  } else {
    return reduce_pairs<Out, sides>(pairs, outer, second, use, place(ordinal), place(out), where);
  }
}

/// How the bodies kernel would take a reduction of `Source`, which has a reduction over pairs in
/// it.
template <class Source>
struct bodies_guess {
  using kind = stage_kind<Source::rank, 1>;
  using flat = flattening_of<kind, Source>;

  template <std::size_t... Slots>
  static constexpr std::pair<std::uint64_t, std::uint64_t> masks(
      std::index_sequence<Slots...> /*slots*/) {
    if (!((staged<typename flat::template leaf_in<Slots>, kind> ||
           stageable<typename flat::template leaf_in<Slots>::element>) &&
          ...))
      return {};
    const unsigned varies[] = {staged<typename flat::template leaf_in<Slots>, kind>
                                   ? 0
                                   : flat::template leaf_in<Slots>::varies...};
    const pair_guess found = guess_pairs(varies, sizeof...(Slots), Source::rank, true);
    const unsigned components = found.shared_axes & -found.shared_axes;
    return {found.sides, ((std::uint64_t{(varies[Slots] & components) == 0} << Slots) | ...)};
  }

  static constexpr std::uint64_t sides = masks(std::make_index_sequence<flat::slot_count>()).first;
  static constexpr std::uint64_t flat_slots =
      masks(std::make_index_sequence<flat::slot_count>()).second;
};

/// The inner axis stays: an operand that the pairs were reduced over is used beside their result.
template <class Source, class Axes>
constexpr bool is_sum_over_bodies() {
  using leaf = pair_leaf<Source>;
  if constexpr (Axes::count != 1 || leaf::origin::source_type::rank != Source::rank) {
    return false;
  } else {
    return []<class... Leaves>(type_list<Leaves...>) {
      return (
          (!promised<Leaves> &&
           (Leaves::varies &
            pairs_in<typename leaf::origin::source_type, typename leaf::origin::axes_type>.shared_axes) !=
               0) ||
          ...);
    }(typename Source::leaves()) &&
           bodies_guess<Source>::sides != 0;
  }
}

template <class Out, class Source, class Axes, class Reducer, std::size_t Count>
bool try_bodies(const std::array<operand, Count>& out, Source& source, const Axes& along,
                const Reducer& reducer, const call_site& where) {
  using guess = bodies_guess<Source>;
  typename guess::flat flat;
  std::array<operand, Count> moved;
  if (!flat.template gather<0>(source, out, moved.data()) ||
      along.collapsed(source.extents) == source.extents)
    return false;
  const auto work = flat.template to_program<void>(source);
  // The components must be an axis of the result, or have been summed away.
  if (source.extents.size() == flat.extents.size() &&
      moved[0].strides[__builtin_ctz(flat.axes)] == 0)
    return false;
  for (const operand& each : out) {
    if (reads(work.operands, work.side, flat.extents, each, along.collapsed(source.extents)))
      return false;
  }
  return run_bodies<Out, guess::sides, guess::flat_slots>(flat.extents, flat.axes, moved, work,
                                                          reducer, where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// Turns terms and the reductions nested in them into one `program`.
#pragma once

#include <devarray/engine/program.cuh>
#include <devarray/expr/promise.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Runs the promise behind `use`, if that is still needed, and points it at the result.
template <class Leaf>
void keep_promise(operand& use, side_inputs& side);

/// The reductions that become stages: `Count` axes of `Rank`.
template <int Rank, int Count>
struct stage_kind {
  static constexpr int rank = Rank;
  static constexpr int count = Count;
};

template <class Leaf, class Kind>
concept staged = inlinable<Leaf> && Leaf::origin::source_type::rank == Kind::rank &&
                 Leaf::origin::axes_type::count == Kind::count;

template <promised Leaf>
using source_leaves = typename Leaf::origin::source_type::leaves;

/// Every leaf, each stage after those of its source.
template <class Kind, class... Leaves>
constexpr auto mentions_in(type_list<Leaves...> /*leaves*/);

template <class Kind, class Leaf>
constexpr auto mentions_under() {
  if constexpr (staged<Leaf, Kind>) {
    return mentions_in<Kind>(source_leaves<Leaf>()) + type_list<Leaf>();
  } else {
    return type_list<Leaf>();
  }
}

template <class Kind, class... Leaves>
constexpr auto mentions_in(type_list<Leaves...> /*leaves*/) {
  return (type_list<>() + ... + mentions_under<Kind, Leaves>());
}

template <class... Ts>
constexpr std::size_t size_of(type_list<Ts...> /*list*/) {
  return sizeof...(Ts);
}

/// Mentions with the same key are taken for the same value, which is checked when they are
/// gathered.
template <class Kind, class Origin>
struct mention_key : argument_key<Origin> {};
template <class Kind, class Origin>
struct mention_key<Kind, past_origin<Origin>> : argument_key<Origin> {};

template <class Kind, class Leaf>
using key_of =
    typename std::conditional_t<promised<Leaf> && !staged<Leaf, Kind>, std::type_identity<void>,
                                mention_key<Kind, typename Leaf::origin>>::type;

template <class Kind, class Reducer, class Formula, int N, bool IsSymbolic, class... Leaves,
          class Axes>
struct mention_key<Kind, promise<Reducer, term<Formula, N, IsSymbolic, Leaves...>, Axes>>
    : std::conditional<Reducer::has_settings || Formula::has_settings ||
                           (std::is_void_v<key_of<Kind, Leaves>> || ...),
                       void, promise<Reducer, term<Formula, N, IsSymbolic, Leaves...>, Axes>> {};

template <class Kind, class Mentions>
class flattening;

template <class Kind, class... Mentions>
class flattening<Kind, type_list<Mentions...>> {
  static constexpr auto numbers = number_by<key_of<Kind, Mentions>...>();

 public:
  static constexpr std::size_t slot_count = numbers.count;

  template <std::size_t Slot>
  using leaf_in = nth_type<numbers.first[Slot], Mentions...>;

  /// A bit for each slot that is a reduction's result.
  static constexpr std::uint64_t stage_slots() {
    const bool is_stage[] = {staged<Mentions, Kind>..., false};
    std::uint64_t mask = 0;
    for (std::size_t slot = 0; slot < std::min<std::size_t>(slot_count, most_slots); ++slot)
      mask |= std::uint64_t{is_stage[numbers.first[slot]]} << slot;
    return mask;
  }

  /// Takes the operands of a term whose mentions begin at `Start`, and gives `out` on the stages'
  /// axes. False unless all the stages have one shape and the same axes, and are used row by row.
  template <std::size_t Start, class Term>
  bool gather(Term& top, output_list out, operand* moved_out) {
    bool has_stage = false;
    embedding where;
    for_each_leaf(top, [&]<class Leaf>(Leaf, auto /*n*/, const operand& use) {
      if constexpr (staged<Leaf, Kind>) {
        if (!std::exchange(has_stage, true)) where = embedding_of<Leaf>(use, top.extents);
      }
    });
    for (const operand& each : out) *moved_out++ = where(each);
    return where.is_valid() && (has_stage || agrees_on_shape(top.extents)) &&
           gather<Start>(top, where);
  }

  /// `Outs` are the types that the `tops` are kept as.
  template <class... Outs, class... Tops>
  auto to_program(const Tops&... tops) {
    return to_program<Outs...>(std::make_index_sequence<slot_count>(),
                               slot_sequence<stage_slots()>(), std::index_sequence_for<Tops...>(),
                               tops...);
  }

  /// Where the mentions of top number `Top` begin.
  template <std::size_t Top, class... Tops>
  static constexpr std::size_t start_of() {
    const std::size_t sizes[] = {size_of(mentions_in<Kind>(typename Tops::leaves()))...};
    std::size_t start = 0;
    for (std::size_t i = 0; i != Top; ++i) start += sizes[i];
    return start;
  }

  shape<Kind::rank> extents;
  unsigned axes = 0;

 private:
  /// The mention that is leaf `Index` of a term.
  template <std::size_t Start, std::size_t Index, class... Leaves>
  static constexpr std::size_t mention_of(type_list<Leaves...> /*leaves*/) {
    const std::size_t sizes[] = {size_of(mentions_under<Kind, Leaves>())...};
    std::size_t end = Start;
    for (std::size_t i = 0; i <= Index; ++i) end += sizes[i];
    return end - 1;
  }

  template <std::size_t Start, class Term, std::size_t... Is>
  static auto wires_of(std::index_sequence<Is...> /*leaves*/) {
    return std::index_sequence<numbers.number[mention_of<Start, Is>(typename Term::leaves())]...>();
  }

  template <std::size_t Start, class Term>
  using wires = decltype(wires_of<Start, Term>(std::make_index_sequence<Term::arity>()));

  template <int M>
  bool agrees_on_shape([[maybe_unused]] const shape<M>& other) {
    if constexpr (M == Kind::rank) {
      if (!std::exchange(has_extents_, true)) extents = other;
      return extents == other;
    } else {
      return false;
    }
  }

  template <std::size_t Start, class Term>
  bool gather(Term& from, const embedding& where) {
    bool fits = true;
    for_each_leaf(from, [&]<class Leaf>(Leaf, auto n, operand& use) {
      fits = fits && gather_leaf<mention_of<Start, n.value>(typename Term::leaves()), Leaf>(
                         use, where, from.body.side);
    });
    for (const held_use& table : from.body.side.tables) side_.tables.push_back(table);
    return fits;
  }

  template <std::size_t Mention, class Leaf>
  bool gather_leaf(operand& use, const embedding& where, [[maybe_unused]] side_inputs& side) {
    constexpr std::size_t slot = numbers.number[Mention];
    if constexpr (staged<Leaf, Kind>) {
      constexpr std::size_t start = Mention - size_of(mentions_in<Kind>(source_leaves<Leaf>()));
      return use.is_promised && gather_stage<start>(promise_of<Leaf>(use), where(use), slot);
    } else {
      keep_promise<Leaf>(use, side);
      if (numbers.first[slot] == Mention) operands_[slot] = where(use);
      return same_elements(operands_[slot], where(use));
    }
  }

  template <std::size_t Start, class Promise>
  bool gather_stage(Promise& made, const operand& use, std::size_t slot) {
    if (axes == 0) axes = made.along.bits;
    if (promises_[slot] == nullptr) promises_[slot] = &made;
    return agrees_on_shape(made.source.extents) && made.along.bits == axes &&
           same_elements(use, operand(nullptr, 0, use.unit, made.result_layout())) &&
           gather<Start>(made.source, embedding());
  }

  template <std::size_t Slot>
  auto stage_in() const {
    using origin = typename leaf_in<Slot>::origin;
    using source = typename origin::source_type;
    constexpr std::size_t mention = numbers.first[Slot];
    constexpr bool may_repeat = first_with<origin, typename Mentions::origin...>() < mention;
    const auto& made = static_cast<const origin&>(*promises_[Slot]);
    std::size_t same_as = 0;
    while (promises_[same_as] != &made) ++same_as;
    return stage<Slot, may_repeat, typename origin::reducer_type, typename source::formula_type,
                 wires<mention - size_of(mentions_in<Kind>(typename source::leaves())), source>>{
        made.reducer, made.source.body.formula, same_as};
  }

  template <class Leaf>
  using slot_type = std::conditional_t<staged<Leaf, Kind>, reduction_result<typename Leaf::element>,
                                       typename Leaf::element>;

  template <class... Outs, std::size_t... Slots, std::size_t... Stages, std::size_t... Is,
            class... Tops>
  auto to_program(std::index_sequence<Slots...> /*slots*/,
                  std::index_sequence<Stages...> /*stages*/, std::index_sequence<Is...> /*tops*/,
                  const Tops&... tops) {
    using stages = bundle<decltype(stage_in<Stages>())...>;
    using outcomes =
        bundle<outcome<Outs, typename Tops::formula_type, wires<start_of<Is, Tops...>(), Tops>>...>;
    return program<stages, outcomes, slot_type<leaf_in<Slots>>...>{{{stage_in<Stages>()}...},
                                                                   {{{tops.body.formula}}...},
                                                                   std::move(operands_),
                                                                   std::move(side_)};
  }

  std::array<operand, slot_count> operands_;
  const storage* promises_[slot_count] = {};
  side_inputs side_;
  bool has_extents_ = false;
};

template <class Kind, class... Tops>
using flattening_of =
    flattening<Kind, decltype((mentions_in<Kind>(typename Tops::leaves()) + ...))>;

}  // namespace devarray::inline DEVARRAY_ABI::detail

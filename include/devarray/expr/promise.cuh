// A reduction that hasn't run yet, standing in for the memory of its result.
#pragma once

#include <devarray/engine/reducer.cuh>
#include <devarray/expr/numbering.cuh>
#include <devarray/expr/schedule/embedding.cuh>
#include <devarray/expr/term.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Its result is dense, and has its source's rank, with extent 1 on the reduced axes. Every mention
/// of a named reduction shares one, so it runs once.
template <class Reducer, class Source, class Axes>
struct promise final : storage {
  using reducer_type = Reducer;
  using source_type = Source;
  using axes_type = Axes;
  using result_type = typename Reducer::result;

  promise(const Reducer& how, Source&& what, const Axes& chosen, const call_site& line)
      : storage(current_context(line), nullptr),
        reducer(how),
        source(std::move(what)),
        along(chosen),
        where(line) {}

  [[nodiscard]] layout<Source::rank> result_layout() const {
    return layout<Source::rank>::contiguous(along.collapsed(source.extents));
  }

  Reducer reducer;
  Source source;
  Axes along;
  call_site where;
  std::shared_ptr<storage> result;  ///< Null until it has run.
};

template <promised Leaf>
typename Leaf::origin& promise_of(const operand& use) {
  return static_cast<typename Leaf::origin&>(*use.owner);
}

template <class Term>
inline constexpr bool has_promises = false;
template <class Formula, int N, bool IsSymbolic, class... Leaves>
inline constexpr bool has_promises<term<Formula, N, IsSymbolic, Leaves...>> =
    (promised<Leaves> || ...);

/// A promise whose result the formula takes as an element, and not as a table.
template <class Leaf>
concept inlinable = promised<Leaf> && !positional<typename Leaf::element>;

/// Calls `visit(leaf, number, operand)` for each operand of a term.
template <class Formula, int N, bool IsSymbolic, class... Leaves, class Visit>
void for_each_leaf([[maybe_unused]] term<Formula, N, IsSymbolic, Leaves...>& of,
                   [[maybe_unused]] const Visit& visit) {
  [&]<std::size_t... Is>(std::index_sequence<Is...>, auto... leaves) {
    (visit(leaves, std::integral_constant<std::size_t, Is>(), of.body.operands[Is]), ...);
  }(std::index_sequence_for<Leaves...>(), Leaves()...);
}

/// A promise's result, seen as dense elements of shape `extents`.
template <class Promise, int N>
auto term_of(const std::shared_ptr<Promise>& made, const shape<N>& extents) {
  using result = typename Promise::result_type;
  term<input_node<result>, N, Promise::source_type::is_symbolic,
       leaf<result, every_axis(N), Promise>>
      whole{{input_node<result>()}, extents, made->where};
  whole.body.operands[0] = {made, 0, sizeof(result), layout<N>::contiguous(extents)};
  whole.body.operands[0].is_promised = true;
  return whole;
}

template <class Source, class Axes, class Reducer>
auto make_promise(Source source, const Axes& along, const Reducer& reducer,
                  const call_site& where) {
  auto merged = with_mentions_merged(std::move(source));
  using type = promise<Reducer, decltype(merged), Axes>;
  return std::shared_ptr<type>(new type(reducer, std::move(merged), along, where));
}

template <promised Leaf>
embedding embedding_of(const operand& use, const domain& user) {
  if (!use.is_promised) return {use, user, user, 0};
  const auto& made = promise_of<Leaf>(use);
  return {use, user, made.source.extents, made.along.bits};
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

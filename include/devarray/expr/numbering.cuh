// Gives the mentions of one value one number, by their types.
#pragma once

#include <devarray/engine/overlap.cuh>
#include <devarray/expr/term.cuh>

#include <tuple>

namespace devarray::inline DEVARRAY_ABI::detail {

template <std::size_t Count>
struct numbering {
  std::size_t number[Count + 1] = {};  ///< Of each mention.
  std::size_t first[Count + 1] = {};   ///< The first mention of each number.
  std::size_t count = 0;
};

template <class Key, class... Keys>
constexpr std::size_t first_with() {
  const bool is_same[] = {std::is_same_v<Key, Keys>..., true};
  std::size_t found = 0;
  while (!is_same[found]) ++found;
  return found;
}

/// Equal keys share a number, but each `void` has its own.
template <class... Keys>
constexpr numbering<sizeof...(Keys)> number_by() {
  numbering<sizeof...(Keys)> result;
  const std::size_t earliest[] = {
      std::is_void_v<Keys> ? sizeof...(Keys) : first_with<Keys, Keys...>()..., 0};
  for (std::size_t i = 0; i != sizeof...(Keys); ++i) {
    if (earliest[i] >= i) result.first[result.count++] = i;
    result.number[i] = earliest[i] < i ? result.number[earliest[i]] : result.count - 1;
  }
  return result;
}

template <std::size_t Index, class... Ts>
using nth_type = std::tuple_element_t<Index, std::tuple<Ts...>>;

template <template <class> class Test, class... Leaves>
auto find_leaf(type_list<Leaves...> /*leaves*/) {
  return std::type_identity<
      nth_type<first_with<std::true_type, Test<Leaves>...>(), Leaves..., void>>();
}

/// A term's first leaf for which `Test` is `std::true_type`, or else `void`.
template <template <class> class Test, class Term>
using first_leaf = typename decltype(find_leaf<Test>(typename Term::leaves()))::type;

template <class Origin>
struct argument_key : std::type_identity<void> {};
template <class Call, std::size_t Argument, std::size_t Operand, class... Views>
struct argument_key<argument_origin<Call, Argument, Operand, Views...>>
    : std::type_identity<argument_origin<Call, Argument, Operand, Views...>> {};

template <class Term, class Mentions>
struct merging;

template <class Formula, int N, bool IsSymbolic, class... Leaves, std::size_t... Is>
struct merging<term<Formula, N, IsSymbolic, Leaves...>, std::index_sequence<Is...>> {
  static constexpr auto numbers =
      number_by<typename argument_key<typename Leaves::origin>::type...>();

  template <std::size_t... Numbers>
  static auto merged(term<Formula, N, IsSymbolic, Leaves...>&& from,
                     std::index_sequence<Numbers...> /*distinct*/) {
    using formula = shared_node<Formula, sizeof...(Numbers), numbers.number[Is]...>;
    auto& operands = from.body.operands;
    if (!(same_elements(operands[Is], operands[numbers.first[numbers.number[Is]]]) && ...)) {
      throw error("a fused function used a value that an earlier call of it made", from.where);
    }
    term<formula, N, IsSymbolic, nth_type<numbers.first[Numbers], Leaves...>...> to{
        {formula{{}, from.body.formula}}, from.extents, from.where};
    to.body.operands = {std::move(operands[numbers.first[Numbers]])...};
    to.body.side = std::move(from.body.side);
    return to;
  }
};

/// The same term, with one operand for each argument of a fused function, however often it is
/// mentioned.
template <class Formula, int N, bool IsSymbolic, class... Leaves>
auto with_mentions_merged(term<Formula, N, IsSymbolic, Leaves...> from) {
  using merger = merging<decltype(from), std::index_sequence_for<Leaves...>>;
  if constexpr (merger::numbers.count == sizeof...(Leaves)) {
    return from;
  } else {
    return merger::merged(std::move(from), std::make_index_sequence<merger::numbers.count>());
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

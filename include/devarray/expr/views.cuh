// A view of an expression is the same view of each of its operands.
#pragma once

#include <devarray/expr/term.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// `change` gives a layout from a layout.
template <class View, class Formula, int N, bool IsSymbolic, class... Leaves, class Change>
auto viewed(term<Formula, N, IsSymbolic, Leaves...> from, const call_site& where,
            const Change& change) {
  const auto extents = change(layout<N>{from.extents, {}}).extents;
  for (operand& each : from.body.operands) each.move_to(change(each.layout_in(from.extents)));
  return to_expression(
      term<Formula, decltype(extents)::rank(), IsSymbolic, leaf_through<Leaves, View>...>{
          std::move(from.body), extents, where});
}

template <class Term>
struct selection {
  template <class... Selectors>
  auto operator()(const call_site& where, const Selectors&... selectors) {
    if constexpr (are_selectors<Selectors...>()) {
      return viewed<subscript_view<Term::rank, Selectors...>>(
          std::move(from), where,
          [&](const auto& old) { return sliced(old, where, selectors...); });
    }
  }

  Term from;
};

template <class Term>
auto row_of(Term from, const located<index_t>& i) {
  return selection<Term>{std::move(from)}(i.where, i.value);
}

template <class Term>
auto transpose_of(Term from) {
  const call_site where = from.where;
  return viewed<transposing_view<Term::rank>>(std::move(from), where, transposed<Term::rank>);
}

template <class Term>
auto permutation_of(Term from, const indices<Term::rank>& order, const call_site& where) {
  return viewed<opaque_view<Term::rank>>(
      std::move(from), where, [&](const auto& old) { return permuted(old, order, where); });
}

template <class Term>
auto flip_of(Term from) {
  const call_site where = from.where;
  return viewed<shifting_view>(std::move(from), where,
                               [](const auto& old) { return flipped(old); });
}

template <class Term>
auto flip_of(Term from, int axis, const call_site& where) {
  axis = checked_axis(axis, Term::rank, where);
  return viewed<shifting_view>(std::move(from), where,
                               [&](const auto& old) { return flipped(old, axis); });
}

template <class Term>
auto expansion_of(Term from, int axis, const call_site& where) {
  axis = checked_axis(axis, Term::rank + 1, where);
  return viewed<opaque_view<Term::rank + 1>>(
      std::move(from), where, [&](const auto& old) { return with_axis(old, axis, where); });
}

template <class Term>
auto squeeze_of(Term from, int axis, const call_site& where) {
  axis = checked_axis(axis, Term::rank, where);
  return viewed<opaque_view<Term::rank - 1>>(
      std::move(from), where, [&](const auto& old) { return without_axis(old, axis, where); });
}

/// Adds `Count` axes of extent 1 at the back.
template <int Count, class Term>
auto with_trailing_axes(Term from) {
  if constexpr (Count == 0) {
    return from;
  } else {
    const call_site where = from.where;
    return with_trailing_axes<Count - 1>(
        selection<Term>{std::move(from)}(where, ellipsis, newaxis).parts());
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

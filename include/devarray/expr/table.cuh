// Lets one term index another.
#pragma once

#include <devarray/engine/table.cuh>
#include <devarray/expr/ufunc.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Stands in for a result's axis, where a table's axis follows none.
inline constexpr int is_indexed = -1;

template <class Leaf, int M>
using table_leaf =
    leaf<position, every_axis(M), std::conditional_t<promised<Leaf>, typename Leaf::origin, void>>;

/// A term of shape `result` whose value is a `table_cursor` on `source`. The source's axis `k`
/// moves with the result's axis `follows[k]`, but for the `K` that are indexed.
template <int K, int M, class Formula, int N, bool IsSymbolic, class... Leaves>
auto as_table(term<Formula, N, IsSymbolic, Leaves...> source, const indices<N>& follows,
              const shape<M>& result, const call_site& where) {
  checked_bytes(result, 1, where);
  using table =
      table_node<Formula, K, std::index_sequence_for<Leaves...>, typename Leaves::element...>;
  term<table, M, IsSymbolic, table_leaf<Leaves, M>...> made{
      {table{{}, source.body.formula, {}}}, result, where};
  made.body.side = std::move(source.body.side);

  [[maybe_unused]] const auto bind = [&](std::size_t i, indices<K>& indexed) {
    const operand& from = source.body.operands[i];
    const indices<N> strides = from.layout_in(source.extents).strides;
    indices<M> steps;
    for (int axis = 0, next = 0; axis < N; ++axis) {
      (follows[axis] == is_indexed ? indexed[next++] : steps[int(follows[axis])]) =
          strides[axis] * from.unit;
    }
    made.body.operands[i] = operand::counting(result, steps, from.origin);
    if (from.is_promised) {
      made.body.operands[i].owner = from.owner;
      made.body.operands[i].is_promised = true;
    } else if (from.owner) {
      made.body.side.tables.push_back({from.owner, {from.span(source.extents), access_mode::read}});
    }
  };
  [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    (bind(Is, nth<Is>(made.body.formula.operands).strides), ...);
    (give_key(nth<Is>(made.body.formula.operands), source.body.operands[Is].key), ...);
  }(std::index_sequence_for<Leaves...>());
  return made;
}

/// The expression `f(table, i)`, where `i` is the index along `axis` of `result`, and the table is
/// indexed along that axis.
template <class F, class Term>
auto along_axis(const F& f, Term source, int axis, const shape<Term::rank>& result,
                const call_site& where) {
  indices<Term::rank> follows;
  for (int k = 0; k < Term::rank; ++k) follows[k] = k == axis ? is_indexed : k;
  return to_expression(combine(where, f, as_table<1>(std::move(source), follows, result, where),
                               index_term(result, axis)));
}

/// The expression `f(table, places...)`, where the table is indexed along every axis.
template <class F, class Term, int M, class... Places>
auto along_all_axes(const F& f, Term source, const shape<M>& result, const call_site& where,
                    Places... places) {
  indices<Term::rank> follows;
  for (int k = 0; k < Term::rank; ++k) follows[k] = is_indexed;
  return to_expression(combine(where, f,
                               as_table<Term::rank>(std::move(source), follows, result, where),
                               std::move(places)...));
}

/// The same, given each element's indices in `result`.
template <class F, class Term, int M>
auto by_indices(const F& f, Term source, const shape<M>& result, const call_site& where) {
  return [&]<int... Axes>(std::integer_sequence<int, Axes...>) {
    return along_all_axes(f, std::move(source), result, where, index_term(result, Axes)...);
  }(std::make_integer_sequence<int, M>());
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

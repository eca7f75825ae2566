// Lets one term index another.
#pragma once

#include <devarray/engine/table.cuh>
#include <devarray/expr/ufunc.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Stands in for a result's axis, where a table's axis follows none.
inline constexpr int is_indexed = -1;

/// A term of shape `result` whose value is a `table_cursor` on `source`. The source's axis `k`
/// moves with the result's axis `follows[k]`, but for the `K` that are indexed.
template <int K, int M, class Formula, int N, bool IsSymbolic, class... Leaves>
auto as_table(term<Formula, N, IsSymbolic, Leaves...> source, const indices<N>& follows,
              const shape<M>& result, const call_site& where) {
  checked_bytes(result, 1, where);
  side_inputs side = std::move(source.body.side);
  std::array<operand, sizeof...(Leaves)> starts;
  [[maybe_unused]] const auto bind = [&]<class T>(std::type_identity<T> /*element*/,
                                                  std::size_t i) {
    const operand& from = source.body.operands[i];
    const indices<N> strides = from.layout_in(source.extents).strides;
    indices<M> steps;
    table_operand<T, K> bound{};
    for (int axis = 0, next = 0; axis < N; ++axis) {
      (follows[axis] == is_indexed ? bound.strides[next++] : steps[int(follows[axis])]) =
          strides[axis];
    }
    starts[i] = operand::counting(result, steps, positional<T> ? from.origin : 0);
    if constexpr (!positional<T>) {
      bound.data = reinterpret_cast<T*>(from.origin);  // NOLINT(performance-no-int-to-ptr)
      side.tables.push_back({from.owner, {from.span(source.extents), access_mode::read}});
    }
    return bound;
  };
  return [&]<std::size_t... Is>(std::index_sequence<Is...> each) {
    using table = table_node<Formula, K, decltype(each), typename Leaves::element...>;
    const table formula{
        {}, source.body.formula, {{bind(std::type_identity<typename Leaves::element>(), Is)}...}};
    return term<table, M, IsSymbolic, deferred<leaf<position, every_axis<M>>, Leaves>...>{
        {formula, std::move(starts), std::move(side)}, result, where};
  }(std::index_sequence_for<Leaves...>());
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

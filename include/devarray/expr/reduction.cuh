// From an expression and a reducer to a result, or inside `fuse` to a promise of one.
#pragma once

#include <devarray/engine/reduce/reduce.cuh>
#include <devarray/expr/evaluate.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <int N, int Count, bool Keeps>
void require_elements_along(const axis_set<N, Count, Keeps>& along, const shape<N>& extents,
                            const call_site& where) {
  for (int axis = 0; axis < N; ++axis) {
    if (!along.has(axis) || extents[axis] != 0) continue;
    throw shape_error(concat(Count < N ? concat("axis ", axis, " of ") : "", "shape ", extents,
                             " is empty, so it has no minimum or maximum"),
                      where);
  }
}

template <on_device X, class Along, reducer_of<value_t<X>> Reducer>
auto run_reduction(X&& x, const Along& along, const Reducer& reducer, const call_site& where) {
  static_assert(axis_choice<Along>,
                "name the axis with da::axis(k); to compare two arrays, use minimum or maximum");
  if constexpr (axis_choice<Along>) {
    using result = typename Reducer::result;
    auto source = as_term(std::forward<X>(x), where);
    const auto chosen = chosen_axes<rank_of<X>>(along, where);
    using source_type = decltype(source);
    using axes_type = std::remove_const_t<decltype(chosen)>;
    if (Reducer::needs_elements) require_elements_along(chosen, source.extents, where);
    const auto extents = chosen.result_shape(source.extents);

    if constexpr (symbolic<X> || has_promises<source_type> ||
                  pairs_in<source_type, axes_type>.sides != 0) {
      auto whole =
          to_expression(term_of(make_promise(std::move(source), chosen, reducer, where), extents));
      if constexpr (symbolic<X>) {
        return whole;
      } else {
        return eval(std::move(whole), where);
      }
    } else {
      auto out = handle<result, axes_type::result_rank>::allocate(extents, where);
      const auto collapsed =
          out.with(layout<rank_of<X>>::contiguous(chosen.collapsed(source.extents)));
      reduce_into<result, axes_type::count>(source.extents, chosen.bits,
                                            collapsed.to_operand(where), source.body, reducer,
                                            plain_epilogue<result>(), where);
      return access::make<result>(std::move(out));
    }
  }
}

/// Its `type` is what `run_reduction` gives. Outside `fuse`, naming it compiles no kernel.
template <class X, class Along, class Reducer>
struct reduced : std::type_identity<void> {};

template <class X, axis_choice Along, class Reducer>
  requires(!symbolic<X>)
struct reduced<X, Along, Reducer>
    : advised_array<typename Reducer::result,
                    decltype(chosen_axes<rank_of<X>>(std::declval<Along>(), {}))::result_rank> {};

template <symbolic X, axis_choice Along, class Reducer>
struct reduced<X, Along, Reducer>
    : std::type_identity<decltype(run_reduction(std::declval<X>(), std::declval<Along>(),
                                                std::declval<Reducer>(), {}))> {};

}  // namespace devarray::inline DEVARRAY_ABI::detail

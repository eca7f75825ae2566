// Runs the results of a fused function that returns a tuple, in one pass where they allow it.
#pragma once

#include <devarray/expr/evaluate.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class... Terms>
using first_of = nth_type<0, Terms...>;

/// Plain reductions along the same kind of axes, which one reducer can take together.
template <class... Terms>
constexpr bool are_sibling_reductions() {
  if constexpr (sizeof...(Terms) > 1 && (bare_promise<Terms> && ...)) {
    using first = typename first_promise<first_of<Terms...>>::origin;
    return (std::same_as<typename first_promise<Terms>::origin::axes_type,
                         typename first::axes_type> &&
            ...) &&
           !((has_promises<typename first_promise<Terms>::origin::source_type> &&
              !has_pairs<typename first_promise<Terms>::origin::source_type>) ||
             ...) &&
           !(over_pairs<first_promise<Terms>> || ...);
  } else {
    return false;
  }
}

template <std::size_t... Is, class... Terms>
bool try_siblings(std::index_sequence<Is...> /*each*/,
                  const std::array<operand, sizeof...(Terms)>& out, const call_site& where,
                  Terms&... tops) {
  const std::tuple uses(sole_use<first_promise<Terms>>(tops)...);
  if (((std::get<Is>(uses).first == nullptr) || ...)) return false;
  const auto& first = *std::get<0>(uses).first;
  if (((std::get<Is>(uses).first->along.bits != first.along.bits ||
        std::get<Is>(uses).first->source.extents != first.source.extents) ||
       ...)) {
    return false;
  }
  const several_reducers<typename first_promise<Terms>::origin::reducer_type...> together{
      {}, {{std::get<Is>(uses).first->reducer}...}};
  run_promise(std::array{std::get<Is>(uses).second(out[Is])...},
              make_promise(combine(where, several_fn(), std::get<Is>(uses).first->source...),
                           first.along, together, where));
  return true;
}

template <std::size_t... Is, class... Terms>
void run_several(std::index_sequence<Is...> each, const std::array<operand, sizeof...(Terms)>& out,
                 const call_site& where, Terms&... tops) {
  if constexpr (are_sibling_reductions<Terms...>()) {
    if (try_siblings(each, out, where, tops...)) return;
  } else if constexpr (suits_rows<Terms...>()) {
    if (try_rows<typename Terms::value_type...>(out, where, tops...)) return;
  }

  // What several of them use runs once, and what remains is elementwise.
  (keep_promises(tops), ...);
  if constexpr (((Terms::rank == first_of<Terms...>::rank) && ...)) {
    const auto extents = std::get<0>(std::tie(tops...)).extents;
    if (((tops.extents == extents) && ...)) {
      return map_disjoint<several<typename Terms::value_type...>, false>(
          extents, out, with_mentions_merged(combine(where, several_fn(), tops...)).body, where);
    }
  }
  (map_disjoint<typename Terms::value_type>(tops.extents, out[Is], tops.body, where), ...);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// What every schedule asks about a term's promises, and about the memory that it reads.
#pragma once

#include <devarray/engine/overlap.cuh>
#include <devarray/expr/schedule/flatten.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Runs the promises that a term has itself, but for those with the origin `Spared`.
template <class Spared = void, class Term>
void keep_promises([[maybe_unused]] Term& of) {
  if constexpr (has_promises<Term>) {
    for_each_leaf(of, [&]<class Leaf>(Leaf, auto /*n*/, operand& use) {
      if constexpr (!inlinable<Leaf> || !std::same_as<typename Leaf::origin, Spared>)
        keep_promise<Leaf>(use, of.body.side);
    });
  }
}

/// Whether a formula over `extents` may read any of `written`, other than the very element that it
/// is about to write, if that is allowed.
inline bool reads(std::span<const operand> inputs, const side_inputs& side, const domain& extents,
                  const operand& written, const domain& over, bool allows_same = false) {
  for (const operand& each : inputs) {
    if (each.is_promised || (allows_same && same_elements(each, written))) continue;
    if (may_overlap(written, over, each, extents)) return true;
  }
  return reads_from(written.span(over), side.tables);
}

template <class Term>
bool reads(const Term& from, output_list written, const domain& over, bool allows_same = false) {
  return std::any_of(written.begin(), written.end(), [&](const operand& each) {
    return reads(from.body.operands, from.body.side, from.extents, each, over, allows_same);
  });
}

/// The one promise of `Leaf`'s type that a term uses, and where the term lies in its source. Not
/// valid if there are several, or if any isn't read exactly once for each element.
template <class Leaf, class Term>
std::pair<typename Leaf::origin*, embedding> sole_use(Term& top) {
  const operand* first = nullptr;
  bool is_sole = true;
  for_each_leaf(top, [&]<class Other>(Other, auto /*n*/, const operand& use) {
    if constexpr (inlinable<Other> && std::same_as<typename Other::origin, typename Leaf::origin>) {
      if (first == nullptr) first = &use;
      is_sole &= use.owner == first->owner && same_elements(use, *first);
    }
  });
  const embedding where = embedding_of<Leaf>(*first, top.extents);
  return {is_sole && where.is_one_to_one() ? &promise_of<Leaf>(*first) : nullptr, where};
}

/// A term's body on the axes of the promise `Origin`, whose result it is given by the kernel.
template <class Origin, class Formula, int N, bool IsSymbolic, class... Leaves>
auto as_epilogue(const term<Formula, N, IsSymbolic, Leaves...>& top, const embedding& where) {
  bound_formula<
      Formula,
      std::conditional_t<inlinable<Leaves> && std::same_as<typename Leaves::origin, Origin>,
                         reduction_result<typename Leaves::element>, typename Leaves::element>...>
      body(top.body.formula);
  body.side = top.body.side;
  for (std::size_t i = 0; i < sizeof...(Leaves); ++i) {
    if (!top.body.operands[i].is_promised) body.operands[i] = where(top.body.operands[i]);
  }
  return body;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

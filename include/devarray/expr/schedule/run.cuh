// Picks the kernels for a term. A schedule is tried only if the term's type suits it, so most terms
// compile just the one. Whatever none takes runs a reduction at a time, the inner ones first.
#pragma once

#include <devarray/engine/map/map.cuh>
#include <devarray/engine/reduce/reduce.cuh>
#include <devarray/expr/schedule/pairs.cuh>
#include <devarray/expr/schedule/rows.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

#if defined(DEVARRAY_HAS_KERNELS)

/// One reduction, and `top` as its epilogue.
template <class Out, class Leaf, class Term>
bool try_epilogue(const operand& out, Term& top, const call_site& where) {
  using origin = typename Leaf::origin;
  const auto [inner, place] = sole_use<Leaf>(top);
  if (inner == nullptr) return false;
  keep_promises(inner->source);
  keep_promises<origin>(top);
  if (reads(inner->source, out, top.extents) || reads(top, out, top.extents, true)) return false;
  reduce_into<Out, origin::axes_type::count>(inner->source.extents, inner->along.bits, place(out),
                                             inner->source.body, inner->reducer,
                                             as_epilogue<origin>(top, place), where);
  return true;
}

/// A term that is a promise's result and nothing more.
template <class Term>
concept bare_promise =
    has_promises<Term> &&
    std::same_as<typename Term::formula_type, input_node<typename Term::value_type>>;

template <class Term>
concept has_pairs = !std::is_void_v<pair_leaf<Term>>;

/// Runs a reduction into `out`, which has its source's axes and overlaps nothing that it reads.
template <class Promise, std::size_t Count>
void run_promise(const std::array<operand, Count>& out, const std::shared_ptr<Promise>& made) {
  using result = typename Promise::result_type;
  using source_type = typename Promise::source_type;
  using axes_type = typename Promise::axes_type;
  source_type& source = made->source;
  const auto collapsed = made->result_layout();

  if constexpr (has_pairs<source_type>) {
    if constexpr (is_sum_over_bodies<source_type, axes_type>()) {
      if (try_bodies<result>(out, source, made->along, made->reducer, made->where)) return;
    } else {
      if (try_pairs<result>(out, collapsed.extents, source, made->where, made->reducer,
                            made->along.bits))
        return;
    }
  }
  if constexpr (pairs_in<source_type, axes_type>.sides != 0) {
    auto whole = term_of(made, collapsed.extents);
    if (try_pairs<result>(out, collapsed.extents, whole, made->where)) return;
  }
  keep_promises(source);
  reduce_into<result, axes_type::count>(source.extents, made->along.bits, out, source.body,
                                        made->reducer, plain_epilogue<result>(), made->where);
}

template <class Leaf>
void keep_promise([[maybe_unused]] operand& use, [[maybe_unused]] side_inputs& side) {
  if constexpr (promised<Leaf>) {
    if (!use.is_promised) return;
    using origin = typename Leaf::origin;
    const auto made = std::static_pointer_cast<origin>(use.owner);
    const auto elements = made->result_layout();
    const std::size_t bytes =
        checked_bytes(elements.extents, sizeof(typename origin::result_type), made->where);
    if (!made->result) {
      const auto result = handle<typename origin::result_type, origin::source_type::rank>::allocate(
          elements.extents, made->where);
      run_promise(std::array{result.to_operand(made->where)}, made);
      made->result = result.owner;
    }
    const auto address = reinterpret_cast<std::uintptr_t>(made->result->data());
    use.origin += static_cast<index_t>(address);
    use.is_promised = false;
    use.owner = inlinable<Leaf> ? made->result : nullptr;
    if (!inlinable<Leaf>)
      side.tables.push_back({made->result, {{address, address + bytes}, access_mode::read}});
  }
}

/// Whether anything under a term's promises may read any of `written`.
template <class Term>
bool reads_anywhere(Term& from, const operand& written, const domain& over) {
  bool found = reads(from, written, over);
  for_each_leaf(from, [&]<class Leaf>(Leaf, auto /*n*/, [[maybe_unused]] const operand& use) {
    if constexpr (promised<Leaf>)
      found =
          found || (use.is_promised && reads_anywhere(promise_of<Leaf>(use).source, written, over));
  });
  return found;
}

template <class Leaf>
using is_inlinable = std::bool_constant<inlinable<Leaf>>;

template <class Term>
using first_promise = first_leaf<is_inlinable, Term>;

/// The term may have just one element for each result of its first reduction, which isn't for
/// pairs.
template <class Term>
constexpr bool suits_epilogue() {
  using leaf = first_promise<Term>;
  if constexpr (std::is_void_v<leaf>) {
    return false;
  } else {
    using source = typename leaf::origin::source_type;
    const bool is_beside_input = Term::rank >= source::rank && Term::arity > 1;
    return !is_beside_input && !has_pairs<source> && !is_certainly_over_pairs<leaf>;
  }
}

/// Tries to write `work`, promises and all, with one kernel. `out` has the shape of `work`.
template <class T, class Term>
bool try_fused(const operand& out, Term& work, const call_site& where) {
  constexpr bool is_bare = bare_promise<Term> && std::same_as<T, typename Term::value_type>;
  if constexpr (has_pairs<Term> && !is_bare) {
    if (try_pairs<T>(std::array{out}, work.extents, work, where)) return true;
  }
  if constexpr (suits_rows<Term>()) {
    if (try_rows<T>({out}, where, work)) return true;
  }
  if constexpr (is_bare) {
    using only = first_promise<Term>;
    const auto [made, place] = sole_use<only>(work);
    if (made == nullptr || reads_anywhere(work, out, work.extents)) return false;
    run_promise(std::array{place(out)},
                std::static_pointer_cast<typename only::origin>(work.body.operands[0].owner));
    return true;
  } else if constexpr (suits_epilogue<Term>()) {
    return try_epilogue<T, first_promise<Term>>(out, work, where);
  } else {
    return false;
  }
}

#else

template <class T, class Term>
bool try_fused(const operand& /*out*/, Term& /*work*/, const call_site& /*where*/) {
  static_assert(never<Term>, "this call runs a kernel, so it must be in a .cu file");
  return false;
}

#endif

/// Writes `work`, broadcast to `extents`. Unless `MayOverlap`, it reads nothing of `out`.
template <class T, bool MayOverlap, int N, class Term>
void run(const operand& out, const shape<N>& extents, Term& work, const call_site& where) {
  // A function may have a kernel of its own, for when it is the whole formula.
  if constexpr (requires {
                  work.body.formula.f.template try_whole<T>(out, extents, work, where);
                }) {
    if (work.body.formula.f.template try_whole<T>(out, extents, work, where)) return;
  }
  if constexpr (has_promises<Term>) {
    if (extents.size() == 0) return;
    if (extents.size() == work.extents.size() && try_fused<T>(out, work, where)) return;
    keep_promises(work);
  }
  if constexpr (MayOverlap) {
    map<T>(extents, out, work.body, where);
  } else {
    map_disjoint<T>(extents, out, work.body, where);
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

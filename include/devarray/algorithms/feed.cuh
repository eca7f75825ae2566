// Feeds an algorithm's kernels from an array, or from an expression that is never stored.
#pragma once

#include <devarray/algorithms/formula_view.cuh>
#include <devarray/algorithms/inputs.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <on_device X>
using term_t = decltype(as_term(std::declval<X>(), {}));

template <class Term>
struct view_of_term;
template <class Formula, int N, bool IsSymbolic, class... Leaves>
struct view_of_term<term<Formula, N, IsSymbolic, Leaves...>>
    : std::type_identity<formula_view<N, Formula, std::index_sequence_for<Leaves...>,
                                      typename Leaves::element...>> {};

/// A launch's argument for a `view_type`. Unlike an expression, it can be used again.
template <class Term>
class feed : public view_of_term<Term>::type, public declares_reads {
 public:
  using view_type = typename view_of_term<Term>::type;

  explicit feed(Term from) : view_type(from.body, from.extents), term_(std::move(from)) {}

  /// The same elements, as an array if they are one.
  [[nodiscard]] auto elements() const {
    if constexpr (view_type::is_plain) {
      const operand& only = term_.body.operands[0];
      auto at = only.layout_in(term_.extents);
      at.offset = (only.origin - reinterpret_cast<index_t>(only.owner->data())) / only.unit;
      return access::make<const typename Term::value_type, Term::rank>({only.owner, at});
    } else {
      return to_expression(Term(term_));
    }
  }

  void declare_to(operation& op) const {
    for (const operand& each : term_.body.operands)
      op.touch(each.owner, {each.span(term_.extents), access_mode::read});
    for (const held_use& table : term_.body.side.tables) op.touch(table.owner, table.what);
  }

 private:
  Term term_;
};

template <class Feed>
concept feeding = std::derived_from<Feed, typename Feed::view_type>;

template <array A>
auto feed_from(const A& values, const call_site& where) {
  return feed(as_term(values, where));
}

/// The term under another shape, if each of its operands has a view of that shape.
template <int M, class Formula, int N, bool IsSymbolic, class... Leaves>
auto reshaped_in_place(const term<Formula, N, IsSymbolic, Leaves...>& from, const shape<M>& extents)
    -> std::optional<term<Formula, M, IsSymbolic, leaf_through<Leaves, opaque_view<M>>...>> {
  auto body = from.body;
  for (operand& each : body.operands) {
    const auto moved = reshaped_in_place(each.layout_in(from.extents), extents);
    if (!moved) return std::nullopt;
    each.move_to(*moved);
  }
  return {{std::move(body), extents, from.where}};
}

/// How often an algorithm looks at an element.
enum class reading : std::uint8_t { once, repeatedly };

/// A kernel keeps a place for each operand in registers.
inline constexpr std::size_t most_fed_operands = 8;

/// A reduction has schedules of its own, a user's function is called once for each element, and a
/// value inside `fuse` is refused by `eval`.
template <class X, reading How>
concept can_feed =
    lazy<X> && !symbolic<X> && !has_promises<term_t<X>> && term_t<X>::arity <= most_fed_operands &&
    (How == reading::once || term_t<X>::formula_type::is_pure);

/// Calls `use(a feed)` with the elements of `x`, which isn't empty, in C order under `extents`.
/// They are stored first only if they must be, as when that `Merges` axes which don't lie evenly.
template <reading How, bool Merges, on_device X, int M, class Use>
void with_feed(X&& x, const shape<M>& extents, const call_site& where, const Use& use) {
  if constexpr (can_feed<X, How>) {
    auto whole = as_term(std::forward<X>(x), where);
    if (auto reshaped = reshaped_in_place(whole, extents)) return use(feed(std::move(*reshaped)));
    if constexpr (Merges)
      with_feed<How, true>(eval(to_expression(std::move(whole)), where), extents, where, use);
  } else {
    use(feed_from(devarray::reshape(evaluated(std::forward<X>(x), where), extents, where), where));
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Tells from types which reductions may be over pairs, and which side each operand is on. Only
// strides can confirm that, so each guess is checked before its kernel runs.
#pragma once

#include <devarray/expr/promise.cuh>

#include <initializer_list>

namespace devarray::inline DEVARRAY_ABI::detail {

struct pair_guess {
  std::uint64_t sides = 0;  ///< A bit for each operand. All 0 if these aren't pairs.
  bool is_certain = false;
  unsigned shared_axes = 0;  ///< Along which both sides may vary.
};

/// `varies` has the masks of `count` operands of rank `rank`. With `may_hide`, an operand may be
/// broadcast where its type doesn't say so, as any array that was sliced outside `fuse` may.
constexpr pair_guess guess_pairs(const unsigned* varies, std::size_t count, int rank,
                                 bool may_hide) {
  const auto constant_along = [&](int axis) {
    std::uint64_t found = 0;
    for (std::size_t i = 0; i < count; ++i)
      found |= std::uint64_t{(varies[i] >> axis & 1U) == 0} << i;
    return found;
  };
  const auto with_sides = [&](std::uint64_t sides, bool is_certain) {
    unsigned any[2] = {};
    for (std::size_t i = 0; i < count; ++i) any[sides >> i & 1U] |= varies[i];
    const bool are_matrices = (any[0] & (any[0] - 1)) != 0 && (any[1] & (any[1] - 1)) != 0;
    return are_matrices ? pair_guess{sides, is_certain, any[0] & any[1]} : pair_guess{};
  };
  if (rank < 3 || count < 2 || count > 16) return {};
  const std::uint64_t all = (std::uint64_t{1} << count) - 1;
  for (int i = rank - 1; i > 0; --i) {
    for (int j = i - 1; j >= 0; --j) {
      const std::uint64_t a = constant_along(i);
      const std::uint64_t b = constant_along(j);
      if ((a | b) == all && a != all && b != all && with_sides(a, true).sides != 0)
        return with_sides(a, true);
    }
  }
  for (int i = rank - 1; i >= 0 && may_hide; --i) {
    if (const pair_guess found = with_sides(constant_along(i), false); found.sides != 0)
      return found;
  }
  return may_hide ? with_sides(0xaaaa & all, false) : pair_guess{};
}

/// An element that shared memory holds in groups.
template <class T>
concept stageable = is_in_memory<T> && max_access_bytes % sizeof(T) == 0 && sizeof(T) <= 8;

template <class Formula, int N, bool IsSymbolic, class... Leaves>
constexpr pair_guess guess_pairs(
    std::type_identity<term<Formula, N, IsSymbolic, Leaves...>> /*source*/) {
  if constexpr (sizeof...(Leaves) < 2 || !(stageable<typename Leaves::element> && ...)) {
    return {};
  } else {
    const unsigned varies[] = {Leaves::varies...};
    // NOLINTNEXTLINE(misc-redundant-expression): two leaves may be of one type.
    const bool all_alike = ((Leaves::varies == varies[0]) && ...);
    const bool may_hide = !(promised<Leaves> || ...) &&
                          !(all_alike && (!std::is_void_v<typename Leaves::origin> && ...));
    return guess_pairs(varies, sizeof...(Leaves), N, may_hide);
  }
}

template <class Source, class Axes>
inline constexpr pair_guess pairs_in =
    Axes::count == 1 ? guess_pairs(std::type_identity<Source>()) : pair_guess{};

/// The result of a reduction that may be over pairs.
template <class Leaf>
concept over_pairs =
    inlinable<Leaf> &&
    pairs_in<typename Leaf::origin::source_type, typename Leaf::origin::axes_type>.sides != 0;

template <class Leaf>
concept is_certainly_over_pairs =
    over_pairs<Leaf> &&
    pairs_in<typename Leaf::origin::source_type, typename Leaf::origin::axes_type>.is_certain;

/// The first such leaf of a term, or `void`.
template <class Leaf>
using is_over_pairs = std::bool_constant<over_pairs<Leaf>>;

template <class Term>
using pair_leaf = first_leaf<is_over_pairs, Term>;

}  // namespace devarray::inline DEVARRAY_ABI::detail

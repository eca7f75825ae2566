// A chain of reductions along the same axes, and the formulas that use them, as one kernel runs it.
//
// Each operand and each reduction's result has a numbered slot, and a formula is wired to its
// slots.
#pragma once

#include <devarray/engine/reducer.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Reduces a formula into slot `Slot`.
template <std::size_t Slot, bool MayRepeat, class Reducer, class Formula, class Wires>
struct stage {
  static constexpr std::size_t slot = Slot;
  using reducer_type = Reducer;
  using wires = Wires;

  /// Calls `reduce()` for its result, unless an earlier stage was the same reduction.
  template <class Fragments, class Reduce>
  __device__ void run(Fragments& slots, const Reduce& reduce) const {
    auto& own = nth<Slot>(slots);
    if (!MayRepeat || same_as == Slot) return own.fill(reduce());
    for_each_member(slots, [&]<class Other>(auto n, [[maybe_unused]] const Other& other) {
      if constexpr (n.value < Slot && std::same_as<Other&, decltype(own)>) {
        if (n.value == same_as) own = other;
      }
    });
  }

  Reducer reducer;
  Formula formula;
  std::size_t same_as;
};

/// A formula whose values are kept, as `Out`s.
template <class Out, class Formula, class Wires>
struct outcome {
  using out_type = Out;
  using wires = Wires;

  Formula formula;
};

template <std::size_t... Is>
constexpr std::uint64_t mask_of(std::index_sequence<Is...> /*slots*/) {
  return ((std::uint64_t{1} << Is) | ... | 0);
}

template <std::uint64_t Mask, std::size_t... Is>
constexpr auto slots_in(std::index_sequence<Is...> found) {
  if constexpr (Mask == 0) {
    return found;
  } else {
    return slots_in<Mask&(Mask - 1)>(
        std::index_sequence<Is..., std::size_t(__builtin_ctzll(Mask))>());
  }
}

/// The numbers of a mask's bits.
template <std::uint64_t Mask>
using slot_sequence = decltype(slots_in<Mask>(std::index_sequence<>()));

inline constexpr std::size_t most_slots = 63;

/// `Slots` are element types, as a `bound_formula` has them.
template <class Stages, class Outcomes, class... Slots>
struct program {
  Stages stages;
  Outcomes outcomes;
  std::array<operand, sizeof...(Slots)> operands;
  side_inputs side;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

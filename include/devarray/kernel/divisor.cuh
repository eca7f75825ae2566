// Division by a number that the host knows ahead of the launch.
#pragma once

#include <devarray/core/basics.cuh>

#include <bit>
#include <concepts>

namespace devarray::inline DEVARRAY_ABI::detail {

__extension__ using uint128 = unsigned __int128;

template <class Word>
concept machine_word = std::same_as<Word, std::uint32_t> || std::same_as<Word, std::uint64_t>;

template <machine_word Word>
using double_word = std::conditional_t<sizeof(Word) == 4, std::uint64_t, uint128>;

/// The upper half of the product.
template <machine_word Word>
DEVARRAY_HOST_DEVICE Word multiply_high(Word a, Word b) {
#if defined(__CUDA_ARCH__)
  return sizeof(Word) == 4 ? __umulhi(unsigned(a), unsigned(b)) : Word(__umul64hi(a, b));
#else
  return static_cast<Word>(double_word<Word>{a} * b >> 8 * sizeof(Word));
#endif
}

/// Divides numbers whose top bit is clear by a multiplication and a shift (Granlund and Montgomery,
/// 1994).
template <machine_word Word>
struct divisor {
  divisor() = default;
  explicit divisor(Word by) : value(by), shift(static_cast<unsigned>(std::bit_width(by - 1))) {
    const double_word<Word> excess = (double_word<Word>{1} << shift) - by;
    multiplier = static_cast<Word>((excess << 8 * sizeof(Word)) / by + 1);
  }

  DEVARRAY_HOST_DEVICE Word quotient(Word n) const {
    return (multiply_high(n, multiplier) + n) >> shift;
  }

  Word value = 1;
  unsigned shift = 0;
  Word multiplier = 1;
};

/// A position on `Rank` axes, the fastest first.
template <machine_word Word, int Rank>
struct digits {
  /// Takes `part` as its axes from `First` on.
  template <int First, int Count>
  DEVARRAY_HOST_DEVICE void set(const digits<Word, Count>& part) {
    for (int axis = 0; axis < Count; ++axis) along[First + axis] = part.along[axis];
  }

  Word along[Rank];
};

/// Splits an index among up to `Rank` axes. The last in use takes what is left, with no division.
template <machine_word Word, int Rank>
struct mixed_radix {
  int rank = 1;
  divisor<Word> extents[Rank];

  DEVARRAY_HOST_DEVICE digits<Word, Rank> split(Word index) const {
    digits<Word, Rank> position{};
    for (int axis = 0; axis < Rank; ++axis) {
      const Word rest = axis < Rank - 1 && axis < rank - 1 ? extents[axis].quotient(index) : 0;
      position.along[axis] = index - rest * extents[axis].value;
      index = rest;
    }
    return position;
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// best = min(best, to + from), in as few instructions as each type allows. An arithmetic works on
// `word`s of `lanes` neighbouring elements.
#pragma once

#include "distance.cuh"

namespace examples::tuned {

/// One element in a word. Hopper does a 32-bit integer's update in one instruction.
template <distance_type T>
struct plain_arithmetic {
  using element = T;
  using word = T;
  static constexpr int lanes = 1;

  __device__ static word join(const element* elements) { return elements[0]; }
  __device__ static word repeat(element value) { return value; }
  __device__ static element lane(word packed, int /*which*/) { return packed; }

  __device__ static word relax(word best, word to, word from) {
#if __CUDA_ARCH__ >= 900
    if constexpr (std::same_as<T, std::int32_t>) return __viaddmin_s32(to, from, best);
#endif
    if constexpr (std::same_as<T, float>) return fminf(best, to + from);
    return to + from < best ? to + from : best;
  }

  __device__ static word relax_twice(word best, word to, word from, word to_2, word from_2) {
    return relax(relax(best, to, from), to_2, from_2);
  }
};

/// Floats that aren't negative are in the order of their bits, and Hopper takes the least of three
/// integers at once: three instructions for two updates, in place of four.
struct nonnegative_float_arithmetic : plain_arithmetic<float> {
#if __CUDA_ARCH__ >= 900
  __device__ static word relax_twice(word best, word to, word from, word to_2, word from_2) {
    return __int_as_float(__vimin3_s32(__float_as_int(best), __float_as_int(to + from),
                                       __float_as_int(to_2 + from_2)));
  }
#endif
};

/// Two 16-bit lanes in a word, both updated by one instruction on Hopper.
template <distance_type T>
  requires(sizeof(T) <= 2)
struct packed_arithmetic {
  using element = T;
  using word = std::uint32_t;
  static constexpr int lanes = 2;

  __device__ static word join(const element* elements) {
    return word{elements[0]} | word{elements[1]} << 16;
  }
  __device__ static word repeat(element value) { return value * 0x10001U; }
  __device__ static element lane(word packed, int which) { return element(packed >> 16 * which); }

  __device__ static word relax(word best, word to, word from) {
#if __CUDA_ARCH__ >= 900
    return __viaddmin_u16x2(to, from, best);
#else
    const word sum = to + from;  // No lane carries into the next.
    return min(best & 0xffffU, sum & 0xffffU) | min(best & 0xffff0000U, sum & 0xffff0000U);
#endif
  }

  __device__ static word relax_twice(word best, word to, word from, word to_2, word from_2) {
    return relax(relax(best, to, from), to_2, from_2);
  }
};

template <class A>
concept arithmetic = distance_type<typename A::element> && (A::lanes == 1 || A::lanes == 2) &&
                     requires(typename A::word w) { A::relax_twice(w, w, w, w, w); };

}  // namespace examples::tuned

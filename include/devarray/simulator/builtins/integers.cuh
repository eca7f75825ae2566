// CUDA's integer intrinsics.
#pragma once

#include <vector_types.h>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clz(int x) { return std::countl_zero(static_cast<unsigned>(x)); }
inline int __clzll(long long x) { return std::countl_zero(static_cast<unsigned long long>(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1U) << (63 - bit);
  return reversed;
}

inline unsigned __brev(unsigned x) { return static_cast<unsigned>(__brevll(x) >> 32); }

/// The place of the `offset`th set bit from `base`, upwards or downwards, or all ones.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return (mask >> base & 1U) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1U) != 0) offset -= step;
    if (offset == 0) return bit;
  }
  return ~0U;
}

inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(std::uint64_t{a} * b >> 32); }
inline int __mulhi(int a, int b) { return int(std::int64_t{a} * b >> 32); }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__extension__ static_cast<unsigned __int128>(a) * b >> 64);
}

inline long long __mul64hi(long long a, long long b) {
  return static_cast<long long>(__extension__ static_cast<__int128>(a) * b >> 64);
}

inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) { return int(std::int64_t{a << 8 >> 8} * (b << 8 >> 8)); }

inline int __hadd(int a, int b) { return int((std::int64_t{a} + b) >> 1); }
inline int __rhadd(int a, int b) { return int((std::int64_t{a} + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return unsigned((std::uint64_t{a} + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) {
  return unsigned((std::uint64_t{a} + b + 1) >> 1);
}

inline unsigned __usad(unsigned a, unsigned b, unsigned sum) {
  return sum + (a > b ? a - b : b - a);
}
inline unsigned __sad(int a, int b, unsigned sum) {
  return sum + (unsigned(std::max(a, b)) - unsigned(std::min(a, b)));
}

inline unsigned umin(unsigned a, unsigned b) { return std::min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return std::max(a, b); }
inline long long llmin(long long a, long long b) { return std::min(a, b); }
inline long long llmax(long long a, long long b) { return std::max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) {
  return std::min(a, b);
}
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) {
  return std::max(a, b);
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return unsigned((std::uint64_t{high} << 32 | low) >> std::min(shift, 32U));
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, 32 - std::min(shift, 32U));
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int k = 0; k < 4; ++k)
    result |= unsigned(bytes >> 8 * (selectors >> 4 * k & 7) & 0xff) << 8 * k;
  return result;
}

// Several small integers in a word

namespace devarray::simulator {

template <std::integral Part>
int part_of(unsigned word, int k) {
  return static_cast<Part>(word >> 8 * sizeof(Part) * k);
}

/// The word whose parts are `f` of those of `a` and `b`.
template <std::integral Part, std::invocable<int, int> Function>
unsigned for_each_part(unsigned a, unsigned b, Function f) {
  unsigned result = 0;
  for (int k = 0; k < int(4 / sizeof(Part)); ++k) {
    const auto part =
        static_cast<std::make_unsigned_t<Part>>(f(part_of<Part>(a, k), part_of<Part>(b, k)));
    result |= unsigned{part} << 8 * sizeof(Part) * k;
  }
  return result;
}

template <std::integral Part>
int saturated(int x) {
  return std::clamp<int>(x, std::numeric_limits<Part>::min(), std::numeric_limits<Part>::max());
}

template <std::integral Part>
unsigned dot_of_bytes(unsigned a, unsigned b, unsigned sum) {
  for (int k = 0; k < 4; ++k) sum += part_of<Part>(a, k) * part_of<Part>(b, k);
  return sum;
}

}  // namespace devarray::simulator

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  return devarray::simulator::dot_of_bytes<std::uint8_t>(a, b, sum);
}

inline int __dp4a(int a, int b, int sum) {
  return int(devarray::simulator::dot_of_bytes<std::int8_t>(a, b, sum));
}

inline unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum) {
  return __dp4a(std::bit_cast<unsigned>(a), std::bit_cast<unsigned>(b), sum);
}

inline int __dp4a(char4 a, char4 b, int sum) {
  return __dp4a(std::bit_cast<int>(a), std::bit_cast<int>(b), sum);
}

#define DEVARRAY_SIM_PARTS(name, type, result)                                                  \
  inline unsigned name(unsigned x, unsigned y) {                                                \
    using part = type;                                                                          \
    return devarray::simulator::for_each_part<part>(x, y, [](int a, int b) { return result; }); \
  }
#define DEVARRAY_SIM_SIZES(name, sign, result)    \
  DEVARRAY_SIM_PARTS(name##2, sign short, result) \
  DEVARRAY_SIM_PARTS(name##4, sign char, result)
#define DEVARRAY_SIM_SIGNS(name, result)      \
  DEVARRAY_SIM_SIZES(name##s, signed, result) \
  DEVARRAY_SIM_SIZES(name##u, unsigned, result)
DEVARRAY_SIM_SIZES(__vadd, unsigned, a + b)
DEVARRAY_SIM_SIZES(__vsub, unsigned, a - b)
DEVARRAY_SIM_SIZES(__vaddss, signed, devarray::simulator::saturated<part>(a + b))
DEVARRAY_SIM_SIZES(__vaddus, unsigned, devarray::simulator::saturated<part>(a + b))
DEVARRAY_SIM_SIZES(__vsubss, signed, devarray::simulator::saturated<part>(a - b))
DEVARRAY_SIM_SIZES(__vsubus, unsigned, devarray::simulator::saturated<part>(a - b))
DEVARRAY_SIM_SIZES(__vavgu, unsigned, (a + b + 1) / 2)
DEVARRAY_SIM_SIZES(__vcmpeq, unsigned, -int{a == b})
DEVARRAY_SIM_SIZES(__vcmpne, unsigned, -int{a != b})
DEVARRAY_SIM_SIGNS(__vcmplt, -int{a < b})
DEVARRAY_SIM_SIGNS(__vcmple, -int{a <= b})
DEVARRAY_SIM_SIGNS(__vcmpgt, -int{a > b})
DEVARRAY_SIM_SIGNS(__vcmpge, -int{a >= b})
DEVARRAY_SIM_SIGNS(__vmin, std::min(a, b))
DEVARRAY_SIM_SIGNS(__vmax, std::max(a, b))
DEVARRAY_SIM_SIGNS(__vabsdiff, a > b ? a - b : b - a)
#undef DEVARRAY_SIM_SIGNS
#undef DEVARRAY_SIM_SIZES
#undef DEVARRAY_SIM_PARTS

inline unsigned __vsadu4(unsigned a, unsigned b) {
  return __dp4a(__vabsdiffu4(a, b), 0x01010101U, 0U);
}

// CUDA's arithmetic and conversions with a stated rounding: to nearest, to zero, up and down.
#pragma once

#include <cfenv>
#include <cmath>
#include <concepts>
#include <limits>

namespace devarray::simulator {

/// `f(operands...)` in a mode of <cfenv>. Passing through volatiles keeps it between the two
/// changes of mode, and from being fused with its neighbours.
template <int Mode, class Result, class Function, class... Operands>
Result rounded(Function f, Operands... operands) {
  const int before = Mode == FE_TONEAREST ? Mode : std::fegetround();
  if (Mode != FE_TONEAREST) std::fesetround(Mode);
  const auto fresh = []<class T>(T x) -> T {
    const volatile T copy = x;
    return copy;
  };
  const Result result = fresh(static_cast<Result>(f(fresh(operands)...)));
  if (Mode != FE_TONEAREST) std::fesetround(before);
  return result;
}

/// It saturates. A NaN gives 0, or the top bit alone if either type has 64 bits.
template <int Mode, std::integral Int, std::floating_point Real>
Int to_integer(Real x) {
  using limits = std::numeric_limits<Int>;
  if (std::isnan(x)) {
    return sizeof(Real) == 8 || sizeof(Int) == 8 ? static_cast<Int>(1ULL << (8 * sizeof(Int) - 1))
                                                 : Int{0};
  }
  const Real whole = Mode == FE_TONEAREST    ? std::nearbyint(x)
                     : Mode == FE_TOWARDZERO ? std::trunc(x)
                     : Mode == FE_UPWARD     ? std::ceil(x)
                                             : std::floor(x);
  if (whole <= static_cast<Real>(limits::min())) return limits::min();
  return whole >= static_cast<Real>(limits::max()) ? limits::max() : static_cast<Int>(whole);
}

}  // namespace devarray::simulator

#define DEVARRAY_SIM_MODES(define, name, ...)                                                \
  define(name##_rn, FE_TONEAREST, __VA_ARGS__) define(name##_rz, FE_TOWARDZERO, __VA_ARGS__) \
      define(name##_ru, FE_UPWARD, __VA_ARGS__) define(name##_rd, FE_DOWNWARD, __VA_ARGS__)

#define DEVARRAY_SIM_UNARY(name, mode, Result, Operand, result)                             \
  inline Result name(Operand x) {                                                           \
    return devarray::simulator::rounded<mode, Result>([](Operand a) { return result; }, x); \
  }
#define DEVARRAY_SIM_BINARY(name, mode, Real, result)                                             \
  inline Real name(Real x, Real y) {                                                              \
    return devarray::simulator::rounded<mode, Real>([](Real a, Real b) { return result; }, x, y); \
  }
#define DEVARRAY_SIM_FUSED(name, mode, Real)                                \
  inline Real name(Real x, Real y, Real z) {                                \
    return devarray::simulator::rounded<mode, Real>(                        \
        [](Real a, Real b, Real c) { return std::fma(a, b, c); }, x, y, z); \
  }
#define DEVARRAY_SIM_WHOLE(name, mode, Int, Real) \
  inline Int name(Real x) { return devarray::simulator::to_integer<mode, Int>(x); }

#define DEVARRAY_SIM_ARITHMETIC(prefix, Real)                            \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_BINARY, prefix##add, Real, a + b)      \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_BINARY, prefix##sub, Real, a - b)      \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_BINARY, prefix##mul, Real, (a * b))    \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_BINARY, prefix##div, Real, a / b)      \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_UNARY, prefix##rcp, Real, Real, 1 / a) \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_UNARY, prefix##sqrt, Real, Real, std::sqrt(a))
#define DEVARRAY_SIM_CONVERSIONS(Real, short_name, Int)                      \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_WHOLE, __##Real##2##short_name, Int, Real) \
  DEVARRAY_SIM_MODES(DEVARRAY_SIM_UNARY, __##short_name##2##Real, Real, Int, a)

DEVARRAY_SIM_ARITHMETIC(__f, float)
DEVARRAY_SIM_ARITHMETIC(__d, double)
DEVARRAY_SIM_MODES(DEVARRAY_SIM_FUSED, __fmaf, float)
DEVARRAY_SIM_MODES(DEVARRAY_SIM_FUSED, __fma, double)
DEVARRAY_SIM_MODES(DEVARRAY_SIM_UNARY, __double2float, float, double, a)
DEVARRAY_SIM_CONVERSIONS(float, int, int)
DEVARRAY_SIM_CONVERSIONS(float, uint, unsigned)
DEVARRAY_SIM_CONVERSIONS(float, ll, long long)
DEVARRAY_SIM_CONVERSIONS(float, ull, unsigned long long)
DEVARRAY_SIM_CONVERSIONS(double, int, int)
DEVARRAY_SIM_CONVERSIONS(double, uint, unsigned)
DEVARRAY_SIM_CONVERSIONS(double, ll, long long)
DEVARRAY_SIM_CONVERSIONS(double, ull, unsigned long long)

#undef DEVARRAY_SIM_CONVERSIONS
#undef DEVARRAY_SIM_ARITHMETIC
#undef DEVARRAY_SIM_WHOLE
#undef DEVARRAY_SIM_FUSED
#undef DEVARRAY_SIM_BINARY
#undef DEVARRAY_SIM_UNARY
#undef DEVARRAY_SIM_MODES

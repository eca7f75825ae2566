// The intrinsics of a 16-bit float that the toolkit shows only to nvcc. Each is computed in a wider
// type and rounded once.
#pragma once

#include <devarray/simulator/builtins/atomics.cuh>
#include <devarray/simulator/builtins/maths.cuh>
#include <devarray/simulator/builtins/rounding.cuh>

#define DEVARRAY_SIM_HALF_FUNCTION(Half, name, result) \
  inline Half h##name(Half h) {                        \
    const double x = static_cast<float>(h);            \
    return Half(result);                               \
  }                                                    \
  inline Half##2 h2##name(Half##2 h) { return {h##name(h.x), h##name(h.y)}; }

#define DEVARRAY_SIM_HALF_FUSED(Half, suffix, result)                      \
  inline Half __hfma##suffix(Half a, Half b, Half c) {                     \
    const double x = double{float(a)} * float(b) + float(c);               \
    return Half(result);                                                   \
  }                                                                        \
  inline Half##2 __hfma2##suffix(Half##2 a, Half##2 b, Half##2 c) {        \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)}; \
  }

#define DEVARRAY_SIM_HALF_WHOLE(Half, name, Int)                         \
  inline Int name##_rn(Half h) {                                         \
    return devarray::simulator::to_integer<FE_TONEAREST, Int>(float(h)); \
  }                                                                      \
  inline Int name##_ru(Half h) {                                         \
    return devarray::simulator::to_integer<FE_UPWARD, Int>(float(h));    \
  }                                                                      \
  inline Int name##_rd(Half h) {                                         \
    return devarray::simulator::to_integer<FE_DOWNWARD, Int>(float(h));  \
  }

#define DEVARRAY_SIM_HALF_ATOMIC(Value, Bits)                                                     \
  [[gnu::always_inline]] inline Value atomicAdd(Value* address, Value value) {                    \
    const auto as_value = [](Bits bits) {                                                         \
      Value same;                                                                                 \
      __builtin_memcpy(static_cast<void*>(&same), &bits, sizeof bits);                            \
      return same;                                                                                \
    };                                                                                            \
    return as_value(                                                                              \
        devarray::simulator::read_modify_write(reinterpret_cast<Bits*>(address), [&](Bits bits) { \
          const Value sum = as_value(bits) + value;                                               \
          __builtin_memcpy(&bits, &sum, sizeof bits);                                             \
          return bits;                                                                            \
        }));                                                                                      \
  }

/// `Half##2` is the pair, and `prefix` begins the names of the conversions.
#define DEVARRAY_SIM_HALF(Half, prefix)                              \
  DEVARRAY_SIM_HALF_FUNCTION(Half, ceil, std::ceil(x))               \
  DEVARRAY_SIM_HALF_FUNCTION(Half, cos, std::cos(x))                 \
  DEVARRAY_SIM_HALF_FUNCTION(Half, exp, std::exp(x))                 \
  DEVARRAY_SIM_HALF_FUNCTION(Half, exp10, std::pow(10, x))           \
  DEVARRAY_SIM_HALF_FUNCTION(Half, exp2, std::exp2(x))               \
  DEVARRAY_SIM_HALF_FUNCTION(Half, floor, std::floor(x))             \
  DEVARRAY_SIM_HALF_FUNCTION(Half, log, std::log(x))                 \
  DEVARRAY_SIM_HALF_FUNCTION(Half, log10, std::log10(x))             \
  DEVARRAY_SIM_HALF_FUNCTION(Half, log2, std::log2(x))               \
  DEVARRAY_SIM_HALF_FUNCTION(Half, rcp, 1 / x)                       \
  DEVARRAY_SIM_HALF_FUNCTION(Half, rint, std::nearbyint(x))          \
  DEVARRAY_SIM_HALF_FUNCTION(Half, rsqrt, 1 / std::sqrt(x))          \
  DEVARRAY_SIM_HALF_FUNCTION(Half, sin, std::sin(x))                 \
  DEVARRAY_SIM_HALF_FUNCTION(Half, sqrt, std::sqrt(x))               \
  DEVARRAY_SIM_HALF_FUNCTION(Half, tanh, std::tanh(x))               \
  DEVARRAY_SIM_HALF_FUNCTION(Half, trunc, std::trunc(x))             \
  DEVARRAY_SIM_HALF_FUSED(Half, , x)                                 \
  DEVARRAY_SIM_HALF_FUSED(Half, _relu, x < 0 ? 0 : x)                \
  DEVARRAY_SIM_HALF_FUSED(Half, _sat, std::fmin(std::fmax(x, 0), 1)) \
  DEVARRAY_SIM_HALF_WHOLE(Half, prefix##2short, short)               \
  DEVARRAY_SIM_HALF_WHOLE(Half, prefix##2ushort, unsigned short)     \
  DEVARRAY_SIM_HALF_WHOLE(Half, prefix##2int, int)                   \
  DEVARRAY_SIM_HALF_WHOLE(Half, prefix##2uint, unsigned)             \
  DEVARRAY_SIM_HALF_WHOLE(Half, prefix##2ll, long long)              \
  DEVARRAY_SIM_HALF_WHOLE(Half, prefix##2ull, unsigned long long)    \
  DEVARRAY_SIM_HALF_ATOMIC(Half, unsigned short)                     \
  DEVARRAY_SIM_HALF_ATOMIC(Half##2, unsigned)

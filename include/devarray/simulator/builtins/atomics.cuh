// CUDA's atomic functions.
#pragma once

#include <devarray/simulator/block.cuh>

#include <concepts>
#include <type_traits>

namespace devarray::simulator {

// The types that CUDA overloads on, so that what nvcc refuses is refused here too.
template <class T>
concept atomic_word =
    std::same_as<T, int> || std::same_as<T, unsigned> || std::same_as<T, unsigned long long>;

template <class T>
concept atomic_ordered = atomic_word<T> || std::same_as<T, long long>;

template <class T>
concept atomic_addable = atomic_word<T> || std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept atomic_swappable = atomic_word<T> || std::same_as<T, unsigned short>;

// CUDA's atomics order nothing, which --check must know. ThreadSanitizer knows no fences, so for it
// they stand in for those.
#if defined(DEVARRAY_SIM_OBSERVED)
#  define DEVARRAY_SIM_ATOMIC_ORDER __ATOMIC_RELAXED
#else
#  define DEVARRAY_SIM_ATOMIC_ORDER __ATOMIC_SEQ_CST
#endif

/// An atomic that changes nothing may be waiting for another thread, which must get to run.
template <class T>
T noting_polls(T old, T next) {
  if (old == next && in_kernel()) running_block()->note_polling();
  return old;
}

/// Always inlined, like its callers, so that a report names the kernel's line.
template <class T, std::invocable<T> Update>
[[gnu::always_inline]] inline T read_modify_write(T* address, Update update) {
  T old;
  T next;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  do {
    next = update(old);
  } while (!__atomic_compare_exchange(address, &old, &next, true, DEVARRAY_SIM_ATOMIC_ORDER,
                                      __ATOMIC_RELAXED));
  return noting_polls(old, next);
}

/// Unlike the others, it may be given unwritten memory.
template <atomic_addable T>
[[gnu::always_inline]] inline T swap_in(T* address, T value) {
  T old;
  __atomic_exchange(address, &value, &old, DEVARRAY_SIM_ATOMIC_ORDER);
  return noting_polls(old, value);
}

/// Integers wrap.
template <atomic_addable T>
T wrapping_sum(T a, T b) {
  if constexpr (std::same_as<T, int>) {
    return static_cast<int>(static_cast<unsigned>(a) + static_cast<unsigned>(b));
  } else {
    return a + b;
  }
}

}  // namespace devarray::simulator

// Each comes in three scopes, which are all one here. `old` is the value in memory.
#define DEVARRAY_SIM_SCOPED(name, type, parameters, result)            \
  template <type T>                                                    \
  [[gnu::always_inline]] inline T name parameters {                    \
    return devarray::simulator::read_modify_write(                     \
        address, [=]([[maybe_unused]] T old) -> T { return result; }); \
  }
#define DEVARRAY_SIM_ATOMIC_WITH(name, type, parameters, result) \
  DEVARRAY_SIM_SCOPED(name, type, parameters, result)            \
  DEVARRAY_SIM_SCOPED(name##_block, type, parameters, result)    \
  DEVARRAY_SIM_SCOPED(name##_system, type, parameters, result)
#define DEVARRAY_SIM_ATOMIC(name, type, result) \
  DEVARRAY_SIM_ATOMIC_WITH(name, type, (T * address, std::type_identity_t<T> value), result)

DEVARRAY_SIM_ATOMIC(atomicAdd, devarray::simulator::atomic_addable,
                    devarray::simulator::wrapping_sum(old, value))
DEVARRAY_SIM_ATOMIC(atomicSub, devarray::simulator::atomic_word,
                    T(std::make_unsigned_t<T>(old) - value))
DEVARRAY_SIM_ATOMIC(atomicAnd, devarray::simulator::atomic_ordered, (old & value))
DEVARRAY_SIM_ATOMIC(atomicOr, devarray::simulator::atomic_ordered, old | value)
DEVARRAY_SIM_ATOMIC(atomicXor, devarray::simulator::atomic_ordered, old ^ value)
DEVARRAY_SIM_ATOMIC(atomicMin, devarray::simulator::atomic_ordered, value < old ? value : old)
DEVARRAY_SIM_ATOMIC(atomicMax, devarray::simulator::atomic_ordered, value > old ? value : old)
DEVARRAY_SIM_ATOMIC(atomicInc, std::same_as<unsigned>, old >= value ? 0 : old + 1)
DEVARRAY_SIM_ATOMIC(atomicDec, std::same_as<unsigned>, old == 0 || old > value ? value : old - 1)
DEVARRAY_SIM_ATOMIC_WITH(atomicCAS, devarray::simulator::atomic_swappable,
                         (T * address, std::type_identity_t<T> expected,
                          std::type_identity_t<T> value),
                         old == expected ? value : old)

#define DEVARRAY_SIM_EXCHANGE(name)                                                 \
  template <devarray::simulator::atomic_addable T>                                  \
  [[gnu::always_inline]] inline T name(T* address, std::type_identity_t<T> value) { \
    return devarray::simulator::swap_in(address, value);                            \
  }
DEVARRAY_SIM_EXCHANGE(atomicExch)
DEVARRAY_SIM_EXCHANGE(atomicExch_block)
DEVARRAY_SIM_EXCHANGE(atomicExch_system)

// Each part is an atomic of its own.
[[gnu::always_inline]] inline float2 atomicAdd(float2* address, float2 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}

[[gnu::always_inline]] inline float4 atomicAdd(float4* address, float4 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y),
          atomicAdd(&address->z, value.z), atomicAdd(&address->w, value.w)};
}

#undef DEVARRAY_SIM_EXCHANGE
#undef DEVARRAY_SIM_ATOMIC
#undef DEVARRAY_SIM_ATOMIC_WITH
#undef DEVARRAY_SIM_SCOPED
#undef DEVARRAY_SIM_ATOMIC_ORDER

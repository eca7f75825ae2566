// Atomics on global or shared memory, for every 32- and 64-bit number. Each takes the element or
// its address, and returns the old value.
#pragma once

#include <devarray/core/arithmetic.cuh>

#include <concepts>
#include <type_traits>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class T>
concept atomic_number =
    std::is_arithmetic_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

enum class atomic_op : std::uint8_t { add, min, max };

/// What `Op` makes of two values.
template <atomic_op Op>
using atomic_fn =
    std::conditional_t<Op == atomic_op::add, add_fn, extreme_fn<Op == atomic_op::max>>;

template <class T>
using atomic_bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

/// CUDA has no floating-point minimum or maximum. A NaN wins, as in `minimum` and `maximum`.
template <atomic_op Op, std::floating_point T>
__device__ T atomic_extreme(T* target, T value) {
  using bits = atomic_bits<T>;
  auto* const word = reinterpret_cast<bits*>(target);
  bits seen = atomicOr(word, bits{0});
  for (;;) {
    const T old = copy_bits<T>(seen);
    // NOLINTNEXTLINE(misc-redundant-expression): true for a NaN.
    if (old != old || (Op == atomic_op::min ? old <= value : old >= value)) return old;
    const bits before = atomicCAS(word, seen, copy_bits<bits>(value));
    if (before == seen) return old;
    seen = before;
  }
}

// Marked for the host too only so that a DEVARRAY_LAMBDA may call it.
template <atomic_op Op, atomic_number T>
DEVARRAY_HOST_DEVICE T atomic_update([[maybe_unused]] T* target, [[maybe_unused]] T value) {
#  if defined(__CUDA_ARCH__) || defined(DEVARRAY_SIMULATOR)
  if constexpr (std::floating_point<T> && Op == atomic_op::add) {
    return atomicAdd(target, value);
  } else if constexpr (std::floating_point<T>) {
    return atomic_extreme<Op>(target, value);
  } else {
    // CUDA overloads on `long long` but not on `long`, and adds only unsigned 64-bit words.
    using word = std::conditional_t<std::is_signed_v<T> && Op != atomic_op::add,
                                    std::make_signed_t<atomic_bits<T>>, atomic_bits<T>>;
    auto* const address = reinterpret_cast<word*>(target);
    const auto operand = static_cast<word>(value);
    if constexpr (Op == atomic_op::add) {
      return static_cast<T>(atomicAdd(address, operand));
    } else {
      return static_cast<T>(Op == atomic_op::min ? atomicMin(address, operand)
                                                 : atomicMax(address, operand));
    }
  }
#  else
  __builtin_trap();
#  endif
}

/// The same for any number. One that is too small for an atomic of its own shares its word's.
template <atomic_op Op, number T>
__device__ void atomic_accumulate(T* target, T value) {
  if constexpr (atomic_number<T>) {
    atomic_update<Op>(target, value);
  } else if constexpr (complex_number<T>) {
    auto* const parts = reinterpret_cast<real_t<T>*>(target);
    atomic_accumulate<Op>(parts, value.real());
    atomic_accumulate<Op>(parts + 1, value.imag());
  } else {
#  if defined(DEVARRAY_SIMULATOR)
    simulator::read_modify_write(reinterpret_cast<bits_t<T>*>(target), [&](bits_t<T> old) {
      return copy_bits<bits_t<T>>(convert<T>(atomic_fn<Op>()(copy_bits<T>(old), value)));
    });
#  else
    const auto offset =
        static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(target) % sizeof(unsigned));
    auto* const word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(target) - offset);
    for (unsigned seen = *static_cast<volatile unsigned*>(word);;) {
      const auto old = static_cast<bits_t<T>>(seen >> 8 * offset);
      const auto next = copy_bits<bits_t<T>>(convert<T>(atomic_fn<Op>()(copy_bits<T>(old), value)));
      const unsigned before = atomicCAS(word, seen, seen ^ (unsigned(old ^ next) << 8 * offset));
      if (before == seen) return;
      seen = before;
    }
#  endif
  }
}

}  // namespace detail

template <detail::atomic_number T>
DEVARRAY_HOST_DEVICE T atomic_add(T* target, std::type_identity_t<T> value) {
  return detail::atomic_update<detail::atomic_op::add>(target, value);
}

template <detail::atomic_number T>
DEVARRAY_HOST_DEVICE T atomic_min(T* target, std::type_identity_t<T> value) {
  return detail::atomic_update<detail::atomic_op::min>(target, value);
}

template <detail::atomic_number T>
DEVARRAY_HOST_DEVICE T atomic_max(T* target, std::type_identity_t<T> value) {
  return detail::atomic_update<detail::atomic_op::max>(target, value);
}

template <detail::atomic_number T>
DEVARRAY_HOST_DEVICE T atomic_add(T& target, std::type_identity_t<T> value) {
  return atomic_add(&target, value);
}

template <detail::atomic_number T>
DEVARRAY_HOST_DEVICE T atomic_min(T& target, std::type_identity_t<T> value) {
  return atomic_min(&target, value);
}

template <detail::atomic_number T>
DEVARRAY_HOST_DEVICE T atomic_max(T& target, std::type_identity_t<T> value) {
  return atomic_max(&target, value);
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

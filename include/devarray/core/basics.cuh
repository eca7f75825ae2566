// The index type, and the few helpers that every folder uses.
#pragma once

#include <devarray/core/config.cuh>

#include <cstdint>
#include <type_traits>

namespace devarray::inline DEVARRAY_ABI {

/// Every size, index and stride. Strides count elements.
using index_t = std::int64_t;

namespace detail {

inline constexpr int max_rank = 8;
inline constexpr int warp_size = 32;

/// A `false` that a `static_assert` evaluates only when its template is instantiated.
template <class...>
inline constexpr bool never = false;

/// `T`, in a form that nothing is instantiated with until `Trigger` is known.
template <class T, class Trigger>
using deferred = std::conditional_t<never<Trigger>, Trigger, T>;

template <class... Ts>
struct type_list {};

template <class Int>
DEVARRAY_HOST_DEVICE constexpr Int ceil_div(Int numerator, Int denominator) {
  return numerator / denominator + (numerator % denominator != 0 ? 1 : 0);
}

}  // namespace detail

}  // namespace devarray::inline DEVARRAY_ABI

// Loops whose counts the compiler knows.
#pragma once

#include <devarray/core/basics.cuh>

#include <utility>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Calls `visit(n)` for each `n` below `Count`, where `n.value` is a constant.
template <std::size_t Count, class Visit>
__device__ void for_each_constant(const Visit& visit) {
  [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    (visit(std::integral_constant<std::size_t, Is>()), ...);
  }(std::make_index_sequence<Count>());
}

/// Calls `visit(k)` for each `k` below `Count`. Unlike with an unrolled loop, the compiler
/// simplifies the body before it copies it, which takes a fraction of the time.
template <int Count, class Visit>
__device__ void unrolled(const Visit& visit) {
  [&]<int... Ks>(std::integer_sequence<int, Ks...>) {
    (visit(Ks), ...);
  }(std::make_integer_sequence<int, Count>());
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

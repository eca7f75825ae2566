// A tuple that kernels can take, and that compiles quickly.
#pragma once

#include <devarray/core/basics.cuh>

#include <cstddef>
#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

template <std::size_t Index, class T>
struct member {
  T value;
};

template <class Indices, class... Ts>
struct numbered;

template <std::size_t... Is, class... Ts>
struct numbered<std::index_sequence<Is...>, Ts...> : member<Is, Ts>... {
  using each = std::index_sequence<Is...>;
};

template <class... Ts>
using bundle = numbered<std::index_sequence_for<Ts...>, Ts...>;

template <std::size_t Index, class T>
DEVARRAY_HOST_DEVICE constexpr T& nth(member<Index, T>& all) {
  return all.value;
}

template <std::size_t Index, class T>
DEVARRAY_HOST_DEVICE constexpr const T& nth(const member<Index, T>& all) {
  return all.value;
}

/// Calls `visit(index, member)` for each, where `index.value` is a constant.
template <class Bundle, class Visit>
__device__ void for_each_member(Bundle& all, const Visit& visit) {
  [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    (visit(std::integral_constant<std::size_t, Is>(), nth<Is>(all)), ...);
  }(typename Bundle::each());
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

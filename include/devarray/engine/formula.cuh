// The device's half of an expression: a function of one element from each of its arrays.
//
// Every node says how many of those elements it consumes (`arity`), and `at<First>(values...)`
// gives its value when its own begin at `values[First]`.
#pragma once

#include <devarray/core/basics.cuh>

#include <cstddef>
#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

template <std::size_t Index, class First, class... Rest>
DEVARRAY_HOST_DEVICE const auto& nth(const First& first, const Rest&... rest) {
  if constexpr (Index == 0) {
    return first;
  } else {
    return nth<Index - 1>(rest...);
  }
}

template <class T>
struct input_node {
  using value_type = T;
  static constexpr std::size_t arity = 1;

  template <std::size_t First, class... Values>
  __device__ T at(const Values&... values) const {
    return nth<First>(values...);
  }
};

template <class T>
struct scalar_node {
  using value_type = T;
  static constexpr std::size_t arity = 0;

  template <std::size_t First, class... Values>
  __device__ T at(const Values&... /*values*/) const {
    return value;
  }

  T value;
};

template <std::size_t Index, class Node>
struct child {
  Node node;
};

template <class Result, class F, class Indices, class... Children>
struct call_node;

template <class Result, class F, std::size_t... Is, class... Children>
struct call_node<Result, F, std::index_sequence<Is...>, Children...> : child<Is, Children>... {
  using value_type = Result;
  static constexpr std::size_t arity = (Children::arity + ... + 0);

  template <std::size_t Index>
  static constexpr std::size_t consumed_before = ((Is < Index ? Children::arity : 0) + ... + 0);

  template <std::size_t First, class... Values>
  __device__ Result at(const Values&... values) const {
    return f(static_cast<const child<Is, Children>&>(*this)
                 .node.template at<First + consumed_before<Is>>(values...)...);
  }

  template <class... Values>
  __device__ Result operator()(const Values&... values) const {
    return at<0>(values...);
  }

  F f;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

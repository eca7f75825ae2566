// The device's half of an expression: a function of one element from each of its operands.
//
// Every node says how many of those elements it consumes (`arity`), and `at<First>(values)` gives
// its value when its own begin at `nth<First>(values)`.
#pragma once

#include <devarray/core/bundle.cuh>
#include <devarray/engine/operand.cuh>

#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A node that is pure may be computed on any values, or for an element more than once.
/// One with no settings is described in full by its type.
template <class T, std::size_t Arity, bool IsPure = true, bool HasSettings = false>
struct node {
  using value_type = T;
  static constexpr std::size_t arity = Arity;
  static constexpr bool is_pure = IsPure;
  static constexpr bool has_settings = HasSettings;
};

template <class T>
struct input_node : node<T, 1> {
  template <std::size_t First, class Values>
  __device__ T at(const Values& values) const {
    return nth<First>(values);
  }
};

template <class T>
struct scalar_node : node<T, 0, true, true> {
  template <std::size_t First, class Values>
  __device__ T at(const Values& /*values*/) const {
    return value;
  }

  T value;
};

template <class Result, class F, bool IsPure, class Indices, class... Children>
struct call_node;

template <class Result, class F, bool IsPure, std::size_t... Is, class... Children>
struct call_node<Result, F, IsPure, std::index_sequence<Is...>, Children...>
    : node<Result, (Children::arity + ... + 0), (Children::is_pure && ... && IsPure),
           (Children::has_settings || ... || !std::is_empty_v<F>)> {
  template <std::size_t Index>
  static constexpr std::size_t consumed_before = ((Is < Index ? Children::arity : 0) + ... + 0);

  template <std::size_t First, class Values>
  __device__ Result at([[maybe_unused]] const Values& values) const {
    return f(nth<Is>(children).template at<First + consumed_before<Is>>(values)...);
  }

  bundle<Children...> children;
  F f;
};

/// A formula that mentions some of `Arity` operands several times. Its own `k`th is `Wires[k]`.
template <class Formula, std::size_t Arity, std::size_t... Wires>
struct shared_node
    : node<typename Formula::value_type, Arity, Formula::is_pure, Formula::has_settings> {
  template <std::size_t First, class Values>
  __device__ typename Formula::value_type at(const Values& values) const {
    using mentions = bundle<std::remove_cvref_t<decltype(nth<First + Wires>(values))>...>;
    return formula.template at<0>(mentions{{nth<First + Wires>(values)}...});
  }

  Formula formula;
};

/// What a formula reads besides its operands.
struct side_inputs {
  void take_from(side_inputs& other) {
    for (held_use& table : other.tables) tables.push_back(std::move(table));
  }

  std::vector<held_use> tables;  ///< Memory that the formula itself indexes.
};

/// A formula, and all that it reads. `Elements` are its operands' types.
template <class Formula, class... Elements>
struct bound_formula {
  bound_formula(const Formula& f) : formula(f) {}

  /// Moves all that `part` reads to here, its operands to `next` and on. Gives the place after
  /// them.
  template <class Part>
  operand* absorb(operand* next, Part& part) {
    side.take_from(part.side);
    for (operand& each : part.operands) *next++ = std::move(each);
    return next;
  }

  Formula formula;
  std::array<operand, sizeof...(Elements)> operands;
  side_inputs side;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// A value that a fused function names is in its formula once for each mention. The compiler finds
// that they are the same, unless there is a scalar in them, since each has its own copy of that.
#pragma once

#include <devarray/core/number.cuh>
#include <devarray/engine/formula.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A leaf, or a node that this doesn't look into.
template <class Tree>
struct repeats_in {
  template <class Node>
  static constexpr int mentions = 0;

  template <class Root>
  static constexpr bool any = false;

  template <class Root>
  DEVARRAY_HOST_DEVICE static bool unify(Tree& /*tree*/, const Root& /*root*/) {
    return true;
  }
};

template <class T>
inline constexpr bool is_real_scalar = false;
template <real_number T>
inline constexpr bool is_real_scalar<scalar_node<T>> = true;

template <class Result, class F, bool IsPure, std::size_t... Is, class... Children>
struct repeats_in<call_node<Result, F, IsPure, std::index_sequence<Is...>, Children...>> {
  using tree = call_node<Result, F, IsPure, std::index_sequence<Is...>, Children...>;

  /// How many of its calls have this type.
  template <class Node>
  static constexpr int mentions =
      (int{std::same_as<Node, tree>} + ... + repeats_in<Children>::template mentions<Node>);

  /// Whether a call that takes a scalar has the type of another in `Root`.
  template <class Root>
  static constexpr bool any =
      (((is_real_scalar<Children> || ...) && repeats_in<Root>::template mentions<tree> > 1) ||
       ... || repeats_in<Children>::template any<Root>);

  template <class Node, std::size_t Child = 0>
  DEVARRAY_HOST_DEVICE static const Node* first(const tree& in) {
    if constexpr (std::same_as<Node, tree>) {
      return &in;
    } else {
      using inner = repeats_in<std::remove_cvref_t<decltype(nth<Child>(in.children))>>;
      if constexpr (inner::template mentions<Node> > 0) {
        return inner::template first<Node>(nth<Child>(in.children));
      } else {
        return first<Node, Child + 1>(in);
      }
    }
  }

  /// Gives each call the scalars of the first of its type in `root`. False if that changed any.
  template <class Root>
  DEVARRAY_HOST_DEVICE static bool unify(tree& own, const Root& root) {
    const tree& model = *repeats_in<Root>::template first<tree>(root);
    return (unsigned{unify_child(nth<Is>(own.children), nth<Is>(model.children), root)} & ... &
            1U) != 0;
  }

 private:
  template <class Child, class Root>
  DEVARRAY_HOST_DEVICE static bool unify_child(Child& own, [[maybe_unused]] const Child& model,
                                               [[maybe_unused]] const Root& root) {
    if constexpr (is_real_scalar<Child>) {
      using bits = bits_t<decltype(own.value)>;
      const bool was_same = copy_bits<bits>(own.value) == copy_bits<bits>(model.value);
      own.value = model.value;
      return was_same;
    } else {
      return repeats_in<Child>::unify(own, root);
    }
  }
};

/// Whether a formula's type suggests such a value.
template <class Formula>
inline constexpr bool may_repeat_scalars = repeats_in<Formula>::template any<Formula>;

/// Whether its scalars bear that out, so that `with_shared_scalars` gives the same formula.
template <class Formula>
bool repeats_scalars(const Formula& formula) {
  Formula copy = formula;
  return repeats_in<Formula>::unify(copy, formula);
}

template <class Formula>
__device__ Formula with_shared_scalars(const Formula& formula) {
  Formula copy = formula;
  repeats_in<Formula>::unify(copy, formula);
  return copy;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

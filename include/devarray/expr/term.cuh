// What an expression is made of, and how larger ones are built from smaller.
#pragma once

#include <devarray/array/device_array.cuh>
#include <devarray/expr/leaf.cuh>

namespace devarray::inline DEVARRAY_ABI {

template <class Formula, int N, bool IsSymbolic, class... Leaves>
class expression;

namespace detail {

/// Unlike an expression, it can be copied, and has no operators.
template <class Formula, int N, bool IsSymbolic, class... Leaves>
struct term {
  using formula_type = Formula;
  using value_type = typename Formula::value_type;
  using leaves = type_list<Leaves...>;
  static constexpr int rank = N;
  static constexpr std::size_t arity = sizeof...(Leaves);
  static constexpr bool is_symbolic = IsSymbolic;

  bound_formula<Formula, typename Leaves::element...> body;
  shape<N> extents;
  call_site where;  ///< The line of the last step that built it.
};

template <class Formula, int N, bool IsSymbolic, class... Leaves>
expression<Formula, N, IsSymbolic, Leaves...> to_expression(
    term<Formula, N, IsSymbolic, Leaves...>&& parts) {
  return expression<Formula, N, IsSymbolic, Leaves...>(std::move(parts));
}

template <class X>
concept host_scalar = number<std::remove_cvref_t<X>>;

/// A term that is one operand.
template <class T, int N>
auto single_term(operand only, const shape<N>& extents, const call_site& where) {
  term<input_node<loaded_t<T>>, N, false, leaf<T, every_axis(N)>> single{
      {input_node<loaded_t<T>>()}, extents, where};
  single.body.operands[0] = std::move(only);
  return single;
}

/// The numbers that start at `first`, and grow by `steps[k]` along axis `k`.
template <int N>
auto counting_term(const shape<N>& extents, const indices<N>& steps, index_t first = 0) {
  return single_term<position>(operand::counting(extents, steps, first), extents, {});
}

/// Each element's index along `axis`.
template <int N>
auto index_term(const shape<N>& extents, int axis, index_t first = 0) {
  indices<N> steps;
  steps[axis] = 1;
  return counting_term(extents, steps, first);
}

template <class X>
auto as_term(X&& x, [[maybe_unused]] const call_site& where) {
  if constexpr (lazy<X>) {
    return std::forward<X>(x).parts();
  } else if constexpr (array<X>) {
    return single_term<value_t<X>>(access::of(x).to_operand(where), x.shape(), where);
  } else {
    return term<scalar_node<value_t<X>>, 0, false>{{scalar_node<value_t<X>>{{}, x}}, {}, where};
  }
}

template <class... As, class... Bs>
constexpr type_list<As..., Bs...> operator+(type_list<As...> /*a*/, type_list<Bs...> /*b*/) {
  return {};
}

template <class Formula, int N, bool IsSymbolic, class Leaves>
struct term_with;
template <class Formula, int N, bool IsSymbolic, class... Leaves>
struct term_with<Formula, N, IsSymbolic, type_list<Leaves...>>
    : std::type_identity<term<Formula, N, IsSymbolic, Leaves...>> {};

template <int N, int... Ns>
auto common_shape_of([[maybe_unused]] const call_site& where, const shape<N>& first,
                     const shape<Ns>&... rest) {
  if constexpr (sizeof...(Ns) == 0) {
    return first;
  } else {
    return common_shape(first, common_shape_of(where, rest...), where);
  }
}

/// The term `f(parts...)`. A function that isn't pure is called exactly once for each element.
template <bool IsPure = true, class F, class... Terms>
auto combine(const call_site& where, const F& f, Terms... parts) {
  using result = std::remove_cvref_t<std::invoke_result_t<const F&, typename Terms::value_type...>>;
  static_assert(!std::is_void_v<result>,
                "the function must return a value, and a __device__ one must spell out its type");
  using formula = call_node<result, F, IsPure, std::index_sequence_for<Terms...>,
                            typename Terms::formula_type...>;
  const auto extents = common_shape_of(where, shape<0>(), parts.extents...);
  checked_bytes(extents, 1, where);

  typename term_with<formula, decltype(extents)::rank(), (Terms::is_symbolic || ...),
                     decltype((type_list<>() + ... + typename Terms::leaves()))>::type whole{
      {formula{{}, {{parts.body.formula}...}, f}}, extents, where};
  [[maybe_unused]] operand* next = whole.body.operands.data();
  ((next = whole.body.absorb(next, parts.body)), ...);
  return whole;
}

/// The expression `f(xs...)`, with each scalar as it is given.
template <bool IsPure = true, class F, class... Xs>
auto make_expression(const call_site& where, const F& f, Xs&&... xs) {
  return to_expression(combine<IsPure>(where, f, as_term(std::forward<Xs>(xs), where)...));
}

/// For a kernel that reads `from` to report bad values.
template <class Term>
fault_reporter reporter_for(const Term& from, const call_site& where) {
  for (const operand& each : from.body.operands) {
    if (each.owner) return fault_mailbox::reporter(each.owner->context(), where);
  }
  return fault_mailbox::reporter(current_context(where), where);
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

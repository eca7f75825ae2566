// How a built-in function of elements becomes a function of arrays, expressions and scalars.
#pragma once

#include <devarray/core/arithmetic.cuh>
#include <devarray/expr/expression.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Something on the device, and otherwise host numbers.
template <class... Xs>
concept ufunc_arguments = (on_device<Xs> || ...) && ((on_device<Xs> || host_scalar<Xs>) && ...);

/// `x`, converted if it is a host scalar that would widen a floating array among `Peers`.
template <class... Peers, class X>
decltype(auto) beside(X&& x) {
  if constexpr (on_device<X>) {
    return std::forward<X>(x);
  } else {
    // `bool` is the type that changes no promotion.
    using weak =
        decltype(weakened<value_t<X>,
                          std::conditional_t<on_device<Peers>, value_t<Peers>, bool>...>());
    return convert<typename weak::type>(x);
  }
}

/// The expression `F()(xs...)`.
template <class F, class... Xs>
auto apply_ufunc(const call_site& where, Xs&&... xs) {
  static_assert(std::invocable<F, value_t<Xs>...>,
                "this ufunc doesn't take these element types: convert with da::astype<T>");
  return make_expression(where, F(), beside<Xs...>(std::forward<Xs>(xs))...);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Declares the ufunc `name`, of `arity` arguments, as `apply<functor>`, and the same on plain
// numbers, for kernels.
#define DEVARRAY_UFUNC_BY(apply, name, arity, functor)                                     \
  template <DEVARRAY_##arity(DEVARRAY_ARGUMENT_CLASS)>                                     \
    requires detail::ufunc_arguments<DEVARRAY_##arity(DEVARRAY_ARGUMENT_TYPE)>             \
  [[nodiscard]] auto name(DEVARRAY_##arity(DEVARRAY_ARGUMENT_PARAMETER),                   \
                          const detail::call_site& where = detail::call_site::current()) { \
    return detail::apply<detail::functor>(where, DEVARRAY_##arity(DEVARRAY_ARGUMENT));     \
  }                                                                                        \
  template <detail::number... Ts>                                                          \
    requires std::invocable<detail::functor, Ts...>                                        \
  [[nodiscard]] DEVARRAY_HOST_DEVICE auto name(Ts... values) {                             \
    return detail::functor()(values...);                                                   \
  }

#define DEVARRAY_UFUNC(name, arity, functor) DEVARRAY_UFUNC_BY(apply_ufunc, name, arity, functor)

#define DEVARRAY_ARGUMENT_CLASS(k) class X##k
#define DEVARRAY_ARGUMENT_TYPE(k) X##k
#define DEVARRAY_ARGUMENT_PARAMETER(k) X##k&& x##k
#define DEVARRAY_ARGUMENT(k) std::forward<X##k>(x##k)

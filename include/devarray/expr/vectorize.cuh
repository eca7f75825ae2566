#pragma once

#include <devarray/expr/select.cuh>
#include <devarray/launch/callable.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// `x` as an operand of type `Param`: a scalar is converted here, and elements on the device.
template <class Param, class X>
decltype(auto) as_argument_of(X&& x) {
  require_implicit<value_t<X>, Param>();
  if constexpr (std::same_as<value_t<X>, Param>) {
    return std::forward<X>(x);
  } else if constexpr (on_device<X>) {
    return astype<Param>(std::forward<X>(x), {});
  } else {
    return checked_scalar<Param>(x, {});
  }
}

/// For a templated call operator. An integer may be a count or a seed, so it stays as it is.
template <class... Peers, class X>
decltype(auto) as_generic_argument(X&& x) {
  if constexpr (std::integral<std::remove_cvref_t<X>>) {
    return std::forward<X>(x);
  } else {
    return beside<Peers...>(std::forward<X>(x));
  }
}

}  // namespace detail

/// What `vectorize` returns.
template <class F>
class ufunc {
 public:
  explicit ufunc(const F& f) : f_(f) {}

  /// The expression that applies the function to each element, with broadcasting. Each operand is
  /// an array, an expression or a scalar.
  template <class... Xs>
  [[nodiscard]] auto operator()(Xs&&... xs) const {
    static_assert(((!detail::host_range<Xs> || detail::element<std::remove_cvref_t<Xs>>) && ...),
                  "a ufunc can't read a host container: pass da::to_device(v)");
    if constexpr (detail::has_signature<F>) {
      return call(detail::parameter_list<F>(), std::forward<Xs>(xs)...);
    } else {
      return detail::make_expression<false>(
          {}, f_, detail::as_generic_argument<Xs...>(std::forward<Xs>(xs))...);
    }
  }

 private:
  template <class... Params, class... Xs>
  auto call(detail::type_list<Params...> /*params*/, Xs&&... xs) const {
    static_assert(sizeof...(Params) == sizeof...(Xs),
                  "the number of operands differs from the function's number of parameters");
    return detail::make_expression<false>({}, f_,
                                          detail::as_argument_of<Params>(std::forward<Xs>(xs))...);
  }

  F f_;
};

/// Makes a ufunc of any arity from a functor or a `DEVARRAY_LAMBDA`. Operands convert to its
/// parameter types.
template <class F>
[[nodiscard]] ufunc<F> vectorize(F f) {
  detail::require_device_callable<F>();
  return ufunc<F>(f);
}

}  // namespace devarray::inline DEVARRAY_ABI

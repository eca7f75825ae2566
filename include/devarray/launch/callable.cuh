// What the host can tell about a function object that is to run on the device.
#pragma once

#include <devarray/core/basics.cuh>

#include <type_traits>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Class, class Result, class... Params>
type_list<std::remove_cvref_t<Params>...> parameters_of(Result (Class::*)(Params...) const);

/// The same, with their references.
template <class Class, class Result, class... Params>
type_list<Params...> declared_parameters_of(Result (Class::*)(Params...) const);

/// `F` has a single call operator that isn't a template.
template <class F>
concept has_signature = requires { detail::parameters_of(&F::operator()); };

template <has_signature F>
using parameter_list = decltype(detail::parameters_of(&F::operator()));

template <class F>
constexpr void require_device_callable() {
  static_assert(
      std::is_class_v<F>,
      "a function's address is no use on the device: pass a functor or a DEVARRAY_LAMBDA");
  static_assert(
      has_signature<F> || !requires { &F::operator(); },
      "the call operator must be const, since every thread shares it");
#if defined(__CUDACC_EXTENDED_LAMBDA__)
  // The host is told nothing of its parameters, and that it returns int.
  static_assert(!__nv_is_extended_device_lambda_closure_type(F) ||
                    __nv_is_extended_device_lambda_with_preserved_return_type(F),
                "mark the lambda DEVARRAY_LAMBDA, not __device__");
#endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

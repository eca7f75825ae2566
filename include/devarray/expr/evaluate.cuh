// The one way from an expression to its kernels.
#pragma once

#include <devarray/array/print.cuh>
#include <devarray/expr/operators.cuh>
#include <devarray/expr/schedule/run.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class T, lazy E>
decltype(auto) runnable_term(E&& source) {
  static_assert(!symbolic<E>,
                "a value from inside da::fuse can't be run, fetched or kept: return it from the "
                "fused function");
  require_implicit<value_t<E>, T>();
  return std::forward<E>(source).parts();
}

/// What is assigned to elements of type `T`: a scalar is converted here, and must fit.
template <class T, class Source>
auto value_term(Source&& source, const call_site& where) {
  static_assert(on_device<Source> || !host_range<Source> || std::same_as<value_t<Source>, T>,
                "the values must be on the device: pass da::to_device(v)");
  require_implicit<value_t<Source>, T>();
  if constexpr (on_device<Source>) {
    return as_term(std::forward<Source>(source), where);
  } else {
    return as_term(checked_scalar<T>(source, where), where);
  }
}

template <class T, int N, lazy E>
void evaluate(const handle<T, N>& out, E&& source, const call_site& where) {
  auto&& work = runnable_term<T>(std::forward<E>(source));
  const call_site line = where.line() != 0 ? where : work.where;
  run<T, true>(target_of(out, work.extents, line), out.layout.extents, work, line);
}

template <class T, lazy E>
auto evaluate_new(E&& source, const call_site& where) {
  auto&& work = runnable_term<T>(std::forward<E>(source));
  auto out = handle<T, rank_of<E>>::allocate(work.extents, where);
  run<T, false>(out.to_operand(where), work.extents, work, where);
  return out;
}

}  // namespace detail

/// Runs an expression into a new array. Given an array, it copies it. It doesn't wait.
template <detail::on_device X>
[[nodiscard]] auto eval(X&& x, const detail::call_site& where = detail::call_site::current()) {
  if constexpr (detail::array<X>) {
    return x.copy(where);
  } else {
    using T = detail::value_t<X>;
    return detail::access::make<T>(detail::evaluate_new<T>(std::forward<X>(x), where));
  }
}

template <class Traits, detail::lazy E>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& os, E&& e) {
  return os << eval(std::forward<E>(e), {});
}

}  // namespace devarray::inline DEVARRAY_ABI

// The types that ufuncs work in. They are C++'s, extended to half, bfloat16 and complex.
#pragma once

#include <devarray/core/number.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
struct real_part : std::type_identity<T> {};
template <complex_number T>
struct real_part<T> : std::type_identity<typename T::value_type> {};

template <class T>
using real_t = typename real_part<T>::type;

template <class Complex, class Real>
struct with_part;
template <template <class> class Complex, class Old, class Real>
struct with_part<Complex<Old>, Real> : std::type_identity<Complex<Real>> {};

template <class A, class B>
constexpr auto common_of() {
  if constexpr (std::same_as<A, B>) {
    return std::type_identity<A>();
  } else if constexpr (complex_number<A> || complex_number<B>) {
    using part = typename decltype(common_of<real_t<A>, real_t<B>>())::type;
    return with_part<std::conditional_t<complex_number<A>, A, B>, part>();
  } else if constexpr (narrow_float<A> && narrow_float<B>) {
    return std::type_identity<float>();
  } else if constexpr (narrow_float<A>) {
    return std::type_identity<std::conditional_t<std::integral<B>, A, B>>();
  } else if constexpr (narrow_float<B>) {
    return common_of<B, A>();
  } else {
    return std::common_type<A, B>();
  }
}

template <class First, class... Rest>
struct common : std::type_identity<First> {};
template <class A, class B, class... Rest>
struct common<A, B, Rest...> : common<typename decltype(common_of<A, B>())::type, Rest...> {};

/// The type of `condition ? a : b`.
template <class... Ts>
using common_t = typename common<Ts...>::type;

template <class T>
struct promoted : std::type_identity<T> {};
template <std::integral T>
struct promoted<T> : std::type_identity<decltype(+T())> {};

/// The type of `a + b`: small integers become `int`.
template <class... Ts>
using arithmetic_t = typename promoted<common_t<Ts...>>::type;

/// The type of `std::pow(a, b)`: integers count as `double`.
template <class... Ts>
using maths_t = common_t<std::conditional_t<std::integral<Ts>, double, Ts>...>;

/// What a `T` is computed in. Float has over twice the precision of half and bfloat16, so their
/// arithmetic and square roots come out correctly rounded.
template <class T>
using compute_t = std::conditional_t<narrow_float<T>, float, T>;

/// `value` as a `T`, ready for computing.
template <class T, class From>
DEVARRAY_HOST_DEVICE compute_t<T> computed_as(const From& value) {
  return convert<compute_t<T>>(convert<T>(value));
}

/// The type that a host scalar takes beside arrays of `Elements`. It never widens a floating array.
template <class Scalar, class... Elements>
constexpr auto weakened() {
  if constexpr (number<Scalar> && (number<Elements> && ...) && (inexact<Elements> || ...)) {
    using part = real_t<common_t<Elements...>>;
    if constexpr (complex_number<Scalar>) {
      return with_part<Scalar, compute_t<part>>();
    } else {
      return std::type_identity<part>();
    }
  } else {
    return std::type_identity<Scalar>();
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

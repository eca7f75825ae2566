// What counts as an array or an expression.
#pragma once

#include <devarray/core/number.cuh>

#include <utility>

namespace devarray::inline DEVARRAY_ABI {

template <detail::element T, int N = 1>
class device_array;

namespace detail {

template <class T>
inline constexpr bool is_device_array = false;
template <class T, int N>
inline constexpr bool is_device_array<device_array<T, N>> = true;

template <class A>
concept array = is_device_array<std::remove_cvref_t<A>>;

/// An expression.
template <class E>
concept lazy = requires { typename std::remove_cvref_t<E>::is_lazy; };

template <class X>
concept on_device = array<X> || lazy<X>;

template <on_device X>
inline constexpr int rank_of = std::remove_cvref_t<X>::rank();

template <class X>
struct value_of : std::remove_cvref<X> {};
template <on_device X>
struct value_of<X> : std::type_identity<typename std::remove_cvref_t<X>::value_type> {};

/// The element type of an array or an expression, or the type of a scalar.
template <class X>
using value_t = typename value_of<X>::type;

/// The element type as the holder of an `A&&` may use it: const if the array is.
template <array A>
using element_of = std::remove_pointer_t<decltype(std::declval<A&>().data())>;

template <class T>
struct the_value_is_on_the_device_so_fetch_it_with_item {
  using type = device_array<T, 0>;
};

/// Its `type` is `device_array<T, N>`. Compilers quote a return type as it was spelled, so this
/// puts advice in the error for `double s = sum(a)`, where no `static_assert` can be reached.
/// nvcc quotes it only after a `typename`.
template <class T, int N>
using advised_array =
    std::conditional_t<N == 0, the_value_is_on_the_device_so_fetch_it_with_item<T>,
                       std::type_identity<device_array<T, N>>>;

}  // namespace detail

/// An array or an expression. Take it as `da::array_like auto&& x`, and pass it on with
/// `std::forward`.
template <class X>
concept array_like = detail::on_device<X>;

/// The same with elements of type `T` and, if it is given, rank `N`.
template <class X, class T, int N = -1>
concept array_like_of =
    array_like<X> && std::same_as<detail::value_t<X>, T> && (N == -1 || detail::rank_of<X> == N);

}  // namespace devarray::inline DEVARRAY_ABI

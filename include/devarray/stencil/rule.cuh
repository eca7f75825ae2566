// A user's function of windows, and the arguments that every stencil kernel takes with it.
#pragma once

#include <devarray/core/bundle.cuh>
#include <devarray/engine/operand.cuh>
#include <devarray/kernel/async_copy.cuh>
#include <devarray/launch/callable.cuh>
#include <devarray/stencil/unroll.cuh>
#include <devarray/stencil/window.cuh>

#include <tuple>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
inline constexpr bool is_window = false;
template <class T, int N, int Radius>
inline constexpr bool is_window<window<T, N, Radius>> = true;

/// `std::tuple`, `cuda::std::tuple`, a pair or an array, unless it is a number or the cells' type.
template <class T, class Cell>
concept tuple_of_values =
    !number<T> && !std::same_as<T, Cell> && requires { std::tuple_size<T>::value; };

template <class From, class To>
concept converts_to = (number<From> && number<To>) || std::constructible_from<To, From>;

template <class Result>
constexpr void require_device_tuple() {
#  if defined(__NVCC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
  static_assert(
      !requires(Result result) { std::get<0>(result); },
      "a std::tuple in a kernel needs nvcc's --expt-relaxed-constexpr: add that, or return a "
      "cuda::std::tuple");
#  endif
}

template <class F, class Windows = parameter_list<F>>
struct rule;

/// The rule updates the first few arrays, its fields. The rest are coefficients.
template <class F, class... Windows>
struct rule<F, type_list<Windows...>> {
  static_assert(sizeof...(Windows) > 0 && (is_window<Windows> && ...),
                "a stencil's rule takes a da::window<T, N> for each array, and nothing else");

  static constexpr int rank = std::max({Windows::rank()...});
  static constexpr int radius = std::max({Windows::radius()...});
  static_assert(((Windows::rank() == rank) && ...), "a rule's windows must have one rank");

  using result_type = std::invoke_result_t<const F&, Windows...>;
  static constexpr std::size_t arrays = sizeof...(Windows);
  template <std::size_t Index>
  using element = std::tuple_element_t<Index, std::tuple<typename Windows::value_type...>>;
  static constexpr bool returns_tuple = tuple_of_values<result_type, element<0>>;
  static constexpr std::size_t fields =
      std::conditional_t<returns_tuple, std::tuple_size<result_type>,
                         std::integral_constant<std::size_t, 1>>::value;
  static_assert(
      !std::is_void_v<result_type> && fields >= 1 && fields <= arrays,
      "a stencil's rule returns one value, or a tuple with one for each of its first few arrays");

  template <std::size_t Index>
  DEVARRAY_HOST_DEVICE static auto value_at(const result_type& result) {
    if constexpr (returns_tuple) {
      return get<Index>(result);
    } else {
      return result;
    }
  }
  template <std::size_t Index>
  using value = decltype(value_at<Index>(std::declval<result_type>()));

  /// The `Index`th of a result's values, as an `Out`.
  template <std::size_t Index, class Out = element<Index>>
  __device__ static Out pick(const result_type& result) {
    return convert<Out>(value_at<Index>(result));
  }

  /// For a cell that may not move. To apply a rule and then select costs less than a branch, but
  /// one on integers may index or divide by a boundary's constant.
  __device__ static bool skips(bool moves) {
    return !moves && !(inexact<typename Windows::value_type> && ...);
  }

  /// An `Of<T>` for each array's element type.
  template <template <class> class Of>
  using each = bundle<Of<typename Windows::value_type>...>;

  /// The sum of `measure(sizeof(T))` over the first `count` arrays.
  template <class Measure>
  static constexpr int total(std::size_t count, const Measure& measure) {
    int sum = 0;
    std::size_t n = 0;
    ((sum += n++ < count ? measure(int{sizeof(typename Windows::value_type)}) : 0), ...);
    return sum;
  }
  static constexpr int bytes(std::size_t count) {
    return total(count, [](int size) { return size; });
  }
  static constexpr int words(std::size_t count) {
    return total(count, [](int size) { return ceil_div(size, 4); });
  }

  template <class... Arrays>
  static constexpr void require_arguments() {
    static_assert(sizeof...(Arrays) == arrays,
                  "the number of arrays differs from the rule's number of windows");
    if constexpr (sizeof...(Arrays) == arrays) {
      static_assert(((Arrays::rank() == rank) && ...), "each array must have its window's rank");
      static_assert(
          (std::same_as<typename Arrays::value_type, typename Windows::value_type> && ...),
          "each array must have its window's element type: convert with da::astype<T>");
    }
  }

  template <class... Arrays>
  static constexpr void require_writable() {
    static_assert((requires { typename Arrays::element_type; } && ...),
                  "iterate takes arrays, not expressions: write da::eval(e)");
    constexpr bool is_const[] = {
        (std::is_const_v<Arrays> || std::is_const_v<typename Arrays::element_type>)...};
    static_assert(std::count(is_const, is_const + fields, true) == 0,
                  "a field that the rule updates is read-only");
  }

  /// `look(n)` gives the `n`th array's `neighbourhood`.
  template <class Look>
  __device__ result_type operator()(const Look& look) const {
    return [&]<std::size_t... Is, class... Ws>(std::index_sequence<Is...>, type_list<Ws...>) {
      return f(Ws(look(std::integral_constant<std::size_t, Is>()))...);
    }(std::index_sequence_for<Windows...>(), type_list<Windows...>());
  }

  F f;
};

/// A rule, and all that it reads.
template <class Rule>
struct stencil_input {
  static constexpr int rank = Rule::rank;
  template <class T>
  using source = field<const T, rank>;
  template <class T>
  using sides_of = side_values<T, rank>;

  /// Starts to copy the `N`th array's value at `at`, which may be in a halo, to shared memory.
  template <std::size_t N, std::signed_integral Index>
  __device__ void fetch(typename Rule::template element<N>* to, const Index (&at)[rank]) const {
    typename Rule::template element<N> constant{};
    bool is_constant = false;
    indices<rank> place;
    unrolled<rank>([&](int axis) {
      is_constant |= nth<N>(sides).overrule(constant, over, axis, at[axis]);
      place[axis] = over[axis].place(at[axis]);
    });
    if (is_constant) {
      *to = constant;
    } else {
      copy_async(to, nth<N>(from).find(place));
    }
  }

  Rule apply;
  grid<rank> over;
  typename Rule::template each<source> from;
  typename Rule::template each<sides_of> sides;
};

/// Where a kernel writes the rule's values, as `Outs`.
template <int N, class... Outs>
using stencil_output = bundle<field<Outs, N>...>;

template <class Rule, class Indices = std::make_index_sequence<Rule::fields>>
struct fields_of;
template <class Rule, std::size_t... Is>
struct fields_of<Rule, std::index_sequence<Is...>>
    : std::type_identity<stencil_output<Rule::rank, typename Rule::template element<Is>...>> {};

/// The output that has the fields' own types.
template <class Rule>
using field_output = typename fields_of<Rule>::type;

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

#pragma once

#include <devarray/expr/schedule/several.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// The same term, symbolic or not, with other origins for its leaves.
template <bool IsSymbolic, class... Origins, class Formula, int N, bool WasSymbolic,
          class... Leaves>
auto relabelled(term<Formula, N, WasSymbolic, Leaves...> from) {
  return term<Formula, N, IsSymbolic, leaf<typename Leaves::element, Leaves::varies, Origins>...>{
      std::move(from.body), from.extents, from.where};
}

/// Labels each operand as part of argument number `Argument` of `Call`, unless that is `void`. A
/// term with promises keeps the labels that their sources know its operands by.
template <class Call, std::size_t Argument, class Formula, int N, class... Leaves,
          std::size_t... Is>
auto as_placeholder(term<Formula, N, false, Leaves...> from,
                    std::index_sequence<Is...> /*leaves*/) {
  constexpr bool labels = !std::is_void_v<Call> && !(promised<Leaves> || ...);
  return to_expression(
      relabelled<true, std::conditional_t<labels, argument_origin<Call, Argument, Is>,
                                          typename Leaves::origin>...>(std::move(from)));
}

/// What the function is given for `x`.
template <class Call, std::size_t Argument, class X>
decltype(auto) placeholder_for(X&& x) {
  static_assert(on_device<X> || !host_range<X> || element<std::remove_cvref_t<X>>,
                "a fused function can't read a host container: pass da::to_device(v)");
  if constexpr (on_device<X> && !symbolic<X>) {
    auto whole = as_term(std::forward<X>(x), {});
    return as_placeholder<Call, Argument>(std::move(whole),
                                          std::make_index_sequence<decltype(whole)::arity>());
  } else {
    return std::forward<X>(x);
  }
}

template <class Origin>
using after_call = std::conditional_t<std::is_void_v<typename argument_key<Origin>::type>, Origin,
                                      past_origin<Origin>>;

template <class Formula, int N, bool IsSymbolic, class... Leaves>
auto leave_fuse(term<Formula, N, IsSymbolic, Leaves...> result) {
  return to_expression(
      relabelled<false, after_call<typename Leaves::origin>...>(std::move(result)));
}

template <class T>
inline constexpr bool is_tuple_on_device = false;
template <class... Ts>
inline constexpr bool is_tuple_on_device<std::tuple<Ts...>> =
    sizeof...(Ts) > 0 && (on_device<Ts> && ...);

template <class E>
concept lazy_tuple = requires { typename std::remove_cvref_t<E>::is_lazy_tuple; };

}  // namespace detail

/// The results of a fused function that returns a tuple, for `eval` or `explain`.
template <class... Terms>
struct [[nodiscard]] expression_tuple {
  using is_lazy_tuple = void;

  explicit expression_tuple(Terms... each) : terms(std::move(each)...) {}
  expression_tuple(expression_tuple&&) noexcept = default;

  auto evaluate(const detail::call_site& where) && {
    return std::apply(
        [&](Terms&... each) {
          std::tuple results(
              device_array<typename Terms::value_type, Terms::rank>(each.extents, where)...);
          const auto out = std::apply(
              [&](const auto&... arrays) {
                return std::array{detail::access::of(arrays).to_operand(where)...};
              },
              results);
          detail::run_several(std::index_sequence_for<Terms...>(), out, where, each...);
          return results;
        },
        terms);
  }

  std::tuple<Terms...> terms;
};

/// What `fuse` returns.
template <class F>
class fused {
 public:
  explicit fused(F f) : f_(std::move(f)) {}

  /// The expression that the function makes of arrays, expressions, and anything else that it
  /// takes.
  template <class... Xs>
  [[nodiscard]] auto operator()(Xs&&... xs) const {
    // Inside another fused function, this one is only part of that one's formula.
    constexpr bool is_nested = (detail::symbolic<Xs> || ...);
    using call =
        std::conditional_t<is_nested, void, detail::type_list<F, std::remove_cvref_t<Xs>...>>;
    const auto apply = [&](auto&&... arguments) { return finish<is_nested>(f_(arguments...)); };
    return [&]<std::size_t... Is, class... Each>(std::index_sequence<Is...>, Each&&... each) {
      return apply(detail::placeholder_for<call, Is>(std::forward<Each>(each))...);
    }(std::index_sequence_for<Xs...>(), std::forward<Xs>(xs)...);
  }

 private:
  template <bool IsNested, class Result>
  static auto finish(Result&& result) {
    constexpr bool is_tuple = detail::is_tuple_on_device<std::remove_cvref_t<Result>>;
    static_assert(
        detail::on_device<Result> || is_tuple,
        "a fused function must return an expression of its arguments, or a std::tuple of them");
    if constexpr (IsNested) {
      return std::forward<Result>(result);
    } else if constexpr (is_tuple) {
      return std::apply(
          []<class... Each>(Each&&... each) {
            return expression_tuple(
                detail::with_mentions_merged(detail::as_term(std::forward<Each>(each), {}))...);
          },
          std::forward<Result>(result));
    } else {
      return detail::leave_fuse(
          detail::with_mentions_merged(detail::as_term(std::forward<Result>(result), {})));
    }
  }

  F f_;
};

/// Makes one formula of a generic host lambda. Inside it, values may be named and used many times,
/// and reductions don't run: the whole runs when the result is evaluated, as one kernel if it can.
template <class F>
[[nodiscard]] fused<F> fuse(F f) {
  return fused<F>(std::move(f));
}

/// Runs a fused function's several results into a tuple of new arrays. It doesn't wait.
template <detail::lazy_tuple E>
[[nodiscard]] auto eval(E&& results,
                        const detail::call_site& where = detail::call_site::current()) {
  static_assert(!std::is_reference_v<E>,
                "an expression can't be used through a name: write auto [a, b] = da::eval(f(x))");
  return std::forward<E>(results).evaluate(where);
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

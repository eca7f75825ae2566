#pragma once

#include <devarray/array/print.cuh>
#include <devarray/core/promotion.cuh>
#include <devarray/engine/formula.cuh>

#include <tuple>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// A named expression would quietly read its arrays as they are when it is used.
template <class E>
constexpr void require_temporary() {
  static_assert(!lazy<E> || (!std::is_lvalue_reference_v<E> && !std::is_const_v<E>),
                "an expression can't be used through a name: write auto x = da::eval(p / q)");
}

}  // namespace detail

/// Elementwise work that hasn't run yet. It keeps its arrays alive, and runs as one kernel when it
/// is evaluated, assigned, printed or fetched. Use it only as a temporary.
template <class Formula, int N, class... Handles>
class [[nodiscard]] expression {
  using site = detail::call_site;

 public:
  using is_lazy = void;
  using value_type = typename Formula::value_type;

  expression(const Formula& formula, const devarray::shape<N>& extents,
             std::tuple<Handles...>&& inputs)
      : formula_(formula), shape_(extents), inputs_(std::move(inputs)) {}

  expression(expression&&) noexcept = default;

  static constexpr int rank() { return N; }
  [[nodiscard]] devarray::shape<N> shape() const noexcept { return shape_; }
  [[nodiscard]] index_t size() const noexcept { return shape_.size(); }

  // These evaluate, and wait.

  [[nodiscard]] value_type item(const site& where = site::current()) && {
    return std::move(*this).evaluate(where).item(where);
  }
  [[nodiscard]] host_array<value_type, N> copy_to_host(const site& where = site::current()) && {
    return std::move(*this).evaluate(where).copy_to_host(where);
  }
  template <detail::host_range R>
  void copy_to_host(R&& range, const site& where = site::current()) && {
    std::move(*this).evaluate(where).copy_to_host(range, where);
  }
  [[nodiscard]] std::vector<value_type> to_vector(const site& where = site::current()) && {
    return std::move(*this).evaluate(where).to_vector(where);
  }

  // On a named expression, each is the error that says what to write.
  auto item() const& { return refuse(), value_type(); }
  auto copy_to_host(auto&&... /*range*/) const& { return refuse(), host_array<value_type, N>(); }
  auto to_vector() const& { return refuse(), std::vector<value_type>(); }

  // The rest is for the library: users call `eval` and `assign`.

  device_array<value_type, N> evaluate(const site& where) && {
    device_array<value_type, N> result(shape_, where);
    std::apply(
        [&](const Handles&... inputs) {
          detail::map_disjoint(where, detail::access::of(result), formula_, inputs...);
        },
        inputs_);
    return result;
  }

  template <class T, int M>
  void evaluate_into(const detail::handle<T, M>& out, const site& where) && {
    detail::require_implicit<value_type, T>();
    std::apply([&](const Handles&... inputs) { detail::map(where, out, formula_, inputs...); },
               inputs_);
  }
  void evaluate_into(const auto& /*out*/, const site& /*where*/) const& { refuse(); }

  [[nodiscard]] const Formula& formula() const noexcept { return formula_; }
  [[nodiscard]] std::tuple<Handles...>&& take_inputs() noexcept { return std::move(inputs_); }

 private:
  static void refuse() { detail::require_temporary<expression&>(); }

  Formula formula_;
  devarray::shape<N> shape_;
  std::tuple<Handles...> inputs_;
};

namespace detail {

template <class X>
concept on_device = array<X> || lazy<X>;

template <class X>
concept host_scalar = number<std::remove_cvref_t<X>>;

/// Operands for a built-in ufunc: something on the device, and otherwise host numbers.
template <class... Xs>
concept ufunc_arguments = (on_device<Xs> || ...) && ((on_device<Xs> || host_scalar<Xs>) && ...);

template <class X>
struct value_of : std::remove_cvref<X> {};
template <on_device X>
struct value_of<X> : std::type_identity<typename std::remove_cvref_t<X>::value_type> {};

/// The element type of an array or an expression, or the type of a scalar.
template <class X>
using value_t = typename value_of<X>::type;

/// An array or a scalar as a one-node expression, and an expression as itself.
template <class X>
auto as_expression(X&& x) {
  require_temporary<X>();
  using T = value_t<X>;
  if constexpr (lazy<X>) {
    return std::move(const_cast<std::remove_cvref_t<X>&>(x));
  } else if constexpr (array<X>) {
    return expression(input_node<T>(), x.shape(), std::tuple(access::of(x)));
  } else {
    return expression(scalar_node<T>{x}, shape<0>(), std::tuple());
  }
}

template <int N, int... Ns>
auto common_shape_of(const shape<N>& first, const shape<Ns>&... rest) {
  if constexpr (sizeof...(Ns) == 0) {
    return first;
  } else {
    return common_shape(first, common_shape_of(rest...));
  }
}

template <class F, lazy... Es>
auto combine(const F& f, Es... parts) {
  using result = std::remove_cvref_t<std::invoke_result_t<const F&, typename Es::value_type...>>;
  static_assert(!std::is_void_v<result>,
                "the function must return a value, and a __device__ one must spell out its type");
  using node = call_node<result, F, std::index_sequence_for<Es...>,
                         std::remove_cvref_t<decltype(parts.formula())>...>;
  const auto extents = common_shape_of(shape<0>(), parts.shape()...);
  checked_bytes(extents, 1, {});
  return expression(node{{parts.formula()}..., f}, extents, std::tuple_cat(parts.take_inputs()...));
}

/// The expression `f(xs...)`, with each scalar as it is given.
template <class F, class... Xs>
auto make_expression(const F& f, Xs&&... xs) {
  return combine(f, as_expression(std::forward<Xs>(xs))...);
}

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

/// The expression `F()(xs...)` for a built-in ufunc.
template <class F, class... Xs>
auto apply_ufunc(Xs&&... xs) {
  static_assert(std::invocable<F, value_t<Xs>...>,
                "this ufunc doesn't take these element types: convert with da::astype<T>");
  return make_expression(F(), beside<Xs...>(std::forward<Xs>(xs))...);
}

}  // namespace detail

/// Runs an expression as one kernel, into a new array. Given an array, it copies it. It doesn't
/// wait.
template <detail::on_device X>
[[nodiscard]] auto eval(X&& x, const detail::call_site& where = detail::call_site::current()) {
  if constexpr (detail::array<X>) {
    return x.copy(where);
  } else {
    return detail::as_expression(std::forward<X>(x)).evaluate(where);
  }
}

template <class Traits, detail::lazy E>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& os, E&& e) {
  return os << eval(std::forward<E>(e), {});
}

}  // namespace devarray::inline DEVARRAY_ABI

// Declares the ufunc `name` over `functor`, and the same on plain numbers, for kernels.
#define DEVARRAY_UFUNC(name, functor)                                     \
  template <class... Xs>                                                  \
    requires detail::ufunc_arguments<Xs...>                               \
  [[nodiscard]] auto name(Xs&&... xs) {                                   \
    return detail::apply_ufunc<detail::functor>(std::forward<Xs>(xs)...); \
  }                                                                       \
  template <detail::number... Ts>                                         \
    requires std::invocable<detail::functor, Ts...>                       \
  [[nodiscard]] DEVARRAY_HOST_DEVICE auto name(Ts... values) {            \
    return detail::functor()(values...);                                  \
  }

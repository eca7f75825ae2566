// How an operator, which has no default arguments, learns its line. It takes a base of its operand
// by value, and the constructor of that base has one.
#pragma once

#include <devarray/array/concepts.cuh>
#include <devarray/core/text.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// An expression inside `fuse`, which may be named but not run.
template <class E>
concept symbolic = std::remove_cvref_t<E>::is_symbolic;

/// A named expression would quietly read its arrays as they are when it is used.
template <class E>
constexpr void require_temporary() {
  static_assert(!lazy<E> || symbolic<E> || (!std::is_lvalue_reference_v<E> && !std::is_const_v<E>),
                "an expression can't be used through a name: write auto x = da::eval(p / q)");
}

/// `From` is an `X` or derives from one, as `a[indices]` does.
template <class From, class X>
concept kind_of = std::is_base_of_v<X, std::remove_cvref_t<From>>;

namespace mixin {

/// As a base of `X` it holds nothing, and as a parameter it refers to the argument.
template <class X>
class located_operand {
 public:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it is a parameter too.
  located_operand() = default;

  template <kind_of<X> From>  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload)
  located_operand(From&& x, const call_site& where = call_site::current())
      : argument_(const_cast<X*>(static_cast<const X*>(&x))), written_at_(where) {
    require_temporary<From>();
  }

  friend call_site line_of(const located_operand& given) { return given.written_at_; }

  friend decltype(auto) argument_of(const located_operand& given) {
    return static_cast<std::conditional_t<array<X> || symbolic<X>, X&, X&&>>(*given.argument_);
  }

 private:
  X* argument_ = nullptr;
  call_site written_at_;
};

/// The base that gives `X` its operators, and the left side of `+=` and its kin.
template <class X>
class operators : public located_operand<X> {
 public:
  operators() = default;  // NOLINT(bugprone-crtp-constructor-accessibility): it is a parameter too.

  template <kind_of<X> From>  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload)
  operators(From&& x, const call_site& where = call_site::current())
      : located_operand<X>(std::forward<From>(x), where) {
    static_assert(!std::is_const_v<std::remove_reference_t<From>>, "the array is read-only");
  }

  template <std::same_as<bool> Flag, class Self = X>
    requires(rank_of<Self> == 0)
  explicit operator Flag() const {
    static_assert(never<Flag>,
                  "the condition is on the device: fetch it with .item(), as in while "
                  "(da::max(e).item() > tol)");
    return false;
  }

  /// Never viable, or a user's overloads for a number and for an array would be ambiguous. It is
  /// here because clang quotes its line in the error for `double s = x`.
  template <real_number U>
    requires(never<U>)
  operator U() const;  // The value is on the device: fetch it with .item().
};

}  // namespace mixin
}  // namespace devarray::inline DEVARRAY_ABI::detail

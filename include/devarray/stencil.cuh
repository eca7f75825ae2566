// Stencils: a rule for one cell and its neighbours, applied to a whole grid once or many times.
#pragma once

#include <devarray/stencil/expression.cuh>
#include <devarray/stencil/iterate.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

namespace boundary {

/// For a stencil: cells within the radius of the edge keep their values.
inline constexpr detail::fixed_boundary fixed;

}  // namespace boundary

/// A rule, and what lies past the grid's edges.
///
/// The rule is a functor or a `DEVARRAY_LAMBDA` that takes a `window` for each array. It returns
/// the cell's new value, or a tuple with one for each of the first few arrays. The other arrays are
/// coefficients. It may be called more than once for a cell, so it must have no side effects.
template <class F>
class stencil {
  static_assert(detail::has_signature<F>,
                "a stencil's rule must spell out its parameters, as in da::window<float, 2> u");
  using rule = detail::rule<F>;
  using site = detail::call_site;

 public:
  /// Throws if a constant doesn't fit a field's type, or has sides for another rank.
  template <std::convertible_to<detail::boundary_kind> Boundary>
  stencil(F f, const Boundary& outside, const site& where = site::current())
      : stepped_{{f}, outside} {
    detail::require_device_callable<F>();
    if constexpr (rule::returns_tuple) detail::require_device_tuple<typename rule::result_type>();
    static_assert(!std::same_as<Boundary, detail::fixed_boundary> ||
                      detail::converts_to<typename rule::template element<0>,
                                          typename rule::template value<0>>,
                  "a fixed boundary keeps cells as they are, so the rule must return their type");
    stepped_.set_sides(outside, where);
  }

  /// One step, as an expression. For a rule that returns a tuple, `eval` gives a tuple of arrays.
  /// An argument that is an expression is evaluated at once. Throws `shape_error`.
  template <detail::on_device... Xs>
  [[nodiscard]] auto operator()(Xs&&... xs) const {
    rule::template require_arguments<std::remove_cvref_t<Xs>...>();
    return detail::step_expression(
        stepped_, device_array<const detail::value_t<Xs>, rule::rank>(std::forward<Xs>(xs))...);
  }

  /// Advances the fields in place, and doesn't wait. It holds one more copy of each meanwhile.
  /// Throws for unequal shapes, a negative count, or a field that overlaps another array.
  template <class... Arrays>
  void iterate(detail::located<index_t> steps, Arrays&&... arrays) const {
    auto runs = stepper(steps, arrays...);
    detail::iterate(runs, steps.value);
  }

  /// Advances until no cell changes by `tolerance` or more in a step, and gives the steps taken.
  /// It looks only now and then, and waits to do so. Throws as `iterate` does, and when it finds a
  /// NaN.
  template <class... Arrays>
  index_t iterate_until(double tolerance, detail::located<index_t> most_steps,
                        Arrays&&... arrays) const {
    auto runs = stepper(most_steps, arrays...);
    return detail::iterate_until(runs, tolerance, most_steps.value, most_steps.where);
  }

 private:
  /// For tests of the kernels.
  friend const detail::bounded_rule<rule>& rule_of(const stencil& of) { return of.stepped_; }

  template <class First, class... Rest>
  auto stepper(const detail::located<index_t>& steps, First& first, Rest&... rest) const {
    rule::template require_arguments<First, Rest...>();
    rule::template require_writable<First, Rest...>();
    using type = typename detail::stepper_for<std::remove_const_t<First>, rule>::type;
    return type(stepped_, steps.value, steps.where, first, rest...);
  }

  detail::bounded_rule<rule> stepped_;
};

}  // namespace devarray::inline DEVARRAY_ABI

#endif

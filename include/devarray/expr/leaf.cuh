// What an expression's type says of each of its operands.
#pragma once

#include <devarray/core/subscript.cuh>
#include <devarray/engine/operand.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A bit for each of `N` axes. The last is bit 0.
// Not a variable template, whose namespace nvcc 13.0 drops when it repeats a type's spelling.
constexpr unsigned every_axis(int rank) { return (1U << rank) - 1; }

/// An operand with elements of type `T`, which is known to be constant along the axes that aren't
/// in `Varies`. Two with the same `Origin` are the same elements, unless that is `void`.
template <class T, unsigned Varies, class Origin = void>
struct leaf {
  using element = T;
  using origin = Origin;
  static constexpr unsigned varies = Varies;
};

/// The result of a reduction that hasn't run yet. Its origin is the type of that `promise`.
template <class Leaf>
concept promised = requires { typename Leaf::origin::source_type; };

// A view says whether its type tells all that it does, and where it moves the bits of `Varies`.

/// To rank `M`, by axes that only values tell.
template <int M>
struct opaque_view {
  static constexpr bool is_static = false;
  static constexpr unsigned move(unsigned varies) { return varies == 0 ? 0 : every_axis(M); }
};

/// Each axis stays where it is.
struct shifting_view {
  static constexpr bool is_static = false;
  static constexpr unsigned move(unsigned varies) { return varies; }
};

template <int N>
struct transposing_view {
  static constexpr bool is_static = true;
  static constexpr unsigned move(unsigned varies) {
    unsigned moved = 0;
    for (int axis = 0; axis < N; ++axis) moved = moved << 1 | (varies >> axis & 1U);
    return moved;
  }
};

template <int N, class... Selectors>
struct subscript_view {
  static constexpr bool is_static = (std::is_empty_v<Selectors> && ...);
  static constexpr unsigned move(unsigned varies) {
    unsigned moved = 0;
    int left = N;
    const auto pass = [&](int dropped, int kept, int added) {
      for (left -= dropped; kept > 0; --kept) moved = moved << 1 | (varies >> --left & 1U);
      moved <<= added;
    };
    (pass(integer<Selectors>,
          std::same_as<Selectors, other_axes> ? N - axes_named<Selectors...> : ranged<Selectors>,
          std::same_as<Selectors, new_axis>),
     ...);
    pass(0, left, 0);
    return moved;
  }
};

/// An origin that names an array: argument `Argument` of a fused call, seen through `Views`.
template <class Call, std::size_t Argument, std::size_t Operand, class... Views>
struct argument_origin {};

/// An argument of a call that has returned. Another call may have had the same type, so this is
/// only a hint that two operands are the same.
template <class Origin>
struct past_origin {};

template <class Origin, class View>
struct origin_through : std::type_identity<Origin> {};
template <class Call, std::size_t Argument, std::size_t Operand, class... Views, class View>
struct origin_through<argument_origin<Call, Argument, Operand, Views...>, View>
    : std::conditional<View::is_static, argument_origin<Call, Argument, Operand, Views..., View>,
                       void> {};

template <class Leaf, class View>
using leaf_through = leaf<typename Leaf::element, View::move(Leaf::varies),
                          typename origin_through<typename Leaf::origin, View>::type>;

}  // namespace devarray::inline DEVARRAY_ABI::detail

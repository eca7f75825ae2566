// The type that a reduction or a scan works in.
#pragma once

#include <devarray/core/scalar.cuh>
#include <devarray/engine/reducers.cuh>
#include <devarray/launch/callable.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The accumulator that the caller named for elements of type `T`, or else `Default`.
template <class Named, class T, class Default>
struct accumulator : std::type_identity<Named> {
  static_assert(number<Named> && !std::same_as<Named, bool>, "the accumulator must be a number");
  static_assert((require_implicit<T, Named>(), true));
};
template <class T, class Default>
struct accumulator<void, T, Default> : std::type_identity<Default> {};

template <class Named, class T, class Default = sum_t<T>>
using accumulator_t = typename accumulator<Named, T, Default>::type;

/// What a user's operator works on. A bare `0` as `init` doesn't make integers of floats.
template <class Element, class Init>
constexpr auto folded_of() {
  if constexpr (number<Element> && number<Init>) {
    using weak = typename decltype(weakened<Init, Element>())::type;
    return std::type_identity<common_t<Element, weak>>();
  } else {
    return std::type_identity<Init>();
  }
}

template <class Element, class Init>
using folded_t = typename decltype(folded_of<Element, Init>())::type;

template <class Element, class Init, class Op>
operator_reducer<folded_t<Element, Init>, Op> make_reducer(const Init& init, const Op& op,
                                                           const call_site& where) {
  require_device_callable<Op>();
  return {{}, checked_scalar<folded_t<Element, Init>>(init, where), op};
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// How `a(...)` and `a[...]` take braces, and learn their caller's line.
#pragma once

#include <devarray/array/concepts.cuh>
#include <devarray/core/subscript.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A value that remembers where it was written, which an operator or a variadic function can't take
/// as a parameter.
template <class T>
struct located {
  template <class From>
    requires(std::same_as<T, index_t> ? integer<From> : std::same_as<From, T>)
  located(const From& from, const call_site& site = call_site::current()) : where(site) {
    if constexpr (integer<From>) {
      value = saturated(from);
    } else {
      value = from;
    }
  }

  T value;
  call_site where;
};

/// The same for a read-only handle on an array.
template <class T, int N>
struct located<device_array<const T, N>> {
  template <array_like_of<T, N> From>
    requires array<From>
  located(const From& from, const call_site& site = call_site::current())
      : value(from), where(site) {}

  device_array<const T, N> value;
  call_site where;
};

/// The arrays of indices and the masks whose line `a[...]` can learn, since it needn't deduce them.
template <class X, int N>
concept common_subscript = array<X> && (array_like_of<X, bool, N> || array_like_of<X, int, 1> ||
                                        array_like_of<X, index_t, 1>);

/// A selector, or a mistake that has a message of its own.
template <class T>
concept selector_like = selector<T> || std::same_as<T, none_t> || on_device<T>;

template <selector_like... Selectors>
constexpr bool are_selectors() {
  static_assert(count_of<none_t, Selectors...> == 0,
                "write da::_ for a whole axis, or da::newaxis for NumPy's None");
  static_assert((!on_device<Selectors> && ...),
                "to index by arrays, write a[indices], a[mask] or da::gather(a, rows, cols)");
  return (selector<Selectors> && ...);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Defines `operator()` for each count of selectors, as `return select(where, selectors...)`. A pack
// can't deduce braces, where a single parameter falls back on its default type.
#define DEVARRAY_SUBSCRIPTS(qualifier, select)      \
  DEVARRAY_SUBSCRIPT(DEVARRAY_1, qualifier, select) \
  DEVARRAY_SUBSCRIPT(DEVARRAY_2, qualifier, select) \
  DEVARRAY_SUBSCRIPT(DEVARRAY_3, qualifier, select) \
  DEVARRAY_SUBSCRIPT(DEVARRAY_4, qualifier, select) \
  DEVARRAY_SUBSCRIPT(DEVARRAY_5, qualifier, select) \
  DEVARRAY_SUBSCRIPT(DEVARRAY_6, qualifier, select) \
  DEVARRAY_SUBSCRIPT(DEVARRAY_7, qualifier, select) \
  DEVARRAY_SUBSCRIPT(DEVARRAY_8, qualifier, select)

#define DEVARRAY_SUBSCRIPT(each, qualifier, select)                                            \
  template <each(DEVARRAY_SELECTOR_TYPE)>                                                      \
  [[nodiscard]] auto operator()(each(DEVARRAY_SELECTOR_PARAMETER),                             \
                                const detail::call_site& where = detail::call_site::current()) \
      qualifier {                                                                              \
    return select(where, each(DEVARRAY_SELECTOR));                                             \
  }

#define DEVARRAY_SELECTOR_TYPE(k) detail::selector_like S##k = detail::braced_range
#define DEVARRAY_SELECTOR_PARAMETER(k) const S##k& s##k
#define DEVARRAY_SELECTOR(k) s##k

#define DEVARRAY_1(f) f(1)
#define DEVARRAY_2(f) DEVARRAY_1(f), f(2)
#define DEVARRAY_3(f) DEVARRAY_2(f), f(3)
#define DEVARRAY_4(f) DEVARRAY_3(f), f(4)
#define DEVARRAY_5(f) DEVARRAY_4(f), f(5)
#define DEVARRAY_6(f) DEVARRAY_5(f), f(6)
#define DEVARRAY_7(f) DEVARRAY_6(f), f(7)
#define DEVARRAY_8(f) DEVARRAY_7(f), f(8)

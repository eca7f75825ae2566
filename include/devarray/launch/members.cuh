// The members of a plain struct or a tuple, by position.
#pragma once

#include <devarray/core/basics.cuh>

#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr std::size_t most_members = 16;

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

/// Initialises a member of any type, a reference or one that only moves included.
template <std::size_t>
struct any_member {
  template <class T>
  operator T&() const&;
  template <class T>
  operator T&&() const&&;
};

template <class T, std::size_t... Is>
constexpr std::size_t count_initialisers(std::index_sequence<Is...> /*tried*/) {
  if constexpr (sizeof...(Is) == 0 || requires { T{any_member<Is>()...}; }) {
    return sizeof...(Is);
  } else {
    return count_initialisers<T>(std::make_index_sequence<sizeof...(Is) - 1>());
  }
}

/// 0 for a type that can't be taken apart.
template <class T>
constexpr std::size_t member_count() {
  if constexpr (tuple_like<T>) {
    return std::tuple_size<T>::value;
  } else if constexpr (std::is_class_v<T> && std::is_aggregate_v<T>) {
    return count_initialisers<T>(std::make_index_sequence<most_members + 1>());
  } else {
    return 0;
  }
}

template <class T>
concept has_members = (member_count<std::remove_cvref_t<T>>() > 0);

/// Calls `use(members...)`.
template <has_members Whole, class Use>
auto with_members(Whole& whole, const Use& use) {
  constexpr std::size_t count = member_count<std::remove_cv_t<Whole>>();
  static_assert(count <= most_members, "a struct of arrays has at most 16 members: nest them");
#define DEVARRAY_WITH(size, ...) \
  if constexpr (count == size) { \
    auto& [__VA_ARGS__] = whole; \
    return use(__VA_ARGS__);     \
  }
  DEVARRAY_WITH(1, a)
  DEVARRAY_WITH(2, a, b)
  DEVARRAY_WITH(3, a, b, c)
  DEVARRAY_WITH(4, a, b, c, d)
  DEVARRAY_WITH(5, a, b, c, d, e)
  DEVARRAY_WITH(6, a, b, c, d, e, f)
  DEVARRAY_WITH(7, a, b, c, d, e, f, g)
  DEVARRAY_WITH(8, a, b, c, d, e, f, g, h)
  DEVARRAY_WITH(9, a, b, c, d, e, f, g, h, i)
  DEVARRAY_WITH(10, a, b, c, d, e, f, g, h, i, j)
  DEVARRAY_WITH(11, a, b, c, d, e, f, g, h, i, j, k)
  DEVARRAY_WITH(12, a, b, c, d, e, f, g, h, i, j, k, l)
  DEVARRAY_WITH(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  DEVARRAY_WITH(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  DEVARRAY_WITH(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  DEVARRAY_WITH(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef DEVARRAY_WITH
}

struct list_types {
  template <class... Members>
  type_list<Members...> operator()(Members&... /*members*/) const {
    return {};
  }
};

/// A `type_list`. The members are const where they would be in an expression.
template <has_members Whole>
using member_types = decltype(with_members(std::declval<Whole&>(), list_types()));

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Joining arrays, and repeating their elements.
#pragma once

#include <devarray/algorithms/indexing.cuh>
#include <devarray/algorithms/scans.cuh>
#include <devarray/algorithms/searchsorted.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// Calls `use(along, parts...)` for arguments of which the last may be an axis.
template <class Use, class... Arguments>
auto with_last_axis(const Use& use, Arguments&&... arguments) {
  constexpr std::size_t last = sizeof...(Arguments) - 1;
  using last_type = std::tuple_element_t<last, std::tuple<std::remove_cvref_t<Arguments>...>>;
  if constexpr (std::same_as<last_type, axis>) {
    auto all = std::forward_as_tuple(std::forward<Arguments>(arguments)...);
    const axis along = std::get<last>(all);
    return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      return use(along, static_cast<std::tuple_element_t<Is, decltype(all)>>(std::get<Is>(all))...);
    }(std::make_index_sequence<last>());
  } else {
    return use(axis(0), std::forward<Arguments>(arguments)...);
  }
}

template <class First, class... Rest>
constexpr void require_joinable() {
  static_assert(((rank_of<Rest> == rank_of<First>) && ...),
                "the arrays differ in rank: use expand_dims");
  static_assert(((std::same_as<value_t<Rest>, value_t<First>> ||
                  (number<value_t<Rest>> && number<value_t<First>>)) &&
                 ...),
                "the arrays differ in element type");
}

template <int N>
void require_stackable(const shape<N>& first, const shape<N>& other, const call_site& where) {
  if (first != other)
    throw shape_error(concat("can't stack shapes ", first, " and ", other), where);
}

template <element T>
struct choose_fn {
  template <class First, class... Rest>
  __device__ T operator()(index_t which, const First& first, const Rest&... rest) const {
    if constexpr (sizeof...(Rest) > 0) {
      if (which > 0) return (*this)(which - 1, rest...);
    }
    return convert<T>(first);
  }
};

}  // namespace detail

/// Joins a range of arrays along an axis. Throws `shape_error` if there are none, or if they differ
/// on another axis. It doesn't wait.
template <std::ranges::forward_range Arrays>
  requires detail::array<std::ranges::range_value_t<Arrays>>
[[nodiscard]] auto concatenate(const Arrays& arrays, axis along = axis(0),
                               const detail::call_site& where = detail::call_site::current()) {
  using part_type = std::ranges::range_value_t<Arrays>;
  constexpr int rank = part_type::rank();
  static_assert(rank > 0, "arrays of rank 0 have no axis to join along: call expand_dims(0)");
  const int joined = detail::checked_axis(along.number(), rank, where);
  if (std::ranges::empty(arrays)) throw shape_error("there are no arrays to concatenate", where);

  const shape<rank> first = (*std::ranges::begin(arrays)).shape();
  shape<rank> extents = first;
  index_t length = 0;
  for (const part_type& part : arrays) {
    extents[joined] = part.shape()[joined];
    if (extents != part.shape()) {
      throw shape_error(detail::concat("can't concatenate shapes ", first, " and ", part.shape(),
                                       " along axis ", joined),
                        where);
    }
    length += extents[joined];
  }
  extents[joined] = length;

  device_array<typename part_type::value_type, rank> result(extents, where);
  auto window = detail::access::of(result);
  for (const part_type& part : arrays) {
    window.layout.extents = part.shape();
    detail::copy_elements(window, detail::access::of(part), where);
    window.layout.offset += part.shape()[joined] * window.layout.strides[joined];
  }
  return result;
}

/// `concatenate(a, b, c)` or `concatenate(a, b, da::axis(1))`. Numbers take their common type.
template <detail::on_device First, class... Rest>
[[nodiscard]] auto concatenate(First&& first, Rest&&... rest) {
  const auto join = []<class... Parts>(axis along, Parts&&... parts) {
    detail::require_joinable<Parts...>();
    using T = detail::common_t<detail::value_t<Parts>...>;
    const auto converted =
        []<class Part>(Part&& part) -> device_array<const T, detail::rank_of<Part>> {
      if constexpr (std::same_as<detail::value_t<Part>, T>) {
        return detail::evaluated(std::forward<Part>(part), {});
      } else {
        return eval(astype<T>(std::forward<Part>(part), {}), {});
      }
    };
    const std::array<device_array<const T, detail::rank_of<First>>, sizeof...(Parts)> all{
        converted(std::forward<Parts>(parts))...};
    return devarray::concatenate(all, along, detail::call_site());
  };
  return detail::with_last_axis(join, std::forward<First>(first), std::forward<Rest>(rest)...);
}

/// `stack(a, b, c)` or `stack(a, b, da::axis(-1))`: an expression with a new axis, along which the
/// parts lie. Every part is computed for each element. Throws `shape_error` if their shapes differ.
template <detail::on_device First, class... Rest>
[[nodiscard]] auto stack(First&& first, Rest&&... rest) {
  const auto join = [common = first.shape()]<class... Parts>(axis along, Parts&&... parts) {
    detail::require_joinable<Parts...>();
    (detail::require_stackable(common, parts.shape(), {}), ...);
    const int added = detail::checked_axis(along.number(), detail::rank_of<First> + 1, {});
    auto extents =
        detail::with_axis(detail::layout<detail::rank_of<First>>{common, {}}, added, {}).extents;
    extents[added] = sizeof...(Parts);
    return detail::to_expression(
        detail::combine({}, detail::choose_fn<detail::common_t<detail::value_t<Parts>...>>(),
                        detail::index_term(extents, added),
                        detail::as_term(std::forward<Parts>(parts).expand_dims(added, {}), {})...));
  };
  return detail::with_last_axis(join, std::forward<First>(first), std::forward<Rest>(rest)...);
}

/// A range of arrays, into a new one.
template <std::ranges::forward_range Arrays>
  requires detail::array<std::ranges::range_value_t<Arrays>>
[[nodiscard]] auto stack(const Arrays& arrays, axis along = axis(0),
                         const detail::call_site& where = detail::call_site::current()) {
  using part_type = std::ranges::range_value_t<Arrays>;
  const int added = detail::checked_axis(along.number(), part_type::rank() + 1, where);
  if (std::ranges::empty(arrays)) throw shape_error("there are no arrays to stack", where);
  std::vector<device_array<const typename part_type::value_type, part_type::rank() + 1>> parts;
  for (const part_type& part : arrays) {
    detail::require_stackable((*std::ranges::begin(arrays)).shape(), part.shape(), where);
    parts.push_back(part.expand_dims(added, where));
  }
  return devarray::concatenate(parts, along, where);
}

/// Element `i` along the axis, `counts[i]` times. It waits for their total, and throws
/// `shape_error` unless there is a count of 0 or more for each, or one for all.
template <detail::on_device X, detail::on_device Counts>
  requires(detail::integer<detail::value_t<Counts>> && detail::rank_of<Counts> == 1)
[[nodiscard]] auto repeat(X&& x, Counts&& counts, axis along,
                          const detail::call_site& where = detail::call_site::current()) {
  const index_t length = x.shape()[detail::checked_axis(along.number(), detail::rank_of<X>, where)];
  const auto each = eval(
      astype<index_t>(devarray::broadcast_to(std::forward<Counts>(counts), length, where)), where);
  const auto ends = devarray::cumsum(each, where);
  if (length > 0) {
    detail::repeated_extent(1, devarray::min(each, detail::all_axes(), where).item(where), where);
    detail::repeated_extent(length, devarray::max(each, detail::all_axes(), where).item(where),
                            where);
  }
  const auto places = arange<index_t>(length > 0 ? ends.at(-1) : 0, where);
  return devarray::take(std::forward<X>(x),
                        devarray::searchsorted(ends, places, side::right, where), along, where);
}

/// With no axis, there is a count for each element in C order.
template <detail::on_device X, detail::on_device Counts>
  requires(detail::integer<detail::value_t<Counts>> && detail::rank_of<Counts> == 1)
[[nodiscard]] auto repeat(X&& x, Counts&& counts,
                          const detail::call_site& where = detail::call_site::current()) {
  return devarray::repeat(detail::flattened(std::forward<X>(x), where),
                          std::forward<Counts>(counts), axis(0), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

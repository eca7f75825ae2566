// NumPy's functions that look at the same elements along other axes. An array gives a view, and an
// expression gives an expression. They throw `shape_error`.
#pragma once

#include <devarray/expr/evaluate.cuh>
#include <devarray/expr/rearrange.cuh>

#include <tuple>
#include <vector>

namespace devarray::inline DEVARRAY_ABI {

/// For `meshgrid`: whether the first two vectors lie along the columns and the rows, as a picture's
/// x and y do, or along the axes in their order.
enum class indexing : std::uint8_t { xy, ij };

namespace detail {

/// `x` under the layout that `change` makes of its own. `View` says what that does to the axes.
template <class View, on_device X, class Change>
auto seen_through(X&& x, const call_site& where, const Change& change) {
  if constexpr (lazy<X>) {
    return viewed<View>(as_term(std::forward<X>(x), where), where, change);
  } else {
    const auto& whole = access::of(x);
    return access::make<element_of<X>>(whole.with(change(whole.layout)), where);
  }
}

/// A read-only array as it is, and an expression evaluated.
template <on_device X>
device_array<const value_t<X>, rank_of<X>> evaluated(X&& x, const call_site& where) {
  if constexpr (lazy<X>) {
    return eval(std::forward<X>(x), where);
  } else {
    access::of(x).require_elements(where);
    return x;
  }
}

/// One axis or several.
template <class Along>
concept named_axes = axis_choice<Along> && !std::same_as<Along, all_axes>;

inline indices<1> numbers_of(axis one) { return {one.number()}; }

template <int Count>
indices<Count> numbers_of(const axes<Count>& several) {
  return several.numbers();
}

template <int Count>
axes<Count> axes_of(const indices<Count>& numbers) {
  return [&]<int... Ks>(std::integer_sequence<int, Ks...>) {
    return axes<Count>(numbers[Ks]...);
  }(std::make_integer_sequence<int, Count>());
}

/// `first`, and those after it.
template <int Count>
axes<Count> axes_from(int first) {
  indices<Count> numbers;
  for (int k = 0; k < Count; ++k) numbers[k] = first + k;
  return axes_of(numbers);
}

struct same_index {
  __device__ index_t operator()(index_t i) const { return i; }
};

}  // namespace detail

/// Puts `axis(j)`, or `axes(j, k)`, in the places `to`. The others keep their order.
template <detail::on_device X, detail::named_axes Along>
[[nodiscard]] auto moveaxis(X&& x, const Along& from, const Along& to,
                            const detail::call_site& where = detail::call_site::current()) {
  constexpr int rank = detail::rank_of<X>;
  const auto moved = detail::chosen_axes<rank>(from, where);
  const auto taken = detail::chosen_axes<rank>(to, where);
  indices<rank> order;
  for (int k = 0; k < moved.count; ++k) {
    order[int(detail::numbers_of(to)[k])] = detail::numbers_of(from)[k];
  }
  for (int place = 0, next = 0; place < rank; ++place) {
    if (taken.has(place)) continue;
    while (moved.has(next)) ++next;
    order[place] = next++;
  }
  return std::forward<X>(x).permute(order, where);
}

/// Swaps the last two axes.
template <detail::on_device X>
  requires(detail::rank_of<X> >= 2)
[[nodiscard]] auto matrix_transpose(X&& x,
                                    const detail::call_site& where = detail::call_site::current()) {
  return devarray::moveaxis(std::forward<X>(x), axis(-1), axis(-2), where);
}

/// Reverses the axes that are named, or else all.
template <detail::on_device X, detail::axis_choice Along = detail::all_axes>
[[nodiscard]] auto flip(X&& x, const Along& along = {},
                        const detail::call_site& where = detail::call_site::current()) {
  const auto chosen = detail::chosen_axes<detail::rank_of<X>>(along, where);
  return detail::seen_through<detail::shifting_view>(std::forward<X>(x), where, [&](auto elements) {
    for (int k = 0; k < detail::rank_of<X>; ++k) {
      if (chosen.has(k)) elements = detail::flipped(elements, k);
    }
    return elements;
  });
}

/// Drops axes, which must have extent 1.
template <detail::on_device X, detail::named_axes Along>
[[nodiscard]] auto squeeze(X&& x, const Along& along,
                           const detail::call_site& where = detail::call_site::current()) {
  const auto chosen = detail::chosen_axes<detail::rank_of<X>>(along, where);
  if (chosen.collapsed(x.shape()) != x.shape()) {
    throw shape_error(detail::concat("can't squeeze axes ", detail::numbers_of(along), " of shape ",
                                     x.shape(), ": they aren't all 1"),
                      where);
  }
  const auto kept = chosen.result_shape(x.shape());
  return detail::seen_through<detail::opaque_view<decltype(kept)::rank()>>(
      std::forward<X>(x), where,
      [&](const auto& old) { return detail::reshaped(old, kept, where); });
}

/// Repeats elements by NumPy's rules, in no new memory.
template <detail::on_device X, detail::shape_like S>
[[nodiscard]] auto broadcast_to(X&& x, const S& extents,
                                const detail::call_site& where = detail::call_site::current()) {
  const auto wanted = detail::to_shape(extents);
  detail::checked_bytes(wanted, sizeof(detail::value_t<X>), where);
  return detail::seen_through<detail::opaque_view<detail::rank_of_shape<S>>>(
      std::forward<X>(x), where,
      [&](const auto& old) { return detail::broadcast(old, wanted, where); });
}

template <detail::on_device X, int M>
[[nodiscard]] auto broadcast_to(X&& x, const detail::braced_shape<M>& extents,
                                const detail::call_site& where = detail::call_site::current()) {
  return devarray::broadcast_to(std::forward<X>(x), detail::to_shape(extents), where);
}

/// The elements in C order under another shape, of which one extent may be -1. Unlike the member,
/// it copies an array whose strides allow no view.
template <detail::on_device X, detail::shape_like S>
[[nodiscard]] auto reshape(X&& x, const S& extents,
                           const detail::call_site& where = detail::call_site::current()) {
  const auto wanted = detail::resolved_shape(x.shape(), detail::to_shape(extents), where);
  if constexpr (detail::lazy<X>) {
    const detail::flat_reindex_fn source_of(detail::same_index(), x.shape());
    return detail::along_all_axes(source_of, detail::as_term(std::forward<X>(x), where), wanted,
                                  where, detail::counting_term(wanted, detail::c_strides(wanted)));
  } else {
    const auto& whole = detail::access::of(x);
    const bool is_view = detail::reshaped_in_place(whole.layout, wanted).has_value();
    return detail::access::make<detail::element_of<X>>(is_view ? whole
                                                               : detail::duplicate(whole, where))
        .reshape(wanted, where);
  }
}

template <detail::on_device X, int M>
[[nodiscard]] auto reshape(X&& x, const detail::braced_shape<M>& extents,
                           const detail::call_site& where = detail::call_site::current()) {
  return devarray::reshape(std::forward<X>(x), detail::to_shape(extents), where);
}

/// `reshape` to one axis.
template <detail::on_device X>
[[nodiscard]] auto ravel(X&& x, const detail::call_site& where = detail::call_site::current()) {
  const index_t size = x.shape().size();
  return devarray::reshape(std::forward<X>(x), size, where);
}

// These give several views. An expression is evaluated first, since their results get names.

/// A view for each index along the axis.
template <detail::on_device X>
  requires(detail::rank_of<X> > 0)
[[nodiscard]] auto unstack(X&& x, axis along = axis(0),
                           const detail::call_site& where = detail::call_site::current()) {
  if constexpr (detail::lazy<X>) {
    return devarray::unstack(eval(std::forward<X>(x), where), along, where);
  } else {
    auto rows = devarray::moveaxis(x, along, axis(0), where);
    std::vector<decltype(rows[0])> parts;
    parts.reserve(static_cast<std::size_t>(rows.shape(0)));
    for (index_t i = 0; i < rows.shape(0); ++i) parts.push_back(rows[i]);
    return parts;
  }
}

/// A tuple of read-only views, all of the shape that the arguments broadcast to.
template <detail::on_device... Xs>
[[nodiscard]] auto broadcast_arrays(Xs&&... xs) {
  const auto extents = detail::common_shape_of({}, shape<0>(), xs.shape()...);
  return std::make_tuple(detail::evaluated(std::forward<Xs>(xs), {}).broadcast_to(extents, {})...);
}

/// A tuple of read-only views, in which each vector lies along an axis of its own, and is repeated
/// along the others. They take no memory, and fuse.
template <detail::on_device... Xs>
  requires((detail::rank_of<Xs> == 1) && ...)
[[nodiscard]] auto meshgrid(indexing order, Xs&&... xs) {
  constexpr int rank = sizeof...(Xs);
  const auto axis_of = [&](int k) {
    return order == indexing::xy && rank > 1 && k < 2 ? 1 - k : k;
  };
  return [&]<int... Ks>(std::integer_sequence<int, Ks...>, const auto&... vectors) {
    shape<rank> extents;
    ((extents[axis_of(Ks)] = vectors.size()), ...);
    const auto spread = [&](const auto& vector, int k) {
      shape<rank> alone = detail::axis_set<rank, rank>().collapsed(extents);
      alone[axis_of(k)] = vector.size();
      return vector.reshape(alone, {}).broadcast_to(extents, {});
    };
    return std::make_tuple(spread(vectors, Ks)...);
  }(std::make_integer_sequence<int, rank>(), detail::evaluated(std::forward<Xs>(xs), {})...);
}

template <detail::on_device... Xs>
  requires((detail::rank_of<Xs> == 1) && ...)
[[nodiscard]] auto meshgrid(Xs&&... xs) {
  return devarray::meshgrid(indexing::xy, std::forward<Xs>(xs)...);
}

}  // namespace devarray::inline DEVARRAY_ABI

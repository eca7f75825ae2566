// The members that give other handles on an array's elements.
#pragma once

#include <devarray/array/subscripts.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// `a[mask]` or `a[indices]`, which expr/ defines.
template <on_device A, on_device Chosen>
auto subscript(A whole, Chosen&& chosen, const call_site& where);

// A base's namespace is searched for the user's own unqualified calls, so bases have one to
// themselves.
namespace mixin {

/// Each result shares the storage. From a const array it is read-only.
template <class T, int N, class Access>
class views {
  using site = call_site;
  template <class Element, int Rank>
  using chosen_by = located<device_array<const Element, Rank>>;

 public:
  /// NumPy's `a[1:-1, :, 2]` is `a({1, -1}, _, 2)`. Throws `index_error`.
  DEVARRAY_SUBSCRIPTS(, select)
  DEVARRAY_SUBSCRIPTS(const, share().select)

  /// Drops the first axis. A negative index counts from the back. Throws `index_error`.
  [[nodiscard]] auto operator[](located<index_t> i) { return select(i.where, i.value); }
  [[nodiscard]] auto operator[](located<index_t> i) const { return share()[i]; }

  /// Picks by a mask, or along the first axis by an array of indices.
  template <on_device Chosen>
    requires(!common_subscript<Chosen, N>)
  [[nodiscard]] auto operator[](Chosen&& chosen) {
    return detail::subscript(self().share(), std::forward<Chosen>(chosen), {});
  }
  template <on_device Chosen>
    requires(!common_subscript<Chosen, N>)
  [[nodiscard]] auto operator[](Chosen&& chosen) const {
    return share()[std::forward<Chosen>(chosen)];
  }
  [[nodiscard]] auto operator[](const chosen_by<bool, N>& mask) { return pick(mask); }
  [[nodiscard]] auto operator[](const chosen_by<int, 1>& picks) { return pick(picks); }
  [[nodiscard]] auto operator[](const chosen_by<index_t, 1>& picks) { return pick(picks); }
  [[nodiscard]] auto operator[](const chosen_by<bool, N>& mask) const { return share()[mask]; }
  [[nodiscard]] auto operator[](const chosen_by<int, 1>& picks) const { return share()[picks]; }
  [[nodiscard]] auto operator[](const chosen_by<index_t, 1>& picks) const { return share()[picks]; }

  /// One `range` or integer for each leading axis. Throws `index_error`.
  [[nodiscard]] auto slice() { return select({}); }
  [[nodiscard]] auto slice(located<index_t> first, const selector auto&... rest) {
    return select(first.where, first.value, rest...);
  }
  [[nodiscard]] auto slice(const located<range>& first, const selector auto&... rest) {
    return select(first.where, first.value, rest...);
  }
  [[nodiscard]] auto slice() const { return share(); }
  [[nodiscard]] auto slice(located<index_t> first, const selector auto&... rest) const {
    return share().slice(first, rest...);
  }
  [[nodiscard]] auto slice(const located<range>& first, const selector auto&... rest) const {
    return share().slice(first, rest...);
  }

  /// Reverses the order of the axes.
  [[nodiscard]] auto transpose() { return seen_as(transposed(layout())); }
  [[nodiscard]] auto transpose() const { return share().transpose(); }

  /// Axis `k` of the result is axis `order[k]` of this array.
  [[nodiscard]] auto permute(const indices<N>& order, const site& where = site::current()) {
    return seen_as(permuted(layout(), order, where), where);
  }
  [[nodiscard]] auto permute(const indices<N>& order, const site& where = site::current()) const {
    return share().permute(order, where);
  }

  /// One extent may be -1. Throws `shape_error` where it would have to copy.
  template <shape_like S>
  [[nodiscard]] auto reshape(const S& extents, const site& where = site::current()) {
    return seen_as(reshaped(layout(), to_shape(extents), where), where);
  }
  template <shape_like S>
  [[nodiscard]] auto reshape(const S& extents, const site& where = site::current()) const {
    return share().reshape(extents, where);
  }
  template <int M>
  [[nodiscard]] auto reshape(const braced_shape<M>& extents, const site& where = site::current()) {
    return reshape(to_shape(extents), where);
  }
  template <int M>
  [[nodiscard]] auto reshape(const braced_shape<M>& extents,
                             const site& where = site::current()) const {
    return share().reshape(extents, where);
  }

  [[nodiscard]] auto ravel(const site& where = site::current()) {
    return reshape(self().size(), where);
  }
  [[nodiscard]] auto ravel(const site& where = site::current()) const {
    return share().ravel(where);
  }

  /// Inserts an axis of extent 1.
  [[nodiscard]] auto expand_dims(int axis, const site& where = site::current()) {
    return seen_as(with_axis(layout(), checked_axis(axis, N + 1, where), where), where);
  }
  [[nodiscard]] auto expand_dims(int axis, const site& where = site::current()) const {
    return share().expand_dims(axis, where);
  }

  /// Drops an axis, which must have extent 1.
  [[nodiscard]] auto squeeze(int axis, const site& where = site::current()) {
    return seen_as(without_axis(layout(), checked_axis(axis, N, where), where), where);
  }
  [[nodiscard]] auto squeeze(int axis, const site& where = site::current()) const {
    return share().squeeze(axis, where);
  }

  /// Reverses one axis, or all of them.
  [[nodiscard]] auto flip(int axis, const site& where = site::current()) {
    return seen_as(flipped(layout(), checked_axis(axis, N, where)), where);
  }
  [[nodiscard]] auto flip(int axis, const site& where = site::current()) const {
    return share().flip(axis, where);
  }
  [[nodiscard]] auto flip() { return seen_as(flipped(layout())); }
  [[nodiscard]] auto flip() const { return share().flip(); }

  /// Repeats elements by NumPy's rules. Writing to the result throws `shape_error`.
  template <shape_like S>
  [[nodiscard]] auto broadcast_to(const S& extents, const site& where = site::current()) {
    checked_bytes(to_shape(extents), sizeof(T), where);
    return seen_as(broadcast(layout(), to_shape(extents), where), where);
  }
  template <shape_like S>
  [[nodiscard]] auto broadcast_to(const S& extents, const site& where = site::current()) const {
    return share().broadcast_to(extents, where);
  }
  template <int M>
  [[nodiscard]] auto broadcast_to(const braced_shape<M>& extents,
                                  const site& where = site::current()) {
    return broadcast_to(to_shape(extents), where);
  }
  template <int M>
  [[nodiscard]] auto broadcast_to(const braced_shape<M>& extents,
                                  const site& where = site::current()) const {
    return share().broadcast_to(extents, where);
  }

 private:
  template <class, int, class>
  friend class views;

  device_array<T, N>& self() { return static_cast<device_array<T, N>&>(*this); }
  [[nodiscard]] device_array<const T, N> share() const {
    return static_cast<const device_array<T, N>&>(*this);
  }
  const detail::layout<N>& layout() { return Access::of(self()).layout; }

  template <int M>
  typename advised_array<T, M>::type seen_as(const detail::layout<M>& other,
                                             const site& where = {}) {
    return Access::template make<T>(Access::of(self()).with(other), where);
  }

  template <class... Selectors>
  auto select(const site& where, const Selectors&... selectors) {
    if constexpr (are_selectors<Selectors...>())
      return seen_as(sliced(layout(), where, selectors...), where);
  }

  template <class Chosen>
  auto pick(const located<Chosen>& chosen) {
    return detail::subscript(self().share(), chosen.value, chosen.where);
  }
};

}  // namespace mixin
}  // namespace devarray::inline DEVARRAY_ABI::detail

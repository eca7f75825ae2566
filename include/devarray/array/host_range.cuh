// What counts as a range in host memory, and what our own two have in common.
#pragma once

#include <devarray/core/layout.cuh>
#include <devarray/core/number.cuh>
#include <devarray/kernel/bounds.cuh>

#include <iterator>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

// Spelled out, because <ranges> is slow to compile.
template <class R>
concept host_range = requires(R& r) {
  std::ranges::begin(r);
  std::ranges::size(r);
};

template <class R>
concept contiguous_host_range = host_range<R> && requires(R& r) { std::ranges::data(r); };

template <host_range R>
using range_value = std::iter_value_t<decltype(std::ranges::begin(std::declval<R&>()))>;

/// Element access for a `Derived` that has `data()`, `size()` and `shape()`. `h(i, j)` throws
/// `index_error` out of range; `h[i]` is flat and unchecked.
template <class Derived, class T, int N>
class host_elements {
 public:
  using value_type = T;

  static constexpr int rank() { return N; }
  [[nodiscard]] bool empty() const noexcept { return self().size() == 0; }

  [[nodiscard]] T* begin() { return self().data(); }
  [[nodiscard]] const T* begin() const { return self().data(); }
  [[nodiscard]] T* end() { return begin() + self().size(); }
  [[nodiscard]] const T* end() const { return begin() + self().size(); }

  T& operator[](any_index i) { return begin()[i.value]; }
  const T& operator[](any_index i) const { return begin()[i.value]; }

  template <integer... Ints>
    requires(sizeof...(Ints) == N)
  T& operator()(Ints... position) {
    return begin()[checked_offset(indices<N>(position...))];
  }

  template <integer... Ints>
    requires(sizeof...(Ints) == N)
  const T& operator()(Ints... position) const {
    return begin()[checked_offset(indices<N>(position...))];
  }

 private:
  friend Derived;
  host_elements() = default;

  Derived& self() { return static_cast<Derived&>(*this); }
  const Derived& self() const { return static_cast<const Derived&>(*this); }

  [[nodiscard]] index_t checked_offset(const indices<N>& position) const {
    if (empty() || !is_inside(position, self().shape())) {
      throw index_error(concat("index ", position, " is outside shape ", self().shape()));
    }
    return c_offset(position, self().shape());
  }
};

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

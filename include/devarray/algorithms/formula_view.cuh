// An array or an expression, for a kernel that walks it in an order of its own.
#pragma once

#include <devarray/engine/table.cuh>
#include <devarray/kernel/async_copy.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// For each operand of a formula: an offset in bytes or a position, or a step between two.
template <std::size_t Count>
struct operand_places {
  DEVARRAY_HOST_DEVICE friend operand_places operator+(operand_places a, const operand_places& b) {
    for (std::size_t i = 0; i < Count; ++i) a.of[i] += b.of[i];
    return a;
  }

  DEVARRAY_HOST_DEVICE friend operand_places operator*(index_t times, operand_places step) {
    for (index_t& each : step.of) each *= times;
    return step;
  }

  index_t of[Count];
};

/// An operand with no memory is read as a table's is.
template <class T>
struct placed_operand {
  explicit placed_operand(const operand& from) : first(from.origin) { give_key(counted, from.key); }

  [[nodiscard]] __device__ loaded_t<T> load(index_t at) const {
    return counted.load(first + at, {});
  }
  __device__ void prefetch(index_t /*at*/) const {}

  index_t first;
  table_operand<T, 0> counted;
};

/// A pointer among a kernel's parameters is known to be global, and an integer isn't.
template <class T>
  requires is_in_memory<T>
struct placed_operand<T> {
  explicit placed_operand(const operand& from)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      : first(reinterpret_cast<const std::byte*>(from.origin)) {}

  [[nodiscard]] __device__ const T* find(index_t at) const {
    return reinterpret_cast<const T*>(first + at);
  }
  [[nodiscard]] __device__ T load(index_t at) const { return *find(at); }
  __device__ void prefetch(index_t at) const { devarray::prefetch(find(at)); }

  const std::byte* first;
};

template <int N, class Formula, class Indices, class... Elements>
class formula_view;

template <int N, class Formula, std::size_t... Is, class... Elements>
class formula_view<N, Formula, std::index_sequence<Is...>, Elements...> {
  static constexpr int arity = sizeof...(Elements) > 0 ? sizeof...(Elements) : 1;
  using operand_values = bundle<loaded_t<Elements>...>;

 public:
  using value_type = typename Formula::value_type;
  using place = operand_places<arity>;

  /// It is an array, whose elements have addresses.
  static constexpr bool is_plain =
      std::same_as<Formula, input_node<value_type>> && (is_in_memory<Elements> && ...);

  formula_view(const bound_formula<Formula, Elements...>& body, const devarray::shape<N>& extents)
      : formula_(body.formula),
        operands_{{placed_operand<Elements>(body.operands[Is])}...},
        extents_(extents) {
    for (int axis = 0; axis < N; ++axis)
      steps_[axis] = {{body.operands[Is].strides[N - 1 - axis] * body.operands[Is].unit...}};
  }

  DEVARRAY_HOST_DEVICE const devarray::shape<N>& shape() const { return extents_; }
  DEVARRAY_HOST_DEVICE const place& step(int axis) const { return steps_[axis]; }

  /// The bytes that its arrays move by along the axis, all told.
  [[nodiscard]] index_t bytes_along([[maybe_unused]] int axis) const {
    return ((is_in_memory<Elements> ? std::abs(steps_[axis].of[Is]) : 0) + ... + 0);
  }

  [[nodiscard]] bool is_dense_along(int axis) const {
    return bytes_along(axis) <= index_t{bytes_of<Elements...>};
  }

  [[nodiscard]] __device__ place place_of(const indices<N>& index) const {
    check_bounds(index, extents_);
    place found{};
    DEVARRAY_UNROLL
    for (int axis = 0; axis < N; ++axis) found = found + index[axis] * steps_[axis];
    return found;
  }

  __device__ value_type operator[](const place& at) const {
    return formula_.template at<0>(load(at));
  }

  [[nodiscard]] __device__ const value_type* address(const place& at) const
    requires is_plain
  {
    return nth<0>(operands_).find(at.of[0]);
  }

  __device__ void prefetch([[maybe_unused]] const place& at) const {
    (nth<Is>(operands_).prefetch(at.of[Is]), ...);
  }

  /// Calls `use(k, value)` for each `k` below `Count`, with a zero unless `has(k)`. It calls
  /// `find(k)` once for each, in order, and has about `Count` loads in flight before it computes.
  template <int Count, std::predicate<int> Has, std::invocable<int> Find,
            std::invocable<int, value_type> Use>
  __device__ void read(const Has& has, const Find& find, const Use& use) const {
    constexpr int together = (Count + arity - 1) / arity;
    DEVARRAY_UNROLL
    for (int first = 0; first < Count; first += together) {
      uninitialised<operand_values, together> loaded;
      memset(static_cast<void*>(&loaded), 0, sizeof loaded);
      DEVARRAY_UNROLL
      for (int k = first; k < first + together && k < Count; ++k) {
        const place at = find(k);
        if (has(k)) loaded.values[k - first] = load(at);
      }
      DEVARRAY_UNROLL
      for (int k = first; k < first + together && k < Count; ++k)
        use(k,
            is_plain || has(k) ? formula_.template at<0>(loaded.values[k - first]) : value_type());
    }
  }

 private:
  __device__ operand_values load([[maybe_unused]] const place& at) const {
    return {{nth<Is>(operands_).load(at.of[Is])}...};
  }

  Formula formula_;
  bundle<placed_operand<Elements>...> operands_;
  devarray::shape<N> extents_;
  place steps_[N];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

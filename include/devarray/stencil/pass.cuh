// The host's half of one launch: which arrays it reads and writes, and for which cells.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/stencil/rule.cuh>
#include <devarray/stencil/tuning.cuh>

#include <array>
#include <cmath>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// What holds for every array of a launch.
struct addressing {
  friend addressing operator&(const addressing& a, const addressing& b) {
    return {a.has_dense_rows && b.has_dense_rows, a.has_short_offsets && b.has_short_offsets};
  }

  bool has_dense_rows = true;     ///< Neighbours along the last axis are neighbours in memory.
  bool has_short_offsets = true;  ///< They fit 30 bits.
};

/// Arrays of one shape, which hold `cells` of a grid: all of it, or a range of its rows.
template <int N, std::size_t Count>
struct slab {
  template <class Field>
  void locate(std::size_t n, Field& found) const {
    const operand& array = arrays[n];
    found.strides = array.layout_in(cells.extents()).strides;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    found.origin = reinterpret_cast<decltype(found.origin)>(
        array.origin - cells.begin[0] * found.strides[0] * array.unit);
  }

  /// Points each member of a bundle of `field`s at its array.
  template <std::size_t... Is, class... Fields>
  void locate_all(numbered<std::index_sequence<Is...>, Fields...>& found) const {
    (locate(Is, nth<Is>(found)), ...);
  }

  void touch(operation& op, access_mode mode) const {
    for (const operand& array : arrays) op.touch(array.owner, {array.span(cells.extents()), mode});
  }

  [[nodiscard]] addressing addresses(const shape<N>& whole) const {
    addressing all;
    for (const operand& array : arrays) {
      index_t reach = whole.size();
      for (int axis = 0; axis < N; ++axis)
        reach += (whole[axis] + max_radius) * std::abs(array.strides[N - 1 - axis]);
      all = all & addressing{array.strides[0] == 1, reach < INT32_MAX / 2};
    }
    return all;
  }

  std::array<operand, Count> arrays;
  box<N> cells;
};

/// Or zero, for a value of another kind.
template <class T, class Value>
T nearest([[maybe_unused]] const Value& value) {
  if constexpr (integer<T> && integer<Value>) {
    return fits<T>(value) ? static_cast<T>(value) : value > 0 ? highest<T> : lowest<T>;
  } else if constexpr (integer<T> && real_number<Value>) {
    return convert<T>(std::round(convert<double>(value)));
  } else if constexpr (converts_to<Value, T>) {
    return convert<T>(value);
  } else {
    return {};
  }
}

/// A rule and its boundary, for a grid of any shape.
template <class Rule>
struct bounded_rule {
  static constexpr int rank = Rule::rank;
  using sources = slab<rank, Rule::arrays>;
  using targets = slab<rank, Rule::fields>;

  [[nodiscard]] stencil_input<Rule> reading(const shape<rank>& whole, const sources& from) const {
    stencil_input<Rule> input{apply, {whole, from.cells, boundary, Rule::radius}, {}, sides};
    from.locate_all(input.from);
    return input;
  }

  /// A coefficient gets the nearest value that its type has, since the constant is the fields'.
  template <class Boundary>
  void set_sides([[maybe_unused]] const Boundary& given, [[maybe_unused]] const call_site& where) {
    if constexpr (requires { given.values; }) {
      const auto set = [&]<bool IsField, class T>(std::bool_constant<IsField>,
                                                  side_values<T, rank>& to) {
        for (int side = 0; side < 2 * rank; ++side) {
          const auto& value = given.values.of(side / 2, side % 2 != 0, rank, where);
          T& held = (side % 2 == 0 ? to.before : to.after)[side / 2];
          if constexpr (IsField) {
            require_implicit<std::remove_cvref_t<decltype(value)>, T>();
            held = checked_scalar<T>(value, where);
          } else {
            held = nearest<T>(value);
          }
        }
      };
      [&]<std::size_t... Is>(std::index_sequence<Is...>) {
        (set(std::bool_constant<(Is < Rule::fields)>(), nth<Is>(sides)), ...);
      }(std::make_index_sequence<Rule::arrays>());
    }
  }

  Rule apply;
  boundary_kind boundary;
  decltype(stencil_input<Rule>::sides) sides{};
};

/// Whether a rule has outgrown a kernel's registers. Asking loads the kernel, so it is left until
/// that one would be chosen.
inline bool spills(const void* kernel, const call_site& where,
                   std::size_t allowed = stencil_tuning::most_spilled_bytes) {
  return facts_of(kernel, current_device_id(where), where).attributes.local_bytes > allowed;
}

/// What the kernels of one pass over memory share.
template <class Rule, class Output = field_output<Rule>>
struct pass {
  template <class... Rest>
  void launch(void (*kernel)(stencil_input<Rule>, Output, Rest...), raw_config config,
              const std::type_identity_t<Rest>&... rest) const {
    config.mode = launch_mode::early_start;
    allow_shared(address_of(kernel), op.context(), config.shared_bytes, op.where());
    raw_launch(op, kernel, config, input, output, rest...);
  }

  const operation& op;
  stencil_input<Rule> input;
  Output output;
  addressing arrays;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

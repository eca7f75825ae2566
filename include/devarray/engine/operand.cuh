// What the engine knows of an array: who owns its memory, and where each element lies. Here axes
// count from the last, so that broadcasting changes nothing.
#pragma once

#include <devarray/core/layout.cuh>
#include <devarray/runtime/memory/allocation.cuh>
#include <devarray/runtime/order/operation.cuh>

#include <array>
#include <span>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The shape that a formula is evaluated over.
struct domain {
  template <int N>
  domain(const shape<N>& from) : rank(N) {
    for (int axis = 0; axis < N; ++axis) extents[axis] = from[N - 1 - axis];
  }

  [[nodiscard]] index_t size() const {
    index_t count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= extents[axis];
    return count;
  }

  int rank;
  index_t extents[max_rank] = {};
};

/// In place of an element type: the operand has no memory, and an element's value is its offset.
struct position {};

/// In place of an element type: the result of a reduction, which the kernel itself works out.
template <class T>
struct reduction_result {};

/// In place of an element type: the operand has no memory, and element `i` is number `i % count` of
/// the group that `Source::make(key, i / count)` gives.
template <class Source>
struct generated {};

struct source_key {
  bool operator==(const source_key&) const = default;

  std::uint64_t seed = 0;
  std::uint64_t sequence = 0;
};

struct operand {
  operand() {}  // NOLINT(modernize-use-equals-default): g++ would clear it with a slow `rep stos`.

  /// `layout.offset` counts elements of `element_size` bytes from `base`.
  template <int N>
  operand(std::shared_ptr<storage> memory, index_t base, index_t element_size, const layout<N>& at)
      : owner(std::move(memory)), origin(base), unit(element_size) {
    move_to(at);
  }

  /// A `position` that starts at `first`, and grows by `steps[k]` along axis `k` of an array.
  template <int N>
  static operand counting(const shape<N>& extents, const indices<N>& steps, index_t first = 0) {
    return {nullptr, first, 1, layout<N>{extents, steps}};
  }

  /// A `position` that counts elements in the order of `model`'s axes.
  static operand counting_like(const operand& model, const domain& over) {
    operand made;
    for (int axis = 0; axis < over.rank; ++axis) {
      made.strides[axis] = over.extents[axis] == 1 ? 0 : 1;
      for (int other = 0; other < over.rank; ++other) {
        const index_t gap = std::abs(model.strides[axis]) - std::abs(model.strides[other]);
        if (gap > 0 || (gap == 0 && other < axis)) made.strides[axis] *= over.extents[other];
      }
    }
    return made;
  }

  /// New memory, laid out in that order.
  static operand allocate_like(const operand& model, const domain& over, const call_site& where) {
    operand made = counting_like(model, over);
    made.unit = model.unit;
    made.owner = allocate_storage(std::size_t(over.size() * made.unit), memory::pool, where);
    made.origin = reinterpret_cast<index_t>(made.owner->data());
    return made;
  }

  /// Its layout when it is broadcast to `extents`, counted from `origin`.
  template <int N>
  [[nodiscard]] layout<N> layout_in(const shape<N>& extents) const {
    layout<N> result{extents, {}};
    for (int axis = 0; axis < N; ++axis) result.strides[axis] = strides[N - 1 - axis];
    return result;
  }

  /// Takes on a layout that was made from `layout_in`'s.
  template <int N>
  void move_to(const layout<N>& to) {
    origin += to.offset * unit;
    std::fill(strides + N, strides + max_rank, 0);
    for (int axis = 0; axis < N; ++axis)
      strides[N - 1 - axis] = to.extents[axis] == 1 ? 0 : to.strides[axis];
  }

  /// From its lowest byte to the end of its highest.
  [[nodiscard]] byte_span span(const domain& over) const {
    if (!owner) return {};
    index_t below = 0;
    index_t above = 1;
    for (int axis = 0; axis < over.rank; ++axis) {
      // A reduction along an empty axis still writes its result, which is constant along it.
      if (over.extents[axis] == 0 && strides[axis] != 0) return {};
      const index_t reach = (over.extents[axis] - 1) * strides[axis];
      below += std::min<index_t>(reach, 0);
      above += std::max<index_t>(reach, 0);
    }
    return {std::uintptr_t(origin + below * unit), std::uintptr_t(origin + above * unit)};
  }

  std::shared_ptr<storage> owner;  ///< Null for a position.
  index_t origin = 0;              ///< The first element's address, or the first position.
  index_t unit = 1;                ///< What a stride of 1 adds to that.
  bool is_promised =
      false;  ///< `owner` is a reduction that has yet to run, and `origin` counts from its result.
  index_t strides[max_rank] = {};  ///< 0 along an axis of extent 1, and past the rank.
  source_key key;                  ///< For one that is `generated`.
};

/// What a kernel writes to: one operand, or one for each member of a `several`.
struct output_list : std::span<const operand> {
  output_list(const operand& only) : span(&only, 1) {}
  template <std::size_t Count>
  output_list(const std::array<operand, Count>& all) : span(all) {}
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

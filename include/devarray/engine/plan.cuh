// The index space that a kernel walks, and each operand's way through it. Every schedule starts
// from a plan, simplifies it, and then cuts it into the patches that threads take.
#pragma once

#include <devarray/engine/operand.cuh>
#include <devarray/kernel/pack.cuh>

#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

/// A plan's kept and reduced axes each have room for at least one.
inline constexpr int max_plan_rank = max_rank + 1;

/// A number that grows linearly along a plan's axes: an address, or an index.
struct mapping {
  explicit mapping(index_t first = 0, index_t step = 1, bool is_address = false)
      : origin(first), unit(step), in_memory(is_address) {}

  /// Whether its elements lie closer together along axis `a` than along `b`, and differ along it.
  [[nodiscard]] bool is_denser(int a, int b) const {
    return in_memory && strides[a] != 0 && std::abs(strides[a]) < std::abs(strides[b]);
  }

  [[nodiscard]] bool steps_like(const mapping& other) const {
    return neighbour == other.neighbour && leap == other.leap &&
           std::equal(strides, strides + max_plan_rank, other.strides);
  }

  index_t origin;
  index_t unit;
  bool in_memory;
  index_t strides[max_plan_rank] = {};
  index_t neighbour = 0;  ///< The stride within a pack.
  index_t leap = 0;       ///< The stride between a patch's packs.
  source_key key;
};

/// A plan's operands. Most have few, and then a launch allocates nothing.
class mapping_list {
 public:
  mapping& add(index_t first, index_t step, bool is_address) {
    if (size_ < std::size(few_.values))
      return *new (few_.values + size_++) mapping(first, step, is_address);
    if (many_.empty()) {
      many_.reserve(4 * size_);
      many_.assign(few_.values, few_.values + size_);
    }
    ++size_;
    return many_.emplace_back(first, step, is_address);
  }

  [[nodiscard]] const mapping* begin() const { return many_.empty() ? few_.values : many_.data(); }
  [[nodiscard]] const mapping* end() const { return begin() + size_; }
  [[nodiscard]] mapping* begin() { return many_.empty() ? few_.values : many_.data(); }
  [[nodiscard]] mapping* end() { return begin() + size_; }

 private:
  std::size_t size_ = 0;
  uninitialised<mapping, 4> few_;
  std::vector<mapping> many_;
};

/// Axes of a plan, the fastest first. Those that simplifying frees stay after them, of extent 1.
struct axis_range {
  [[nodiscard]] int end() const { return first + count; }

  int first;
  int count;
};

/// Where a thread's elements lie on an axis: side by side, or as far apart as they can be.
enum class spacing : std::uint8_t { adjacent, spread };

class plan {
 public:
  /// Bit `k` of `reduced_axes` marks axis `k` of the domain.
  explicit plan(const domain& over, unsigned reduced_axes = 0) : over_(over) {
    for (index_t& extent : extents) extent = 1;
    const int count = __builtin_popcount(reduced_axes);
    kept = {0, std::max(over.rank - count, 1)};
    reduced = {kept.count, std::max(count, 1)};
    index_t inner = 1;
    for (int axis = 0, next_kept = 0, next_reduced = reduced.first; axis < over.rank; ++axis) {
      const bool is_reduced = (reduced_axes >> axis & 1U) != 0;
      places_[axis] = is_reduced ? next_reduced++ : next_kept++;
      extents[places_[axis]] = over.extents[axis];
      if (is_reduced)
        ordinal.strides[places_[axis]] = std::exchange(inner, inner * over.extents[axis]);
    }
  }

  /// These declare the access to `op`. Outputs must come first.
  void add_outputs(operation& op, output_list written) {
    for (const operand& each : written) add(op, each, access_mode::write);
    output_count_ = written.size();
  }
  void add_inputs(operation& op, std::span<const operand> read,
                  const std::vector<held_use>& tables) {
    for (const operand& input : read) add(op, input, access_mode::read);
    for (const held_use& table : tables) {
      op.touch(table.owner, table.what);
      table_bytes += table.what.span.end - table.what.span.begin;
    }
  }

  /// For a plan that is only looked at.
  void add_unordered(const operand& written, std::span<const operand> read) {
    add(written);
    output_count_ = 1;
    for (const operand& input : read) add(input);
  }

  [[nodiscard]] const mapping& output(std::size_t i = 0) const { return operands_.begin()[i]; }
  [[nodiscard]] const mapping& input(std::size_t i) const {
    return operands_.begin()[output_count_ + i];
  }
  [[nodiscard]] std::span<const mapping> operands() const {
    return {operands_.begin(), operands_.end()};
  }
  [[nodiscard]] std::span<const mapping> outputs() const { return operands().first(output_count_); }
  [[nodiscard]] std::span<const mapping> inputs() const {
    return operands().subspan(output_count_);
  }

  [[nodiscard]] const domain& whole() const { return over_; }

  [[nodiscard]] index_t size(axis_range axes) const {
    index_t count = 1;
    for (int axis = axes.first; axis < axes.end(); ++axis) count *= extents[axis];
    return count;
  }

  /// How many different elements of `of` the plan visits.
  [[nodiscard]] index_t distinct(const mapping& of) const {
    index_t count = of.in_memory ? 1 : 0;
    for (int axis = 0; axis < reduced.end(); ++axis) count *= of.strides[axis] ? extents[axis] : 1;
    return count;
  }

  /// The input with the most to read.
  [[nodiscard]] const mapping& largest_input() const {
    const mapping* largest = &ordinal;
    for (const mapping& other : inputs()) {
      if (distinct(other) > distinct(*largest)) largest = &other;
    }
    return *largest;
  }

  /// Orders and directs the axes as `lead`, one of the plan's own, lies in memory. Drops those of
  /// extent 1, and merges those that every operand steps through evenly.
  void simplify(const mapping& lead) {
    simplify(kept, lead);
    simplify(reduced, lead);
  }

  /// The densest axis of the first input that is transposed against axis `dense`, or else `dense`.
  [[nodiscard]] int crossing_axis(int dense) const {
    for (const mapping& other : inputs()) {
      int densest = dense;
      for (int axis = 0; axis < reduced.end(); ++axis) {
        if (other.is_denser(axis, densest)) densest = axis;
      }
      if (densest != dense) return densest;
    }
    return dense;
  }

  void swap_axes(int a, int b) {
    if (a == b) return;
    std::swap(extents[a], extents[b]);
    for (mapping& each : operands_) std::swap(each.strides[a], each.strides[b]);
    std::swap(ordinal.strides[a], ordinal.strides[b]);
  }

  /// Gives each thread a pack of `width` elements on `axis`, which then counts packs.
  void form_packs(int axis, index_t width, spacing how) {
    divide(axis, width, how, pack_edge, &mapping::neighbour);
  }

  /// Gives each thread `unroll` packs on `axis`, which then counts patches.
  void form_patches(int axis, index_t unroll, spacing how) {
    divide(axis, unroll, how, leap_edge, &mapping::leap);
  }

  /// Calls `run` on pieces of the plan, halving each until `axis_to_split` gives -1 for it. Most
  /// plans are one piece.
  template <std::invocable<plan&> Run>
  void for_each_piece(int (*axis_to_split)(const plan&), const Run& run) {
    const int axis = axis_to_split(*this);
    if (axis < 0) return run(*this);
    plan rest = split_off(axis);
    for_each_piece(axis_to_split, run);
    rest.for_each_piece(axis_to_split, run);
  }

  axis_range kept{};
  axis_range reduced{};
  index_t extents[max_plan_rank];
  mapping ordinal;  ///< An element's index among the reduced ones, in C order.

  std::size_t table_bytes = 0;

  /// For a kernel that leaves its outputs, and the inputs after the first few, to a later one.
  struct first_half {
    std::size_t input_count;
    std::size_t written_bytes;
  };
  std::optional<first_half> unfinished;

  /// These are negative for the elements of a patch that exist.
  mapping pack_edge{-1};
  mapping leap_edge{-1};

 private:
  void add(operation& op, const operand& from, access_mode mode) {
    op.touch(from.owner, {from.span(over_), mode});
    add(from);
  }

  void add(const operand& from) {
    mapping& added = operands_.add(from.origin, from.unit, from.owner != nullptr);
    added.key = from.key;
    for (int axis = 0; axis < over_.rank; ++axis) added.strides[places_[axis]] = from.strides[axis];
  }

  template <std::invocable<mapping&> Visit>
  void for_each_mapping(const Visit& visit) {
    for (mapping& each : operands_) visit(each);
    visit(ordinal);
    visit(pack_edge);
    visit(leap_edge);
  }

  void advance(int axis, index_t steps) {
    for_each_mapping([&](mapping& each) { each.origin += steps * each.strides[axis] * each.unit; });
  }

  void simplify(axis_range& axes, const mapping& lead) {
    if (axes.count == 1 && lead.strides[axes.first] >= 0) return;
    for (int axis = axes.first; axis < axes.end(); ++axis) {
      if (lead.strides[axis] < 0) {
        advance(axis, extents[axis] - 1);
        for_each_mapping([&](mapping& each) { each.strides[axis] = -each.strides[axis]; });
      }
      for (int at = axis; at > axes.first && lead.strides[at] < lead.strides[at - 1]; --at) {
        swap_axes(at, at - 1);
      }
    }
    int next = axes.first;
    for (int axis = axes.first; axis < axes.end(); ++axis) {
      if (extents[axis] == 1) continue;
      if (next > axes.first && continues(next - 1, axis)) {
        extents[next - 1] *= std::exchange(extents[axis], 1);
        for_each_mapping([&](mapping& each) { each.strides[axis] = 0; });
      } else {
        swap_axes(next++, axis);
      }
    }
    axes.count = std::max(next - axes.first, 1);
  }

  [[nodiscard]] bool continues(int inner, int outer) {
    bool evenly = true;
    for_each_mapping([&](const mapping& each) {
      evenly &= each.strides[outer] == each.strides[inner] * extents[inner];
    });
    return evenly;
  }

  void divide(int axis, index_t count, spacing how, mapping& edge, index_t mapping::* within) {
    if (count == 1) return;
    // An empty axis has no patches, and must not hide the outputs of a reduction along it.
    edge.origin = -std::max<index_t>(extents[axis], 1);
    edge.strides[axis] = 1;
    const index_t groups = extents[axis] = ceil_div(extents[axis], count);
    const index_t gap = how == spacing::spread ? groups : 1;
    const index_t step = how == spacing::spread ? 1 : count;
    for_each_mapping([&](mapping& each) {
      each.*within = each.strides[axis] * gap;
      each.strides[axis] *= step;
    });
  }

  /// Keeps about the first half of `axis`, and gives the rest.
  plan split_off(int axis) {
    constexpr index_t granule = 256;  // An even split would leave the second half misaligned.
    const index_t half = extents[axis] / 2;
    plan rest = *this;
    extents[axis] = half > granule ? half / granule * granule : half;
    rest.extents[axis] -= extents[axis];
    rest.advance(axis, extents[axis]);
    return rest;
  }

  domain over_;
  int places_[max_rank] = {};  ///< Where each axis of the domain started.
  mapping_list operands_;
  std::size_t output_count_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

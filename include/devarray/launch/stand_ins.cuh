#pragma once

#include <devarray/launch/argument.cuh>

#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Copies of the memory that a kernel would write, for it to write in their place. A copy keeps its
/// arrays' strides, their alignment, and how they overlap.
class stand_ins {
 public:
  /// First, for each argument.
  template <class Param, class Arg>
  void note(operation& op, std::size_t position, Arg& argument) {
    convert_parts<Param>(
        {position}, argument,
        [&]<class P, class A>(std::type_identity<P>, argument_place place, A& part) {
          if constexpr (array<A>) {
            add({access::of(part).span(), writes_through<P>});
          } else {
            static_assert(!writes_through<P> || std::is_null_pointer_v<A>,
                          "autotune can't copy what a pointer or a view refers to: pass the array");
          }
          return part_to_parameter<P>(op, place, part);
        });
  }

  void allocate(operation& op) {
    std::erase_if(regions_, [](const region& each) { return !each.is_written; });
    for (region& each : regions_) {
      const std::size_t room = each.bytes() + alignment;
      each.copy = allocate_storage(room, memory::pool, op.where());
      const auto first = reinterpret_cast<std::uintptr_t>(each.copy->data());
      op.touch(each.copy, {{first, first + room}, access_mode::write});
      each.shift = first + (each.span.begin - first) % alignment - each.span.begin;
    }
  }

  /// What a launch would pass, but in the copies.
  template <class Param, class Arg>
  Param parameter(operation& op, std::size_t position, Arg& argument) const {
    return convert_parts<Param>(
        {position}, argument,
        [&]<class P, class A>(std::type_identity<P>, argument_place place, A& part) {
          if constexpr (array<A>) {
            const auto& source = access::of(part);
            return array_parameter<P>::make(moved(source.data()), source.layout, op.where());
          } else {
            return part_to_parameter<P>(op, place, part);
          }
        });
  }

  /// Gives the copies the arrays' values.
  void refresh(const operation& op) const {
    for (const region& each : regions_) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      auto* const original = reinterpret_cast<std::byte*>(each.span.begin);
      check(
          cudaMemcpyAsync(moved(original), original, each.bytes(), cudaMemcpyDefault, op.stream()),
          "copying an array", op.where());
    }
  }

 private:
  static constexpr std::uintptr_t alignment = 256;

  struct region {
    byte_span span;
    bool is_written;
    std::shared_ptr<storage> copy = nullptr;
    std::uintptr_t shift = 0;

    [[nodiscard]] std::size_t bytes() const { return span.end - span.begin; }
  };

  /// Regions that overlap become one.
  void add(region added) {
    if (added.span.empty()) return;
    std::erase_if(regions_, [&](const region& other) {
      if (!other.span.overlaps(added.span)) return false;
      added.span = {std::min(added.span.begin, other.span.begin),
                    std::max(added.span.end, other.span.end)};
      added.is_written = added.is_written || other.is_written;
      return true;
    });
    regions_.push_back(added);
  }

  template <element T>
  T* moved(T* original) const {
    const auto address = reinterpret_cast<std::uintptr_t>(original);
    for (const region& each : regions_) {
      if (each.span.covers({address, address + 1}))
        return reinterpret_cast<T*>(address + each.shift);  // NOLINT(performance-no-int-to-ptr)
    }
    return original;
  }

  std::vector<region> regions_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

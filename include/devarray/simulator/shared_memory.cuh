// A block's shared memory. Each variable is a static, which the running block has to itself. A
// block that gives way to another takes its values with it.
#pragma once

#include <devarray/simulator/card.cuh>
#include <devarray/simulator/grid.cuh>

#if __has_include(<sanitizer/asan_interface.h>)
#  include <sanitizer/asan_interface.h>
#else
#  define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#  define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

#include <vector>

#pragma GCC visibility push(default)

namespace devarray::simulator {

/// A shared variable with nothing near it, so that --check can tell an overrun.
template <class Variable>
struct guarded {
  static constexpr std::size_t guard = 1024;
  constexpr guarded() : before{}, none{}, after{} {}
  ~guarded() {}  // The union's own may be deleted.

  alignas(guard) std::byte before[guard];
  union {
    std::byte none;
    Variable value;
  };
  std::byte after[guard];
};

/// Every `extern __shared__` array begins at its `value`.
inline guarded<std::byte[card::most_shared_of_any]> dynamic_buffer;

class shared_memory {
 public:
  /// Those declared outside any function, which any kernel may use.
  static std::vector<shared_variable>& at_namespace_scope() {
    static auto& all = *new std::vector<shared_variable>;
    return all;
  }

  void begin_block(std::size_t dynamic_bytes) {
    variables_.clear();
    declared_bytes_ = 0;
    add({dynamic_buffer.value, dynamic_bytes, "dynamic shared memory", bytes_of(dynamic_buffer)});
    for (const shared_variable& variable : at_namespace_scope()) add(variable);
  }

  /// Poisons a variable the first time that the block meets it, and then returns true.
  bool declare(const shared_variable& variable) {
    if (holds(variable.data)) return false;
    add(variable);
    declared_bytes_ += variable.bytes;
    return true;
  }

  [[nodiscard]] bool holds(const void* address) const {
    for (const shared_variable *next = variables_.data(), *end = next + variables_.size();
         next != end; ++next) {
      const auto offset =
          reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(next->data);
      if (offset < next->bytes) return true;
    }
    return false;
  }

  [[nodiscard]] std::size_t declared_bytes() const { return declared_bytes_; }

  void save() {
    saved_.clear();
    for (const shared_variable& each : variables_)
      saved_.insert(saved_.end(), each.data, each.data + each.bytes);
  }

  void restore() const {
    const std::byte* next = saved_.data();
    for (const shared_variable& each : variables_) {
      if (each.bytes > 0) std::memcpy(each.data, next, each.bytes);
      next += each.bytes;
      if (observer* seen = current_observer()) seen->declare_shared(each, false);
    }
  }

 private:
  void add(const shared_variable& variable) {
    variables_.push_back(variable);
    std::memset(variable.data, poison_byte, variable.bytes);
    if (observer* seen = current_observer()) seen->declare_shared(variable, true);
  }

  std::vector<shared_variable> variables_;
  std::size_t declared_bytes_ = 0;
  std::vector<std::byte> saved_;
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

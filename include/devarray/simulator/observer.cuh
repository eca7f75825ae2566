// What the simulator tells the libraries behind --check and --profile. They are compiled apart,
// and see each access through the compiler's instrumentation.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <span>

#pragma GCC visibility push(default)

namespace devarray::simulator {

using byte_range = std::span<const std::byte>;

template <class Object>
byte_range bytes_of(const Object& object) {
  return {static_cast<const std::byte*>(const_cast<const void*>(
              static_cast<const volatile void*>(__builtin_addressof(object)))),
          sizeof object};
}

enum class memory_kind : std::uint8_t { device, managed, pinned, variable };

/// An access that a GPU would stop at.
enum class bad_access : std::uint8_t { illegal, misaligned };

/// What is a mistake unless the value doesn't matter.
enum class oddity : std::uint8_t { none, race, unwritten_read };

struct shared_variable {
  std::byte* data;
  std::size_t bytes;
  const char* name;
  byte_range with_guards{};  ///< Empty, or it and memory around it that nothing uses.
};

struct observed_grid {
  const void* kernel;
  const char* name;  ///< For a kernel whose address or symbol isn't known.
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  std::source_location launched;
  byte_range arguments;
  byte_range built_ins;
  void (*stop)(bad_access);  ///< Ends the grid. It doesn't return.
};

/// Every call comes from a thread that holds the machine.
class observer {
 public:
  virtual ~observer() = default;

  /// Memory for the program, which the observer may surround with guards and keep after its end.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory) = 0;

  /// Kernels may use the range from now on. A fresh one is to be poisoned.
  virtual void begin_life(byte_range /*range*/, memory_kind /*kind*/, bool /*fresh*/) {}
  virtual void end_life(const void* /*memory*/) {}
  virtual void copied_into(byte_range /*range*/) {}

  virtual void begin_grid(const observed_grid& work) = 0;
  virtual void end_grid() = 0;

  /// The block starts, or has the multiprocessor back. Its shared variables are declared anew.
  virtual void enter_block(std::uint64_t rank) = 0;
  virtual void declare_shared(const shared_variable& variable, bool fresh) = 0;
  virtual void end_block() {}
  virtual void run_thread(unsigned rank, byte_range stack) = 0;

  virtual void warp_barrier(unsigned /*warp*/, unsigned /*lanes*/) {}
  virtual void block_barrier() {}
  virtual void grid_barrier() {}
  virtual void fence() {}

  /// What the running thread does by design, from now on.
  virtual void allow(oddity /*what*/) {}

  /// A mistake that a GPU may let pass, made by the running thread or else by the host. With no
  /// line given, it is the caller's.
  virtual void report(const char* /*what*/, const std::source_location& /*where*/) {}
};

}  // namespace devarray::simulator

// Null unless one of the libraries is linked.
extern "C" {
[[gnu::weak]] devarray::simulator::observer* devarray_sim_observer();
/// Says whether the accesses that this host thread makes next are a kernel's.
[[gnu::weak]] void devarray_sim_watch(bool in_kernel);
}

namespace devarray::simulator {

[[gnu::always_inline]] inline observer* current_observer() {
  return devarray_sim_observer != nullptr ? devarray_sim_observer() : nullptr;
}

[[gnu::always_inline]] inline void watch_accesses(bool in_kernel) {
  if (devarray_sim_watch != nullptr) devarray_sim_watch(in_kernel);
}

}  // namespace devarray::simulator

#pragma GCC visibility pop

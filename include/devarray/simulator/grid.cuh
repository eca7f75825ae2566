// A launch as the simulator sees it, and the built-in variables that its threads read.
#pragma once

#include <devarray/simulator/observer.cuh>
#include <devarray/simulator/race_detector.cuh>

#include <cuda_runtime.h>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)

namespace devarray::simulator {

struct coordinates {
  uint3 thread;
  uint3 block;
  dim3 threads;
  dim3 blocks;
  unsigned loop_rounds;  ///< Since the thread last began to run.
};

inline constinit coordinates built_ins{};

}  // namespace devarray::simulator

// Kept for a debugger.
[[gnu::used]] inline constexpr uint3& threadIdx = devarray::simulator::built_ins.thread;
[[gnu::used]] inline constexpr uint3& blockIdx = devarray::simulator::built_ins.block;
[[gnu::used]] inline constexpr dim3& blockDim = devarray::simulator::built_ins.threads;
[[gnu::used]] inline constexpr dim3& gridDim = devarray::simulator::built_ins.blocks;
inline constexpr int warpSize = 32;

namespace devarray::simulator {

inline constexpr int poison_byte = 0xff;  // NaN as a float, -1 as an integer.

// Between these two, each access is a kernel's own, for the tools that watch it.

[[gnu::always_inline]] inline void enter_kernel() {
  race_detector::resume();
  watch_accesses(true);
}

[[gnu::always_inline]] inline void leave_kernel() {
  watch_accesses(false);
  race_detector::pause();
}

/// A kernel with its arguments, which each thread calls.
class kernel_call {
 public:
  template <std::invocable Call>
    requires(!std::same_as<Call, kernel_call>)
  kernel_call(const Call& call)
      : state_(new Call(call), [](const void* state) { delete static_cast<const Call*>(state); }),
        bytes_(sizeof(Call)),
        run_([](const void* state) { (*static_cast<const Call*>(state))(); }) {}

  [[nodiscard]] byte_range arguments() const {
    return {static_cast<const std::byte*>(state_.get()), bytes_};
  }

  /// Where nothing watches.
  [[gnu::always_inline]] void operator()() const { run_(state_.get()); }

  [[gnu::always_inline]] void run_watched() const {
    const auto run = run_;
    const void* const state = state_.get();
    enter_kernel();
    run(state);
    leave_kernel();
  }

 private:
  std::shared_ptr<const void> state_;
  std::size_t bytes_;
  void (*run_)(const void*);
};

struct grid {
  const void* kernel;
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
  std::source_location launched;
  kernel_call body;
  bool cooperative = false;
  /// It came through CUDA's own syntax or calls, so it gets CUDA's rules and error codes. One from
  /// `da::launch` is held to stricter rules, and its mistakes are exceptions.
  bool plain = false;
  const char* name = "";
  std::size_t most_shared = 0;  ///< For a plain launch: what the kernel has opted into.
};

/// A mistake that only the simulator sees, such as a divergent barrier.
struct kernel_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A fault that would end a GPU's context, however the kernel was launched. It has no text if it
/// has been reported already.
struct fatal_error : std::runtime_error {
  fatal_error(cudaError_t status, const std::string& what) : runtime_error(what), code(status) {}
  cudaError_t code;
};

/// The first thing that went wrong in a grid, which stops there.
struct failure {
  std::exception_ptr cause;
  const void* kernel = nullptr;
  dim3 block;
  dim3 thread;
  std::source_location launched;
};

inline std::uint64_t volume(dim3 extents) {
  return std::uint64_t{extents.x} * extents.y * extents.z;
}

inline uint3 unravel(std::uint64_t rank, dim3 extents) {
  return {static_cast<unsigned>(rank % extents.x),
          static_cast<unsigned>(rank / extents.x % extents.y),
          static_cast<unsigned>(rank / extents.x / extents.y)};
}

inline std::string text(const std::source_location& where) {
  const char* const slash = std::strrchr(where.file_name(), '/');
  return std::string(slash != nullptr ? slash + 1 : where.file_name()) + ':' +
         std::to_string(where.line());
}

inline std::string text(dim3 d) {
  return '(' + std::to_string(d.x) + ", " + std::to_string(d.y) + ", " + std::to_string(d.z) + ')';
}

}  // namespace devarray::simulator

#pragma GCC visibility pop

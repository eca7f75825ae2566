// A launch as the simulator sees it, and the built-in variables that its threads read.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <source_location>
#include <stdexcept>

#pragma GCC visibility push(default)

inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;

namespace devarray::simulator {

inline constexpr int poison_byte = 0xff;  // NaN as a float, -1 as an integer.

struct grid {
  const void* kernel;
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
  std::source_location launched;
  std::function<void()> body;
};

/// A mistake that only the simulator sees, such as a divergent barrier.
struct kernel_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The first thing that went wrong in a grid, which stops there.
struct failure {
  std::exception_ptr cause;
  const void* kernel = nullptr;
  dim3 block;
  dim3 thread;
  std::source_location launched;
};

/// What a thread learns from the other lanes in a warp-wide call.
struct warp_result {
  std::uint64_t received = 0;  ///< The source lane's value.
  unsigned nonzero = 0;        ///< The lanes whose value was not 0.
  unsigned equal = 0;          ///< The lanes whose value was this thread's.
  unsigned lanes = 0;          ///< The lanes that took part.
};

}  // namespace devarray::simulator

#pragma GCC visibility pop

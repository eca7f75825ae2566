// Ways to hold a stream back, so that a missing wait, or a needless one, shows.
#pragma once

#include "support.cuh"

/// Spins until `*open` is set or the time is up. In the simulator queued work waits by itself.
template <class = void>
__global__ void hold([[maybe_unused]] const volatile int* open, [[maybe_unused]] long long cycles) {
#if defined(__CUDA_ARCH__)
  const long long start = clock64();
  while (clock64() - start < cycles && (open == nullptr || *open == 0)) {}
#endif
}

/// Keeps the current stream busy for a while.
inline void delay(int microseconds = 20'000) {
  da::launch(hold<>, {1, 1}, nullptr, 2000LL * microseconds);
}

/// Holds a stream until the end of the scope. Kernels must be loaded before: loading one waits.
class gate {
 public:
  explicit gate(const da::stream& held) {
    *open_ = 0;
    da::launch(hold<>, {.stream = held}, open_, 20'000'000'000LL);
  }
  gate(const gate&) = delete;
  gate& operator=(const gate&) = delete;

  ~gate() {
    *open_ = 1;
    cudaDeviceSynchronize();
  }

 private:
  da::pinned_array<int> memory_ = da::pinned_array<int>(1);
  volatile int* open_ = memory_.data();
};

template <std::invocable Fn>
auto on(const da::stream_ref& stream, Fn fn) {
  const da::stream_scope scope(stream);
  return fn();
}

/// A stream that the library didn't make.
class foreign_stream {
 public:
  explicit foreign_stream(unsigned flags = cudaStreamNonBlocking) {
    REQUIRE(cudaStreamCreateWithFlags(&handle_, flags) == cudaSuccess);
  }
  foreign_stream(const foreign_stream&) = delete;
  foreign_stream& operator=(const foreign_stream&) = delete;
  ~foreign_stream() { cudaStreamDestroy(handle_); }

  [[nodiscard]] cudaStream_t get() const { return handle_; }

 private:
  cudaStream_t handle_ = nullptr;
};

// The built-ins that stop, delay, order and time a thread, and those about memory spaces.
#pragma once

#include <devarray/simulator/block.cuh>

#include <cassert>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

namespace devarray::simulator {

/// nvcc would refuse to compile `what` for an older card.
inline void require_architecture(int least, const char* what) {
  const running_block block;
  if (simulated_card().architecture >= least) return;
  block->fail([&] {
    return kernel_error(std::string(what) + " need sm_" + std::to_string(least) +
                        " or later, but the card is " + simulated_card().name() + ",");
  });
}

/// For the library's own kernels: while it lives, --check lets the thread do this. Nothing in its
/// scope may wait.
class [[maybe_unused]] excuse {
 public:
  excuse(oddity what, bool applies) : seen_(applies ? current_observer() : nullptr) { tell(what); }
  excuse(const excuse&) = delete;
  excuse& operator=(const excuse&) = delete;
  ~excuse() { tell(oddity::none); }

 private:
  void tell(oddity what) const {
    if (seen_ == nullptr) return;
    const running_block block;
    seen_->allow(what);
  }

  observer* seen_;
};

}  // namespace devarray::simulator

[[noreturn]] inline void __trap() {
  using namespace devarray::simulator;
  running_block()->fail([&] { return fatal_error(cudaErrorLaunchFailure, "__trap() is called"); });
}

extern "C" {

void __assert_fail(const char*, const char*, unsigned, const char*) noexcept
    __attribute__((noreturn));

/// In a kernel, a failed `assert` ends the context and not the program.
__attribute__((noreturn)) inline void devarray_sim_assert_fail(const char* condition,
                                                               const char* file, unsigned line,
                                                               const char* function) noexcept {
  using namespace devarray::simulator;
  if (!in_kernel()) __assert_fail(condition, file, line, function);
  const running_block block;
  block->fail([&] {
    return fatal_error(cudaErrorAssert, "assertion `" + std::string(condition) + "` at " + file +
                                            ':' + std::to_string(line) + " fails");
  });
}
}

#define __assert_fail devarray_sim_assert_fail

#if !__has_builtin(__builtin_assume)
#  define __builtin_assume(condition) static_cast<void>(sizeof(condition))
#endif

// A kernel here starts only once the one before it has ended.
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}

inline void __nanosleep(unsigned /*nanoseconds*/) { devarray::simulator::running_block()->yield(); }

inline void __threadfence() {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  devarray::simulator::observer* const seen = devarray::simulator::current_observer();
  if (seen == nullptr) return;
  const devarray::simulator::running_block block;
  seen->fence();
}

inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }

/// Nanoseconds, which fits the card's clock rate. The rewriter makes `clock()` in device code this.
inline long long clock64() {
  using namespace std::chrono;
  return duration_cast<nanoseconds>(steady_clock::now().time_since_epoch()).count();
}

inline bool __isShared(const void* address) {
  return devarray::simulator::running_block()->is_shared(address);
}

inline bool __isLocal(const void* address) {
  return devarray::simulator::running_block()->is_local(address);
}

inline bool __isGlobal(const void* address) { return !__isShared(address) && !__isLocal(address); }

// There are no caches to give hints to.

#define DEVARRAY_SIM_LOAD(name)                            \
  template <std::copyable T>                               \
  [[gnu::always_inline]] inline T name(const T* address) { \
    return *address;                                       \
  }
#define DEVARRAY_SIM_STORE(name)                                                       \
  template <std::copyable T>                                                           \
  [[gnu::always_inline]] inline void name(T* address, std::type_identity_t<T> value) { \
    *address = value;                                                                  \
  }
DEVARRAY_SIM_LOAD(__ldg)
DEVARRAY_SIM_LOAD(__ldca)
DEVARRAY_SIM_LOAD(__ldcg)
DEVARRAY_SIM_LOAD(__ldcs)
DEVARRAY_SIM_LOAD(__ldcv)
DEVARRAY_SIM_LOAD(__ldlu)
DEVARRAY_SIM_STORE(__stwb)
DEVARRAY_SIM_STORE(__stcg)
DEVARRAY_SIM_STORE(__stcs)
DEVARRAY_SIM_STORE(__stwt)
#undef DEVARRAY_SIM_LOAD
#undef DEVARRAY_SIM_STORE

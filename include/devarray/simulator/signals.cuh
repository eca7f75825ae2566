// Turns a kernel's wild access into CUDA's error, where it would crash the program.
#pragma once

#include <devarray/simulator/block.cuh>

#include <array>
#include <csignal>
#include <cstdio>

namespace devarray::simulator {

/// While it lives, a signal that a kernel raises ends only that kernel. A debugger still stops
/// there first, and a sanitizer, whose report says more, is left to make it.
class signal_scope {
 public:
  explicit signal_scope(bool wanted)
      : installed_(wanted && __asan_unpoison_memory_region == nullptr && !race_detector::is_on()) {
    struct sigaction ours{};
    ours.sa_sigaction = handle;
    ours.sa_flags = SA_SIGINFO | SA_NODEFER;  // The handler leaves by a switch of fibers.
    for (std::size_t k = 0; installed_ && k < signals.size(); ++k) {
      sigaction(signals[k], &ours, &previous[k]);
    }
  }

  signal_scope(const signal_scope&) = delete;
  signal_scope& operator=(const signal_scope&) = delete;

  ~signal_scope() {
    if (installed_) restore();
  }

 private:
  static constexpr std::array<int, 3> signals{SIGSEGV, SIGBUS, SIGFPE};
  static inline std::array<struct sigaction, signals.size()> previous{};

  static void restore() {
    for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], &previous[k], nullptr);
  }

  static void handle(int signal, siginfo_t* info, void* /*context*/) {
    if (!in_kernel()) return restore();  // Another thread's: it faults again, as it would have.
    const running_block block;
    if (signal == SIGFPE)
      block->fail([&] { return kernel_error("an integer is divided by zero"); });
    if (info->si_code == SI_KERNEL) {  // The CPU gives no address for these.
      block->fail([&] {
        return fatal_error(cudaErrorIllegalAddress, "a wild or misaligned address is used");
      });
    }
    std::array<char, 64> what{};
    std::snprintf(what.data(), what.size(), "the illegal address %#zx is used",
                  reinterpret_cast<std::uintptr_t>(info->si_addr));
    block->fail([&] { return fatal_error(cudaErrorIllegalAddress, what.data()); });
  }

  bool installed_;
};

}  // namespace devarray::simulator

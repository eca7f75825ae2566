// The kernels that the rewriter has seen, and launches of them by CUDA's rules.
#pragma once

#include <devarray/simulator/machine.cuh>

#include <map>

#pragma GCC visibility push(default)

namespace devarray::simulator {

struct kernel_record {
  /// Calls the kernel with arguments that are given by their addresses.
  void (*call)(const void* kernel, void** arguments) = nullptr;
  int most_threads = card::threads_per_block;
  int opted_shared = 0;
};

/// By address. The caller holds the machine.
inline std::map<const void*, kernel_record>& kernel_table() {
  static auto& all = *new std::map<const void*, kernel_record>;
  return all;
}

inline int resident_blocks(int threads, std::size_t shared_bytes) {
  const card& limits = simulated_card();
  if (threads < 1 || threads > card::threads_per_block) return 0;
  if (std::cmp_greater(shared_bytes, limits.shared_per_block)) return 0;
  return std::min({card::most_resident_blocks, limits.threads_per_multiprocessor / threads,
                   limits.shared_per_multiprocessor / std::max(static_cast<int>(shared_bytes), 1)});
}

/// What stands between `<<<` and `>>>`. While it lives, the next kernel that this thread calls is
/// queued with it, where it would have run.
class configuration {
 public:
  configuration(dim3 blocks, dim3 threads, std::size_t shared_bytes = 0,
                cudaStream_t stream = nullptr,
                std::source_location where = std::source_location::current())
      : blocks_(blocks),
        threads_(threads),
        shared_bytes_(shared_bytes),
        stream_(stream),
        where_(where) {
    static_cast<void>(machine::get());  // It refuses a caller that is a kernel.
    outer_ = std::exchange(innermost, this);
  }

  configuration(const configuration&) = delete;
  configuration& operator=(const configuration&) = delete;

  ~configuration() {
    innermost = outer_;
    if (taken_ || std::uncaught_exceptions() > exceptions_) return;
    std::fprintf(stderr, "devarray-sim: the function launched at %s isn't __global__\n",
                 text(where_).c_str());
    status(false, cudaErrorInvalidDeviceFunction);
  }

  /// Null if there is none.
  static configuration* take() {
    if (innermost == nullptr || std::exchange(innermost->taken_, true)) return nullptr;
    return innermost;
  }

  /// `kernel` is null if its address isn't known.
  void launch(const void* kernel, const char* name, int most_threads, const kernel_call& body) {
    result = with_machine([&](machine& held) {
      const int opted = kernel != nullptr ? kernel_table()[kernel].opted_shared
                                          : simulated_card().shared_per_block;
      const std::size_t most_shared = std::max(opted, card::shared_without_opt_in);
      if (const cudaError_t refused = check(name, most_threads, most_shared)) return refused;
      // The opt-in is for dynamic memory alone.
      const std::size_t with_static = opted > 0 ? simulated_card().shared_per_block : most_shared;
      const cudaError_t queued =
          simulator::launch(stream_, {kernel, blocks_, threads_, shared_bytes_, where_, body,
                                      cooperative, true, name, with_static});
      if (queued == cudaSuccess && held.has_thrust) run_until(end_of(held.queue_of(stream_)));
      return queued;
    });
  }

  bool cooperative = false;
  cudaError_t result = cudaErrorInvalidDeviceFunction;

 private:
  static inline thread_local configuration* innermost = nullptr;

  [[nodiscard]] cudaError_t check(const char* name, int most_threads,
                                  std::size_t most_shared) const {
    const auto because = [&](cudaError_t code, const std::string& why) {
      return refuse(code, std::string("the launch of ") + name + " is refused: " + why, where_);
    };
    const auto fits = [](dim3 d, const std::array<int, 3>& limit) {
      return d.x - 1 < unsigned(limit[0]) && d.y - 1 < unsigned(limit[1]) &&
             d.z - 1 < unsigned(limit[2]);
    };
    const std::uint64_t threads = volume(threads_);
    if (!fits(blocks_, card::grid) || !fits(threads_, card::block) ||
        threads > card::threads_per_block) {
      return because(cudaErrorInvalidConfiguration, "no card runs a grid of " + text(blocks_) +
                                                        " with blocks of " + text(threads_));
    }
    if (std::cmp_greater(threads, most_threads)) {
      return because(cudaErrorInvalidValue, std::to_string(threads) +
                                                " threads are above its __launch_bounds__ of " +
                                                std::to_string(most_threads));
    }
    if (shared_bytes_ > most_shared) {
      return because(cudaErrorInvalidValue, std::to_string(shared_bytes_) +
                                                " bytes of shared memory are above its limit of " +
                                                std::to_string(most_shared));
    }
    const int resident = card::multiprocessors * resident_blocks(int(threads), shared_bytes_);
    if (cooperative && std::cmp_greater(volume(blocks_), resident)) {
      return because(
          cudaErrorCooperativeLaunchTooLarge,
          "the simulated card holds " + std::to_string(resident) + " such blocks at once");
    }
    return cudaSuccess;
  }

  dim3 blocks_;
  dim3 threads_;
  std::size_t shared_bytes_;
  cudaStream_t stream_;
  std::source_location where_;
  configuration* outer_ = nullptr;
  bool taken_ = false;
  int exceptions_ = std::uncaught_exceptions();
};

/// For `cudaLaunchKernel` and its kin.
inline cudaError_t launch_by_address(const void* kernel, const cudaLaunchConfig_t& how,
                                     bool cooperative, void** arguments) {
  return with_machine([&](machine&) {
    const auto call = kernel_table()[kernel].call;
    if (call == nullptr) {
      std::fprintf(stderr,
                   "devarray-sim: can't launch %s by its address: the simulator knows none for a "
                   "kernel that is overloaded or has auto parameters\n",
                   kernel_label(kernel, "a function").c_str());
      return status(false, cudaErrorInvalidDeviceFunction);
    }
    configuration pending(how.gridDim, how.blockDim, how.dynamicSmemBytes, how.stream, {});
    pending.cooperative = cooperative;
    call(kernel, arguments);
    return pending.result;
  });
}

}  // namespace devarray::simulator

#pragma GCC visibility pop

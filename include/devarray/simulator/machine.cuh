// The simulated computer: its devices, their memory, and the work queued on them.
#pragma once

#include <devarray/simulator/grid_runner.cuh>
#include <devarray/simulator/heap.cuh>
#include <devarray/simulator/queues.cuh>
#include <devarray/simulator/signals.cuh>
#include <devarray/simulator/symbols.cuh>

#include <cstdio>
#include <map>
#include <mutex>
#include <set>

#pragma GCC visibility push(default)

namespace devarray::simulator {

inline thread_local cudaError_t last_error = cudaSuccess;

inline thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

inline cudaError_t status(bool ok, cudaError_t otherwise) {
  return ok ? cudaSuccess : last_error = otherwise;
}

/// Returns `code`, as CUDA would. --check also says why, since many programs never look.
inline cudaError_t refuse(cudaError_t code, const std::string& why,
                          const std::source_location& where = {}) {
  if (observer* seen = current_observer()) seen->report(why.c_str(), where);
  return status(false, code);
}

/// What the program has asked for so far, for tests of fusion.
struct activity {
  std::size_t launches = 0;
  std::size_t allocations = 0;
  std::size_t allocated_bytes = 0;
};

class machine {
 public:
  /// Holds the machine for one host thread.
  struct guard {
    machine* operator->() const { return held; }
    std::unique_lock<std::recursive_mutex> lock;
    machine* held;
  };

  static guard get() {
    if (in_kernel()) {
      running_block()->fail([&] {
        return fatal_error(cudaErrorNotSupported,
                           "the simulator can't launch or call CUDA's runtime from a kernel,");
      });
    }
    static machine& only = *new machine;
    return {std::unique_lock(only.mutex_), &only};
  }

  // Memory

  cudaError_t allocate(void** address, const allocation& wanted) {
    // A real pool would reuse what is waiting to be freed. This one runs the work before it.
    for (; !frees_.empty() && (is_reached(frees_.front().first) || freeing_ > max_freeing);
         frees_.pop_front()) {
      run_until(frees_.front().first);
      freeing_ -= frees_.front().second;
    }
    *address = wanted.bytes == 0 ? nullptr : memory.allocate(wanted);
    if (*address != nullptr && wanted.pool != nullptr) count_allocation(wanted.bytes);
    return status(*address != nullptr || wanted.bytes == 0, cudaErrorMemoryAllocation);
  }

  void count_allocation(std::size_t bytes) {
    ++so_far.allocations;
    so_far.allocated_bytes += bytes;
  }

  void release_after(const std::shared_ptr<queue>& on, allocation& old) {
    const std::size_t bytes = old.bytes;
    heap::leave_pool(old);
    streams.enqueue(on, [this, address = old.data] { memory.release(address); });
    frees_.emplace_back(end_of(on), bytes);
    freeing_ += bytes;
  }

  heap memory;
  activity so_far;
  bool has_pools = true;  ///< Tests turn it off, before the library's first call.

  // Streams

  cudaStream_t open(bool blocking) {
    auto* const handle = new CUstream_st{make_queue(false, blocking)};
    open_.insert(handle);
    return handle;
  }

  bool close(cudaStream_t handle) {
    const bool was_open = open_.erase(handle) > 0;
    if (was_open) delete handle;
    return was_open;
  }

  /// Null for a handle that isn't open.
  std::shared_ptr<queue> queue_of(cudaStream_t handle) {
    if (handle != nullptr && handle != cudaStreamLegacy && handle != cudaStreamPerThread) {
      return open_.contains(handle) ? handle->work : nullptr;
    }
    const bool legacy = handle != cudaStreamPerThread;
    auto& built_in = built_in_[{current_device, legacy ? nullptr : &last_error}];
    if (!built_in) built_in = make_queue(legacy, !legacy);
    return built_in;
  }

  /// Destroys the current device's streams and events.
  void close_all() {
    const auto take = [](auto* handle, int device) {
      if (device == current_device) delete handle;
      return device == current_device;
    };
    std::erase_if(open_, [&](cudaStream_t each) { return take(each, each->work->device); });
    std::erase_if(events, [&](cudaEvent_t each) { return take(each, each->device); });
  }

  /// For a call that a capture in the global mode forbids, which then spoils it.
  cudaError_t unless_capturing() {
    if (capture_mode != cudaStreamCaptureModeGlobal) return cudaSuccess;
    for (recording* capture : global_captures) capture->is_spoiled = true;
    return status(global_captures.empty(), cudaErrorStreamCaptureUnsupported);
  }

  scheduler streams;
  std::set<cudaEvent_t> events;
  std::set<recording*> global_captures;

  /// Thrust's algorithms run on the host, at once, so plain CUDA beside them can't be put off.
  bool has_thrust = false;

  // Kernels

  void run(const grid& work) {
    if (fatal != cudaSuccess) return;
    failure result = [&] {
      const signal_scope catching(work.plain);
      return runner_.run(work);
    }();
    if (!result.cause) return;
    try {
      std::rethrow_exception(result.cause);
    } catch (const fatal_error& cause) {
      end_context(cause.code, cause.what(), work, result);
    } catch (const std::exception& cause) {
      if (work.plain) end_context(cudaErrorLaunchFailure, cause.what(), work, result);
    } catch (...) {
      if (work.plain) end_context(cudaErrorLaunchFailure, "a check failed", work, result);
    }
    if (fatal == cudaSuccess && !failure_.cause) failure_ = std::move(result);
  }

  /// The mistake of a kernel from `da::launch`, which the library throws at its next wait.
  failure take_failure() { return std::exchange(failure_, {}); }

  /// What a wait returns.
  [[nodiscard]] cudaError_t after_wait() const {
    if (fatal != cudaSuccess) return status(false, fatal);
    return status(!failure_.cause, cudaErrorLaunchFailure);
  }

  /// Once set, every call returns it, until the device is reset.
  cudaError_t fatal = cudaSuccess;

 private:
  static constexpr std::size_t max_freeing = std::size_t{256} << 20;

  static std::shared_ptr<queue> make_queue(bool legacy, bool blocking) {
    return std::make_shared<queue>(queue{current_device, legacy, blocking, {}, 0, nullptr});
  }

  /// An error code can't carry the cause, so that is printed, as a GPU prints a failed assertion.
  void end_context(cudaError_t code, const char* what, const grid& work, const failure& place) {
    fatal = code;
    if (*what == '\0') return;
    std::fprintf(stderr, "devarray-sim: %s in kernel %s, block %s, thread %s%s\n", what,
                 kernel_label(work.kernel, work.name).c_str(), text(place.block).c_str(),
                 text(place.thread).c_str(),
                 work.launched.line() == 0 ? "" : (", launched at " + text(work.launched)).c_str());
  }

  std::recursive_mutex mutex_;
  std::deque<std::pair<point, std::size_t>> frees_;
  std::size_t freeing_ = 0;
  std::set<cudaStream_t> open_;
  std::map<std::pair<int, const void*>, std::shared_ptr<queue>> built_in_;  // By device and thread.
  grid_runner runner_;
  failure failure_;
};

/// Calls `use(machine)`, unless a fault has ended the context.
template <std::invocable<machine&> Use>
cudaError_t with_machine(const Use& use) {
  const auto held = machine::get();
  return held->fatal == cudaSuccess ? use(*held.held) : status(false, held->fatal);
}

/// The same, for a call that waits or allocates.
template <std::invocable<machine&> Use>
cudaError_t outside_captures(const Use& use) {
  return with_machine([&](machine& held) {
    const cudaError_t allowed = held.unless_capturing();
    return allowed == cudaSuccess ? use(held) : allowed;
  });
}

/// Calls `use(machine, queue)` for a stream that is open.
template <std::invocable<machine&, const std::shared_ptr<queue>&> Use>
cudaError_t with_queue(cudaStream_t stream, const Use& use) {
  return with_machine([&](machine& held) {
    const std::shared_ptr<queue> on = held.queue_of(stream);
    if (!on) return status(false, cudaErrorInvalidResourceHandle);
    if (on->capture && !on->capture->is_open) on->capture = nullptr;  // One that it had joined.
    return use(held, on);
  });
}

/// For a call that has nothing to do here.
inline cudaError_t context_status() {
  return with_machine([](machine&) { return cudaSuccess; });
}

inline cudaError_t enqueue(cudaStream_t stream, task run, std::vector<point> after = {}) {
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    held.streams.enqueue(on, std::move(run), std::move(after));
    return cudaSuccess;
  });
}

/// Whether a wait returned `code` only for a mistake that the library is about to throw.
inline bool is_pending_failure(cudaError_t code) {
  return code == cudaErrorLaunchFailure && machine::get()->fatal == cudaSuccess;
}

// For an allocator that keeps blocks of a pool. To a test, a block is then freed and allocated
// anew.

inline void set_aside(void* memory, [[maybe_unused]] std::size_t bytes, cudaStream_t stream) {
  enqueue(stream, [=] {
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    if (observer* seen = current_observer()) seen->end_life(memory);
  });
}

inline void reuse(void* memory, std::size_t bytes, cudaStream_t stream) {
  machine::get()->count_allocation(bytes);
  enqueue(stream, [=] {
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    heap::refresh(memory, bytes, memory_kind::device);
  });
}

inline cudaError_t launch(cudaStream_t stream, grid work) {
  ++machine::get()->so_far.launches;
  if (std::cmp_greater(work.body.arguments().size(), simulated_card().parameter_bytes)) {
    return refuse(cudaErrorInvalidValue, "the arguments of a kernel take more than the card's " +
                                             std::to_string(simulated_card().parameter_bytes) +
                                             " bytes");
  }
  return enqueue(stream, [work = std::move(work)] { machine::get()->run(work); });
}

}  // namespace devarray::simulator

#pragma GCC visibility pop

// Checked mode on a GPU. The first thread to go wrong writes a record in host memory and exits, so
// the context survives. A kernel can't know its own name: a one-thread kernel follows each launch,
// and stamps the record with it.
#pragma once

#include <devarray/runtime/check/fault_text.cuh>
#include <devarray/runtime/device/context.cuh>

#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

struct launch_stamp {
  std::array<char, 256> kernel;  ///< Zeros if the library didn't launch it.
  call_site launched;
  dim3 grid;
  dim3 block;
  cudaStream_t stream;
};

struct fault_record {
  unsigned raised;
  fault what;
  dim3 block;
  dim3 thread;
  dim3 grid_size;
  dim3 block_size;
  std::uint64_t grid_id;

  bool stamped;
  std::uint64_t stamp_distance;  ///< In launches, from the faulting kernel to the stamp.
  launch_stamp stamp;
};

/// Device code finds the record through a variable. Without -rdc each source file has its own copy
/// of that, so each file registers a function that sets it.
class fault_channel {
 public:
  using setter = cudaError_t (*)(fault_record*);

  DEVARRAY_ONE_PER_PROCESS static fault_channel& get() {
    static fault_channel& only = *new fault_channel;
    return only;
  }

  void add(setter set) {
    const std::lock_guard lock(mutex);
    setters_.push_back(set);
  }

  void remove(setter set) {
    const std::lock_guard lock(mutex);
    std::replace(setters_.begin(), setters_.end(), set, setter{});
  }

  /// `device` must be current.
  void publish(int device) {
    const std::lock_guard lock(mutex);
    if (setters_.empty()) return;
    if (!has_record()) {
      check(cudaHostAlloc(&record_, sizeof(fault_record),
                          cudaHostAllocPortable | cudaHostAllocMapped),
            "allocating the fault record");
      *record_ = {};
      record_life_ = &device_life::current();
      published_.clear();
    }
    published_.resize(std::max(published_.size(), static_cast<std::size_t>(device) + 1));
    auto& [life, done] = published_[static_cast<std::size_t>(device)];
    if (life == nullptr || life->is_over()) {
      life = &device_life::current();
      done = 0;
    }
    if (done == setters_.size()) return;
    // A file that was compiled for another GPU fails here, and can't run a kernel either.
    for (; done < setters_.size(); ++done) {
      if (setters_[done] != nullptr) succeeded(setters_[done](record_));
    }
    check(cudaStreamSynchronize(cudaStreamLegacy), "publishing the fault record");
  }

  void throw_pending() {
    if (!is_raised()) return;
    // The kernel may be on another stream, with its record half written and its stamp to come.
    current_context().wait({});
    std::unique_lock lock(mutex);
    const fault_record found = std::exchange(*record_, {});
    lock.unlock();
    if (found.raised == 0) return;  // Another thread has thrown it.
    throw_fault(found.what, fault_place(found.stamp.kernel.data(), found.block, found.thread,
                                        found.stamp.launched));
  }

  [[nodiscard]] fault_record* record() const noexcept { return record_; }

  /// Also held across a launch and its stamp, so that no other comes between them.
  std::mutex mutex;

 private:
  struct progress {
    const device_life* life = nullptr;
    std::size_t setters_run = 0;
  };

  [[nodiscard]] bool has_record() const { return record_ != nullptr && !record_life_->is_over(); }

  bool is_raised() {
    const std::lock_guard lock(mutex);
    return has_record() && *static_cast<volatile unsigned*>(&record_->raised) != 0;
  }

  fault_record* record_ = nullptr;
  const device_life* record_life_ = nullptr;
  std::vector<setter> setters_;
  std::vector<progress> published_;  // For each device.
};

inline void prepare_checks(int device) { fault_channel::get().publish(device); }
inline void throw_kernel_fault() { fault_channel::get().throw_pending(); }

#if defined(__CUDACC__)

static __device__ fault_record* this_files_record;

namespace {

const struct fault_registration {
  static cudaError_t set(fault_record* record) {
    return cudaMemcpyToSymbol(this_files_record, &record, sizeof record);
  }

  fault_registration() { fault_channel::get().add(set); }
  ~fault_registration() { fault_channel::get().remove(set); }
} this_files_registration;

}  // namespace

/// CUDA numbers the launches of a context in order.
__device__ inline std::uint64_t grid_id() {
  std::uint64_t id = 0;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}

/// Ends the thread: a dummy value in place of the element could make it loop for ever.
__device__ __noinline__ inline void record_fault(const fault& what) {
  fault_record* const record = this_files_record;
  if (record == nullptr) __trap();
  if (atomicCAS(&record->raised, 0, 1) == 0) {
    record->what = what;
    record->block = blockIdx;
    record->thread = threadIdx;
    record->grid_size = gridDim;
    record->block_size = blockDim;
    record->grid_id = grid_id();
    __threadfence_system();
  }
  asm volatile("exit;");
}

/// Stamps on other streams may see the fault first. The right one has the same configuration, and
/// is the first on its stream and the nearest to follow it.
template <class = void>
__global__ void stamp_kernel(fault_record* record, launch_stamp stamp) {
  if (record->raised == 0) return;
  const auto same = [](dim3 a, dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; };
  if (!same(stamp.grid, record->grid_size) || !same(stamp.block, record->block_size)) return;
  const std::uint64_t distance = grid_id() - record->grid_id;
  if (record->stamped &&
      (record->stamp.stream == stamp.stream || record->stamp_distance <= distance))
    return;
  record->stamped = true;
  record->stamp_distance = distance;
  record->stamp = stamp;
}

#endif

DEVARRAY_HOST_DEVICE inline void raise_fault(const fault& what) {
#if defined(__CUDA_ARCH__)
  record_fault(what);
#else
  throw_fault(what, "");
#endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Transforms on cuFFT, with a few recent plans kept.
#pragma once

#include <devarray/fft/problem.cuh>

#include <cufftXt.h>

#include <list>

namespace devarray::inline DEVARRAY_ABI::detail::fourier {

inline void check(cufftResult status, const char* action, const call_site& where) {
  if (status == CUFFT_SUCCESS) return;
  cudaGetLastError();
  const char* const cause = status == CUFFT_ALLOC_FAILED   ? "the device is out of memory"
                            : status == CUFFT_INVALID_SIZE ? "cuFFT doesn't take this size"
                                                           : "cuFFT reports an error";
  throw error(concat(action, " failed: ", cause, " [cufftResult ", static_cast<int>(status), "]"),
              where);
}

template <class T>
inline constexpr cudaDataType cufft_type =
    complex_number<T>        ? (sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F)
    : std::same_as<T, float> ? CUDA_R_32F
                             : CUDA_R_64F;

struct plan_key {
  friend bool operator==(const plan_key&, const plan_key&) = default;

  problem sizes;
  cudaDataType in;
  cudaDataType out;
};

/// A plan with no workspace of its own.
class cufft_plan {
 public:
  cufft_plan(const plan_key& wanted, const call_site& where)
      : key(wanted), context_(current_context(where)) {
    check(cufftCreate(&handle), "planning a transform", where);
    long long points[most_axes];
    std::ranges::copy(key.sizes.points, points);
    const bool is_single = key.in == CUDA_C_32F || key.in == CUDA_R_32F;
    cufftResult status = cufftSetAutoAllocation(handle, 0);
    if (status == CUFFT_SUCCESS) {
      status = cufftXtMakePlanMany(handle, key.sizes.rank, points, nullptr, 1, 1, key.in, nullptr,
                                   1, 1, key.out, key.sizes.batch, &workspace_bytes,
                                   is_single ? CUDA_C_32F : CUDA_C_64F);
    }
    if (status != CUFFT_SUCCESS) cufftDestroy(handle);
    check(status, "planning a transform", where);
  }

  cufft_plan(const cufft_plan&) = delete;
  cufft_plan& operator=(const cufft_plan&) = delete;

  /// A queued transform may still need its tables.
  ~cufft_plan() {
    const std::lock_guard lock(context_.whole_device);
    succeeded(cudaDeviceSynchronize());
    cufftDestroy(handle);
  }

  plan_key key;
  cufftHandle handle = 0;
  std::size_t workspace_bytes = 0;
  std::mutex turn;  ///< Its stream and workspace are state, so threads take turns to queue.
  bool is_captured = false;  ///< A graph may use it at any time.

 private:
  device_context& context_;
};

/// One device's plans.
class plan_cache {
 public:
  std::shared_ptr<cufft_plan> find(const plan_key& key, const call_site& where) {
    plan_list dropped;  // After the lock, since that waits for other threads' captures.
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(plans_, key, &cufft_plan::key);
    if (found != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, found);
    } else {
      if (!in_capture()) make_room(dropped);
      const outside_capture outside;  // Planning allocates.
      plans_.push_front(std::make_shared<cufft_plan>(key, where));
    }
    plans_.front()->is_captured |= in_capture();
    return plans_.front();
  }

 private:
  using plan_list = std::list<std::shared_ptr<cufft_plan>>;
  static constexpr std::ptrdiff_t most_plans = 32;

  void make_room(plan_list& dropped) {
    while (std::ranges::count(plans_, false, &cufft_plan::is_captured) >= most_plans) {
      auto oldest = std::prev(plans_.end());
      while ((*oldest)->is_captured) --oldest;
      dropped.splice(dropped.end(), plans_, oldest);
    }
  }

  std::mutex mutex_;
  plan_list plans_;  // The most recently used comes first.
};

/// A transform to real numbers destroys its input. One between complex numbers may be in place.
template <class In, class Out>
void execute(const problem& sizes, const handle<In, 1>& in, const handle<Out, 1>& out, bool inverse,
             const call_site& where) {
  const auto plan =
      device_state<plan_cache>(where).find({sizes, cufft_type<In>, cufft_type<Out>}, where);
  const auto workspace =
      handle<std::byte, 1>::allocate(std::max<std::size_t>(plan->workspace_bytes, 1), where);
  const trace_range range("fft");
  operation op(where);
  In* const from = in.use(op, complex_number<Out> ? access_mode::read : access_mode::write);
  Out* const to = out.use(op, access_mode::write);
  const std::lock_guard lock(plan->turn);
  check(cufftSetStream(plan->handle, op.stream()), "giving cuFFT a stream", where);
  check(cufftSetWorkArea(plan->handle, workspace.use(op, access_mode::write)),
        "giving cuFFT a workspace", where);
  check(cufftXtExec(plan->handle, from, to, inverse ? CUFFT_INVERSE : CUFFT_FORWARD), "a transform",
        where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::fourier

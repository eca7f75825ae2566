// Blocking copies between host and device. CUDA moves ordinary memory through a pinned buffer on
// one thread, at a fraction of the link's speed; large copies here do the same on several.
#pragma once

#include <devarray/runtime/device/trace.cuh>
#include <devarray/runtime/memory/staging_ring.cuh>
#include <devarray/runtime/order/operation.cuh>

#include <pthread.h>
#include <sched.h>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

class stager {
 public:
  static constexpr int max_threads = 16;

  /// The link is slow to write what a core still holds in its own cache. With half as many buffers
  /// for each thread, a download takes over twice as long.
  static constexpr std::size_t buffers_per_thread = 2;
  static_assert(staging_buffer::chunk_bytes * buffers_per_thread * max_threads <= 64 << 20);

  /// Below this, starting threads costs what they save.
  static constexpr std::size_t least_bytes = std::size_t{8} << 20;

  DEVARRAY_ONE_PER_PROCESS static stager& get() {
    static stager& only = *new stager;
    return only;
  }

  /// False, with nothing copied, where CUDA's own copy is as good or the buffers are in use.
  bool try_copy(operation& op, const transfer& job) {
    const std::size_t count = std::min(threads(), job.bytes / staging_buffer::chunk_bytes);
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (count < 2 || !lock.owns_lock()) return false;
    const std::span buffers(buffers_.data(), buffers_per_thread * count);
    if (!prepare(buffers, op.context().id)) return false;
    op.wait();  // The ring has a stream of its own.

    staging_ring ring(job, buffers, stream_.get());
    crew helpers{ring};
    for (std::size_t i = 1; i < count; ++i) {
      ring.feed_link();
      helpers.try_hire();
    }
    ring.lead();
    return true;
  }

  std::atomic<int> wanted_threads = 0;

 private:
  /// The threads end within the call: one that lived on would hang a forked child at its exit. They
  /// are POSIX's, since <thread> is slow to compile.
  struct crew {
    ~crew() {
      ring.abandon();
      for (std::size_t i = 0; i < count; ++i) pthread_join(threads[i], nullptr);
    }

    /// If it fails, the others take its share.
    void try_hire() {
      const auto help = [](void* shared) -> void* {
        static_cast<staging_ring*>(shared)->help();
        return nullptr;
      };
      if (pthread_create(&threads[count], nullptr, help, &ring) == 0) ++count;
    }

    staging_ring& ring;
    std::array<pthread_t, max_threads> threads = {};
    std::size_t count = 0;
  };

  /// False if there is no pinned memory to be had.
  bool prepare(std::span<staging_buffer> buffers, int device) {
    if (device != device_ || !is_alive(stream_)) {
      stream_ = make_stream();
      for (staging_buffer& buffer : buffers_) buffer.moved.reset();
      device_ = device;
    }
    for (staging_buffer& buffer : buffers) {
      if (!buffer.moved) buffer.moved = make_event(cudaEventDisableTiming);
      if (!is_alive(buffer.memory))
        buffer.memory = try_allocate_pinned(staging_buffer::chunk_bytes);
      if (!buffer.memory) return false;
    }
    return true;
  }

  [[nodiscard]] std::size_t threads() const {
    if (const int wanted = wanted_threads; wanted > 0) return static_cast<std::size_t>(wanted);
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    // It takes three threads to pass CUDA's own download.
    return static_cast<std::size_t>(cores < 4 ? 1 : std::min(cores, int{max_threads}));
  }

  std::mutex mutex_;
  int device_ = -1;
  unique_stream stream_;
  std::array<staging_buffer, buffers_per_thread * max_threads> buffers_;
};

inline bool is_pageable(const void* host) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, host), "looking up a pointer");
  return attributes.type == cudaMemoryTypeUnregistered;
}

/// Returns when the host's side of `job` is free to be used.
inline void copy_blocking(operation& op, const transfer& job) {
  op.refuse_capture("a blocking transfer");
  const bool upload = job.way == direction::upload;
  const trace_range range(upload ? "upload" : "download");
  if (job.bytes >= stager::least_bytes && is_pageable(upload ? job.from : job.to) &&
      stager::get().try_copy(op, job)) {
    return;
  }
  if (job.bytes > 0) {
    check(cudaMemcpyAsync(job.to, job.from, job.bytes, cudaMemcpyDefault, op.stream()), "copying",
          op.where());
  }
  // A pageable source has been staged by now, unless the device reads the host's pages itself.
  if (!upload || op.context().limits.reads_pageable_memory || !is_pageable(job.from)) op.wait();
}

}  // namespace detail

/// How many threads a large transfer of ordinary host memory uses: from 2 to 16, 1 to leave it to
/// CUDA, or 0 (the default) to go by the number of cores. Each pins 4 MiB.
inline void set_transfer_threads(int count,
                                 const detail::call_site& where = detail::call_site::current()) {
  if (count < 0 || count > detail::stager::max_threads) {
    throw error(detail::concat("the number of transfer threads must be from 0 to ",
                               int{detail::stager::max_threads}, ", not ", count),
                where);
  }
  detail::stager::get().wanted_threads = count;
}

}  // namespace devarray::inline DEVARRAY_ABI

// Blocking copies between host and device. CUDA moves ordinary memory through a pinned buffer on
// one thread, at a fraction of the link's speed; large copies here do the same on several.
#pragma once

#include <devarray/runtime/operation.cuh>
#include <devarray/runtime/pinned.cuh>
#include <devarray/runtime/trace.cuh>

#include <sched.h>

#include <cstring>
#include <exception>
#include <thread>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

enum class direction : std::uint8_t { upload, download };

struct transfer {
  std::byte* to;
  const std::byte* from;
  std::size_t bytes;
  direction way;
};

/// One thread's share of a transfer: it fills or empties one buffer while the link moves the other.
class staging_lane {
 public:
  static constexpr std::size_t chunk_bytes = std::size_t{2} << 20;

  /// False if there is no pinned memory to be had.
  bool prepare(int device) {
    if (!buffers_) buffers_ = try_allocate_pinned(2 * chunk_bytes);
    if (device != device_) streams_ = {make_stream(), make_stream()};
    device_ = device;
    return buffers_ != nullptr;
  }

  /// Takes chunks from `next` until there are none.
  void run(const transfer& job, std::atomic<std::size_t>& next) {
    check(cudaSetDevice(device_), "selecting the device");
    std::array<transfer, 2> in_flight{};
    for (std::size_t slot = 0, idle = 0; idle < 2; slot ^= 1) {
      std::byte* const buffer = static_cast<std::byte*>(buffers_.get()) + slot * chunk_bytes;
      cudaStream_t stream = streams_[slot].get();
      transfer& chunk = in_flight[slot];

      // Finish the buffer's last chunk.
      check(cudaStreamSynchronize(stream), "copying");
      if (chunk.bytes > 0 && job.way == direction::download) {
        std::memcpy(chunk.to, buffer, chunk.bytes);
      }

      // Start its next.
      const std::size_t at = std::min(next.fetch_add(chunk_bytes), job.bytes);
      chunk = {job.to + at, job.from + at, std::min(chunk_bytes, job.bytes - at), job.way};
      if (chunk.bytes == 0) {
        ++idle;
      } else if (job.way == direction::upload) {
        std::memcpy(buffer, chunk.from, chunk.bytes);
        check(cudaMemcpyAsync(chunk.to, buffer, chunk.bytes, cudaMemcpyDefault, stream), "copying");
      } else {
        check(cudaMemcpyAsync(buffer, chunk.from, chunk.bytes, cudaMemcpyDefault, stream),
              "copying");
      }
    }
  }

 private:
  int device_ = -1;
  unique_pinned buffers_{nullptr, nullptr};
  std::array<unique_stream, 2> streams_{{{nullptr, nullptr}, {nullptr, nullptr}}};
};

class stager {
 public:
  static constexpr int max_threads = 16;
  static_assert(2 * staging_lane::chunk_bytes * max_threads <= std::size_t{64} << 20);

  /// Below this, starting threads costs what they save.
  static constexpr std::size_t least_bytes = std::size_t{8} << 20;

  DEVARRAY_ONE_PER_PROCESS static stager& get() {
    static stager& only = *new stager;
    return only;
  }

  /// False, with nothing copied, where CUDA's own copy is as good or the buffers are in use.
  bool try_copy(operation& op, const transfer& job) {
    const std::size_t count = std::min(threads(), job.bytes / staging_lane::chunk_bytes);
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (count < 2 || !lock.owns_lock()) return false;
    for (std::size_t i = 0; i < count; ++i) {
      if (!lanes_[i].prepare(op.context().id)) return false;
    }
    op.wait();  // The lanes have streams of their own.

    std::atomic<std::size_t> next = 0;
    std::array<std::exception_ptr, max_threads> failures;
    const auto work = [&](std::size_t lane) {
      try {
        lanes_[lane].run(job, next);
      } catch (...) {
        failures[lane] = std::current_exception();
      }
    };
    // The threads end within the call: one that lived on would hang a forked child at its exit.
    std::array<std::thread, max_threads> helpers;
    try {
      for (std::size_t lane = 1; lane < count; ++lane) helpers[lane] = std::thread(work, lane);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the others take its share.
    }
    work(0);
    for (std::thread& helper : helpers) {
      if (helper.joinable()) helper.join();
    }
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
    return true;
  }

  std::atomic<int> wanted_threads = 0;

 private:
  [[nodiscard]] std::size_t threads() const {
    if (const int wanted = wanted_threads; wanted > 0) return static_cast<std::size_t>(wanted);
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    // It takes three threads to pass CUDA's own download.
    return static_cast<std::size_t>(cores < 4 ? 1 : std::min(cores, int{max_threads}));
  }

  std::mutex mutex_;
  std::array<staging_lane, max_threads> lanes_;
};

inline bool is_pageable(const void* host) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, host), "looking up a pointer");
  return attributes.type == cudaMemoryTypeUnregistered;
}

/// Returns when the host's side of `job` is free to be used.
inline void copy_blocking(operation& op, const transfer& job) {
  refuse_in_capture("a blocking transfer", op.where());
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

// One transfer of ordinary host memory through a ring of pinned buffers. Several threads fill or
// empty the buffers, and one feeds the link. It uses a single stream, because the link idles
// whenever it turns to another.
#pragma once

#include <devarray/runtime/memory/pinned.cuh>

#include <sched.h>

#include <cstring>
#include <span>

namespace devarray::inline DEVARRAY_ABI::detail {

enum class direction : std::uint8_t { upload, download };

struct transfer {
  std::byte* to;
  const std::byte* from;
  std::size_t bytes;
  direction way;
};

/// A `memcpy` that doesn't first read its destination into the cache, which doubles its speed.
inline void copy_past_cache(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  std::size_t done = 0;
#if defined(__x86_64__) && !defined(__CUDA_ARCH__)
  constexpr std::size_t line = 64;
  constexpr std::size_t page = 4096;  // The processor's own prefetching stops at each.
  done = std::min(-reinterpret_cast<std::uintptr_t>(to) % line, bytes);
  std::memcpy(to, from, done);
  for (; done + line <= bytes; done += line) {
    __builtin_prefetch(from + std::min(done + page, bytes), 0, 2);
    // Not by <emmintrin.h>, which is slow to compile. The braces hold both assembler dialects.
    asm volatile(
        ".irp at, 0, 16, 32, 48\n"
        "movdqu {\\at(%1), %%xmm0|xmm0, [%1 + \\at]}\n"
        "movntdq {%%xmm0, \\at(%0)|[%0 + \\at], xmm0}\n"
        ".endr" ::"r"(to + done),
        "r"(from + done)
        : "xmm0", "memory");
  }
  asm volatile("sfence" ::: "memory");
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

/// The link moves a buffer's worth at a time, called a chunk. A thread copies a piece of one.
struct staging_buffer {
  static constexpr std::size_t chunk_bytes = std::size_t{2} << 20;
  static constexpr std::size_t pieces = 8;

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory.get()); }

  unique_pinned memory;
  unique_event moved;
  std::atomic<std::size_t> pieces_copied = 0;  ///< In all of this transfer's laps of the ring.
};

class staging_ring {
  static constexpr std::size_t chunk_bytes = staging_buffer::chunk_bytes;
  static constexpr std::size_t pieces = staging_buffer::pieces;
  static constexpr std::size_t piece_bytes = chunk_bytes / pieces;

 public:
  staging_ring(const transfer& job, std::span<staging_buffer> buffers, cudaStream_t stream)
      : job_(job), buffers_(buffers), stream_(stream), chunks_(ceil_div(job.bytes, chunk_bytes)) {
    for (staging_buffer& buffer : buffers) buffer.pieces_copied = 0;
  }

  staging_ring(const staging_ring&) = delete;
  staging_ring& operator=(const staging_ring&) = delete;

  /// After a failure, no copy may be left to write into the next transfer's buffers.
  ~staging_ring() {
    if (moved_ < chunks_) succeeded(cudaStreamSynchronize(stream_));
  }

  /// For the other threads: copies pieces until all are taken.
  void help() noexcept {
    while (has_pieces_left()) copy_pieces([] {});
  }

  /// Feeds the link, and copies pieces too. The transfer is done once this and every `help` return.
  void lead() {
    while (moved_ < chunks_ || has_pieces_left()) {
      if (!copy_pieces([this] { feed_link(); })) feed_link();
    }
  }

  /// Makes `help` return.
  void abandon() noexcept { next_piece_ = chunks_ * pieces; }

  /// Queues the chunks that are ready for the link, and opens the buffers that it is done with.
  void feed_link() {
    for (; queued_ < chunks_ && can_queue(queued_); ++queued_) {
      const staging_buffer& buffer = buffer_of(queued_);
      const transfer part = leg(queued_ * chunk_bytes, chunk_bytes, !is_upload());
      check(cudaMemcpyAsync(part.to, part.from, part.bytes, cudaMemcpyDefault, stream_), "copying");
      check(cudaEventRecord(buffer.moved.get(), stream_), "copying");
    }
    while (moved_ < queued_ && is_done(cudaEventQuery(buffer_of(moved_).moved.get()))) ++moved_;
  }

 private:
  [[nodiscard]] bool is_upload() const { return job_.way == direction::upload; }
  [[nodiscard]] bool has_pieces_left() const { return next_piece_ < chunks_ * pieces; }

  [[nodiscard]] staging_buffer& buffer_of(std::size_t chunk) const {
    return buffers_[chunk % buffers_.size()];
  }

  /// An upload's buffer must have been filled in this lap, and a download's emptied in the last.
  [[nodiscard]] bool can_queue(std::size_t chunk) const {
    const std::size_t laps = chunk / buffers_.size() + (is_upload() ? 1 : 0);
    return buffer_of(chunk).pieces_copied >= laps * pieces;
  }

  /// The copy of up to `bytes` of the job, from byte `at`, into the ring or out of it.
  [[nodiscard]] transfer leg(std::size_t at, std::size_t bytes, bool into_ring) const {
    std::byte* const staged = buffer_of(at / chunk_bytes).data() + at % chunk_bytes;
    bytes = std::min(bytes, job_.bytes - at);
    return {into_ring ? staged : job_.to + at, into_ring ? job_.from + at : staged, bytes,
            job_.way};
  }

  /// Copies the next pieces if their buffer is open, and else gives way to other threads. A
  /// download takes a whole chunk: threads that touch a new huge page together each zero one of
  /// their own. False if it copied nothing.
  template <std::invocable Between>
  bool copy_pieces(const Between& between) {
    const std::size_t count = is_upload() ? 1 : pieces;
    std::size_t first = next_piece_;
    const std::size_t open = moved_ + (is_upload() ? buffers_.size() : 0);
    if (first / pieces >= std::min(open, chunks_)) return sched_yield(), false;
    if (!next_piece_.compare_exchange_weak(first, first + count)) return false;
    for (std::size_t piece = first; piece < first + count; ++piece) {
      if (piece * piece_bytes < job_.bytes) {
        const transfer part = leg(piece * piece_bytes, piece_bytes, is_upload());
        copy_past_cache(part.to, part.from, part.bytes);
      }
      ++buffer_of(piece / pieces).pieces_copied;
      between();
    }
    return true;
  }

  transfer job_;
  std::span<staging_buffer> buffers_;
  cudaStream_t stream_;
  std::size_t chunks_;

  std::size_t queued_ = 0;              ///< Chunks given to the link.
  std::atomic<std::size_t> moved_ = 0;  ///< Chunks that it has finished.
  std::atomic<std::size_t> next_piece_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

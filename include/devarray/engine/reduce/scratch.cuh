// The memory through which a reduction's blocks merge their parts.
#pragma once

#include <devarray/array/handle.cuh>
#include <devarray/engine/reduce/merge.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A stream keeps its tickets and a little room for states, so that a small reduction is one launch
/// and no allocation. A graph may replay on any stream, so it gets memory of its own.
class reduce_scratch {
 public:
  /// It must outlive `op`.
  part_board prepare(operation& op, index_t tiles, index_t words) {
    part_board board{};
    if (this_thread().capture != nullptr) {
      board.tickets = allocate(tickets_, tiles, op);
      const outside_capture outside;
      operation now(op.where());
      clear(tickets_.use(now, access_mode::write), tiles, now);
    } else {
      board.tickets = of_stream(op);
      if (words <= stream_words) board.words = board.tickets + most_tiles(op);
#  if defined(DEVARRAY_CHECKED)
      clear(board.tickets, tiles, op);  // A thread that an index error ended took no ticket.
#  endif
    }
    if (board.words == nullptr) board.words = allocate(words_, words, op);
    return board;
  }

 private:
  static constexpr index_t stream_words = 16384;

  /// With more tiles than this, none is split.
  static index_t most_tiles(const operation& op) {
    return reduce_tuning::waves * reduce_tuning::resident_blocks *
           op.context().limits.multiprocessors;
  }

  static unsigned* allocate(handle<unsigned, 1>& holder, index_t count, operation& op) {
    holder = handle<unsigned, 1>::allocate(count, op.where());
    return holder.use(op, access_mode::write);
  }

  static void clear(void* tickets, index_t count, const operation& op) {
    check(cudaMemsetAsync(tickets, 0, count * sizeof(unsigned), op.stream()),
          "preparing a reduction", op.where());
  }

  static unsigned* of_stream(const operation& op) {
    if (void* const kept = op.line().scratch()) return static_cast<unsigned*>(kept);
    const std::size_t bytes = (most_tiles(op) + stream_words) * sizeof(unsigned);
    void* const made = allocate_or_throw(op.context(), bytes, op.where(), [&](void** to) {
      return op.context().scratch_pool.allocate(to, bytes, op.stream());
    });
    clear(made, most_tiles(op), op);
    return static_cast<unsigned*>(op.line().keep_scratch(made));
  }

  handle<unsigned, 1> tickets_;
  handle<unsigned, 1> words_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

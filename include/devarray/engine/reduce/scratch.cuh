// The memory through which a reduction's blocks merge their parts.
#pragma once

#include <devarray/engine/operand.cuh>
#include <devarray/engine/reduce/merge.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A stream keeps its tickets and a little room for states, so that a small reduction is one launch
/// and no allocation. A graph may replay on any stream, so it gets memory of its own.
class reduce_scratch {
 public:
  /// It must outlive `op`.
  part_board prepare(operation& op, index_t tiles, index_t parts, index_t words) {
    part_board board{nullptr, nullptr, static_cast<unsigned>(parts)};
    if (parts == 1) return board;
    if (rehearsal* const noting = this_thread().rehearsed) {
      if (words > stream_words) noting->note_allocation(words * sizeof(unsigned));
      return board;
    }
    if (op.is_recorded() || !op.context().pool.exists() || tiles > most_tiles(op)) {
      board.tickets = allocate(tickets_, tiles, op);
      const outside_capture outside;
      operation now(op.where());
      clear(use(tickets_, now), tiles, now);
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

  /// With more tiles than this, only a plan in several pieces has parts to merge.
  static index_t most_tiles(const operation& op) {
    return reduce_tuning::most_blocks(op.context().limits.multiprocessors);
  }

  static unsigned* use(const std::shared_ptr<storage>& memory, operation& op) {
    op.touch(memory, footprint::everything());
    return static_cast<unsigned*>(memory->data());
  }

  static unsigned* allocate(std::shared_ptr<storage>& holder, index_t count, operation& op) {
    holder = allocate_storage(count * sizeof(unsigned), memory::pool, op.where());
    return use(holder, op);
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

  std::shared_ptr<storage> tickets_;
  std::shared_ptr<storage> words_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

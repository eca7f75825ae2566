// The rows that a rank needs from others.
//
// A rank's arrays have no margin. Its outermost rows, the rims, are stepped from small arrays that
// hold a copy of them and of their halos, which may come from any number of ranks.
#pragma once

#include <devarray/mpi/distributed_array.cuh>
#include <devarray/stencil/pass.cuh>

#if __has_include(<mpi-ext.h>)
#  include <mpi-ext.h>
#endif

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// Whether MPI can be given addresses on the device. A test may say so on the simulator.
DEVARRAY_ONE_PER_PROCESS inline bool& mpi_reads_device_memory() {
#  if defined(MPIX_CUDA_AWARE_SUPPORT)
  static bool is_aware = !is_simulated && MPIX_Query_cuda_support() == 1;
#  else
  static bool is_aware = false;
#  endif
  return is_aware;
}

struct row_range {
  [[nodiscard]] index_t size() const { return end - begin; }

  index_t begin;
  index_t end;
};

/// How one rank's rows are stepped, with halos `reach` rows deep.
struct rank_layout {
  struct rim {
    row_range stepped;
    row_range held;
  };

  rank_layout(const row_split& split, int rank, index_t reach, bool wraps)
      : inner{split.first(rank), split.first(rank + 1)} {
    const row_range own = inner;
    if (own.size() == 0 || own.size() == split.rows) return;
    const auto add = [&](index_t begin, index_t end) {
      if (begin == end) return;
      const row_range held{begin - reach, end + reach};
      rims.push_back(
          {{begin, end},
           wraps ? held
                 : row_range{std::max<index_t>(held.begin, 0), std::min(held.end, split.rows)}});
    };
    if (wraps || own.begin > 0) inner.begin += reach;
    if (wraps || own.end < split.rows) inner.end -= reach;
    if (inner.size() > 0) {
      add(own.begin, inner.begin);
      add(inner.end, own.end);
    } else {
      inner = {own.begin, own.begin};
      add(own.begin, own.end);
    }
  }

  row_range inner;  ///< Stepped from the rank's own rows alone.
  std::vector<rim> rims;
};

/// Fills one array's rims, in two halves, between which the inner rows can be stepped.
class halo_exchange {
  using bytes = device_array<std::byte>;

 public:
  halo_exchange(const rank_group& group, index_t rows, index_t row_bytes, index_t reach, bool wraps)
      : group_(&group) {
    const row_split split{rows, group.size()};
    const index_t most_rows = std::max<index_t>((index_t{1} << 30) / row_bytes, 1);
    for (int taker = 0; taker < group.size(); ++taker) {
      const rank_layout layout(split, taker, reach, wraps);
      for (std::size_t n = 0; n < layout.rims.size(); ++n) {
        const row_range held = layout.rims[n].held;
        for (index_t row = held.begin, count = 0; row < held.end; row += count) {
          const index_t source = folded(folding::wrap, row, rows);
          const int giver = split.owner(source);
          count = std::min({held.end - row, split.first(giver + 1) - source, most_rows});
          if (giver != group.rank() && taker != group.rank()) continue;
          pieces_.push_back({giver, taker, n, (source - split.first(giver)) * row_bytes,
                             (row - held.begin) * row_bytes, count * row_bytes});
        }
      }
    }
  }

  /// After this, every message has an address, even if `start` fails.
  void allocate(const operand& own, std::span<const operand> rims, const call_site& where) {
    for (piece& each : pieces_) {
      if (each.size > INT32_MAX)
        throw shape_error(
            concat("a row of ", bytes_text(each.size), " is too long for an MPI message"), where);
      if (each.giver == each.taker) continue;
      if (!is_direct_) each.staged = pinned_array<std::byte>(each.size, where);
      each.address = is_direct_ ? device_side(each, own, rims).data() : each.staged.data();
    }
  }

  /// Queues the copies out of `own`.
  void start(const operand& own, std::span<const operand> rims, const call_site& where) {
    for (piece& each : pieces_) {
      if (each.giver == each.taker) {
        part_of(rims[each.rim], each.to, each.size)
            .assign(part_of(own, each.from, each.size), where);
      } else if (is_direct_) {
        each.address = device_side(each, own, rims).data();
      } else if (is_sent(each)) {
        part_of(own, each.from, each.size).copy_to_host_async(each.staged, where);
      }
    }
  }

  /// Call it once the stream has finished those.
  void post(std::vector<MPI_Request>& requests) {
    for (piece& each : pieces_) {
      if (each.giver == each.taker) continue;
      const auto count = static_cast<int>(each.size);
      MPI_Request* const request = &requests.emplace_back();
      check_mpi(is_sent(each) ? MPI_Isend(each.address, count, MPI_BYTE, each.taker, 0,
                                          group_->communicator(), request)
                              : MPI_Irecv(each.address, count, MPI_BYTE, each.giver, 0,
                                          group_->communicator(), request),
                "exchanging halos");
    }
  }

  /// Queues the copies of what has arrived.
  void finish(std::span<const operand> rims, const call_site& where) {
    for (const piece& each : pieces_) {
      if (!is_sent(each) && !is_direct_)
        part_of(rims[each.rim], each.to, each.size).copy_from_host_async(each.staged, where);
    }
  }

 private:
  /// Rows that lie together in their owner's array and in a rim. Places are in bytes.
  struct piece {
    int giver;
    int taker;
    std::size_t rim;
    index_t from;
    index_t to;
    index_t size;
    pinned_array<std::byte> staged{};
    std::byte* address = nullptr;  ///< What MPI is given.
  };

  [[nodiscard]] bool is_sent(const piece& each) const { return each.giver == group_->rank(); }

  [[nodiscard]] bytes device_side(const piece& each, const operand& own,
                                  std::span<const operand> rims) const {
    return is_sent(each) ? part_of(own, each.from, each.size)
                         : part_of(rims[each.rim], each.to, each.size);
  }

  static bytes part_of(const operand& array, index_t begin, index_t size) {
    const index_t start = array.origin - reinterpret_cast<index_t>(array.owner->data());
    return access::make<std::byte>(handle<std::byte, 1>{array.owner, {size, 1, start + begin}});
  }

  const rank_group* group_;
  bool is_direct_ = mpi_reads_device_memory();
  std::vector<piece> pieces_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

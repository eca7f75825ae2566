// Scans down the columns of a matrix, starting afresh at every so many rows, in one pass over
// memory. A block scans a tile in shared memory, and looks back over the tiles above for what to
// carry in (Merrill and Garland, 2016). CUB does that for one column only.
#pragma once

#include <devarray/algorithms/lines.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int scan_threads = 256;
inline constexpr int widest_scan_tile = 64;

/// The rows that a thread scans. It is one more than a multiple of the banks, so that a tile of any
/// width needs no padding.
template <class Total>
inline constexpr int scan_run = 128 / std::max<int>(sizeof(Total), 4) + 1;

/// What a tile tells those below it about one column. Each word carries the status, so that no
/// fence is needed.
template <class Total>
class tile_note {
 public:
  enum class status : std::uint8_t {
    missing,
    partial,  ///< The total of this tile alone.
    complete  ///< The total since the scan started.
  };
  static constexpr int words = words_in<Total>;

  __device__ static void post(std::uint64_t* at, status kind, const Total& total) {
    DEVARRAY_EXCUSE(race, true);
    store_words(total, [&](int k, unsigned word) {
      static_cast<volatile std::uint64_t*>(at)[k] = std::uint64_t(kind) << 32 | word;
    });
  }

  __device__ void fetch(const volatile std::uint64_t* at) {
    DEVARRAY_EXCUSE(race, true);
    DEVARRAY_UNROLL
    for (int k = 0; k < words; ++k) words_[k] = at[k];
  }

  /// One that is half rewritten counts as missing.
  [[nodiscard]] __device__ status kind() const {
    DEVARRAY_UNROLL
    for (int k = 1; k < words; ++k) {
      if (words_[k] >> 32 != words_[0] >> 32) return status::missing;
    }
    return static_cast<status>(words_[0] >> 32);
  }

  [[nodiscard]] __device__ Total total() const {
    return load_words<Total>([&](int k) { return static_cast<unsigned>(words_[k]); });
  }

 private:
  std::uint64_t words_[words];
};

/// The total above tile `band`, whose notes are `gap` words apart.
template <class Total, class Op>
__device__ Total look_back(const std::uint64_t* own_note, index_t gap, int band, const Op& op) {
  using note = tile_note<Total>;
  constexpr int together = note::words < 4 ? 8 / note::words : 2;
  Total carry{};
  for (int back = 1;;) {
    note above[together];
    DEVARRAY_UNROLL
    for (int k = 0; k < together; ++k)
      above[k].fetch(own_note - minimum_fn()(back + k, band) * gap);
    DEVARRAY_UNROLL
    for (int k = 0; k < together; ++k, ++back) {
      if (above[k].kind() == note::status::missing) break;
      carry = back == 1 ? above[k].total() : op(above[k].total(), carry);
      if (above[k].kind() == note::status::complete) return carry;
    }
  }
}

/// The same by a whole warp, which looks at a tile for each lane at once.
template <class Total, class Op>
__device__ Total look_back_in_warp(const std::uint64_t* own_note, index_t gap, int band,
                                   const Op& op) {
  using note = tile_note<Total>;
  const warp_lanes<true> warp;
  const auto backwards = [&](const Total& nearer, const Total& further) {
    return op(further, nearer);
  };
  Total carry{};
  for (int back = 1;;) {
    note above;
    above.fetch(own_note - minimum_fn()(back + int(threadIdx.x % warp_size), band) * gap);
    const unsigned missing = __ballot_sync(~0U, above.kind() == note::status::missing);
    const unsigned complete = __ballot_sync(~0U, above.kind() == note::status::complete);
    const int first_missing = missing != 0 ? __ffs(int(missing)) - 1 : warp_size;
    const bool is_last = complete != 0 && __ffs(int(complete)) <= first_missing;
    const int usable = is_last ? __ffs(int(complete)) : first_missing;
    if (usable == 0) continue;
    const Total found = warp.from(usable - 1, warp.scan(above.total(), backwards));
    carry = back == 1 ? found : op(found, carry);
    if (is_last) return carry;
    back += usable;
  }
}

/// A tile is `width` columns of `groups` runs, and a thread has one run.
struct scan_tiling {
  int width;
  int groups;
  unsigned ahead;                 ///< How many tiles later is the one that a block prefetches.
  unsigned strips;                ///< Tiles across the matrix.
  divisor<std::uint64_t> length;  ///< Of each scan.
  divisor<std::uint64_t> sheet;   ///< The rows that lie evenly in the input.

  /// How many rows of its scan come before `row`.
  [[nodiscard]] __device__ index_t phase_of(index_t row) const {
    return row - index_t(length.quotient(std::uint64_t(row)) * length.value);
  }
};

/// Scans a run whose elements are `step` apart, starting afresh at `first_start` and at every
/// `period` from there. Gives the last total.
template <class Total, class Op>
__device__ Total scan_run_in_place(Total* own, int step, int first_start, int period,
                                   const Op& op) {
  Total total = own[0];
  int next_start = first_start > 0 ? first_start : period;
  DEVARRAY_UNROLL
  for (int k = 1; k < scan_run<Total>; ++k) {
    const Total value = own[k * step];
    own[k * step] = total = k == next_start ? value : op(total, value);
    if (k == next_start) next_start += period;
  }
  return total;
}

/// Steps down a column of the matrix, `groups` rows at a time. The input's axes are (sheet, row,
/// column), and an array has one sheet.
template <class In>
class column_cursor {
  using place = typename In::place;

 public:
  __device__ column_cursor(const In& in, const scan_tiling& tiles, index_t row, index_t column)
      : sheet_rows_(in.shape()[1]), row_(row), rows_in_step_(tiles.groups) {
    const auto take_sheets = [&](index_t& rows) {
      const index_t sheets = In::is_plain ? 0 : index_t(tiles.sheet.quotient(std::uint64_t(rows)));
      rows -= sheets * sheet_rows_;
      return sheets * in.step(0) + rows * in.step(1);
    };
    at_ = take_sheets(row_) + column * in.step(2);
    step_ = take_sheets(rows_in_step_);
    to_next_sheet_ = in.step(0) + -sheet_rows_ * in.step(1);
  }

  __device__ place next() {
    const place now = at_;
    at_ = at_ + step_;
    row_ += rows_in_step_;
    if (!In::is_plain && row_ >= sheet_rows_) {
      row_ -= sheet_rows_;
      at_ = at_ + to_next_sheet_;
    }
    return now;
  }

 private:
  index_t sheet_rows_;
  index_t row_;
  index_t rows_in_step_;
  place at_;
  place step_;
  place to_next_sheet_;
};

/// Calls `work(k)` for each of a thread's turns. Most threads have all, and test none.
template <class Total, std::invocable<int> Work>
__device__ void for_each_turn(int turns, const Work& work) {
  if (turns == scan_run<Total>) {
    DEVARRAY_UNROLL
    for (int k = 0; k < scan_run<Total>; ++k) work(k);
  } else {
    DEVARRAY_ROLLED
    for (int k = 0; k < turns; ++k) work(k);
  }
}

/// Fills a run's worth of cells that are `to_step` apart, of which the first `present` exist.
template <class In, class Total>
__device__ void load_turns(Total* to, int to_step, const In& in, column_cursor<In> from,
                           int present) {
  DEVARRAY_ROLLED
  for (int k = present; k < scan_run<Total>; ++k) to[k * to_step] = Total();
  if constexpr (In::is_plain && std::same_as<typename In::value_type, Total>) {
    for_each_turn<Total>(present,
                         [&](int k) { copy_async(to + k * to_step, in.address(from.next())); });
    commit_copies();
    await_copies();
  } else {
    constexpr int together = 11;
    DEVARRAY_ROLLED
    for (; present > 0; present -= together, to += together * to_step) {
      in.template read<together>([&](int k) { return k < present; },
                                 [&](int /*k*/) { return from.next(); },
                                 [&](int k, const typename In::value_type& value) {
                                   if (k < present) to[k * to_step] = convert<Total>(value);
                                 });
    }
  }
}

/// `notes` are zeroed, and have axes (tile down, column, word). The first word past them counts the
/// tiles, which are handed out in order, so that a block waits only for those that have started.
template <class In, class Total, class Op>
__global__ void __launch_bounds__(scan_threads, In::is_plain && sizeof(Total) <= 8 ? 6 : 4)
    scan_tiles_kernel(In in, scan_tiling tiles, Op op, view<std::uint64_t> notes,
                      view<Total, 2> out) {
  using note = tile_note<Total>;
  constexpr int run = scan_run<Total>;
  __shared__ unsigned ticket;
  Total* const cells = dynamic_shared<Total>().data();
  Total* const ends = cells + scan_threads * run;  // Of the runs, and then of the tiles above.
  Total* const carries = ends + scan_threads;

  const int rank = int(threadIdx.x);
  if (rank == 0) ticket = static_cast<unsigned>(atomic_add(notes[notes.size() - 1], 1));
  __syncthreads();
  const int band = int(ticket / tiles.strips);
  const int width = tiles.width;
  const int group = rank / width;
  const int lane = rank % width;
  const int tile_rows = tiles.groups * run;
  const index_t top = index_t{band} * tile_rows;
  const index_t left = index_t{ticket % tiles.strips} * width;
  const index_t column = left + lane;
  const bool is_active = group < tiles.groups && column < out.shape(1);

  // To and from memory, the groups take turns through the rows.
  const int height = int(minimum_fn()(out.shape(0) - top, index_t{tile_rows}));
  const int turns = is_active ? (height - group + tiles.groups - 1) / tiles.groups : 0;
  const int turn_cells = tiles.groups * width;
  // A later tile is fetched meanwhile, or memory would idle while blocks wait for each other.
  const unsigned later = ticket + tiles.ahead;
  const indices<2> wanted(index_t{later / tiles.strips} * tile_rows + rank * run / width,
                          index_t{later % tiles.strips} * width + rank * run % width);
  if (wanted[0] < out.shape(0) && wanted[1] < out.shape(1))
    in.prefetch(column_cursor(in, tiles, wanted[0], wanted[1]).next());
  if (is_active)
    load_turns(cells + rank, turn_cells, in, column_cursor(in, tiles, top + group, column), turns);
  __syncthreads();

  const auto length = static_cast<index_t>(tiles.length.value);
  const index_t phase = tiles.phase_of(top + group * run);
  const index_t last_phase = tiles.phase_of(top + (group + 1) * run - 1);
  const auto within_run = [](index_t rows) { return int(minimum_fn()(rows, index_t{run})); };
  const int first_start = phase > 0 ? within_run(length - phase) : 0;
  Total* const own = cells + group * run * width + lane;
  Total end{};
  if (is_active)
    ends[rank] = end = scan_run_in_place(own, width, first_start, within_run(length), op);
  __syncthreads();
  for (int distance = 1; distance < tiles.groups && distance * run < length; distance *= 2) {
    const bool reaches = is_active && group >= distance && last_phase >= distance * run;
    if (reaches) end = op(ends[rank - distance * width], end);
    __syncthreads();
    if (reaches) ends[rank] = end;
    __syncthreads();
  }

  // A thread tells of each column, and looks back up it. With only one, a warp does.
  const bool is_by_warp = width == 1;
  const int told = is_by_warp ? rank / warp_size : rank;
  if (told < width && left + told < out.shape(1)) {
    const bool posts = !is_by_warp || rank % warp_size == 0;
    const index_t gap = out.shape(1) * note::words;
    std::uint64_t* const own_note = &notes[band * gap + (left + told) * note::words];
    const Total total = ends[(tiles.groups - 1) * width + told];
    const bool is_complete = tiles.phase_of(top + tile_rows - 1) < tile_rows;
    if (posts)
      note::post(own_note, is_complete ? note::status::complete : note::status::partial, total);
    if (tiles.phase_of(top) > 0) {
      const Total carry = is_by_warp ? look_back_in_warp<Total>(own_note, gap, band, op)
                                     : look_back<Total>(own_note, gap, band, op);
      if (posts) carries[told] = carry;
      if (posts && !is_complete) note::post(own_note, note::status::complete, op(carry, total));
    }
  }
  __syncthreads();

  if (is_active && phase > 0) {
    Total carry = group > 0 ? ends[rank - width] : carries[lane];
    if (group > 0 && phase > group * run) carry = op(carries[lane], carry);
    DEVARRAY_UNROLL
    for (int k = 0; k < run; ++k) {
      if (k < first_start) own[k * width] = op(carry, own[k * width]);
    }
  }
  __syncthreads();

  Total* to = out.data() + (top + group) * out.shape(1) + column;
  for_each_turn<Total>(turns, [&](int k) {
    *to = cells[k * turn_cells + rank];
    to += tiles.groups * out.shape(1);
  });
}

/// An array must be one sheet, which may take a copy.
template <feeding Feed>
auto in_sheets(const Feed& in, [[maybe_unused]] const shape<2>& matrix,
               [[maybe_unused]] const call_site& where) {
  if constexpr (Feed::is_plain) {
    return feed_from(devarray::reshape(in.elements(), {1, matrix[0], matrix[1]}, where), where);
  } else {
    return in;
  }
}

/// The first two axes of `from` are the rows of `out`.
template <feeding Feed, class Total, class Op>
void scan_in_tiles(const Feed& from, index_t length, const Op& op, lines<Total> out,
                   const call_site& where) {
  const auto [rows, columns] = out.shape();
  const auto in = in_sheets(from, out.shape(), where);
  const index_t strips = ceil_div<index_t>(columns, widest_scan_tile);
  const auto width = static_cast<int>(ceil_div(columns, strips));
  const scan_tiling tiles{width,
                          scan_threads / width,
                          static_cast<unsigned>(current_context(where).limits.multiprocessors / 2),
                          static_cast<unsigned>(strips),
                          divisor<std::uint64_t>(std::uint64_t(length)),
                          divisor<std::uint64_t>(std::uint64_t(in.shape()[1]))};
  const index_t bands = ceil_div<index_t>(rows, tiles.groups * scan_run<Total>);
  auto notes = zeros<std::uint64_t>(bands * columns * words_in<Total> + 1, where);
  constexpr std::size_t slots = scan_threads * (scan_run<Total> + 1) + widest_scan_tile;
  launch(scan_tiles_kernel<typename Feed::view_type, Total, Op>,
         {.grid = bands * strips,
          .block = scan_threads,
          .shared_bytes = slots * sizeof(Total),
          .where = where},
         in, tiles, op, notes, out);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

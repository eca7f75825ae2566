// For large plates, whose time goes in memory. A warp streams down a strip with a row_walker for
// each time level, each fed by the one before, so that a cell is read and written once for many
// steps.
#pragma once

#include "row_walker.cuh"

namespace examples::strips {

/// The most steps in a launch. The levels take 160 of a thread's 255 registers, and 12 spill.
inline constexpr int depth = 10;

template <class T>
inline constexpr int width = 32 / sizeof(T);  ///< Cells in a lane.

template <class T>
inline constexpr int columns = 32 * width<T> - 2 * depth;

inline constexpr int resident_warps = 8;  ///< On a multiprocessor, by their registers.

/// Moves a strip's rows between memory, where lanes take turns, and registers, where each has a
/// run. Loads run `ahead` rows early.
template <class T>
class row_queue {
  static constexpr int ahead = 6;
  static constexpr int slots = ahead + 2;
  using row = cells<T, width<T>>;

 public:
  struct memory {
    da::shared_array<T, slots, 32 * width<T>> in;
    da::shared_array<T, 2, 32 * width<T>> out;
  };

  __device__ row_queue(memory& shared, const heat_pass<T>& pass, int top, int left)
      : shared_(shared),
        pass_(pass),
        source_(pass.from.data() + (top * pass.from.shape(1) + left + lane())),
        target_(pass.to.data() +
                ((top - depth - pass.first_row) * pass.to.shape(1) + left + lane())) {
#pragma unroll
    for (int k = 0; k < width<T>; ++k) {
      const int place = lane() + 32 * k;
      if (pass.has_column(left + place)) {
        loaded_ |= 1U << k;
        if (place >= depth && place < depth + columns<T>) stored_ |= 1U << k;
      } else {
        for (int slot = 0; slot < slots; ++slot)
          shared.in(slot, place) = pass.beyond_columns(left + place);
      }
    }
    for (int i = top; i < top + ahead; i += 2) request(i);
  }

  /// Rows `i` and `i + 1`. Calls go down the strip, two rows at a time.
  __device__ void take(int i, row& first, row& second) {
    await_copies<ahead / 2 - 1>();
    __syncwarp();
    request(i + ahead);
    const auto a = load_vector<width<T>>(&shared_.in(i & (slots - 1), lane() * width<T>));
    const auto b = load_vector<width<T>>(&shared_.in((i + 1) & (slots - 1), lane() * width<T>));
#pragma unroll
    for (int j = 0; j < width<T>; ++j) {
      first[j] = a[j];
      second[j] = b[j];
    }
  }

  /// Writes rows `i` and `i + 1`, where they are from `begin` up to `end`.
  __device__ void put(int i, const row (&stepped)[2], int begin, int end) {
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      vector_of<T, width<T>> run;
#pragma unroll
      for (int j = 0; j < width<T>; ++j) run[j] = stepped[r][j];
      store_vector(&shared_.out(r, lane() * width<T>), run);
    }
    __syncwarp();
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const unsigned turns = i + r >= begin && i + r < end ? stored_ : 0;
#pragma unroll
      for (int k = 0; k < width<T>; ++k) {
        const T value = shared_.out(r, lane() + 32 * k);
        if ((turns >> k & 1) != 0) target_[32 * k] = value;
      }
      target_ += pass_.from.shape(1);
    }
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x); }

  __device__ void request(int first) {
#pragma unroll
    for (int i = first; i < first + 2; ++i) {
      T* const slot = &shared_.in(i & (slots - 1), lane());
      if (pass_.has_row(i)) {
#pragma unroll
        for (int k = 0; k < width<T>; ++k) {
          if ((loaded_ >> k & 1) != 0) copy_async<1>(slot + 32 * k, source_ + 32 * k);
        }
      } else {
#pragma unroll
        for (int k = 0; k < width<T>; ++k) {
          if ((loaded_ >> k & 1) != 0) slot[32 * k] = pass_.beyond_rows(i);
        }
      }
      source_ += pass_.from.shape(1);
    }
    commit_copies();
  }

  memory& shared_;
  const heat_pass<T>& pass_;
  const T* source_;  ///< This lane's first cell of the next row, which may be outside the plate.
  T* target_;
  unsigned loaded_ = 0;  ///< A bit for each of this lane's turns.
  unsigned stored_ = 0;
};

/// Feeds rows `i` and `i + 1` through every level, and leaves rows `i - depth` and the next in
/// their place. The second trails the first by a level, which gives two chains of work to overlap.
template <bool NearEdge, class T>
__device__ void advance(row_walker<T, width<T>> (&levels)[depth], cells<T, width<T>> (&pair)[2],
                        const cells<T, width<T>>& alpha, const heat_pass<T>& pass, int i) {
#pragma unroll
  for (int turn = 0; turn < 2 * depth + 2; ++turn) {
    const int r = turn % 2;
    const int level = turn / 2 - r;
    if (level < 0 || level >= depth) continue;
    const bool moves = !NearEdge || (level < pass.steps && pass.has_row(i + r - level - 1));
    cells<T, width<T>> own;
#pragma unroll
    for (int j = 0; j < width<T>; ++j) own[j] = moves ? alpha[j] : T{0};
    pair[r] = levels[level].advance(pair[r], own);
  }
}

/// A block is one warp, and takes `length` rows of one strip.
template <class T>
__global__ void __launch_bounds__(32, resident_warps)
    kernel(da::view<const T, 2> from, da::view<T, 2> to, int first_row, int steps,
           heat_problem<T> problem, int length) {
  __shared__ typename row_queue<T>::memory shared;
  const heat_pass<T> pass{from, to, first_row, steps, problem};
  const int left = int(blockIdx.x) * columns<T> - depth;
  const int begin = first_row + int(blockIdx.y) * length;
  const int end = min(begin + length, pass.end_row());

  cells<T, width<T>> alpha;
#pragma unroll
  for (int j = 0; j < width<T>; ++j)
    alpha[j] = pass.alpha_in_column(left + int(threadIdx.x) * width<T> + j);
  row_queue<T> queue(shared, pass, begin - depth, left);
  row_walker<T, width<T>> levels[depth];

  const auto walk = [&]<bool NearEdge>(std::bool_constant<NearEdge>, int i) {
    cells<T, width<T>> pair[2];
    queue.take(i, pair[0], pair[1]);
    advance<NearEdge>(levels, pair, alpha, pass, i);
    queue.put(i - depth, pair, begin, end);
  };
  // In the inner loop every level takes a step, on rows that are all inside the plate.
  const int inner_end = steps == depth ? min(end + depth, pass.rows()) : 0;
#pragma unroll 1
  for (int i = begin - depth; i < end + depth;) {
    if (i >= depth && i < inner_end) {
#pragma unroll 1
      for (; i < inner_end; i += 2) walk(std::false_type(), i);
    } else {
      walk(std::true_type(), i);
      i += 2;
    }
  }
  await_copies<0>();
}

/// Rows for each warp. Shorter pieces fill the chip better, but each walks `2 * depth` rows extra.
inline da::index_t piece_length(da::index_t rows, da::index_t strips, int multiprocessors) {
  const auto pieces = [&](da::index_t waves) {
    return std::max<da::index_t>(waves * resident_warps * multiprocessors / strips, 1);
  };
  const auto length = [&](da::index_t waves) { return (rows + pieces(waves) - 1) / pieces(waves); };
  const auto time = [&](da::index_t waves) {
    const da::index_t slots = resident_warps * multiprocessors;
    return (pieces(waves) * strips + slots - 1) / slots * (length(waves) + 2 * depth);
  };
  return length(std::ranges::min({1, 2, 3, 4, 5, 6}, {}, time));
}

}  // namespace examples::strips

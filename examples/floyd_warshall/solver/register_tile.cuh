// A 128 x 128 tile of distances, held in the registers of 16 x 16 threads. Each has two runs of
// four rows by two runs of four columns, half a tile apart, so that a warp reads shared memory
// without conflicts.
#pragma once

#include "min_plus.cuh"

namespace examples::tuned {

inline constexpr int tile = 128;
inline constexpr int threads = 256;
inline constexpr int run = 4;
inline constexpr int span = 2 * run;  ///< A thread's rows, and its columns.

/// The two operands of an update, each laid out with one line for every intermediate node `k`.
enum class operand : std::uint8_t {
  to,   ///< d(i, k) for each row i, repeated in every lane of a word.
  from  ///< d(k, j) for each column j.
};

template <arithmetic A, operand Which>
inline constexpr int line_words = Which == operand::to ? tile : tile / A::lanes;

template <arithmetic A>
class register_tile {
  using element = typename A::element;
  using word = typename A::word;
  static constexpr int run_words = run / A::lanes;

 public:
  /// Where this thread's `i`th row and `j`th column lie in the tile.
  __device__ static int row(int i) { return place(int(threadIdx.x / 16), i); }
  __device__ static int column(int j) { return place(int(threadIdx.x % 16), j); }

  __device__ element at(int i, int j) const {
    return A::lane(words_[i][j / A::lanes], j % A::lanes);
  }

  /// Past the matrix's edge, nothing is reachable.
  __device__ void load(da::view<element, 2> d, int tile_row, int tile_column) {
    for_each_run(
        d, tile_row, tile_column,
        [&](int i, int j, const element* from) { set_run(i, j, da::load_pack<run>(from)); },
        [&](int i, int j, const element* from, int count) {
          da::pack<element, run> values;
#pragma unroll
          for (int e = 0; e < run; ++e)
            values[e] = e < count ? from[e] : element{unreachable<element>};
          set_run(i, j, values);
        });
  }

  __device__ void store(da::view<element, 2> d, int tile_row, int tile_column) const {
    for_each_run(
        d, tile_row, tile_column,
        [&](int i, int j, element* to) { da::store_pack(to, run_at<false>(i, j)); },
        [&](int i, int j, element* to, int count) {
#pragma unroll
          for (int e = 0; e < run; ++e) {
            if (e < count) to[e] = at(i, j + e);
          }
        });
  }

  /// Writes this thread's share of its `k`th row, or column if `Turned`, into an operand's line.
  template <operand Which, bool Turned>
  __device__ void write_line(word* line, int k) const {
    constexpr int lanes = Which == operand::to ? 1 : A::lanes;
#pragma unroll
    for (int first = 0; first < span; first += run) {
      const da::pack<element, run> values = run_at<Turned>(k, first);
      da::pack<word, run / lanes> words;
#pragma unroll
      for (int w = 0; w < run / lanes; ++w) {
        words[w] = Which == operand::to ? A::repeat(values[w]) : A::join(&values[w * lanes]);
      }
      da::store_pack(line + (Turned ? row(first) : column(first)) / lanes, words);
    }
  }

  /// Writes the whole tile as an operand. Its lines are the tile's rows, or columns if `Turned`.
  template <operand Which, bool Turned>
  __device__ void write_operand(word* lines) const {
#pragma unroll
    for (int k = 0; k < span; ++k) {
      write_line<Which, Turned>(lines + (Turned ? column(k) : row(k)) * line_words<A, Which>, k);
    }
  }

  /// Takes the paths through `Nodes` intermediate nodes, from consecutive lines in shared memory.
  template <int Nodes>
    requires(Nodes == 1 || Nodes == 2)
  __device__ void relax(const word* to_lines, const word* from_lines) {
    da::pack<word, run> to[Nodes][2];
    da::pack<word, run_words> from[Nodes][2];
#pragma unroll
    for (int k = 0; k < Nodes; ++k) {
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        to[k][r] = da::load_pack<run>(to_lines + k * tile + row(r * run));
        from[k][r] = da::load_pack<run_words>(from_lines + (k * tile + column(r * run)) / A::lanes);
      }
    }
#pragma unroll
    for (int i = 0; i < span; ++i) {
#pragma unroll
      for (int w = 0; w < 2 * run_words; ++w) {
        const auto a = [&](int k) { return to[k][i / run][i % run]; };
        const auto b = [&](int k) { return from[k][w / run_words][w % run_words]; };
        word& best = words_[i][w];
        best = Nodes == 1 ? A::relax(best, a(0), b(0))
                          : A::relax_twice(best, a(0), b(0), a(Nodes - 1), b(Nodes - 1));
      }
    }
  }

  __device__ bool has_path() const {
    bool found = false;
#pragma unroll
    for (int k = 0; k < span * span; ++k) found |= at(k / span, k % span) < unreachable<element>;
    return found;
  }

 private:
  __device__ static int place(int thread, int k) {
    return k / run * (tile / 2) + thread * run + k % run;
  }

  /// Four elements of row `k`, or of column `k` if `Turned`.
  template <bool Turned>
  __device__ da::pack<element, run> run_at(int k, int first) const {
    da::pack<element, run> values;
#pragma unroll
    for (int e = 0; e < run; ++e) values[e] = Turned ? at(first + e, k) : at(k, first + e);
    return values;
  }

  __device__ void set_run(int i, int j, const da::pack<element, run>& values) {
#pragma unroll
    for (int w = 0; w < run_words; ++w)
      words_[i][j / A::lanes + w] = A::join(&values[w * A::lanes]);
  }

  /// Calls `whole(i, j, address)` for each run of a tile that allows wide accesses. For any other
  /// tile it calls `partial`, adding how many elements lie from there to the matrix's edge.
  template <class Whole, class Partial>
  __device__ static void for_each_run(da::view<element, 2> d, int tile_row, int tile_column,
                                      const Whole& whole, const Partial& partial) {
    const da::index_t n = d.shape(0);
    const int rows = static_cast<int>(n) - tile_row * tile;
    const int columns = static_cast<int>(n) - tile_column * tile;
    element* const first =
        d.data() + (tile_row * tile + row(0)) * n + tile_column * tile + column(0);
    const auto address = [&](int i, int j) { return first + place(0, i) * n + place(0, j); };

    if (rows >= tile && columns >= tile && n % run == 0 && da::is_pack_aligned<run>(d.data())) {
#pragma unroll
      for (int k = 0; k < 2 * span; ++k) whole(k / 2, k % 2 * run, address(k / 2, k % 2 * run));
    } else {
#pragma unroll
      for (int k = 0; k < 2 * span; ++k) {
        const int i = k / 2;
        const int j = k % 2 * run;
        partial(i, j, address(i, j), row(i) < rows ? columns - column(j) : 0);
      }
    }
  }

  word words_[span][span / A::lanes];
};

}  // namespace examples::tuned

// What the tuned kernels share: a warp that walks down rows held in its registers.
#pragma once

#include "common/vectors.cuh"
#include "problem.cuh"

namespace examples {

/// One launch of a tuned kernel. It takes `steps` steps from `from`, and writes the rows from
/// `first_row` on into `to`.
template <std::floating_point T>
struct heat_pass {
  da::view<const T, 2> from;
  da::view<T, 2> to;
  int first_row;
  int steps;
  heat_problem<T> problem;

  __device__ int rows() const { return static_cast<int>(from.shape(0)); }
  __device__ int columns() const { return static_cast<int>(from.shape(1)); }
  __device__ int end_row() const { return first_row + static_cast<int>(to.shape(0)); }
  __device__ bool has_row(int i) const { return unsigned(i) < unsigned(rows()); }
  __device__ bool has_column(int j) const { return unsigned(j) < unsigned(columns()); }

  // A cell outside the plate holds its fixed value, and keeps it by having an alpha of 0.
  __device__ T beyond_rows(int i) const { return i < 0 ? problem.top : problem.bottom; }
  __device__ T beyond_columns(int j) const { return j < 0 ? problem.left : problem.right; }
  __device__ T alpha_in_column(int j) const { return has_column(j) ? problem.alpha : T{0}; }
};

/// A lane's part of a row: `Width` neighbouring cells.
template <class T, int Width>
struct cells {
  __device__ T& operator[](int j) { return values[j]; }
  __device__ const T& operator[](int j) const { return values[j]; }

  T values[Width];
};

/// Steps one row after another, in four operations a cell. The warp's outermost two cells come out
/// wrong, so each step costs a column on either side.
template <class T, int Width>
class row_walker {
  using row = cells<T, Width>;

 public:
  row_walker() = default;

  __device__ row_walker(const row& above, const row& centre) : centre_(centre) {
    const T left = __shfl_up_sync(~0U, centre[Width - 1], 1);
#pragma unroll
    for (int j = 0; j < Width; ++j) above_and_left_[j] = above[j] + (j == 0 ? left : centre[j - 1]);
  }

  /// The current row after a step. `below` becomes the current one.
  __device__ row advance(const row& below, const row& alpha) {
    const T right = __shfl_down_sync(~0U, centre_[0], 1);
    const row_walker next(centre_, below);
    row stepped;
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      const T below_and_right = j + 1 < Width ? next.above_and_left_[j + 1] : below[j] + right;
      stepped[j] = heat_update(centre_[j], above_and_left_[j], below_and_right, alpha[j]);
    }
    *this = next;
    return stepped;
  }

 private:
  row centre_{};
  row above_and_left_{};
};

}  // namespace examples

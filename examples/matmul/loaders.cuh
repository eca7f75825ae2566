// Asynchronous copies of a window that moves over a matrix, into shared memory, where its rows
// are `Pitch` elements apart. `Wide` promises that the matrix `has_wide_rows`.
#pragma once

#include <devarray/devarray.cuh>

namespace examples {

namespace da = devarray;

/// A thread's first element in the window, and how much of the matrix lies beyond it.
template <class T, bool Wide>
struct window_cursor {
  __device__ window_cursor(da::strided_view<const T, 2> m, da::index_t row, da::index_t column)
      : row_stride(m.strides()[0]),
        column_stride(Wide ? 1 : m.strides()[1]),
        source(m.data() + (row * row_stride + column * column_stride)),
        rows_left(static_cast<int>(m.shape(0) - row)),
        columns_left(static_cast<int>(m.shape(1) - column)) {}

  __device__ void move_right(int columns) {
    source += columns * column_stride;
    columns_left -= columns;
  }

  __device__ void move_down(int rows) {
    source += rows * row_stride;
    rows_left -= rows;
  }

  da::index_t row_stride;
  da::index_t column_stride;
  const T* source;
  int rows_left;
  int columns_left;
};

/// Copies `Rows` x `Columns`, with zeros past the matrix's edges. A thread keeps to one column.
template <class T, int Rows, int Columns, int Pitch, int Threads, bool Wide>
class window_loader {
  static constexpr int width = Wide ? 16 / sizeof(T) : 1;
  static constexpr int step = Threads * width / Columns;
  static_assert(step > 0 && Rows % step == 0);

 public:
  __device__ window_loader(da::strided_view<const T, 2> m, da::index_t top, da::index_t left)
      : at_(m, top + own_row(), left + own_column()), place_(own_row() * Pitch + own_column()) {}

  __device__ void copy_to(T* stage) const {
    const int rows = at_.columns_left > 0 ? at_.rows_left : 0;
#pragma unroll
    for (int row = 0; row < Rows; row += step) {
      da::copy_async<width>(stage + place_ + row * Pitch, at_.source + row * at_.row_stride,
                            row < rows);
    }
  }

  __device__ void move_right() { at_.move_right(Columns); }
  __device__ void move_down() { at_.move_down(Rows); }

 private:
  __device__ static int own_row() { return int(threadIdx.x / (Columns / width)); }
  __device__ static int own_column() { return int(threadIdx.x % (Columns / width) * width); }

  window_cursor<T, Wide> at_;
  int place_;
};

/// Copies `Rows` x `Columns` element by element, so that each column becomes a row. Past the
/// matrix's right edge it writes zeros. Past the bottom it repeats a row, which needs no test for
/// each element.
template <class T, int Rows, int Columns, int Pitch, int Threads, bool Wide>
class turning_loader {
  static constexpr int lanes = 32 / sizeof(T);  // Neighbours share a sector of global memory.
  static constexpr int step = Threads / lanes;
  static_assert(Rows % step == 0 && Columns % lanes == 0);

 public:
  __device__ turning_loader(da::strided_view<const T, 2> m, da::index_t top, da::index_t left)
      : at_(m, top + own_row(), left + own_column()), place_(own_column() * Pitch + own_row()) {
    if (at_.rows_left <= 0) at_.source -= own_row() * at_.row_stride;
  }

  __device__ void copy_to(T* stage) const {
    const T* from = at_.source;
#pragma unroll
    for (int row = 0; row < Rows; row += step) {
#pragma unroll
      for (int column = 0; column < Columns; column += lanes) {
        da::copy_async<1>(stage + place_ + column * Pitch + row, from + column * at_.column_stride,
                          column < at_.columns_left);
      }
      from += row + step < at_.rows_left ? step * at_.row_stride : 0;
    }
  }

  __device__ void move_right() { at_.move_right(Columns); }

 private:
  __device__ static int own_row() { return int(threadIdx.x / lanes); }
  __device__ static int own_column() { return int(threadIdx.x % lanes); }

  window_cursor<T, Wide> at_;
  int place_;
};

}  // namespace examples

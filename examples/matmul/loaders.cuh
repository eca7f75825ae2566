// Asynchronous copies of a window that moves over a matrix, into shared memory, where its rows
// are `Pitch` elements apart. `Wide` promises that the matrix `has_wide_rows`.
#pragma once

#include "common/vectors.cuh"

namespace examples {

namespace da = devarray;

/// Copies `Rows` x `Columns`, with zeros past the matrix's edges. A thread keeps to one column.
template <class T, int Rows, int Columns, int Pitch, int Threads, bool Wide>
class window_loader {
  static constexpr int width = Wide ? 16 / sizeof(T) : 1;
  static constexpr int step = Threads * width / Columns;
  static_assert(step > 0 && Rows % step == 0);

 public:
  __device__ window_loader(da::strided_view<const T, 2> m, da::index_t top, da::index_t left)
      : row_stride_(m.strides()[0]), column_stride_(Wide ? 1 : m.strides()[1]) {
    const auto row = static_cast<int>(threadIdx.x / (Columns / width));
    const auto column = static_cast<int>(threadIdx.x % (Columns / width) * width);
    source_ = m.data() + ((top + row) * row_stride_ + (left + column) * column_stride_);
    place_ = row * Pitch + column;
    rows_left_ = static_cast<int>(m.shape(0) - top) - row;
    columns_left_ = static_cast<int>(m.shape(1) - left) - column;
  }

  __device__ void copy_to(T* stage) const {
    const int rows = columns_left_ > 0 ? rows_left_ : 0;
#pragma unroll
    for (int row = 0; row < Rows; row += step) {
      copy_async<width>(stage + place_ + row * Pitch, source_ + row * row_stride_, row < rows);
    }
  }

  __device__ void move_right() {
    source_ += Columns * column_stride_;
    columns_left_ -= Columns;
  }

  __device__ void move_down() {
    source_ += Rows * row_stride_;
    rows_left_ -= Rows;
  }

 private:
  da::index_t row_stride_;
  da::index_t column_stride_;
  const T* source_;
  int place_;
  int rows_left_;
  int columns_left_;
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
      : row_stride_(m.strides()[0]), column_stride_(Wide ? 1 : m.strides()[1]) {
    const auto row = static_cast<int>(threadIdx.x / lanes);
    const auto column = static_cast<int>(threadIdx.x % lanes);
    rows_left_ = static_cast<int>(m.shape(0) - top) - row;
    columns_left_ = static_cast<int>(m.shape(1) - left) - column;
    const da::index_t first = rows_left_ > 0 ? top + row : top;
    source_ = m.data() + (first * row_stride_ + (left + column) * column_stride_);
    place_ = column * Pitch + row;
  }

  __device__ void copy_to(T* stage) const {
    const T* from = source_;
#pragma unroll
    for (int row = 0; row < Rows; row += step) {
#pragma unroll
      for (int column = 0; column < Columns; column += lanes) {
        copy_async<1>(stage + place_ + column * Pitch + row, from + column * column_stride_,
                      column < columns_left_);
      }
      from += row + step < rows_left_ ? step * row_stride_ : 0;
    }
  }

  __device__ void move_right() {
    source_ += Columns * column_stride_;
    columns_left_ -= Columns;
  }

 private:
  da::index_t row_stride_;
  da::index_t column_stride_;
  const T* source_;
  int place_;
  int rows_left_;
  int columns_left_;
};

}  // namespace examples

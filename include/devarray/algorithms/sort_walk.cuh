// Moves a tile of lines between a matrix and the sorting network.
#pragma once

#include <devarray/algorithms/sort_network.cuh>
#include <devarray/core/arithmetic.cuh>
#include <devarray/core/shape.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Takes a block through its tile of a matrix, with neighbouring threads along the axis on which
/// the elements are closer. An element's number has some bits from its thread and the rest from the
/// turn, so all that follows from it is a sum of two parts, and the host works out the turns'.
template <class Item, class Step>
class sort_walk {
  using tile = sort_tile<Item>;

  struct spot {
    int line;
    int j;
    int slot;
    Step offset;
  };

 public:
  sort_walk(const Step& line_step, const Step& j_step, bool goes_across, int length_bits)
      : line_step_(line_step),
        j_step_(j_step),
        length_bits_(length_bits),
        line_bits_(std::countr_zero(unsigned{tile::size}) - length_bits),
        goes_across_(goes_across) {
    for (int k = 0; k < tile::run; ++k) turns_[k] = spot_of(k * sort_threads);
  }

  /// One thread's elements, by turn.
  template <class Place>
  struct share {
    [[nodiscard]] __device__ bool has(int k) const {
      return turns[k].line < lines && turns[k].j < length;
    }
    [[nodiscard]] __device__ Place place(int k) const { return first + turns[k].offset; }
    [[nodiscard]] __device__ int j(int k) const { return first_j + turns[k].j; }
    [[nodiscard]] __device__ Item& slot(int k) const {
      return tile::padded_slot(first_slot + turns[k].slot);
    }

    /// Calls `visit(element, slot)` for those that exist. If the last does, all do.
    template <class Visit>
    __device__ void for_each(const Visit& visit) const {
      if (has(tile::run - 1)) {
        DEVARRAY_UNROLL
        for (int k = 0; k < tile::run; ++k) visit(*place(k), slot(k));
      } else if (has(0)) {
        DEVARRAY_UNROLL
        for (int k = 0; k < tile::run - 1; ++k) {
          if (has(k)) visit(*place(k), slot(k));
        }
      }
    }

    const spot* turns;
    Place first;
    int first_j;
    int first_slot;
    int lines;
    int length;
  };

  /// This thread's, of the tile at `top, left` in a matrix that starts at `origin`.
  template <class Place>
  [[nodiscard]] __device__ share<Place> share_of(const Place& origin, const shape<2>& extents,
                                                 index_t top, int left) const {
    const spot own = spot_of(int(threadIdx.x));
    return {turns_,
            origin + (top * line_step_ + left * j_step_ + own.offset),
            left + own.j,
            own.slot,
            int(minimum_fn()(extents[0] - top, index_t{tile::size})) - own.line,
            int(extents[1]) - left - own.j};
  }

 private:
  [[nodiscard]] DEVARRAY_HOST_DEVICE spot spot_of(int n) const {
    const int line = goes_across_ ? n & ((1 << line_bits_) - 1) : n >> length_bits_;
    const int j = goes_across_ ? n >> line_bits_ : n & ((1 << length_bits_) - 1);
    return {line, j, tile::padded((line << length_bits_) + j), line * line_step_ + j * j_step_};
  }

  Step line_step_;
  Step j_step_;
  int length_bits_;
  int line_bits_;
  bool goes_across_;
  spot turns_[tile::run];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

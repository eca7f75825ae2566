#pragma once

#include <devarray/engine/operand.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Where the axes of a term that uses a promise lie among those of the promise's source.
class embedding {
 public:
  /// Each axis stays where it is.
  embedding() {
    for (int axis = 0; axis < max_rank; ++axis) to_[axis] = axis;
  }

  /// `use` must read each result exactly once, or once for each element of its row.
  embedding(const operand& use, const domain& user, const domain& source, unsigned reduced) {
    unsigned taken = 0;
    bool spans_rows = false;
    for (int axis = 0; axis < user.rank; ++axis) {
      to_[axis] = -1;
      if (user.extents[axis] == 1) continue;
      spans_rows |= use.strides[axis] == 0;
      index_t stride = 1;
      for (int own = 0; own < source.rank && to_[axis] < 0; ++own) {
        const bool is_reduced = (reduced >> own & 1U) != 0;
        const bool matches = use.strides[axis] == (is_reduced ? 0 : stride) &&
                             user.extents[axis] == source.extents[own];
        if (matches && (taken >> own & 1U) == 0) taken |= 1U << (to_[axis] = own);
        if (!is_reduced) stride *= source.extents[own];
      }
      is_valid_ &= to_[axis] >= 0;
    }
    for (int axis = user.rank; axis < max_rank; ++axis) to_[axis] = -1;
    for (int own = 0; own < source.rank; ++own) {
      const bool is_needed = source.extents[own] != 1 && (spans_rows || (reduced >> own & 1U) == 0);
      is_valid_ &= !is_needed || (taken >> own & 1U) != 0;
    }
    is_valid_ &= use.is_promised && use.origin == 0 && source.size() > 0;
    spans_rows_ = spans_rows;
  }

  [[nodiscard]] bool is_valid() const { return is_valid_; }
  [[nodiscard]] bool is_one_to_one() const { return is_valid_ && !spans_rows_; }

  /// The user's operand, on the source's axes.
  [[nodiscard]] operand operator()(const operand& own) const {
    operand moved = own;
    std::fill_n(moved.strides, max_rank, 0);
    for (int axis = 0; axis < max_rank; ++axis) {
      if (to_[axis] >= 0) moved.strides[to_[axis]] = own.strides[axis];
    }
    return moved;
  }

  template <std::size_t Count>
  [[nodiscard]] std::array<operand, Count> operator()(std::array<operand, Count> all) const {
    for (operand& each : all) each = (*this)(each);
    return all;
  }

 private:
  int to_[max_rank];
  bool is_valid_ = true;
  bool spans_rows_ = false;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#pragma once

#include <devarray/core/basics.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The addresses from `begin` up to, but not including, `end`.
struct byte_span {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool empty() const noexcept { return begin == end; }
  [[nodiscard]] bool overlaps(const byte_span& other) const noexcept {
    return begin < other.end && other.begin < end;
  }
  [[nodiscard]] bool covers(const byte_span& other) const noexcept {
    return begin <= other.begin && other.end <= end;
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

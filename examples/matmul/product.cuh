// What every matrix product here needs of its operands.
#pragma once

#include <cuda/cmath>

#include <devarray/devarray.cuh>

namespace examples {

namespace da = devarray;

template <class T>
using matrix = da::device_array<T, 2>;

/// The addresses of the lowest and the highest element.
template <class T>
std::pair<const T*, const T*> extent_in_memory(const matrix<T>& m) {
  std::pair<const T*, const T*> ends(m.data(), m.data());
  for (int k = 0; k < 2; ++k)
    (m.strides()[k] < 0 ? ends.first : ends.second) += (m.shape(k) - 1) * m.strides()[k];
  return ends;
}

/// Throws `shape_error` unless `c` can hold `a` times `b`, and lies apart from both. False if there
/// is nothing to multiply, and then `c` is set.
template <class T>
bool prepare_product(const matrix<T>& a, const matrix<T>& b, matrix<T>& c) {
  const auto refuse = [&](const char* reason) {
    throw da::shape_error("can't multiply " + to_text(a.shape()) + " by " + to_text(b.shape()) +
                          " into " + to_text(c.shape()) + reason);
  };
  if (a.shape(1) != b.shape(0) || c.shape() != da::shape(a.shape(0), b.shape(1))) refuse("");
  if (a.empty() || b.empty()) return c.assign(0), false;
  if (std::max({a.shape(0), a.shape(1), b.shape(1)}) > INT32_MAX / 2)
    refuse(": a side must be below 2^30");
  for (int k = 0; k < 2; ++k) {
    if (c.shape(k) > 1 && c.strides()[k] == 0) refuse(": the output is broadcast");
  }
  const auto [first, last] = extent_in_memory(c);
  for (const auto& [low, high] : {extent_in_memory(a), extent_in_memory(b)}) {
    if (low <= last && first <= high) refuse(": a product can't overwrite its input");
  }
  return true;
}

enum class tile_size : std::uint8_t { by_shape, small, large };

/// Large tiles reuse more, and small ones fill the chip better. The busiest multiprocessor decides,
/// with a small tile's work counted as a third dearer.
template <class Large, class Small>
bool prefers_large(const da::shape<2>& c, tile_size size) {
  if (size != tile_size::by_shape) return size == tile_size::large;
  const int multiprocessors = da::current_device().multiprocessors;
  const auto cost = [&]<class Block>(Block) {
    return cuda::ceil_div<da::index_t>(Block::tiles(c), multiprocessors) * Block::rows *
           Block::columns;
  };
  return 3 * cost(Large()) <= 4 * cost(Small());
}

}  // namespace examples

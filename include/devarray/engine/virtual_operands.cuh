// The operands that have no memory: positions, and what a kernel's own reductions give.
#pragma once

#include <devarray/engine/device_operand.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <positional T, std::signed_integral Offset, int Rank>
struct device_operand<T, Offset, Rank> {
  template <int Width, int Unroll>
  using fragment_type = results<index_t, Width, Unroll>;

  device_operand(const plan& /*in*/, const mapping& values, index_t /*width*/)
      : origin(values.origin), step(values) {}

  __device__ index_t at(const coordinates<Rank>& place, int i) const {
    return origin + step.to(place, i);
  }

  template <int W, int U>
  __device__ void load(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    const auto offsets = offsets_in(from, step);
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; ++k) to(k / W, k % W) = origin + offsets(k / W, k % W);
  }

  template <int W, int U>
  __device__ void load_whole(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    load(from, to);
  }

  /// As an output it has no memory, and each value knows its own place.
  template <int W, int U, class Value>
  __device__ void store(const patch<W, U, Rank>& to, const results<Value, W, U>& values) const {
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; ++k) {
      if (to.has(k / W, k % W)) values(k / W, k % W).commit();
    }
  }

  index_t origin;
  steps<Offset, Rank> step;
};

/// The kernel fills its fragment, so there is nothing to load.
template <class T, std::signed_integral Offset, int Rank>
struct device_operand<const reduction_result<T>, Offset, Rank> {
  template <int Width, int Unroll>
  using fragment_type = results<T, Width, Unroll>;

  device_operand(const plan& /*in*/, const mapping& /*elements*/, index_t /*width*/) {}

  __device__ void load(const auto&... /*arguments*/) const {}
  __device__ void load_whole(const auto&... /*arguments*/) const {}
};

template <class Operand>
inline constexpr bool is_reduction_result = false;
template <class T, class Offset, int Rank>
inline constexpr bool is_reduction_result<device_operand<const reduction_result<T>, Offset, Rank>> =
    true;

}  // namespace devarray::inline DEVARRAY_ABI::detail

// One operand as a kernel sees it, and the ways to move its share of a patch.
#pragma once

#include <devarray/core/number.cuh>
#include <devarray/engine/formula.cuh>
#include <devarray/engine/patch.cuh>
#include <devarray/kernel/pack.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
concept positional = std::same_as<std::remove_const_t<T>, position>;

/// Whether a kernel works its elements out from their positions, and what a formula is given.
template <class T>
struct element_kind : std::false_type {
  using loaded = T;
};
template <>
struct element_kind<position> : std::true_type {
  using loaded = index_t;
};
template <class Source>
struct element_kind<generated<Source>> : std::true_type {
  using loaded = typename Source::value_type;
};

template <class T>
inline constexpr bool is_counted = element_kind<std::remove_const_t<T>>::value;

template <class T>
using loaded_t = typename element_kind<std::remove_const_t<T>>::loaded;

template <class T>
inline constexpr bool is_in_memory = !is_counted<T>;
template <class T>
inline constexpr bool is_in_memory<reduction_result<T>> = false;

/// Bytes of memory in one element from each operand.
template <class... Ts>
inline constexpr std::size_t bytes_of = ((is_in_memory<Ts> ? sizeof(Ts) : 0) + ... + 0);

/// One operand's share of a patch.
template <class T, int Width, int Unroll>
struct fragment {
  __device__ T& operator()(int u, int i) { return packs[u].values[i]; }
  __device__ const T& operator()(int u, int i) const { return packs[u].values[i]; }

  pack<T, Width> packs[Unroll];
};

/// Values that needn't move together, and so needn't be aligned.
template <class T, int Width, int Unroll>
struct results {
  __device__ T& operator()(int u, int i) { return held.values[u * Width + i]; }
  __device__ const T& operator()(int u, int i) const { return held.values[u * Width + i]; }

  __device__ void fill(const T& value) {
    DEVARRAY_UNROLL
    for (int k = 0; k < Width * Unroll; ++k) held.values[k] = value;
  }

  uninitialised<T, Width * Unroll> held;
};

/// Of each element of a patch, or of the corner in place of one that doesn't exist.
template <int W, int U, int Rank, class Offset>
__device__ results<Offset, W, U> offsets_in(const patch<W, U, Rank>& over,
                                            const steps<Offset, Rank>& step) {
  const Offset first = step.to(over.corner);
  results<Offset, W, U> offsets;
  DEVARRAY_UNROLL
  for (int k = 0; k < W * U; ++k) {
    offsets(k / W, k % W) = first + (over.has(k / W, k % W) ? step.within(k / W, k % W) : 0);
  }
  return offsets;
}

/// How a pack lies in memory.
enum class packing : std::uint8_t {
  whole,     ///< It moves in one access.
  repeated,  ///< It is one element.
  scattered
};

/// For the plan's own packs, or else for packs that it has yet to form along `pack_axis`.
inline packing packing_of(const plan& in, const mapping& elements, index_t width,
                          int pack_axis = -1) {
  const index_t neighbour = pack_axis < 0 ? elements.neighbour : elements.strides[pack_axis];
  if (width == 1 || !elements.in_memory) return packing::whole;
  if (neighbour != 1) return neighbour == 0 ? packing::repeated : packing::scattered;
  index_t offsets = elements.leap;
  for (int axis = 0; axis < in.reduced.end(); ++axis) {
    if (in.extents[axis] > 1 && axis != pack_axis) offsets |= elements.strides[axis];
  }
  const bool aligned =
      ((offsets * elements.unit | elements.origin) & (width * elements.unit - 1)) == 0;
  return aligned ? packing::whole : packing::scattered;
}

inline bool move_in_packs(const plan& in, std::span<const mapping> operands, index_t width,
                          int pack_axis) {
  for (const mapping& each : operands) {
    if (packing_of(in, each, width, pack_axis) == packing::scattered) return false;
  }
  return true;
}

/// An operand as a kernel sees it. `T` is const for an input.
template <class T, std::signed_integral Offset, int Rank>
struct device_operand {
  template <int Width, int Unroll>
  using fragment_type = fragment<loaded_t<T>, Width, Unroll>;

  device_operand(const plan& in, const mapping& elements, index_t width)
      // NOLINTNEXTLINE(performance-no-int-to-ptr): plans hold addresses of any type.
      : data(reinterpret_cast<T*>(elements.origin)),
        step(elements),
        packs(packing_of(in, elements, width)) {}

  device_operand(const dense_run& run, const operand& aligned)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      : data(reinterpret_cast<T*>(aligned.origin)),
        step(run.element_steps<Offset, Rank>()),
        packs(packing::whole) {}

  __device__ loaded_t<T> at(const coordinates<Rank>& place, int i) const {
    return data[step.to(place, i)];
  }

  template <int W, int U>
  __device__ void load_whole(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    DEVARRAY_UNROLL
    for (int u = 0; u < U; ++u) {
      DEVARRAY_EXCUSE(race, !from.has(u, 0));  // It loads another thread's, and drops the result.
      to.packs[u] = *reinterpret_cast<const pack<loaded_t<T>, W>*>(find_pack(from, u));
    }
  }

  template <int W, int U>
  __device__ void load(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    if (W == 1 || (packs == packing::whole && from.has_whole_packs())) return load_whole(from, to);
    if (packs != packing::repeated) return load_scattered(from, to);
    DEVARRAY_UNROLL
    for (int u = 0; u < U; ++u) {
      const auto value = *find_pack(from, u);
      DEVARRAY_UNROLL
      for (int i = 0; i < W; ++i) to(u, i) = value;
    }
  }

  template <int W, int U>
  __device__ void load_scattered(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    // These bytes are an ordinary number in every floating type. A zero would take division's slow
    // path.
    memset(static_cast<void*>(&to), inexact<loaded_t<T>> ? 0x3f : 0, sizeof to);
    walk(from, [&](int u, int i, T& element) { to(u, i) = element; });
  }

  /// At offsets that another operand has worked out.
  template <int W, int U>
  __device__ void load_at(const results<Offset, W, U>& offsets, fragment_type<W, U>& to) const {
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; ++k) to(k / W, k % W) = data[offsets(k / W, k % W)];
  }

  template <int W, int U, class Value>
  __device__ void store(const patch<W, U, Rank>& to, const results<Value, W, U>& values) const {
    fragment<T, W, U> from;
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; ++k) from(k / W, k % W) = convert<T>(values(k / W, k % W));
    if (W > 1 && (packs != packing::whole || !to.has_whole_packs())) {
      return walk(to, [&](int u, int i, T& element) { element = from(u, i); });
    }
    T* const first = data + step.to(to.corner);
    DEVARRAY_UNROLL
    for (int u = 0; u < U; ++u) {
      if (to.has(u, 0)) *reinterpret_cast<pack<T, W>*>(first + step.within(u, 0)) = from.packs[u];
    }
  }

  template <class Value>
  __device__ void store_at(const coordinates<Rank>& place, int i, const Value& value) const {
    data[step.to(place, i)] = convert<T>(value);
  }

  /// Calls `visit(u, i, element)` for each that exists. Stepping a pointer takes the fewest
  /// instructions.
  template <int W, int U, class Visit>
  __device__ void walk(const patch<W, U, Rank>& over, const Visit& visit) const {
    T* first = data + step.to(over.corner);
    DEVARRAY_UNROLL
    for (int u = 0; u < U; ++u, first += step.leap) {
      T* element = first;
      DEVARRAY_UNROLL
      for (int i = 0; i < W; ++i, element += step.neighbour) {
        if (over.has(u, i)) visit(u, i, *element);
      }
    }
  }

  /// Pack `u`, or the first in place of one that doesn't exist.
  template <int W, int U>
  __device__ T* find_pack(const patch<W, U, Rank>& in, int u) const {
    return data + (step.to(in.corner) + (in.has(u, 0) ? step.within(u, 0) : 0));
  }

  T* data;
  steps<Offset, Rank> step;
  packing packs;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

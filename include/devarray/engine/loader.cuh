// Moves patches between memory and registers, for every schedule.
//
// In place of an element past the edge a thread loads one that exists, so that no branch comes
// between its loads. Every way of loading feeds the same arithmetic, so alignment changes no
// result.
#pragma once

#include <devarray/core/number.cuh>
#include <devarray/engine/formula.cuh>
#include <devarray/engine/patch.cuh>
#include <devarray/kernel/pack.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
concept positional = std::same_as<std::remove_const_t<T>, position>;

/// What a formula is given for an operand of type `T`.
template <class T>
using loaded_t = std::conditional_t<positional<T>, index_t, std::remove_const_t<T>>;

/// Bytes of memory in one element from each operand.
template <class... Ts>
inline constexpr std::size_t bytes_of = ((positional<Ts> ? 0 : sizeof(Ts)) + ... + 0);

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

  uninitialised<T, Width * Unroll> held;
};

/// How a pack lies in memory.
enum class packing : std::uint8_t {
  whole,     ///< It moves in one access.
  repeated,  ///< It is one element.
  scattered
};

inline packing packing_of(const plan& in, const mapping& elements, index_t width) {
  if (width == 1 || !elements.in_memory) return packing::whole;
  if (elements.neighbour == 0) return packing::repeated;
  index_t offsets = elements.leap;
  for (int axis = 0; axis < in.reduced.end(); ++axis) {
    if (in.extents[axis] > 1) offsets |= elements.strides[axis];
  }
  const bool aligned = offsets % width == 0 && elements.origin % (width * elements.unit) == 0;
  return elements.neighbour == 1 && aligned ? packing::whole : packing::scattered;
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

  __device__ loaded_t<T> at(const coordinates<Rank>& place, int i) const {
    return data[step.to(place, i)];
  }

  template <int W, int U>
  __device__ void load_whole(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    const Offset first = step.to(from.corner);
    DEVARRAY_UNROLL
    for (int u = 0; u < U; ++u) {
      to.packs[u] =
          *reinterpret_cast<const pack<loaded_t<T>, W>*>(data + offset(first, from, u, 0));
    }
  }

  template <int W, int U>
  __device__ void load(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    if (W == 1 || (packs == packing::whole && from.has_whole_packs())) return load_whole(from, to);
    const Offset first = step.to(from.corner);
    if (packs == packing::repeated) {
      DEVARRAY_UNROLL
      for (int u = 0; u < U; ++u) {
        const auto value = data[offset(first, from, u, 0)];
        DEVARRAY_UNROLL
        for (int i = 0; i < W; ++i) to(u, i) = value;
      }
    } else {
      DEVARRAY_UNROLL
      for (int k = 0; k < W * U; ++k) to(k / W, k % W) = data[offset(first, from, k / W, k % W)];
    }
  }

  template <int W, int U, class Value>
  __device__ void store(const patch<W, U, Rank>& to, const results<Value, W, U>& values) const {
    fragment<T, W, U> from;
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; ++k) from(k / W, k % W) = convert<T>(values(k / W, k % W));
    T* const first = data + step.to(to.corner);
    if (W == 1 || (packs == packing::whole && to.has_whole_packs())) {
      DEVARRAY_UNROLL
      for (int u = 0; u < U; ++u) {
        if (to.has(u, 0)) *reinterpret_cast<pack<T, W>*>(first + u * step.leap) = from.packs[u];
      }
    } else {
      DEVARRAY_UNROLL
      for (int k = 0; k < W * U; ++k) {
        if (to.has(k / W, k % W))
          first[k / W * step.leap + k % W * step.neighbour] = from(k / W, k % W);
      }
    }
  }

  /// Of an element, or of the corner in place of one that doesn't exist.
  template <int W, int U>
  __device__ Offset offset(Offset first, const patch<W, U, Rank>& in, int u, int i) const {
    const bool exists = in.has(u, i);
    return first + (exists ? u : 0) * step.leap + (exists ? i : 0) * step.neighbour;
  }

  T* data;
  steps<Offset, Rank> step;
  packing packs;
};

template <positional T, std::signed_integral Offset, int Rank>
struct device_operand<T, Offset, Rank> {
  template <int Width, int Unroll>
  using fragment_type = results<index_t, Width, Unroll>;
  static constexpr packing packs = packing::whole;

  device_operand(const plan& /*in*/, const mapping& values, index_t /*width*/)
      : origin(values.origin), step(values) {}

  __device__ index_t at(const coordinates<Rank>& place, int i) const {
    return origin + step.to(place, i);
  }

  template <int W, int U>
  __device__ void load(const patch<W, U, Rank>& from, fragment_type<W, U>& to) const {
    const Offset first = step.to(from.corner);
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; ++k) {
      const bool exists = from.has(k / W, k % W);
      to(k / W, k % W) = origin + (first + (exists ? k / W : 0) * step.leap +
                                   (exists ? k % W : 0) * step.neighbour);
    }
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

/// A formula's inputs, as a kernel sees them.
template <std::signed_integral Offset, int Rank, class... Inputs>
using device_inputs = bundle<device_operand<const Inputs, Offset, Rank>...>;

/// `sizeof...(Inputs)` of the plan's inputs, starting from number `first`.
template <class Offset, int Rank, class... Inputs, std::size_t... Is>
auto inputs_of([[maybe_unused]] const plan& from, [[maybe_unused]] index_t width,
               std::index_sequence<Is...> /*inputs*/, [[maybe_unused]] std::size_t first = 0) {
  return device_inputs<Offset, Rank, Inputs...>{{{from, from.input(first + Is), width}}...};
}

/// Issues all of a patch's loads before any is used.
template <int W, int U, int Rank, std::size_t... Is, class... Operands>
__device__ auto load(
    [[maybe_unused]] const numbered<std::index_sequence<Is...>, Operands...>& inputs,
    const patch<W, U, Rank>& from) {
  bundle<typename Operands::template fragment_type<W, U>...> loaded;
  if constexpr (sizeof...(Is) > 1 && W > 1) {
    if (((nth<Is>(inputs).packs == packing::whole) && ...) && from.has_whole_packs()) {
      (nth<Is>(inputs).load_whole(from, nth<Is>(loaded)), ...);
      return loaded;
    }
  }
  (nth<Is>(inputs).load(from, nth<Is>(loaded)), ...);
  return loaded;
}

/// The formula's value at each element of a patch.
template <class Formula, int W, int U, int Rank, std::size_t... Is, class... Fragments>
__device__ auto compute(
    const Formula& formula,
    [[maybe_unused]] const numbered<std::index_sequence<Is...>, Fragments...>& loaded,
    const patch<W, U, Rank>& at) {
  results<typename Formula::value_type, W, U> values;
  DEVARRAY_UNROLL
  for (int k = 0; k < W * U; ++k) {
    if (!Formula::is_pure && !at.has(k / W, k % W)) continue;
    using elements = bundle<std::remove_cvref_t<decltype(nth<Is>(loaded)(0, 0))>...>;
    values(k / W, k % W) = formula.template at<0>(elements{{nth<Is>(loaded)(k / W, k % W)}...});
  }
  return values;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

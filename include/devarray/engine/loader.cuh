// Moves patches between memory and registers, for every schedule.
//
// An element past the edge is given a harmless constant, or the value of one that exists, so that
// no branch comes between a thread's loads. Every way of loading feeds the same arithmetic, so
// alignment changes no result.
#pragma once

#include <devarray/engine/generated.cuh>
#include <devarray/engine/virtual_operands.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// What all of a kernel's inputs have in common, which spares a test for each.
enum class loading : std::uint8_t {
  whole,  ///< Every pack moves in one access.
  alike,  ///< They have the same strides, as shifted slices of one array do, so one offset serves
          ///< all.
  mixed
};

/// A formula's inputs, as a kernel sees them.
template <std::signed_integral Offset, int Rank, class... Inputs>
class device_inputs {
  using each = std::index_sequence_for<Inputs...>;

 public:
  /// Whether `loading::alike` is worth its code.
  static constexpr bool may_be_alike = sizeof...(Inputs) > 2 && (is_in_memory<Inputs> && ...);

  template <int W, int U>
  using fragments =
      bundle<typename device_operand<const Inputs, Offset, Rank>::template fragment_type<W, U>...>;

  device_inputs(const plan& work, std::span<const mapping> inputs, index_t width)
      : device_inputs(work, inputs.first(sizeof...(Inputs)), width, each()) {}

  device_inputs(const dense_run& run, std::span<const operand> inputs)
      : device_inputs(run, inputs, each()) {}

  /// Issues all of a patch's loads before any is used.
  template <int W, int U>
  __device__ fragments<W, U> load(const patch<W, U, Rank>& from) const {
    fragments<W, U> loaded;
    load(from, loaded, each());
    return loaded;
  }

  /// The same for inputs `Is` alone.
  template <int W, int U, std::size_t... Is>
  __device__ void load([[maybe_unused]] const patch<W, U, Rank>& from,
                       [[maybe_unused]] fragments<W, U>& to,
                       std::index_sequence<Is...> /*chosen*/) const {
    if constexpr (sizeof...(Is) > 1 && W > 1 && bytes_of<Inputs...> > 0) {
      if (how_ == loading::whole && from.has_whole_packs()) {
        return (nth<Is>(operands).load_whole(from, nth<Is>(to)), ...);
      }
      if constexpr (sizeof...(Is) > 2 && may_be_alike) {
        if (how_ == loading::alike) {
          const auto offsets = offsets_in(from, nth<0>(operands).step);
          return (nth<Is>(operands).load_at(offsets, nth<Is>(to)), ...);
        }
      }
    }
    (nth<Is>(operands).load(from, nth<Is>(to)), ...);
  }

  bundle<device_operand<const Inputs, Offset, Rank>...> operands;

 private:
  template <std::size_t... Is>
  device_inputs([[maybe_unused]] const plan& work, [[maybe_unused]] std::span<const mapping> inputs,
                [[maybe_unused]] index_t width, std::index_sequence<Is...> /*each*/)
      : operands{{{work, inputs[Is], width}}...} {
    if ((is_whole(nth<Is>(operands)) && ...)) return;
    how_ = (inputs[Is].steps_like(inputs[0]) && ...) ? loading::alike : loading::mixed;
  }

  template <std::size_t... Is>
  device_inputs([[maybe_unused]] const dense_run& run,
                [[maybe_unused]] std::span<const operand> inputs,
                std::index_sequence<Is...> /*each*/)
      : operands{{{run, inputs[Is]}}...} {}

  template <class T>
  static bool is_whole([[maybe_unused]] const device_operand<const T, Offset, Rank>& input) {
    if constexpr (is_in_memory<T>) return input.packs == packing::whole;
    return true;
  }

  loading how_ = loading::whole;
};

/// The formula's value at each element of a patch, where its operands are `loaded`'s `Is`.
template <class Formula, class Fragments, int W, int U, int Rank, std::size_t... Is>
__device__ auto compute(const Formula& formula, [[maybe_unused]] const Fragments& loaded,
                        const patch<W, U, Rank>& at, std::index_sequence<Is...> /*wires*/) {
  results<typename Formula::value_type, W, U> values;
  // An element that is skipped is still converted, and not every byte is a bool.
  if constexpr (!Formula::is_pure && std::same_as<typename Formula::value_type, bool>)
    values.fill(false);
  DEVARRAY_UNROLL
  for (int k = 0; k < W * U; ++k) {
    if (!Formula::is_pure && !at.has(k / W, k % W)) continue;
    using elements = bundle<std::remove_cvref_t<decltype(nth<Is>(loaded)(0, 0))>...>;
    values(k / W, k % W) = formula.template at<0>(elements{{nth<Is>(loaded)(k / W, k % W)}...});
  }
  return values;
}

template <class Formula, class Indices, class... Fragments, int W, int U, int Rank>
__device__ auto compute(const Formula& formula, const numbered<Indices, Fragments...>& loaded,
                        const patch<W, U, Rank>& at) {
  return compute(formula, loaded, at, Indices());
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

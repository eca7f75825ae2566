// What becomes of a reduction's results: a formula of them and of other operands, stored anywhere.
#pragma once

#include <devarray/engine/loader.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// In place of an element type, among an epilogue's inputs: the reduction's result.
struct reduction_result {};

template <std::signed_integral Offset, int Rank>
struct device_operand<const reduction_result, Offset, Rank> {
  template <int Width, int Unroll>
  using fragment_type = reduction_result;

  device_operand(const plan& /*in*/, const mapping& /*elements*/, index_t /*width*/) {}
};

/// Stores each result as it is.
template <class Result>
bound_formula<input_node<Result>, reduction_result> plain_epilogue() {
  return input_node<Result>();
}

template <int Rank, class Formula, class Out, class... Inputs>
struct device_epilogue {
  /// The epilogue's inputs are the plan's from number `first` on.
  device_epilogue(const plan& work, const Formula& f, std::size_t first)
      : formula(f), out(work, work.output(), 1), inputs(work, work.inputs().subspan(first), 1) {}

  /// For output `i` of the pack at `home`.
  template <class Result>
  __device__ void store(const coordinates<Rank>& home, int i, const Result& result) const {
    const auto value = [&]<class T>(const device_operand<const T, index_t, Rank>& input) {
      if constexpr (std::same_as<T, reduction_result>) {
        return result;
      } else {
        return input.at(home, i);
      }
    };
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      using values = bundle<decltype(value(nth<Is>(inputs.operands)))...>;
      out.data[out.step.to(home, i)] =
          convert<Out>(formula.template at<0>(values{{value(nth<Is>(inputs.operands))}...}));
    }(std::index_sequence_for<Inputs...>());
  }

  Formula formula;
  device_operand<Out, index_t, Rank> out;
  device_inputs<index_t, Rank, Inputs...> inputs;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

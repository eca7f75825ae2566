// What becomes of a reduction's results: a formula of them and of other operands, stored anywhere.
#pragma once

#include <devarray/engine/outputs.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Stores each result as it is.
template <class Result>
bound_formula<input_node<Result>, reduction_result<Result>> plain_epilogue() {
  return input_node<Result>();
}

template <int Rank, class Formula, class Out, class... Inputs>
struct device_epilogue {
  /// The epilogue's inputs are the plan's from number `first` on.
  device_epilogue(const plan& work, const Formula& f, std::size_t first)
      : formula(f), out(work, work.outputs(), 1), inputs(work, work.inputs().subspan(first), 1) {}

  /// For output `i` of the pack at `home`.
  template <class Result>
  __device__ void store(const coordinates<Rank>& home, int i, const Result& result) const {
    typename decltype(inputs)::template fragments<1, 1> values;
    for_each_member(inputs.operands, [&]<class Input>(auto n, [[maybe_unused]] const Input& input) {
      if constexpr (is_reduction_result<Input>) {
        nth<n.value>(values)(0, 0) = result;
      } else {
        nth<n.value>(values)(0, 0) = input.at(home, i);
      }
    });
    out.store_at(home, i, compute(formula, values, patch<1, 1, Rank>{home, 1})(0, 0));
  }

  Formula formula;
  device_output<Out, index_t, Rank> out;
  device_inputs<index_t, Rank, Inputs...> inputs;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

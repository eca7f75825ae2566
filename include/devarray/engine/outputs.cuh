// A kernel's outputs: one, or several that one pass fills together.
#pragma once

#include <devarray/engine/loader.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The value of a formula that has a result for each of several outputs.
template <class... Ts>
struct several {
  bundle<Ts...> parts;
};

struct several_fn {
  template <class... Ts>
  DEVARRAY_HOST_DEVICE several<Ts...> operator()(const Ts&... values) const {
    return {{{values}...}};
  }
};

/// The type whose size sets the width of a pack of `T`s.
template <class T>
struct widest : std::conditional<is_in_memory<T>, T, int> {};
template <class T, class... Rest>
struct widest<several<T, Rest...>> : std::conditional_t<(pack_width<T> > pack_width<T, Rest...>),
                                                        widest<several<Rest...>>, widest<T>> {};

template <class Out, std::signed_integral Offset, int Rank>
struct device_output : device_operand<Out, Offset, Rank> {
  device_output(const dense_run& run, const operand& out)
      : device_operand<Out, Offset, Rank>(run, out) {}
  device_output(const plan& work, std::span<const mapping> outputs, index_t width)
      : device_operand<Out, Offset, Rank>(work, outputs[0], width) {}
};

template <class... Outs, std::signed_integral Offset, int Rank>
struct device_output<several<Outs...>, Offset, Rank> {
  template <std::size_t... Is>
  device_output(const plan& work, std::span<const mapping> outputs, index_t width,
                std::index_sequence<Is...> /*each*/)
      : operands{{{work, outputs[Is], width}}...} {}
  device_output(const plan& work, std::span<const mapping> outputs, index_t width)
      : device_output(work, outputs, width, std::index_sequence_for<Outs...>()) {}

  template <int W, int U>
  __device__ void store(const patch<W, U, Rank>& to,
                        const results<several<Outs...>, W, U>& values) const {
    for_each_member(operands, [&]<class T>(auto n, const device_operand<T, Offset, Rank>& out) {
      results<T, W, U> part;
      DEVARRAY_UNROLL
      for (int k = 0; k < W * U; ++k) part(k / W, k % W) = nth<n.value>(values(k / W, k % W).parts);
      out.store(to, part);
    });
  }

  __device__ void store_at(const coordinates<Rank>& place, int i,
                           const several<Outs...>& value) const {
    for_each_member(operands, [&](auto n, const auto& out) {
      out.store_at(place, i, nth<n.value>(value.parts));
    });
  }

  bundle<device_operand<Outs, Offset, Rank>...> operands;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

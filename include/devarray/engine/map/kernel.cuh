// The elementwise kernel behind copies, fills and ufuncs, for operands that lie in the same order.
#pragma once

#include <devarray/core/number.cuh>
#include <devarray/engine/map/tuning.cuh>
#include <devarray/engine/plan.cuh>
#include <devarray/kernel/divisor.cuh>
#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/pack.cuh>
#include <devarray/runtime/raw_launch.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <int Rank>
using map_position = digits<unsigned, Rank>;

/// The index space, counted in packs along the fastest axis.
template <int Rank>
struct map_space {
  unsigned packs;
  unsigned tail;  ///< Elements after the last whole pack. Only a single axis can have any.
  mixed_radix<unsigned, Rank> axes;

  template <int Width>
  __device__ map_position<Rank> locate(unsigned index) const {
    map_position<Rank> position = axes.split(index);
    position.along[0] *= Width;
    return position;
  }
};

template <class T, int Rank>
struct map_array {
  T* data;
  int strides[Rank];

  __device__ T* at(const map_position<Rank>& position) const {
    int offset = 0;
#  pragma unroll
    for (int axis = 0; axis < Rank; ++axis) {
      offset += static_cast<int>(position.along[axis]) * strides[axis];
    }
    return data + offset;
  }

  template <int Width>
  __device__ auto load(const map_position<Rank>& position) const {
    using loaded = pack<std::remove_const_t<T>, Width>;
    if (Width > 1 && strides[0] != 0) return *reinterpret_cast<const loaded*>(at(position));
    loaded repeated;
    const auto value = *at(position);
#  pragma unroll
    for (int i = 0; i < Width; ++i) repeated.values[i] = value;
    return repeated;
  }
};

/// A thread's share of one input.
template <class T, int Width, int Unroll>
struct map_fragment {
  pack<T, Width> packs[Unroll];
};

/// Loads `Unroll` packs of each input, a block apart, and only then computes and stores them.
template <int Width, int Unroll, int Rank, class F, class Out, class... Inputs>
__device__ void map_packs(unsigned first, const map_space<Rank>& space, const F& f,
                          const map_array<Out, Rank>& out,
                          const map_array<const Inputs, Rank>&... inputs) {
  [&](map_fragment<Inputs, Width, Unroll>... fragments) {
    map_position<Rank> positions[Unroll];
#  pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      // Past the end a thread reloads its first pack, which keeps branches from between the loads.
      const unsigned index = first + u * map_tuning::block_size;
      positions[u] = space.template locate<Width>(index < space.packs ? index : first);
      ((fragments.packs[u] = inputs.template load<Width>(positions[u])), ...);
    }
#  pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      if (first + u * map_tuning::block_size >= space.packs) return;
      pack<Out, Width> results;
#  pragma unroll
      for (int i = 0; i < Width; ++i) {
        results.values[i] = convert<Out>(f(fragments.packs[u].values[i]...));
      }
      *reinterpret_cast<pack<Out, Width>*>(out.at(positions[u])) = results;
    }
  }(map_fragment<Inputs, Width, Unroll>()...);
}

template <int Width, int Rank, class F, class Out, class... Inputs>
__global__ void __launch_bounds__(map_tuning::block_size)
    map_kernel(map_space<Rank> space, F f, map_array<Out, Rank> out,
               map_array<const Inputs, Rank>... inputs) {
  constexpr int unroll = map_tuning::unroll<Width, Inputs...>;
  const unsigned first = blockIdx.x * (map_tuning::block_size * unroll) + threadIdx.x;
  await_previous_kernel();
  if (first < space.packs) map_packs<Width, unroll>(first, space, f, out, inputs...);

  if (Width > 1 && first < space.tail) {
    const map_position<Rank> position{{space.packs * Width + first}};
    *out.at(position) = convert<Out>(f(*inputs.at(position)...));
  }
}

template <class T, int Rank>
map_array<T, Rank> to_map_array(const map_operand& operand) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): plans hold addresses of any type.
  map_array<T, Rank> array{reinterpret_cast<T*>(operand.address), {}};
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    array.strides[axis] = static_cast<int>(operand.strides[axis]);
  }
  return array;
}

/// `plan` must fit 31 bits, have at most `Rank` axes, and allow packs of `Width`.
template <int Width, int Rank, class Out, class... Inputs, class F, std::size_t... Is>
void launch_map(const operation& op, const map_plan<sizeof...(Inputs) + 1>& plan, const F& f,
                std::index_sequence<Is...> /*inputs*/) {
  const auto size = static_cast<unsigned>(plan.size());
  map_space<Rank> space{size / Width, size % Width, {static_cast<int>(plan.rank), {}}};
  for (std::size_t axis = 0; axis + 1 < plan.rank && axis < Rank; ++axis) {
    space.axes.extents[axis] =
        divisor(static_cast<unsigned>(plan.extents[axis]) / (axis ? 1 : Width));
  }
  constexpr unsigned per_block = map_tuning::block_size * map_tuning::unroll<Width, Inputs...>;
  raw_launch(op, map_kernel<Width, Rank, F, Out, Inputs...>,
             {.grid = std::max(ceil_div(space.packs, per_block), 1U),
              .block = map_tuning::block_size,
              .mode = launch_mode::early_start},
             space, f, to_map_array<Out, Rank>(plan.operands[0]),
             to_map_array<const Inputs, Rank>(plan.operands[Is + 1])...);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

#pragma once

#include <devarray/kernel/thread.cuh>
#include <devarray/launch/launch.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <int... Axes, class F, class... Params>
__device__ void call_at(std::integer_sequence<int, Axes...> /*axes*/,
                        const indices<sizeof...(Axes)>& position, const F& f, Params&... values) {
  f(position[Axes]..., values...);
}

template <int N, class F, class... Params>
__global__ void for_each_kernel(shape<N> extents, F f, Params... values) {
  if constexpr (N == 0) {
    f(values...);
  } else {
    for (const indices<N> position : grid_stride(extents)) {
      call_at(std::make_integer_sequence<int, N>(), position, f, values...);
    }
  }
}

template <int Count, class First, class... Rest>
auto without_first(type_list<First, Rest...> all) {
  if constexpr (Count == 0) {
    return all;
  } else {
    return without_first<Count - 1>(type_list<Rest...>());
  }
}

template <int Count>
type_list<> without_first(type_list<> /*none*/) {
  static_assert(Count == 0, "for_each passes one index for each axis, ahead of the arguments");
  return {};
}

/// What a functor with a templated call operator is given.
template <class Arg>
auto default_parameter(Arg& argument) {
  if constexpr (inout_argument<std::remove_cv_t<Arg>>) {
    return default_parameter(argument.device);
  } else if constexpr (array<Arg>) {
    return strided_view<element_of<Arg>, Arg::rank()>();
  } else {
    return argument;
  }
}

template <int N, class F, class... Params, class... Args>
void launch_for_each(const shape<N>& extents, const F& f, type_list<Params...> /*params*/,
                     Args&... arguments) {
  const call_site where;  // No default argument can follow the variadic ones.
  checked_bytes(extents, 1, where);
  const auto kernel = for_each_kernel<N, F, Params...>;
  const int block = std::min(kernel_info(kernel, where).max_block_size, 256);
  const raw_config raw = grid_stride_config(current_context(where), extents.size(), block);
  const launch_config config{.grid = raw.grid, .block = N == 0 ? 1 : block, .where = where};
  checked_launch<2>(kernel, config, config, extents, f, arguments...);
}

}  // namespace detail

/// Calls `f(i, j, ..., arguments...)` on the device for every position in a shape of any size. The
/// arguments convert to `f`'s parameters as in `launch`. It doesn't wait.
template <detail::shape_like S, class F, class... Args>
void for_each(const S& extents, const F& f, Args&&... arguments) {
  detail::require_device_callable<F>();
  const auto parameters = [&] {
    if constexpr (detail::has_signature<F>) {
      return detail::without_first<detail::rank_of_shape<S>>(detail::parameter_list<F>());
    } else {
      return detail::type_list<decltype(detail::default_parameter(arguments))...>();
    }
  };
  detail::launch_for_each(detail::to_shape(extents), f, parameters(), arguments...);
}

template <int N, class F, class... Args>
void for_each(const detail::braced_shape<N>& extents, const F& f, Args&&... arguments) {
  devarray::for_each(detail::to_shape(extents), f, arguments...);
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

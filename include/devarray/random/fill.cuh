// Fills an array from one sequence. Element `i` is that sequence's `i`th draw, whatever the grid.
#pragma once

#include <devarray/expr/expression.cuh>
#include <devarray/random/sequence.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

// A distribution makes a pack of values from 128 bits.

template <real_float T>
struct uniform_distribution {
  using values = pack<T, sizeof(T) == 8 ? 2 : 4>;

  __device__ void operator()(random_sequence& source, values& drawn) const {
    for (T& value : drawn.values) value = source.uniform<T>();
  }
};

template <real_float T>
struct normal_distribution {
  static constexpr int count = sizeof(T) == 8 ? 2 : 4;
  using values = pack<T, count>;

  __device__ void operator()(random_sequence& source, values& drawn) const {
    for (int i = 0; i < count; i += 2) {
      const random_pair<T> pair = source.normal_pair<T>();
      drawn.values[i] = pair.first;
      drawn.values[i + 1] = pair.second;
    }
  }
};

template <integer T>
struct integer_distribution {
  using values = pack<T, sizeof(T) == 8 ? 1 : 2>;

  __device__ void operator()(random_sequence& source, values& drawn) const {
    for (T& value : drawn.values) value = draw_integer(source, low, count);
  }

  T low;
  std::uint64_t count;
};

/// The `step`th pack of a sequence.
template <class Distribution>
__device__ typename Distribution::values draw_pack(const Distribution& distribution,
                                                   const source_key& key, std::uint64_t step) {
  random_sequence source(key.seed, key.sequence, step);
  typename Distribution::values drawn;
  distribution(source, drawn);
  return drawn;
}

/// The same values, for a `generated` operand.
template <real_float T, class Distribution>
struct draws {
  using value_type = T;
  using group = typename Distribution::values;
  static constexpr int count = sizeof(group) / sizeof(T);

  __device__ static group make(const source_key& key, std::uint64_t step) {
    return draw_pack(Distribution(), key, step);
  }
};

template <real_float T, class Distribution, int N>
auto draw_expression(const shape<N>& extents, const source_key& key, const call_site& where) {
  checked_bytes(extents, sizeof(T), where);
  operand places = operand::counting(extents, c_strides(extents));
  places.key = key;
  return to_expression(single_term<generated<draws<T, Distribution>>>(places, extents, where));
}

/// More packs a thread lose a little on an H100, and gain a little on an H200.
inline constexpr int random_packs_per_thread = 4;
inline constexpr int random_block_size = 256;

template <class T, class Distribution>
__global__ void __launch_bounds__(random_block_size)
    random_kernel(T* out, index_t size, Distribution distribution, std::uint64_t seed,
                  std::uint64_t sequence) {
  using values = typename Distribution::values;
  constexpr int width = sizeof(values) / sizeof(T);
  const auto draw = [&](index_t step) {
    return draw_pack(distribution, {seed, sequence}, static_cast<std::uint64_t>(step));
  };
  constexpr index_t per_block = random_packs_per_thread * random_block_size;
  const index_t first = blockIdx.x * per_block + threadIdx.x;
  await_previous_kernel();

  // Philox is bound by arithmetic, so only the last block pays for testing its bounds.
  if (blockIdx.x + 1 < gridDim.x) {
#pragma unroll
    for (index_t k = 0; k < per_block; k += random_block_size)
      reinterpret_cast<values*>(out)[first + k] = draw(first + k);
    return;
  }
#pragma unroll 1
  for (index_t step = first; step * width < size; step += random_block_size) {
    const values drawn = draw(step);
    for (int i = 0; i < width; ++i) {
      if (step * width + i < size) out[step * width + i] = drawn.values[i];
    }
  }
}

template <class T, int N, class Distribution>
device_array<T, N> draw_array(const shape<N>& extents, const Distribution& distribution,
                              std::uint64_t seed, std::uint64_t sequence, const call_site& where) {
  constexpr index_t per_block = sizeof(typename Distribution::values) / sizeof(T) *
                                random_packs_per_thread * random_block_size;
  device_array<T, N> array(extents, where);
  if (array.empty()) return array;
  {
    operation op(where);
    raw_launch(op, random_kernel<T, Distribution>,
               {.grid = static_cast<unsigned>(ceil_div(array.size(), per_block)),
                .block = random_block_size,
                .mode = launch_mode::early_start},
               access::of(array).use(op, access_mode::write), array.size(), distribution, seed,
               sequence);
  }
  return array;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

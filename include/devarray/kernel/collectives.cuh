// Reductions and scans over a warp or a block of any shape. Every thread of it must make the call,
// and every one gets a result. Values combine in the order of the threads, x first, so an operation
// must be associative but needn't commute.
#pragma once

#include <devarray/core/arithmetic.cuh>
#include <devarray/kernel/shared.cuh>
#include <devarray/kernel/thread.cuh>
#include <devarray/kernel/words.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class Op, class T>
concept combines = requires(const Op& op, const T& value) {
  { op(value, value) } -> std::convertible_to<T>;
};

inline constexpr unsigned most_warps = 32;

/// The caller's warp. If all of the block's are `Whole`, that spares each step a comparison.
template <bool Whole>
class warp_lanes {
 public:
  template <element T>
  __device__ T from(unsigned source, const T& value) const {
    return shuffled(value, [&](unsigned word) { return __shfl_sync(mask(), word, int(source)); });
  }

  /// Only lane 0's result is right.
  template <element T, combines<T> Op>
  __device__ T reduce(T value, const Op& op) const {
    DEVARRAY_UNROLL
    for (unsigned distance = 1; distance < warp_size; distance *= 2) {
      if constexpr (Whole) {
        value = op(value, shuffled(value, [&](unsigned word) {
                     return __shfl_down_sync(~0U, word, distance);
                   }));
      } else {
        const bool has_later = lane() + distance < count();
        const T later = from(has_later ? lane() + distance : lane(), value);
        if (has_later) value = op(value, later);
      }
    }
    return value;
  }

  template <element T, combines<T> Op>
  __device__ T scan(T value, const Op& op) const {
    DEVARRAY_UNROLL
    for (unsigned distance = 1; distance < warp_size; distance *= 2) {
      const T earlier =
          shuffled(value, [&](unsigned word) { return __shfl_up_sync(mask(), word, distance); });
      if (lane() >= distance) value = op(earlier, value);
    }
    return value;
  }

 private:
  __device__ static unsigned lane() { return block_thread_rank() % warp_size; }
  __device__ static unsigned mask() { return ~0U >> (warp_size - count()); }

  __device__ static unsigned count() {
    const unsigned from_here = block_threads() - (block_thread_rank() - lane());
    return Whole || from_here > warp_size ? warp_size : from_here;
  }
};

/// Calls `use` with the caller's `warp_lanes`. The whole block takes one branch, since a branch
/// that might split a warp would put each shuffle on the compiler's slow path.
template <class Use>
__device__ auto in_own_warp(const Use& use) {
  return block_threads() % warp_size == 0 ? use(warp_lanes<true>()) : use(warp_lanes<false>());
}

/// A value from each warp, and one for the whole block. A kernel's calls on one type share it.
template <element T>
class warp_totals {
 public:
  static constexpr unsigned block = most_warps;

  __device__ static void post(unsigned slot, const T& value) {
    store_words(value, [&](int k, unsigned word) { words()[slot * words_in<T> + k] = word; });
  }

  __device__ static T read(unsigned slot) {
    return load_words<T>([&](int k) { return words()[slot * words_in<T> + k]; });
  }

  /// Combines the first `count`, which is at least one.
  template <combines<T> Op>
  __device__ static T fold(unsigned count, const Op& op) {
    constexpr unsigned together = words_in<T> <= 2 ? 8 : 1;  // Their loads overlap.
    T total = read(0);
    DEVARRAY_ROLLED
    for (unsigned first = 1; first < count; first += together) {
      DEVARRAY_UNROLL
      for (unsigned k = 0; k < together; ++k) {
        if (first + k < count) total = op(total, read(first + k));
      }
    }
    return total;
  }

 private:
  __device__ static unsigned* words() {
    __shared__ shared_array<unsigned, (block + 1) * words_in<T>> all;
    return all.data();
  }
};

/// Halves add up as floats.
template <number T>
__device__ auto summand(T value) {
  return computed_as<arithmetic_t<T>>(value);
}

}  // namespace detail

template <detail::element T, detail::combines<T> Op>
__device__ T warp_reduce(const T& value, const Op& op) {
  return detail::in_own_warp(
      [&](const auto& warp) { return warp.from(0, warp.reduce(value, op)); });
}

/// Inclusive: a thread gets the combination of its own value and those before it.
template <detail::element T, detail::combines<T> Op>
__device__ T warp_scan(const T& value, const Op& op) {
  return detail::in_own_warp([&](const auto& warp) { return warp.scan(value, op); });
}

/// It is a barrier, as are the other `block_` functions, and one call may follow another at once.
template <detail::element T, detail::combines<T> Op>
__device__ T block_reduce(const T& value, const Op& op) {
  using detail::warp_size;
  using totals = detail::warp_totals<T>;
  const unsigned rank = detail::block_thread_rank();

  const T own = detail::in_own_warp([&](const auto& warp) { return warp.reduce(value, op); });
  if (rank % warp_size == 0) totals::post(rank / warp_size, own);
  __syncthreads();
  const unsigned warps = (detail::block_threads() + warp_size - 1) / warp_size;
  if (rank == 0) totals::post(totals::block, totals::fold(warps, op));
  __syncthreads();
  return totals::read(totals::block);
}

template <detail::element T, detail::combines<T> Op>
__device__ T block_scan(const T& value, const Op& op) {
  using detail::warp_size;
  using totals = detail::warp_totals<T>;
  const unsigned rank = detail::block_thread_rank();

  T result = warp_scan(value, op);
  if (rank % warp_size == warp_size - 1) totals::post(rank / warp_size, result);
  __syncthreads();
  if (rank >= warp_size) result = op(totals::fold(rank / warp_size, op), result);
  __syncthreads();
  return result;
}

// Sums have the type of `value + value`, so bools are counted. A NaN wins a minimum or a maximum.

template <detail::number T>
__device__ detail::arithmetic_t<T> warp_sum(T value) {
  return detail::convert<detail::arithmetic_t<T>>(
      warp_reduce(detail::summand(value), detail::add_fn()));
}

template <detail::number T>
__device__ detail::arithmetic_t<T> warp_scan(T value) {
  return detail::convert<detail::arithmetic_t<T>>(
      warp_scan(detail::summand(value), detail::add_fn()));
}

template <detail::real_number T>
__device__ T warp_min(T value) {
  return warp_reduce(value, detail::minimum_fn());
}

template <detail::real_number T>
__device__ T warp_max(T value) {
  return warp_reduce(value, detail::maximum_fn());
}

template <detail::number T>
__device__ detail::arithmetic_t<T> block_sum(T value) {
  return detail::convert<detail::arithmetic_t<T>>(
      block_reduce(detail::summand(value), detail::add_fn()));
}

template <detail::number T>
__device__ detail::arithmetic_t<T> block_scan(T value) {
  return detail::convert<detail::arithmetic_t<T>>(
      block_scan(detail::summand(value), detail::add_fn()));
}

template <detail::real_number T>
__device__ T block_min(T value) {
  return block_reduce(value, detail::minimum_fn());
}

template <detail::real_number T>
__device__ T block_max(T value) {
  return block_reduce(value, detail::maximum_fn());
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

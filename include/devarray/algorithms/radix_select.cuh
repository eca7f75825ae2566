// Finds the elements of two ranks in each long line, with no sort. Each pass counts the next digit
// of the keys that match a target so far, and the counts say which digit the target has.
#pragma once

#include <devarray/algorithms/lines.cuh>
#include <devarray/algorithms/sort_key.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int select_threads = 256;
inline constexpr int digit_bits = 11;  // Three passes for a float.
inline constexpr int digit_values = 1 << digit_bits;

/// The key of some rank, as far as it is known.
template <std::unsigned_integral Key>
struct select_target {
  Key prefix;
  index_t rank;  ///< Among the keys that have the prefix.
};

/// A pass looks at the bits from `shift` up to those that are `known`.
template <std::unsigned_integral Key>
struct select_pass {
  Key known;
  int shift;
};

/// `counts` has axes (line, target, digit). Two targets with one prefix share the first's.
template <class T, class Key = typename sort_keys<T>::key>
__global__ void __launch_bounds__(select_threads)
    count_digits_kernel(strided_view<const T, 2> in, sort_keys<T> key_of, index_t parts,
                        select_pass<Key> pass, view<const select_target<Key>, 2> targets,
                        view<index_t, 3> counts) {
  constexpr int together = 8;
  __shared__ shared_array<unsigned, 2 * digit_values> own;
  for (index_t n = blockIdx.x; n < in.shape(0) * parts; n += gridDim.x) {
    const index_t line = n / parts;
    const Key first = targets(line, 0).prefix;
    const Key second = targets(line, 1).prefix;
    const auto count = [&](T value) {
      const Key key = key_of(value);
      const Key prefix = key & pass.known;
      if (prefix != first && prefix != second) return;
      atomic_add(own[(prefix == first ? 0 : digit_values) + int((key ^ prefix) >> pass.shift)], 1);
    };
    for (int k = int(threadIdx.x); k < own.size(); k += select_threads) own[k] = 0;
    __syncthreads();

    const auto values = in.row(line);
    const index_t step = parts * select_threads;
    index_t j = n % parts * select_threads + threadIdx.x;
    for (; j + (together - 1) * step < values.size(); j += together * step) {
      T loaded[together];
      DEVARRAY_UNROLL
      for (int k = 0; k < together; ++k) loaded[k] = values[j + k * step];
      DEVARRAY_UNROLL
      for (int k = 0; k < together; ++k) count(loaded[k]);
    }
    for (; j < values.size(); j += step) count(values[j]);

    __syncthreads();
    for (int k = int(threadIdx.x); k < own.size(); k += select_threads) {
      if (own[k] != 0) atomic_add(counts.row(line).flat(k), own[k]);
    }
  }
}

template <std::unsigned_integral Key>
__global__ void __launch_bounds__(select_threads)
    choose_digit_kernel(view<const index_t, 3> counts, int shift,
                        view<select_target<Key>, 2> targets) {
  constexpr int run = digit_values / select_threads;
  for (index_t line = blockIdx.x; line < targets.shape(0); line += gridDim.x) {
    const select_target<Key> before[] = {targets(line, 0), targets(line, 1)};
    for (int which = 0; which < 2; ++which) {
      const auto bins = counts.row(line).row(before[which].prefix == before[0].prefix ? 0 : 1);
      int digit = int(threadIdx.x) * run;
      index_t in_run = 0;
      for (int k = 0; k < run; ++k) in_run += bins[digit + k];
      index_t rank = before[which].rank - (block_scan(in_run) - in_run);
      if (rank < 0 || rank >= in_run) continue;
      while (rank >= bins[digit]) rank -= bins[digit++];
      targets(line, which) = {Key(before[which].prefix | Key(digit) << shift), rank};
    }
  }
}

/// Fills in the prefixes of `targets`, which has two for each line.
template <class T, class Key = typename sort_keys<T>::key>
void radix_select(const lines<const T>& in, lines<select_target<Key>>& targets,
                  const call_site& where) {
  const auto [count, length] = in.shape();
  // Enough blocks for the chip, each with work that outweighs its bins, and too little to wrap
  // them.
  const index_t wanted = 8 * index_t{current_context(where).limits.multiprocessors};
  const index_t parts =
      std::clamp(ceil_div(wanted, count), (length >> 31) + 1, length / (4 * digit_values) + 1);
  device_array<index_t, 3> counts({count, 2, digit_values}, where);
  for (select_pass<Key> pass{0, 8 * sizeof(T)}; pass.shift > 0;
       pass.known = ~Key{0} << pass.shift) {
    pass.shift = std::max(pass.shift - digit_bits, 0);
    counts.assign(0, where);
    launch(count_digits_kernel<T>, block_for_each(count * parts, select_threads, where), in,
           sort_keys<T>(false), parts, pass, targets, counts);
    launch(choose_digit_kernel<Key>, block_for_each(count, select_threads, where), counts,
           pass.shift, targets);
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

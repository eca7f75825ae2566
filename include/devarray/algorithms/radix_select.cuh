// Finds the elements of two ranks in each long line, with no sort. Each pass counts the next digit
// of the keys that match a target so far, and the counts say which digit the target has.
// A warp keeps the keys that match once they are few, so most lines are read only twice.
#pragma once

#include <devarray/algorithms/lines.cuh>
#include <devarray/algorithms/sort_key.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int select_threads = 256;
inline constexpr int select_warps = select_threads / warp_size;
inline constexpr int select_run = 8;     // A thread's loads in flight.
inline constexpr int kept_fraction = 4;  // There is room for one key in so many.
inline constexpr int digit_bits = 11;    // Three passes for a float.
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
  bool follows_first;
};

/// Calls `visit(is_inside, element)` for a block's part of a line, and `pause()` after each run. A
/// warp's threads keep in step.
template <class In, std::invocable<bool, typename In::value_type> Visit, std::invocable Pause>
__device__ void scan_part(const In& in, index_t line, index_t part, index_t parts,
                          const Visit& visit, const Pause& pause) {
  constexpr int turn = select_run * select_threads;
  const auto step = select_threads * in.step(1);
  for (index_t j = part * turn; j < in.shape()[1]; j += parts * turn) {
    const int left = int(minimum_fn()(in.shape()[1] - j, index_t{turn})) - int(threadIdx.x);
    const auto has = [&](int k) { return k * select_threads < left; };
    const auto first = line * in.step(0) + (j + threadIdx.x) * in.step(1);
    in.template read<select_run>(
        has, [&](int k) { return first + k * step; },
        [&](int k, typename In::value_type value) { visit(has(k), value); });
    pause();
  }
}

/// Calls `count(bins)` on zeroed bins in shared memory, and adds them to `totals`.
template <int Bins, class Count>
__device__ void count_in_block(view<index_t, 2> totals, const Count& count) {
  __shared__ shared_array<unsigned, Bins> own;
  for (int k = int(threadIdx.x); k < Bins; k += select_threads) own[k] = 0;
  __syncthreads();
  count(own);
  __syncthreads();
  for (int k = int(threadIdx.x); k < Bins; k += select_threads) {
    if (own[k] != 0) atomic_add(totals.flat(k), own[k]);
  }
}

/// `counts` has axes (line, target, digit). Two targets with one prefix share the first's.
template <class In, class T = typename In::value_type>
__global__ void __launch_bounds__(select_threads)
    count_first_digits_kernel(In in, index_t parts, int shift, view<index_t, 3> counts,
                              view<index_t> nans) {
  for (index_t n = blockIdx.x; n < in.shape()[0] * parts; n += gridDim.x) {
    const index_t line = n / parts;
    int own_nans = 0;
    count_in_block<digit_values>(counts.row(line), [&](auto& bins) {
      scan_part(
          in, line, n % parts, parts,
          [&](bool is_inside, T value) {
            own_nans += isnan_maths_fn()(value) ? 1 : 0;
            if (is_inside) atomic_add(bins[int(sort_key_fn()(value) >> shift)], 1);
          },
          [] {});
    });
    own_nans = warp_sum(own_nans);
    if (own_nans > 0 && threadIdx.x % warp_size == 0) atomic_add(nans[line], own_nans);
  }
}

/// `kept` has a row for each warp's matching keys, and `matches` says how many it last found. If
/// they fit, they stand for its elements in the later passes.
template <class In, class Key, class T = typename In::value_type>
__global__ void __launch_bounds__(select_threads)
    count_next_digits_kernel(In in, index_t parts, select_pass<Key> pass,
                             view<const select_target<Key>, 2> targets, view<Key, 2> kept,
                             view<int> matches, view<index_t, 3> counts) {
  // A run's matches are packed together, so that the work on them keeps a warp's lanes busy.
  __shared__ shared_array<Key, select_warps, select_run * warp_size> queues;
  Key* const queue = &queues(threadIdx.x / warp_size, 0);
  const int lane = int(threadIdx.x % warp_size);
  const int room = int(kept.shape(1));
  for (index_t n = blockIdx.x; n < in.shape()[0] * parts; n += gridDim.x) {
    const index_t line = n / parts;
    const index_t warp = n * select_warps + threadIdx.x / warp_size;
    const Key first = targets(line, 0).prefix;
    const Key second = targets(line, 1).prefix;
    const view<Key> own = kept.row(warp);
    const int before = pass.follows_first ? room + 1 : matches[warp];
    count_in_block<2 * digit_values>(counts.row(line), [&](auto& bins) {
      const auto is_match = [&](Key key) {
        return (key & pass.known) == first || (key & pass.known) == second;
      };
      const auto count = [&](Key key) {
        const auto digit = int((key & ~pass.known) >> pass.shift);
        atomic_add(bins[((key & pass.known) == first ? 0 : digit_values) + digit], 1);
      };
      if (before <= room) {
        DEVARRAY_UNROLL_BY(select_run)
        for (int k = lane; k < before; k += warp_size) {
          if (const Key key = own[k]; is_match(key)) count(key);
        }
        return;
      }
      int found = 0;
      int queued = 0;
      const auto enqueue = [&](bool is_inside, T value) {
        const Key key = sort_key_fn()(value);
        const bool is_wanted = is_inside && is_match(key);
        const unsigned lanes = __ballot_sync(~0U, is_wanted);
        if (is_wanted) queue[queued + __popc(lanes & ((1U << lane) - 1))] = key;
        queued += __popc(lanes);
      };
      scan_part(in, line, n % parts, parts, enqueue, [&] {
        __syncwarp();
        DEVARRAY_ROLLED
        for (int k = lane; k < queued; k += warp_size) {
          count(queue[k]);
          if (found + k < room) own[found + k] = queue[k];
        }
        __syncwarp();
        found += queued;
        queued = 0;
      });
      if (lane == 0) matches[warp] = found;
    });
  }
}

/// It leaves the counts zeroed.
template <std::unsigned_integral Key>
__global__ void __launch_bounds__(select_threads)
    choose_digit_kernel(view<index_t, 3> counts, int shift, view<select_target<Key>, 2> targets) {
  constexpr int run = digit_values / select_threads;
  const int first = int(threadIdx.x) * run;
  pack<index_t, run> zeros;
  for (index_t& bin : zeros.values) bin = 0;
  for (index_t line = blockIdx.x; line < targets.shape(0); line += gridDim.x) {
    const select_target<Key> before[] = {targets(line, 0), targets(line, 1)};
    const int rows = before[0].prefix == before[1].prefix ? 1 : 2;
    for (int row = 0; row < rows; ++row) {
      const auto bins = load_pack<run>(&counts(line, row, first));
      store_pack(&counts(line, row, first), zeros);
      index_t in_run = 0;
      DEVARRAY_UNROLL
      for (int k = 0; k < run; ++k) in_run += bins[k];
      const index_t earlier = block_scan(in_run) - in_run;
      DEVARRAY_UNROLL
      for (int which = 0; which < 2; ++which) {
        if (rows == 2 && which != row) continue;
        index_t rank = before[which].rank - earlier;
        DEVARRAY_UNROLL
        for (int k = 0; k < run; rank -= bins[k++]) {
          if (rank >= 0 && rank < bins[k])
            targets(line, which) = {Key(before[which].prefix | Key(first + k) << shift), rank};
        }
      }
    }
  }
}

/// Gives two targets for each line, with their whole keys. It adds each line's NaNs to `nans`,
/// and then `aim(targets)` sets their ranks.
template <feeding Feed, class Aim, class T = typename Feed::value_type,
          class Key = typename sort_keys<T>::key>
lines<select_target<Key>> radix_select(const Feed& in, device_array<index_t>& nans, const Aim& aim,
                                       const call_site& where) {
  using view_type = typename Feed::view_type;
  const auto [count, length] = in.shape();
  // Enough blocks for the chip, each with work that outweighs its bins, and too little to wrap
  // them.
  const index_t wanted = 8 * index_t{current_context(where).limits.multiprocessors};
  const index_t parts =
      std::clamp(ceil_div(wanted, count), (length >> 31) + 1, length / (4 * digit_values) + 1);
  const launch_config each_part = block_for_each(count * parts, select_threads, where);
  const launch_config each_line = block_for_each(count, select_threads, where);

  lines<select_target<Key>> targets({count, 2}, where);
  auto counts = zeros<index_t>({count, 2, digit_values}, where);
  int shift = std::max(int{8 * sizeof(T)} - digit_bits, 0);
  launch(count_first_digits_kernel<view_type>, each_part, in, parts, shift, counts, nans);
  aim(targets);
  launch(choose_digit_kernel<Key>, each_line, counts, shift, targets);

  const index_t room = shift > digit_bits ? length / (parts * select_warps * kept_fraction) : 0;
  lines<Key> kept({count * parts * select_warps, room}, where);
  device_array<int> matches(kept.shape(0), where);
  for (bool follows_first = true; shift > 0; follows_first = false) {
    const Key known = ~Key{0} << shift;
    shift = std::max(shift - digit_bits, 0);
    launch(count_next_digits_kernel<view_type, Key>, each_part, in, parts,
           select_pass<Key>{known, shift, follows_first}, targets, kept, matches, counts);
    launch(choose_digit_kernel<Key>, each_line, counts, shift, targets);
  }
  return targets;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

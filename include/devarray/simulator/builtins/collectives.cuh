// Barriers, warp shuffles and votes, under CUDA's names.
#pragma once

#include <devarray/simulator/builtins/control.cuh>

#include <unwind.h>

#include <bit>
#include <concepts>
#include <functional>

namespace devarray::simulator {

template <class T>
concept fits_a_register = std::copy_constructible<T> && sizeof(T) <= sizeof(std::uint64_t);

/// Reading the built-in variables is no access to the scheduler.
inline int lane() {
  return static_cast<int>(((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) %
                          warpSize);
}

inline warp_result vote(unsigned mask, bool yes) {
  return running_block()->exchange({.mask = mask, .vote = yes});
}

template <std::copy_constructible T>
T from_lane(unsigned mask, T value, int source) {
  T received = value;
  running_block()->exchange({mask, false, &value, sizeof(T), source, &received});
  return received;
}

/// `source` is a place in this lane's group of `width`. From outside the group, a lane gets its own
/// value.
template <fits_a_register T>
T shuffle(unsigned mask, T value, int width, long long source) {
  const int own = lane();
  return from_lane(mask, value,
                   source >= 0 && source < width ? own - own % width + int(source) : own);
}

/// The values of the lanes that take part, in their order.
template <std::copy_constructible T>
class gathered {
 public:
  gathered(unsigned mask, T value)
      : lanes_(running_block()
                   ->exchange({mask, false, &value, sizeof(T), warp_call::every_lane, bytes_})
                   .lanes) {}

  [[nodiscard]] unsigned lanes() const { return lanes_; }
  const T& operator[](int lane) const { return reinterpret_cast<const T*>(bytes_)[lane]; }

  /// Combines the values of those lanes that are in `among`, which must have one.
  template <std::invocable<const T&, const T&> Combine>
  T fold(Combine combine, unsigned among = ~0U) const {
    unsigned rest = lanes_ & among;
    T result = (*this)[std::countr_zero(rest)];
    while ((rest &= rest - 1) != 0) result = combine(result, (*this)[std::countr_zero(rest)]);
    return result;
  }

 private:
  alignas(T) std::byte bytes_[warpSize * sizeof(T)];
  unsigned lanes_;
};

template <fits_a_register T>
unsigned matching(unsigned mask, T value) {
  const gathered<T> all(mask, value);
  unsigned equal = 0;
  for (int other = 0; other < warpSize; ++other) {
    if (std::memcmp(&all[other], &value, sizeof(T)) == 0) equal |= 1U << other;
  }
  return equal & all.lanes();
}

template <class T, std::invocable<T, T> Combine>
T reduce_in_warp(unsigned mask, T value, Combine combine) {
  require_architecture(80, "__reduce_add_sync and its kin");
  return gathered<T>(mask, value).fold(combine);
}

/// Lanes never run in step here. Those count as converged that arrive through the same calls before
/// any of them can go on.
[[gnu::noinline]] inline unsigned converged_lanes(const std::source_location& where) {
  const running_block block;
  std::uint64_t path = where.line() * 1000003ULL + where.column();
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* digest) {
        auto& so_far = *static_cast<std::uint64_t*>(digest);
        so_far = (so_far ^ _Unwind_GetIP(frame)) * 0x100000001b3;
        return _URC_NO_REASON;
      },
      &path);
  return block->converge(path, where.line());
}

}  // namespace devarray::simulator

inline int __syncthreads_count(int predicate,
                               std::source_location where = std::source_location::current()) {
  return devarray::simulator::running_block()->barrier(predicate != 0, where);
}

inline void __syncthreads(std::source_location where = std::source_location::current()) {
  __syncthreads_count(0, where);
}

inline int __syncthreads_or(int predicate,
                            std::source_location where = std::source_location::current()) {
  return __syncthreads_count(predicate, where) != 0 ? 1 : 0;
}

inline int __syncthreads_and(int predicate,
                             std::source_location where = std::source_location::current()) {
  return __syncthreads_count(predicate == 0 ? 1 : 0, where) == 0 ? 1 : 0;
}

inline void __syncwarp(unsigned mask = ~0U) { devarray::simulator::vote(mask, false); }

inline unsigned __activemask(std::source_location where = std::source_location::current()) {
  return devarray::simulator::converged_lanes(where);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return devarray::simulator::vote(mask, predicate != 0).votes;
}

inline int __any_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0 ? 1 : 0;
}

inline int __all_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate == 0 ? 1 : 0) == 0 ? 1 : 0;
}

inline int __uni_sync(unsigned mask, int predicate) {
  const auto [lanes, votes] = devarray::simulator::vote(mask, predicate != 0);
  return votes == 0 || votes == lanes ? 1 : 0;
}

template <devarray::simulator::fits_a_register T>
unsigned __match_any_sync(unsigned mask, T value) {
  devarray::simulator::require_architecture(70, "__match_any_sync and __match_all_sync");
  return devarray::simulator::matching(mask, value);
}

template <devarray::simulator::fits_a_register T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match) {
  const unsigned equal = __match_any_sync(mask, value);
  *all_match = equal == devarray::simulator::vote(mask, false).lanes ? 1 : 0;
  return *all_match != 0 ? mask : 0;
}

template <devarray::simulator::fits_a_register T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return devarray::simulator::shuffle(mask, value, width, source & (width - 1));
}

template <devarray::simulator::fits_a_register T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return devarray::simulator::shuffle(mask, value, width,
                                      devarray::simulator::lane() % width - 0LL - delta);
}

template <devarray::simulator::fits_a_register T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return devarray::simulator::shuffle(mask, value, width,
                                      devarray::simulator::lane() % width + 0LL + delta);
}

template <devarray::simulator::fits_a_register T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  // Unlike the others, it may read from an earlier group.
  const int own = devarray::simulator::lane();
  return devarray::simulator::shuffle(mask, value, warpSize,
                                      (own ^ bits) / width > own / width ? own : own ^ bits);
}

template <std::integral T>
auto __reduce_add_sync(unsigned mask, T value) {
  return decltype(+value)(
      devarray::simulator::reduce_in_warp(mask, unsigned(value), std::plus<>()));
}

template <std::integral T>
auto __reduce_min_sync(unsigned mask, T value) {
  return devarray::simulator::reduce_in_warp(mask, +value,
                                             [](auto a, auto b) { return b < a ? b : a; });
}

template <std::integral T>
auto __reduce_max_sync(unsigned mask, T value) {
  return devarray::simulator::reduce_in_warp(mask, +value,
                                             [](auto a, auto b) { return b > a ? b : a; });
}

template <std::integral T>
unsigned __reduce_and_sync(unsigned mask, T value) {
  return devarray::simulator::reduce_in_warp(mask, unsigned(value), std::bit_and<>());
}

template <std::integral T>
unsigned __reduce_or_sync(unsigned mask, T value) {
  return devarray::simulator::reduce_in_warp(mask, unsigned(value), std::bit_or<>());
}

template <std::integral T>
unsigned __reduce_xor_sync(unsigned mask, T value) {
  return devarray::simulator::reduce_in_warp(mask, unsigned(value), std::bit_xor<>());
}

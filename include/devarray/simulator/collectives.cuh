// Barriers, warp shuffles and votes, under CUDA's names.
#pragma once

#include <devarray/simulator/block.cuh>

#include <atomic>
#include <concepts>

namespace devarray::simulator {

template <class T>
concept fits_a_register = std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(std::uint64_t);

template <fits_a_register T>
warp_result exchange(unsigned mask, T value, int source_lane = 0) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  return running_block()->exchange(mask, bits, static_cast<unsigned>(source_lane));
}

/// `pick` maps this lane's place in its group of `width` to the source's. A lane whose source is
/// outside the group keeps its own value.
template <fits_a_register T, std::invocable<int> Pick>
T shuffle(unsigned mask, T value, int width, Pick pick) {
  const int lane = static_cast<int>(running_block()->lane());
  const int source = pick(lane % width);
  const int first = lane - lane % width;
  const auto result = exchange(mask, value, source >= 0 && source < width ? first + source : lane);
  std::memcpy(static_cast<void*>(&value), &result.received, sizeof(T));
  return value;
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

inline void __syncwarp(unsigned mask = ~0U) { devarray::simulator::exchange(mask, 0); }

/// Lanes never run in step here, and CUDA promises no more than this.
inline unsigned __activemask() { return 1U << devarray::simulator::running_block()->lane(); }

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return devarray::simulator::exchange(mask, predicate).nonzero;
}

inline int __any_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0 ? 1 : 0;
}

inline int __all_sync(unsigned mask, int predicate) {
  const auto result = devarray::simulator::exchange(mask, predicate);
  return result.nonzero == result.lanes ? 1 : 0;
}

template <devarray::simulator::fits_a_register T>
unsigned __match_any_sync(unsigned mask, T value) {
  return devarray::simulator::exchange(mask, value).equal;
}

template <devarray::simulator::fits_a_register T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return devarray::simulator::shuffle(mask, value, width,
                                      [=](int) { return source & (width - 1); });
}

template <devarray::simulator::fits_a_register T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return devarray::simulator::shuffle(mask, value, width,
                                      [=](int lane) { return lane - static_cast<int>(delta); });
}

template <devarray::simulator::fits_a_register T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return devarray::simulator::shuffle(mask, value, width,
                                      [=](int lane) { return lane + static_cast<int>(delta); });
}

template <devarray::simulator::fits_a_register T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  // Unlike the others, it may read from an earlier group.
  const int own = static_cast<int>(devarray::simulator::running_block()->lane());
  const bool later_group = (own ^ bits) / width > own / width;
  return devarray::simulator::shuffle(mask, value, warpSize,
                                      [=](int lane) { return later_group ? lane : lane ^ bits; });
}

inline void __threadfence() { std::atomic_signal_fence(std::memory_order_seq_cst); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned /*nanoseconds*/) { devarray::simulator::running_block()->yield(); }

/// Tells shared memory from a thread's own variables, though not from global memory.
inline bool __isShared(const void* address) {
  return !devarray::simulator::running_block()->is_local(address);
}

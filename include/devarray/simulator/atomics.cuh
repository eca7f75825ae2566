// CUDA's atomic functions.
#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <type_traits>

namespace devarray::simulator {

// The types that CUDA overloads on, so that what nvcc refuses is refused here too.
template <class T>
concept atomic_word =
    std::same_as<T, int> || std::same_as<T, unsigned> || std::same_as<T, unsigned long long>;

template <class T>
concept atomic_ordered = atomic_word<T> || std::same_as<T, long long>;

template <class T>
concept atomic_addable = atomic_word<T> || std::same_as<T, float> || std::same_as<T, double>;

template <class T, std::invocable<T> Update>
T read_modify_write(T* address, Update update) {
  const std::atomic_ref target(*address);
  T old = target.load(std::memory_order_relaxed);
  while (!target.compare_exchange_weak(old, update(old))) {}
  return old;
}

}  // namespace devarray::simulator

template <devarray::simulator::atomic_addable T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return std::atomic_ref(*address).fetch_add(value);
}

template <devarray::simulator::atomic_word T>
T atomicSub(T* address, std::type_identity_t<T> value) {
  return std::atomic_ref(*address).fetch_sub(value);
}

template <devarray::simulator::atomic_addable T>
T atomicExch(T* address, std::type_identity_t<T> value) {
  return std::atomic_ref(*address).exchange(value);
}

template <devarray::simulator::atomic_ordered T>
T atomicAnd(T* address, std::type_identity_t<T> value) {
  return std::atomic_ref(*address).fetch_and(value);
}

template <devarray::simulator::atomic_ordered T>
T atomicOr(T* address, std::type_identity_t<T> value) {
  return std::atomic_ref(*address).fetch_or(value);
}

template <devarray::simulator::atomic_ordered T>
T atomicXor(T* address, std::type_identity_t<T> value) {
  return std::atomic_ref(*address).fetch_xor(value);
}

template <devarray::simulator::atomic_ordered T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return devarray::simulator::read_modify_write(address, [=](T x) { return std::min(x, value); });
}

template <devarray::simulator::atomic_ordered T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return devarray::simulator::read_modify_write(address, [=](T x) { return std::max(x, value); });
}

template <devarray::simulator::atomic_word T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  std::atomic_ref(*address).compare_exchange_strong(expected, value);
  return expected;
}

inline unsigned atomicInc(unsigned* address, unsigned limit) {
  return devarray::simulator::read_modify_write(address,
                                                [=](unsigned x) { return x >= limit ? 0 : x + 1; });
}

inline unsigned atomicDec(unsigned* address, unsigned limit) {
  return devarray::simulator::read_modify_write(
      address, [=](unsigned x) { return x == 0 || x > limit ? limit : x - 1; });
}

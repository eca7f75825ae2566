// A value of any type, as the 32-bit words that shuffles and shared memory move.
#pragma once

#include <devarray/kernel/pack.cuh>

#include <concepts>
#include <cstring>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
inline constexpr int words_in = ceil_div<int>(sizeof(T), sizeof(unsigned));

/// Calls `store(k, word)` for each word of `value`.
template <class T, class Store>
__device__ void store_words(const T& value, const Store& store) {
  unsigned words[words_in<T>] = {};
  memcpy(words, &value, sizeof(T));
  DEVARRAY_UNROLL
  for (int k = 0; k < words_in<T>; ++k) store(k, words[k]);
}

/// The `T` whose words are `load(k)`.
template <class T, class Load>
__device__ T load_words(const Load& load) {
  unsigned words[words_in<T>];
  DEVARRAY_UNROLL
  for (int k = 0; k < words_in<T>; ++k) words[k] = load(k);
  uninitialised<T, 1> value;
  memcpy(static_cast<void*>(value.values), words, sizeof(T));
  return value.values[0];
}

/// The value whose words are `shuffle(word)` of `value`'s.
template <class T, std::invocable<unsigned> Shuffle>
__device__ T shuffled(const T& value, const Shuffle& shuffle) {
  unsigned words[words_in<T>];
  store_words(value, [&](int k, unsigned word) { words[k] = shuffle(word); });
  return load_words<T>([&](int k) { return words[k]; });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

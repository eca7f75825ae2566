// Unsigned integers that sort as the elements do.
#pragma once

#include <devarray/expr/maths.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Both zeros have one key, and every NaN has the largest.
struct sort_key_fn {
  template <real_number T>
  DEVARRAY_HOST_DEVICE bits_t<T> operator()(T value) const {
    using key = bits_t<T>;
    constexpr auto sign = static_cast<key>(key{1} << (8 * sizeof(T) - 1));
    const auto bits = copy_bits<key>(value);
    if constexpr (std::integral<T>) {
      return std::is_signed_v<T> ? key(bits ^ sign) : bits;
    } else {
      if (isnan_maths_fn()(value)) return key(sign | key(sign - 1));
      return bits > sign ? key(~bits) : key(bits | sign);
    }
  }
};

/// The same keys in whole words, for either direction.
template <real_number T>
class sort_keys {
 public:
  using key = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;

  explicit sort_keys(bool descending) : flipped_(descending ? highest<bits> : bits{0}) {}

  __device__ key operator()(T value) const { return sort_key_fn()(value) ^ flipped_; }

  /// A key that `value_of` turns back into the same bits. It is the usual one, unless
  /// `may_lose_bits`.
  [[nodiscard]] __device__ key exact(T value) const {
    if constexpr (real_float<T>) {
      const auto given = copy_bits<bits>(value);
      return bits(given >= sign ? ~given : given | sign) ^ flipped_;
    } else {
      return (*this)(value);
    }
  }

  /// Whether other bits give the same key, and `value_of` may give those.
  __device__ static bool may_lose_bits(T value) {
    return real_float<T> && (isnan_maths_fn()(value) || copy_bits<bits>(value) == sign);
  }

  /// An element that has this key.
  [[nodiscard]] __device__ T value_of(key given) const {
    const auto rising = static_cast<bits>(given ^ flipped_);
    if (real_float<T> && rising < sign) return copy_bits<T>(bits(~rising));
    return copy_bits<T>(real_float<T> || std::is_signed_v<T> ? bits(rising ^ sign) : rising);
  }

 private:
  using bits = bits_t<T>;
  static constexpr auto sign = static_cast<bits>(bits{1} << (8 * sizeof(T) - 1));

  key flipped_;
};

/// A key and where it came from, which breaks ties.
template <std::unsigned_integral Key>
struct alignas(2 * sizeof(Key)) placed_key {
  /// It comes after every other.
  __device__ static placed_key last() { return {highest<std::uint32_t>, highest<Key>}; }

  __device__ friend bool operator<(const placed_key& a, const placed_key& b) {
    if constexpr (sizeof(Key) == 4) {
      return copy_bits<std::uint64_t>(a) < copy_bits<std::uint64_t>(b);
    } else {
      return a.key < b.key || (a.key == b.key && a.place < b.place);
    }
  }

  std::uint32_t place;  ///< First, so that it is the low half of a 64-bit word.
  Key key;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Random numbers inside a kernel.
#pragma once

#include <devarray/kernel/bounds.cuh>
#include <devarray/random/distributions.cuh>
#include <devarray/random/philox.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// One thread's stream of draws. It lives in registers, and works on the host too.
class random_sequence {
 public:
  /// Sequence `number` of a seed, from its `step`th group of 128 bits.
  DEVARRAY_HOST_DEVICE random_sequence(std::uint64_t seed, std::uint64_t number,
                                       std::uint64_t step = 0)
      : seed_(seed), number_(number), step_(step) {}

  /// The next 32 bits.
  DEVARRAY_HOST_DEVICE std::uint32_t bits() {
    if (left_ == 0) {
      block_ = detail::philox(seed_, number_, step_++);
      left_ = 4;
    }
    // Moving the words down keeps them in registers, where an index wouldn't.
    const std::uint32_t word = block_.words[0];
    block_ = {{block_.words[1], block_.words[2], block_.words[3], 0}};
    --left_;
    return word;
  }

  /// From 0 up to, but never, 1.
  template <detail::real_float T>
  DEVARRAY_HOST_DEVICE T uniform() {
    return detail::draw_uniform<T>(*this);
  }

  /// With mean 0 and standard deviation 1. Two cost the same as one.
  template <detail::real_float T>
  DEVARRAY_HOST_DEVICE random_pair<T> normal_pair() {
    return detail::draw_normal_pair<T>(*this);
  }

  template <detail::real_float T>
  DEVARRAY_HOST_DEVICE T normal() {
    return normal_pair<T>().first;
  }

  /// From `low` up to, but never, `high`, which must be the greater.
  template <detail::integer T>
  DEVARRAY_HOST_DEVICE T integer(std::type_identity_t<T> low, std::type_identity_t<T> high) {
    return detail::draw_integer(*this, low,
                                static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
  }

 private:
  std::uint64_t seed_;
  std::uint64_t number_;
  std::uint64_t step_;
  detail::philox_block block_{};
  int left_ = 0;
};

/// Sequences that a `generator` has set aside, to pass to a kernel. Index it by the item of work,
/// not by the thread, and the values don't depend on the grid.
class random_sequences {
 public:
  random_sequences(std::uint64_t seed, std::uint64_t first, index_t count)
      : seed_(seed), first_(first), count_(count) {}

  DEVARRAY_HOST_DEVICE index_t size() const { return count_; }

  /// Sequence `i` from its start. A checked build checks `i`.
  [[nodiscard]] DEVARRAY_HOST_DEVICE random_sequence operator[](index_t i) const {
    detail::check_bounds<1>(i, count_);
    return {seed_, first_ + static_cast<std::uint64_t>(i)};
  }

 private:
  std::uint64_t seed_;
  std::uint64_t first_;
  index_t count_;
};

}  // namespace devarray::inline DEVARRAY_ABI

// Totals that a block keeps in shared memory, where an atomic costs a fraction of one on global
// memory.
#pragma once

#include <devarray/kernel/atomic.cuh>
#include <devarray/kernel/shared.cuh>
#include <devarray/kernel/thread.cuh>

#include <algorithm>
#include <bit>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The host makes it, and launches a one-dimensional block with `shared_bytes()`.
template <atomic_op Op, atomic_number T>
class block_bins {
 public:
  /// With more bins than this it is empty, and has no use.
  static constexpr index_t most_bins = index_t{48} * 1024 / sizeof(T);

  explicit block_bins(index_t bins)
      : count_(bins <= most_bins ? static_cast<int>(bins) : 0),
        copies_(static_cast<int>(std::bit_floor(std::clamp<std::size_t>(
            bytes_for_copies / sizeof(T) / std::size_t(std::max(count_, 1)), 1, most_copies)))) {
    // Fewer copies than banks lie one after another, so that neighbouring bins are in different
    // ones.
    if (copies_ == most_copies) {
      bin_step_ = copies_;
    } else {
      copy_step_ = copies_ > 1 ? count_ | 1 : count_;
    }
  }

  [[nodiscard]] DEVARRAY_HOST_DEVICE bool empty() const { return count_ == 0; }
  [[nodiscard]] std::size_t shared_bytes() const { return sizeof(T) * slot_count(); }

  /// It is a barrier, as is `drain`.
  __device__ void clear() const {
    for (int k = int(threadIdx.x); k < slot_count(); k += int(blockDim.x))
      dynamic_shared<T>()[k] = blank;
    __syncthreads();
  }

  __device__ void add(int bin, T value) const {
    atomic_update<Op>(&slot(bin, int(threadIdx.x)), value);
  }

  /// Calls `use(bin, total)` in one thread for each bin that has changed.
  template <std::invocable<int, T> Use>
  __device__ void drain(const Use& use) const {
    __syncthreads();
    for (int bin = int(threadIdx.x); bin < count_; bin += int(blockDim.x)) {
      T total = blank;
      DEVARRAY_ROLLED
      for (int k = 0; k < copies(); ++k) total = atomic_fn<Op>()(total, slot(bin, bin + k));
      if (copy_bits<bits_t<T>>(total) != copy_bits<bits_t<T>>(T{blank})) use(bin, total);
    }
  }

 private:
  /// It leaves any value as it is.
  static constexpr T blank =
      Op == atomic_op::add ? T(-0.0) : extreme_value<Op == atomic_op::min, T>;

  /// Only 32-bit integers have atomics of their own there. Others try again when they collide, so
  /// each lane gets its own copy of the bins, in its own banks, as far as there is room.
  static constexpr std::size_t most_copies =
      std::integral<T> && sizeof(T) == 4 ? 1 : 128 / sizeof(T);
  static constexpr std::size_t bytes_for_copies = std::size_t{32} * 1024;

  [[nodiscard]] __device__ int copies() const { return most_copies == 1 ? 1 : copies_; }
  [[nodiscard]] DEVARRAY_HOST_DEVICE int slot_count() const {
    return copies_ * (copies_ == most_copies ? count_ : copy_step_);
  }
  [[nodiscard]] __device__ T& slot(int bin, int copy) const {
    T* const all = dynamic_shared<T>().data();
    return most_copies == 1 ? all[bin] : all[bin * bin_step_ + (copy & (copies_ - 1)) * copy_step_];
  }

  int count_;
  int copies_;
  int bin_step_ = 1;
  int copy_step_ = 1;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

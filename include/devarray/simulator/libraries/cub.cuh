// CUB's reductions and scans for a warp and a block. CUB's own are written in PTX.
//
// Values pass through the caller's storage as they do in CUB, so that --check sees a missing
// barrier between two uses of it.
#pragma once

#include <devarray/simulator/builtins/collectives.cuh>

#include <functional>

namespace cub {

enum BlockReduceAlgorithm : std::uint8_t {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};

enum BlockScanAlgorithm : std::uint8_t {
  BLOCK_SCAN_RAKING,
  BLOCK_SCAN_RAKING_MEMOIZE,
  BLOCK_SCAN_WARP_SCANS
};

namespace simulated {

using devarray::simulator::gathered;
using devarray::simulator::lane;

template <class Op, class T>
concept combines = std::invocable<Op&, const T&, const T&>;

template <class T, int Items, combines<T> Op>
T fold(const T (&items)[Items], Op& op) {
  T result = items[0];
  for (int k = 1; k < Items; ++k) result = op(result, items[k]);
  return result;
}

inline unsigned first_lanes(int count) { return count >= warpSize ? ~0U : (1U << count) - 1; }

/// The values of a logical warp. Unless its size is a power of two, a warp has only one.
template <class T, int Threads>
class logical_warp {
 public:
  explicit logical_warp(const T& value) : all_(first_lanes(Threads) << first_, value) {}

  [[nodiscard]] int rank() const { return lane() - first_; }

  template <combines<T> Op>
  T fold_first(int count, Op& op) const {
    return all_.fold(std::ref(op), first_lanes(std::max(count, 1)) << first_);
  }

 private:
  int first_ = std::has_single_bit(unsigned{Threads}) ? lane() / Threads * Threads : 0;
  gathered<T> all_;
};

/// A block's values: each warp's lanes, and the total of each warp.
template <class T, int Threads>
class block_values {
 public:
  static constexpr int warps = (Threads + warpSize - 1) / warpSize;

  struct storage {
    T* totals() { return reinterpret_cast<T*>(bytes); }
    T& prefix() { return totals()[warps]; }
    alignas(T) std::byte bytes[(warps + 1) * sizeof(T)];
  };

  static storage& private_storage() {
    static devarray::simulator::guarded<storage> own;
    devarray::simulator::declare_shared(own, "CUB's storage");
    return own.value;
  }

  /// Only the first `valid` threads count.
  template <combines<T> Op>
  block_values(storage& shared, const T& value, Op& op, int valid = Threads)
      : shared_(shared),
        lanes_(first_lanes(Threads - warp() * warpSize), value),
        valid_(std::min(valid, Threads)) {
    const int counted = valid_ - warp() * warpSize;
    if (lane() == 0 && counted > 0)
      shared.totals()[warp()] = lanes_.fold(std::ref(op), first_lanes(counted));
    __syncthreads();
  }

  static int rank() {
    return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
  }

  template <combines<T> Op>
  T total(Op& op) const {
    return first_warps((valid_ + warpSize - 1) / warpSize, op);
  }

  /// Of the threads before this one, which isn't the first.
  template <combines<T> Op>
  T before(Op& op) const {
    if (lane() == 0) return first_warps(warp(), op);
    const T near = lanes_.fold(std::ref(op), first_lanes(lane()));
    return warp() == 0 ? near : static_cast<T>(op(first_warps(warp(), op), near));
  }

 private:
  static int warp() { return rank() / warpSize; }

  template <combines<T> Op>
  T first_warps(int count, Op& op) const {
    T result = shared_.totals()[0];
    for (int k = 1; k < count; ++k) result = op(result, shared_.totals()[k]);
    return result;
  }

  storage& shared_;
  gathered<T> lanes_;
  int valid_;
};

}  // namespace simulated

template <class T, int Threads = warpSize>
class WarpReduce {
 public:
  struct TempStorage {};
  explicit WarpReduce(TempStorage& /*storage*/) {}

  /// Only the first lane gets the result.
  template <simulated::combines<T> Op>
  T Reduce(T value, Op op, int valid = Threads) {
    const simulated::logical_warp<T, Threads> warp(value);
    return warp.rank() == 0 ? warp.fold_first(valid, op) : value;
  }

  T Sum(T value, int valid = Threads) { return Reduce(value, std::plus<>(), valid); }
  T Max(T value, int valid = Threads) {
    return Reduce(value, [](T a, T b) { return a < b ? b : a; }, valid);
  }
  T Min(T value, int valid = Threads) {
    return Reduce(value, [](T a, T b) { return b < a ? b : a; }, valid);
  }
};

template <class T, int Threads = warpSize>
class WarpScan {
 public:
  struct TempStorage {};
  explicit WarpScan(TempStorage& /*storage*/) {}

  template <simulated::combines<T> Op>
  void InclusiveScan(T value, T& result, Op op, T& total) {
    const simulated::logical_warp<T, Threads> warp(value);
    result = warp.fold_first(warp.rank() + 1, op);
    total = warp.fold_first(Threads, op);
  }

  template <simulated::combines<T> Op>
  void ExclusiveScan(T value, T& result, T initial, Op op, T& total) {
    const simulated::logical_warp<T, Threads> warp(value);
    result =
        warp.rank() == 0 ? initial : static_cast<T>(op(initial, warp.fold_first(warp.rank(), op)));
    total = warp.fold_first(Threads, op);
  }

  template <simulated::combines<T> Op>
  void InclusiveScan(T value, T& result, Op op) {
    InclusiveScan(value, result, op, value);
  }

  template <simulated::combines<T> Op>
  void ExclusiveScan(T value, T& result, T initial, Op op) {
    ExclusiveScan(value, result, initial, op, value);
  }

  void InclusiveSum(T value, T& result) { InclusiveScan(value, result, std::plus<>()); }
  void InclusiveSum(T value, T& result, T& total) {
    InclusiveScan(value, result, std::plus<>(), total);
  }
  void ExclusiveSum(T value, T& result) { ExclusiveScan(value, result, T{}, std::plus<>()); }
  void ExclusiveSum(T value, T& result, T& total) {
    ExclusiveScan(value, result, T{}, std::plus<>(), total);
  }
};

template <class T, int DimX, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int DimY = 1,
          int DimZ = 1>
class BlockReduce {
  static constexpr int threads = DimX * DimY * DimZ;
  using values = simulated::block_values<T, threads>;

 public:
  using TempStorage = typename values::storage;
  explicit BlockReduce(TempStorage& storage = values::private_storage()) : storage_(storage) {}

  /// Only the first thread gets the result.
  template <simulated::combines<T> Op>
  T Reduce(T value, Op op, int valid = threads) {
    const values all(storage_, value, op, valid);
    return values::rank() == 0 ? all.total(op) : value;
  }

  template <int Items, simulated::combines<T> Op>
  T Reduce(T (&items)[Items], Op op) {
    return Reduce(simulated::fold(items, op), op);
  }

  T Sum(T value, int valid = threads) { return Reduce(value, std::plus<>(), valid); }

  template <int Items>
  T Sum(T (&items)[Items]) {
    return Reduce(items, std::plus<>());
  }

 private:
  TempStorage& storage_;
};

/// Each call takes a value or an array for each thread. It may end with a place for the block's
/// total, or with a function that is given the total and returns what comes before the block.
template <class T, int DimX, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int DimY = 1, int DimZ = 1>
class BlockScan {
  using values = simulated::block_values<T, DimX * DimY * DimZ>;

 public:
  using TempStorage = typename values::storage;
  explicit BlockScan(TempStorage& storage = values::private_storage()) : storage_(storage) {}

  template <class Items, simulated::combines<T> Op, class... Last>
  void InclusiveScan(const std::type_identity_t<Items>& in, Items& out, Op op, Last&... last) {
    scan<true>(in, out, nullptr, op, last...);
  }

  template <class Items, simulated::combines<T> Op, class... Last>
  void ExclusiveScan(const std::type_identity_t<Items>& in, Items& out, T initial, Op op,
                     Last&... last) {
    scan<false>(in, out, &initial, op, last...);
  }

  template <class Items, simulated::combines<T> Op, std::invocable<T> Prefix>
  void ExclusiveScan(const std::type_identity_t<Items>& in, Items& out, Op op, Prefix& prefix) {
    scan<false>(in, out, nullptr, op, prefix);
  }

  template <class Items, class... Last>
  void InclusiveSum(const std::type_identity_t<Items>& in, Items& out, Last&... last) {
    InclusiveScan<Items>(in, out, std::plus<>(), last...);
  }

  template <class Items, class... Last>
  void ExclusiveSum(const std::type_identity_t<Items>& in, Items& out, Last&... last) {
    ExclusiveScan<Items>(in, out, T{}, std::plus<>(), last...);
  }

 private:
  template <bool Inclusive, class Op, class... Last>
  void scan(const T& in, T& out, const T* initial, Op& op, Last&... last) {
    T one[1] = {in};
    scan<Inclusive>(one, one, initial, op, last...);
    out = one[0];
  }

  template <bool Inclusive, int Count, class Op, class... Last>
  void scan(const T (&in)[Count], T (&out)[Count], const T* initial, Op& op, Last&... last) {
    const values all(storage_, simulated::fold(in, op), op);
    ((initial = finish(all, op, initial, last)), ...);
    bool has_sum = initial != nullptr;
    T sum = has_sum ? *initial : in[0];
    const auto add = [&](const T& x) {
      sum = std::exchange(has_sum, true) ? static_cast<T>(op(sum, x)) : x;
    };
    if (values::rank() > 0) add(all.before(op));
    for (int k = 0; k < Count; ++k) {
      const T item = in[k];
      out[k] = sum;
      add(item);
      if (Inclusive) out[k] = sum;
    }
  }

  template <class Op>
  const T* finish(const values& all, Op& op, const T* initial, T& total) {
    total = all.total(op);
    return initial;
  }

  /// The first warp calls `prefix`, and its first lane's answer counts.
  template <class Op, std::invocable<T> Prefix>
  const T* finish(const values& all, Op& op, const T* /*initial*/, Prefix& prefix) {
    if (values::rank() < warpSize) {
      const T answer = prefix(all.total(op));
      if (values::rank() == 0) storage_.prefix() = answer;
    }
    __syncthreads();
    return &storage_.prefix();
  }

  TempStorage& storage_;
};

#define DEVARRAY_SIM_ABSENT(name)   \
  struct __attribute__((deprecated( \
      "the devarray simulator has only CUB's reductions and scans for a warp or a block"))) name;
DEVARRAY_SIM_ABSENT(DeviceHistogram)
DEVARRAY_SIM_ABSENT(DeviceRadixSort)
DEVARRAY_SIM_ABSENT(DeviceReduce)
DEVARRAY_SIM_ABSENT(DeviceScan)
DEVARRAY_SIM_ABSENT(DeviceSelect)
#undef DEVARRAY_SIM_ABSENT

}  // namespace cub

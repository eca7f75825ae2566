// How a streaming warp's rows get from global memory to its registers, and back.
#pragma once

#include <devarray/kernel/pack.cuh>
#include <devarray/stencil/rule.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A block's part of a plane, or in two dimensions of a row. Each lane has `Width` neighbouring
/// cells in each of its warp's `Rows` rows.
template <class Rule, int Depth, int Width, int Rows, int Warps, int Slots>
struct section {
  using rule = Rule;
  static constexpr int rank = Rule::rank;
  static constexpr int depth = Depth;  ///< The most steps in a pass.
  static constexpr int width = Width;
  static constexpr int rows = Rows;
  static constexpr int warps = Warps;
  static constexpr int slots = Slots;  ///< Planes on their way in.
  static constexpr int columns = warp_size * Width;
  static constexpr int reach = Depth * Rule::radius;
  static constexpr int halo_rows = rank == 3 ? Rule::radius : 0;

  /// Along an axis other than the first, with the halo and without.
  DEVARRAY_HOST_DEVICE static constexpr int extent(int axis) { return axis == rank - 1 ? columns : Rows * Warps; }
  DEVARRAY_HOST_DEVICE static constexpr int owned(int axis) { return extent(axis) - 2 * reach; }

  __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
  __device__ static int warp() { return Warps > 1 ? static_cast<int>(threadIdx.x / warp_size) : 0; }

  /// A lane's cells in one row.
  template <class T>
  struct alignas(std::min<std::size_t>(Width * alignof(T), max_access_bytes)) run {
    T cells[Width];
  };
  template <class T>
  using plane = run<T>[Rows];
  using planes = typename Rule::template each<plane>;
};

/// In memory the lanes take turns, so that any alignment coalesces, and in registers each has a
/// run. A plane passes between the two through a slot of shared memory, into which it is loaded
/// several planes early. The stepped plane leaves through the same slot.
template <class Section>
class row_queue {
  using rule = typename Section::rule;
  static constexpr int N = Section::rank;
  template <class T>
  using slots_of = typename Section::template run<T>[Section::slots][Section::rows][warp_size];

 public:
  /// For one warp.
  using memory = typename rule::template each<slots_of>;

  /// `corner` is the block's first cell, halo included, and it writes those up to `end`.
  __device__ row_queue(memory& shared, const stencil_input<rule>& in, const field_output<rule>& out,
                       const int (&corner)[N], const int (&end)[N])
      : shared_(shared), in_(in), out_(out), left_(corner[N - 1] + Section::lane()),
        top_(N == 3 ? corner[1] + Section::warp() * Section::rows : 0) {
    DEVARRAY_UNROLL
    for (int k = 0; k < Section::rows * Section::width; ++k) {
      const auto cell = turn(0, k);
      bool is_owned = true;
      DEVARRAY_UNROLL
      for (int axis = 1; axis < N; ++axis)
        is_owned &= cell[axis] >= corner[axis] + Section::reach && cell[axis] < end[axis];
      stored_ |= unsigned{is_owned} << k;
    }
  }

  /// Starts to load plane `i` into the current slot, if it is wanted, and moves to the next.
  template <bool NearEdge>
  __device__ void request(int i, bool is_wanted) {
    if (is_wanted) {
      DEVARRAY_UNROLL_BY(NearEdge ? 1 : Section::rows * Section::width)
      for (int k = 0; k < Section::rows * Section::width; ++k) {
        for_each_constant<rule::arrays>([&](auto n) {
          if constexpr (NearEdge) {
            const auto cell = turn(i, k);
            int at[N];
            DEVARRAY_UNROLL
            for (int axis = 0; axis < N; ++axis) at[axis] = static_cast<int>(cell[axis]);
            in_.template fetch<n.value>(in_slot<n.value>(k), at);
          } else {
            copy_async(in_slot<n.value>(k), find_dense(nth<n.value>(in_.from), i, k));
          }
        });
      }
    }
    commit_copies();
    slot_ = slot_ + 1 == Section::slots ? 0 : slot_ + 1;
  }

  __device__ void take(typename Section::planes& oldest) const {
    await_copies<Section::slots - 1>();
    __syncwarp();
    for_each_constant<rule::arrays>([&](auto n) {
      DEVARRAY_UNROLL
      for (int r = 0; r < Section::rows; ++r) nth<n.value>(oldest)[r] = nth<n.value>(shared_)[slot_][r][Section::lane()];
    });
  }

  /// Writes plane `i`, if it is wanted.
  template <bool NearEdge>
  __device__ void put(int i, bool is_wanted, const typename Section::planes& stepped) {
    for_each_constant<rule::fields>([&](auto n) {
      DEVARRAY_UNROLL
      for (int r = 0; r < Section::rows; ++r) nth<n.value>(shared_)[slot_][r][Section::lane()] = nth<n.value>(stepped)[r];
    });
    __syncwarp();
    const unsigned turns = is_wanted ? stored_ : 0;
    DEVARRAY_UNROLL_BY(NearEdge ? 1 : Section::rows * Section::width)
    for (int k = 0; k < Section::rows * Section::width; ++k) {
      for_each_constant<rule::fields>([&](auto n) {
        const auto& to = nth<n.value>(out_);
        const auto value = *in_slot<n.value>(k);
        if ((turns >> k & 1) != 0) *(NearEdge ? to.find(turn(i, k)) : find_dense(to, i, k)) = value;
      });
    }
  }

 private:
  /// This lane's cell at its `k`th turn through plane `i`.
  [[nodiscard]] __device__ indices<N> turn(int i, int k) const {
    const int column = left_ + warp_size * (k % Section::width);
    if constexpr (N == 3) {
      return {i, top_ + k / Section::width, column};
    } else {
      return {i, column};
    }
  }

  template <class T>
  [[nodiscard]] __device__ T* find_dense(field<T, N> array, int i, int k) const {
    array.strides[N - 1] = 1;
    return array.find(turn(i, 0)) + (k / Section::width * array.strides[N - 2] + warp_size * (k % Section::width));
  }

  template <std::size_t K>
  [[nodiscard]] __device__ auto* in_slot(int k) const {
    return reinterpret_cast<typename rule::template element<K>*>(nth<K>(shared_)[slot_]) + (warp_size * k + Section::lane());
  }

  memory& shared_;
  const stencil_input<rule>& in_;
  const field_output<rule>& out_;
  int left_;
  int top_;
  unsigned stored_ = 0;  ///< A bit for each turn.
  int slot_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

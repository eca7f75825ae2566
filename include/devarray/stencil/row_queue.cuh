// How a streaming warp's rows get from global memory to its registers, and back.
#pragma once

#include <devarray/kernel/pack.cuh>
#include <devarray/stencil/rule.cuh>
#include <devarray/stencil/tuning.cuh>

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
  static constexpr int occupancy =
      rank == 3
          ? 1
          : stencil_tuning::strip_occupancy(
                stencil_tuning::kept_words(Depth, Rule::radius, Width, 0, Rule::words(Rule::arrays),
                                           Rule::words(Rule::fields)),
                Rule::radius);

  /// Along an axis other than the first, with the halo and without.
  DEVARRAY_HOST_DEVICE static constexpr int extent(int axis) {
    return axis == rank - 1 ? columns : Rows * Warps;
  }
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

  template <class T>
  using source = const T*;

 public:
  /// For one warp.
  using memory = typename rule::template each<slots_of>;

  /// `corner` is the block's first cell, halo included, and it writes those up to `end`.
  __device__ row_queue(memory& shared, const stencil_input<rule>& in, const field_output<rule>& out,
                       const int (&corner)[N], const int (&end)[N], bool has_dense_rows)
      : shared_(shared),
        in_(in),
        out_(out),
        left_(corner[N - 1] + Section::lane()),
        top_(N == 3 ? corner[1] + Section::warp() * Section::rows : 0),
        has_dense_rows_(has_dense_rows) {
    DEVARRAY_ROLLED
    for (int k = 0; k < turns; ++k) {
      const indices<N> cell = turn(0, k);
      bool is_owned = true;
      bool is_inside = true;
      unrolled<N - 1>([&](int axis) {
        ++axis;
        is_owned &= cell[axis] >= corner[axis] + Section::reach && cell[axis] < end[axis];
        is_inside &= cell[axis] >= 0 && cell[axis] < in.over[axis].extent();
      });
      stored_ |= unsigned{is_owned} << k;
      inside_ |= unsigned{is_inside} << k;
    }
    for_each_constant<rule::arrays>(
        [&](auto n) { nth<n.value>(sources_) = nth<n.value>(in.from).find(turn(0, 0)); });
    for_each_constant<rule::fields>(
        [&](auto n) { nth<n.value>(targets_) = nth<n.value>(out).find(turn(0, 0)); });

    DEVARRAY_ROLLED
    for (int k = 0; k < Section::slots; ++k) {
      load_any(corner[0] + k);
      next_slot();
    }
  }

  /// Starts to load plane `i` into the current slot, if it is wanted, and moves to the next.
  ///
  /// Unless the boundary wraps, a cell that is outside along the other axes needs no load. It
  /// doesn't move, so the slot has had its value since the queue was filled.
  template <bool NearEdge>
  __device__ void request(int i, bool is_wanted) {
    const grid<N>& over = in_.over;
    if constexpr (!NearEdge) {
      if (is_wanted) load(i, ~0U);
    } else if (!has_dense_rows_ || (over.boundary.is_constant && !over[0].moves(i))) {
      load_any(i);
    } else if (is_wanted) {
      const int plane = over[0].place(i);
      if (over.boundary.wraps()) {
        load_wrapped(plane);
      } else {
        load(plane, inside_);
      }
    }
    next_slot();
  }

  __device__ void take(typename Section::planes& oldest) const {
    await_copies<Section::slots - 1>();
    __syncwarp();
    for_each_constant<rule::arrays>([&](auto n) {
      DEVARRAY_UNROLL
      for (int r = 0; r < Section::rows; ++r)
        nth<n.value>(oldest)[r] = nth<n.value>(shared_)[slot_][r][Section::lane()];
    });
  }

  /// Writes plane `i`, if it is wanted.
  template <bool NearEdge>
  __device__ void put(int i, bool is_wanted, const typename Section::planes& stepped) {
    for_each_constant<rule::fields>([&](auto n) {
      DEVARRAY_UNROLL
      for (int r = 0; r < Section::rows; ++r)
        nth<n.value>(shared_)[slot_][r][Section::lane()] = nth<n.value>(stepped)[r];
    });
    __syncwarp();
    const unsigned stored = is_wanted ? stored_ : 0;
    for_each_constant<rule::fields>([&](auto n) {
      const auto& to = nth<n.value>(out_);
      const auto store = [&](int k, auto* cell) {
        const auto value = *in_slot<n.value>(k);
        if ((stored >> k & 1) != 0) *cell = value;
      };
      if (NearEdge && !has_dense_rows_) {
        DEVARRAY_ROLLED
        for (int k = 0; k < turns; ++k) store(k, to.find(turn(i, k)));
      } else {
        for_each_turn(nth<n.value>(targets_), to.strides, i, store);
      }
    });
  }

 private:
  static constexpr int turns = Section::rows * Section::width;

  __device__ void next_slot() {
    commit_copies();
    slot_ = slot_ + 1 == Section::slots ? 0 : slot_ + 1;
  }

  /// The turns that have a bit in `wanted`.
  __device__ void load(int i, unsigned wanted) const {
    for_each_constant<rule::arrays>([&](auto n) {
      for_each_turn(nth<n.value>(sources_), nth<n.value>(in_.from).strides, i,
                    [&](int k, const auto* cell) {
                      if ((wanted >> k & 1) != 0) copy_async(in_slot<n.value>(k), cell);
                    });
    });
  }

  __device__ void load_wrapped(int i) const {
    // A shuffle that changes nothing. Without it, every cell's address would be worked out ahead of
    // the loop, and held in registers that the levels need.
    const int left = __shfl_sync(~0U, left_, Section::lane());
    const int top = N == 3 ? __shfl_sync(~0U, top_, 0) : 0;
    unrolled<turns>([&](int k) {
      indices<N> cell;
      cell[N - 2] = in_.over[N - 2].place(top + k / Section::width);
      cell[N - 1] = in_.over[N - 1].place(left + warp_size * (k % Section::width));
      cell[0] = i;
      for_each_constant<rule::arrays>([&](auto n) {
        copy_async(in_slot<n.value>(k), with_dense_rows(nth<n.value>(in_.from)).find(cell));
      });
    });
  }

  /// With any boundary and strides, and slowly.
  __device__ void load_any(int i) const {
    DEVARRAY_ROLLED
    for (int k = 0; k < turns; ++k) {
      const indices<N> cell = turn(i, k);
      int at[N];
      unrolled<N>([&](int axis) { at[axis] = static_cast<int>(cell[axis]); });
      for_each_constant<rule::arrays>(
          [&](auto n) { in_.template fetch<n.value>(in_slot<n.value>(k), at); });
    }
  }

  /// This lane's cell at its `k`th turn through plane `i`.
  [[nodiscard]] __device__ indices<N> turn(int i, int k) const {
    const int column = left_ + warp_size * (k % Section::width);
    if constexpr (N == 3) {
      return {i, top_ + k / Section::width, column};
    } else {
      return {i, column};
    }
  }

  /// Calls `visit(k, address)` for each turn through plane `i` of an array with dense rows.
  template <class T, class Visit>
  __device__ static void for_each_turn(T* row, const indices<N>& strides, int i,
                                       const Visit& visit) {
    unrolled<Section::rows>([&](int r) {
      row += r == 0 ? i * strides[0] : strides[N - 2];
      unrolled<Section::width>([&](int j) { visit(r * Section::width + j, row + warp_size * j); });
    });
  }

  template <std::size_t K>
  [[nodiscard]] __device__ typename rule::template element<K>* in_slot(int k) const {
    return reinterpret_cast<typename rule::template element<K>*>(nth<K>(shared_)[slot_]) +
           (warp_size * k + Section::lane());
  }

  memory& shared_;
  const stencil_input<rule>& in_;
  const field_output<rule>& out_;
  typename rule::template each<source> sources_;  ///< Each at `turn(0, 0)`.
  typename rule::template each<std::add_pointer_t> targets_;
  int left_;
  int top_;
  bool has_dense_rows_;
  unsigned stored_ = 0;  ///< A bit for each turn.
  unsigned inside_ = 0;
  int slot_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

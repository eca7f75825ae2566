// Many steps on a tile in shared memory, whose halo shrinks by the radius at each. The tile's shape
// and the number of steps are values, so it suits lines, small or thin grids, and any boundary.
#pragma once

#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/shared.cuh>
#include <devarray/stencil/pass.cuh>
#include <devarray/stencil/tuning.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A box cut into tiles.
template <int N>
struct tiled_box {
  box<N> cells;
  int owned[N] = {};  ///< A tile's extents, less its halo.
  unsigned counts[N] = {};
  unsigned first_block = ~0U;
};

template <int N>
struct tile_plan {
  tiled_box<N> parts[2 * N];
  int steps = 0;
  int room = 0;  ///< Cells in the largest tile with its halo, as a multiple of 16.
};

/// Some of a tile's cells.
template <int N>
struct patch_of_tile {
  /// Shares them among the block's threads, calling `visit(at)` for each. `busy` threads have
  /// other work to do first.
  template <class Visit>
  __device__ int share(const Visit& visit, int busy = 0) const {
    constexpr int threads = stencil_tuning::tile_block;
    int count = 1;
    float inverse[N];
    DEVARRAY_UNROLL
    for (int axis = 0; axis < N; ++axis) {
      count *= end[axis] > begin[axis] ? end[axis] - begin[axis] : 0;
      inverse[axis] = __fdividef(1, static_cast<float>(end[axis] - begin[axis]));
    }
    DEVARRAY_ROLLED
    for (int i = (static_cast<int>(threadIdx.x) - busy) & (threads - 1); i < count; i += threads) {
      int at[N];
      int rest = i;
      DEVARRAY_UNROLL
      for (int axis = N - 1; axis > 0; --axis) {
        // Exact, for as few cells as shared memory has.
        const auto quotient = static_cast<int>((static_cast<float>(rest) + 0.5F) * inverse[axis]);
        at[axis] = begin[axis] + rest - quotient * (end[axis] - begin[axis]);
        rest = quotient;
      }
      at[0] = begin[0] + rest;
      visit(at);
    }
    return count;
  }

  int begin[N];
  int end[N];
};

/// One block's tile. Each field has two buffers, which take turns, and a coefficient has one.
template <class Rule>
class stencil_tile {
  static constexpr int N = Rule::rank;
  static constexpr int radius = Rule::radius;
  using patch = patch_of_tile<N>;
  template <std::size_t K>
  using element = typename Rule::template element<K>;

 public:
  static constexpr int bytes_per_cell = Rule::bytes(Rule::arrays) + Rule::bytes(Rule::fields);

  __device__ stencil_tile(const stencil_input<Rule>& in, const tile_plan<N>& work)
      : in_(in), room_(work.room) {
    tiled_box<N> part = work.parts[0];
    DEVARRAY_UNROLL
    for (const tiled_box<N>& other : work.parts) {
      if (blockIdx.x >= other.first_block) part = other;
    }
    unsigned number = blockIdx.x - part.first_block;
    const int reach = work.steps * radius;
    const grid<N>& over = in.over;
    int stride = 1;
    DEVARRAY_UNROLL
    for (int axis = N - 1; axis >= 0; --axis) {
      const index_t extent = over[axis].extent();
      const index_t begin =
          part.cells.begin[axis] + index_t{number % part.counts[axis]} * part.owned[axis];
      const index_t end = clamped(begin + part.owned[axis], begin, part.cells.end[axis]);
      number /= part.counts[axis];

      // A halo goes round a wrapped axis, unless the tile has all of it.
      const bool goes_round = over.boundary.wraps() && !over[axis].is_covered_by(end - begin);
      origin_[axis] = goes_round || begin - reach > -radius ? begin - reach : -radius;
      const index_t last =
          goes_round || end + reach < extent + radius ? end + reach : extent + radius;
      const auto local = [&](index_t i) {
        return static_cast<int>(clamped(i, origin_[axis], last) - origin_[axis]);
      };
      const auto set = [&](patch& of, index_t from, index_t to) {
        of.begin[axis] = local(from);
        of.end[axis] = local(to);
      };
      set(all_, origin_[axis], last);
      set(owned_, begin, end);
      const int rim = goes_round ? over[axis].rim() : ::max(over[axis].rim(), 0);
      set(moving_, rim, extent - rim);
      strides_[axis] = stride;
      stride *= all_.end[axis];
    }
  }

  __device__ void load() const {
    all_.share([&](const int (&at)[N]) {
      index_t cell[N];
      bool moves = true;
      DEVARRAY_UNROLL
      for (int axis = 0; axis < N; ++axis) {
        cell[axis] = origin_[axis] + at[axis];
        moves &= at[axis] >= moving_.begin[axis] && at[axis] < moving_.end[axis];
      }
      for_each_constant<Rule::arrays>([&](auto n) {
        in_.template fetch<n.value>(find<n.value>(0, at), cell);
        if (n.value < Rule::fields && !moves)
          in_.template fetch<n.value>(find<n.value>(1, at), cell);
      });
    });
    commit_copies();
    await_copies<0>();
    __syncthreads();
  }

  /// Takes step number `step`, after which `left` more are to come.
  __device__ void advance(int step, int left) const {
    if (!in_.over.boundary.is_constant && !in_.over.boundary.is_fixed) refresh_ghosts(step);

    patch cells;
    DEVARRAY_UNROLL
    for (int axis = 0; axis < N; ++axis) {
      cells.begin[axis] = ::max(owned_.begin[axis] - left * radius, moving_.begin[axis]);
      cells.end[axis] = ::min(owned_.end[axis] + left * radius, moving_.end[axis]);
    }
    constexpr int run = stencil_tuning::tile_run;
    patch runs = cells;
    runs.begin[0] = 0;
    runs.end[0] = ::max(cells.end[0] - cells.begin[0], 0) / run;
    const int top = cells.begin[0];
    cells.begin[0] += runs.end[0] * run;
    const int busy = runs.share([&](int (&at)[N]) {
      at[0] = top + at[0] * run;
      step_run<run>(step, at);
    });
    cells.share([&](const int (&at)[N]) { step_run<1>(step, at); }, busy);
    __syncthreads();
  }

  __device__ void store(const field_output<Rule>& out, int steps) const {
    owned_.share([&](const int (&at)[N]) {
      indices<N> cell;
      DEVARRAY_UNROLL
      for (int axis = 0; axis < N; ++axis) cell[axis] = origin_[axis] + at[axis];
      for_each_constant<Rule::fields>(
          [&](auto n) { *nth<n.value>(out).find(cell) = *find<n.value>(steps, at); });
    });
  }

 private:
  /// In the `K`th array as it is before that step.
  template <std::size_t K>
  [[nodiscard]] __device__ element<K>* find(int step, const int (&at)[N]) const {
    int offset = K < Rule::fields ? (step & 1) * room_ : 0;
    DEVARRAY_UNROLL
    for (int axis = 0; axis < N; ++axis) offset += at[axis] * strides_[axis];
    return reinterpret_cast<element<K>*>(dynamic_shared<std::byte>().data() +
                                         bytes_before<K> * room_) +
           offset;
  }
  template <std::size_t K>
  static constexpr int bytes_before = Rule::bytes(K) + Rule::bytes(std::min(K, Rule::fields));

  /// Copies to each cell outside the grid the one that it stands for.
  __device__ void refresh_ghosts(int step) const {
    bool has_ghosts = false;
    patch rest = all_;
    DEVARRAY_UNROLL
    for (int axis = 0; axis < N; ++axis) {
      const int gap = moving_.end[axis] - moving_.begin[axis];
      patch ghosts = rest;
      ghosts.end[axis] -= gap;
      rest.begin[axis] = moving_.begin[axis];
      rest.end[axis] = moving_.end[axis];
      if (ghosts.end[axis] == 0) continue;
      has_ghosts = true;
      ghosts.share([&](int (&at)[N]) {
        if (at[axis] >= moving_.begin[axis]) at[axis] += gap;
        int source[N];
        DEVARRAY_UNROLL
        for (int k = 0; k < N; ++k) {
          index_t i = origin_[k] + at[k];
          if (at[k] < moving_.begin[k]) i = in_.over[k].read_before(i);
          if (at[k] >= moving_.end[k]) i = in_.over[k].read_after(i);
          source[k] = static_cast<int>(i - origin_[k]);
        }
        DEVARRAY_EXCUSE(unwritten_read, step > 0);  // Some lie beyond what this step can reach.
        for_each_constant<Rule::arrays>([&](auto n) {
          if (n.value < Rule::fields || step == 0)
            *find<n.value>(step, at) = *find<n.value>(step, source);
        });
      });
    }
    if (has_ghosts) __syncthreads();
  }

  /// `Count` cells along the first axis, which share their loads.
  template <int Count>
  __device__ void step_run(int step, const int (&first)[N]) const {
    typename Rule::template each<std::type_identity_t> values[Count];
    DEVARRAY_UNROLL
    for (int k = 0; k < Count; ++k) {
      indices<N> position;
      indices<N> strides;
      DEVARRAY_UNROLL
      for (int axis = 0; axis < N; ++axis) {
        position[axis] = in_.over[axis].position(origin_[axis] + first[axis] + (axis == 0 ? k : 0));
        strides[axis] = strides_[axis];
      }
      const auto result = in_.apply([&](auto n) {
        return neighbourhood<element<n.value>, N>{find<n.value>(step, first) + k * strides[0],
                                                  strides, position};
      });
      for_each_constant<Rule::fields>(
          [&](auto n) { nth<n.value>(values[k]) = Rule::template pick<n.value>(result); });
    }
    DEVARRAY_UNROLL
    for (int k = 0; k < Count; ++k) {
      for_each_constant<Rule::fields>([&](auto n) {
        find<n.value>(step + 1, first)[k * strides_[0]] = nth<n.value>(values[k]);
      });
    }
  }

  const stencil_input<Rule>& in_;
  int room_;
  indices<N> origin_;  ///< Of the tile with its halo, in the grid.
  int strides_[N];
  patch all_;
  patch owned_;
  patch moving_;  ///< Where the rule applies.
};

template <class Rule>
__global__ void __launch_bounds__(stencil_tuning::tile_block)
    stencil_tiles(stencil_input<Rule> in, field_output<Rule> out, tile_plan<Rule::rank> work) {
  const stencil_tile<Rule> tile(in, work);
  await_previous_kernel();
  tile.load();
  DEVARRAY_ROLLED
  for (int step = 0; step < work.steps; ++step) tile.advance(step, work.steps - 1 - step);
  tile.store(out, work.steps);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

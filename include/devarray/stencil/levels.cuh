// The time levels of a streaming block. Each keeps the last planes that it was fed, in registers,
// and feeds the next with a plane that is one step further on, and one radius further back.
//
// Neighbours in a row come by shuffle, and other warps' rows through shared memory. Every window is
// filled whole, and the compiler drops the shuffles, loads and registers that the rule doesn't use.
#pragma once

#include <devarray/stencil/lanes.cuh>
#include <devarray/stencil/row_queue.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Section>
class time_levels {
  using rule = typename Section::rule;
  using planes = typename Section::planes;
  static constexpr int N = Section::rank;
  static constexpr int radius = rule::radius;
  static constexpr int halo = Section::halo_rows;
  static constexpr int rows = Section::rows + 2 * halo;
  static constexpr int columns = Section::width + 2 * radius;
  static_assert(Section::width >= radius && Section::rows >= halo);

  template <class T>
  using run = typename Section::template run<T>;
  template <class T>
  using history = run<T>[2 * radius][rows];
  template <class T>
  using patch = T[(2 * radius + 1) * rows * columns];
  template <class T>
  using rims_of = run<T>[Section::warps][N == 3 ? 2 * halo : 1][N == 3 ? warp_size : 1];
  using level = typename rule::template each<history>;
  using rims = typename rule::template each<rims_of>;

 public:
  /// Each level has its own, so that one barrier for each is enough.
  using memory = rims[Section::depth];

  /// Every level starts full of `first`, so that the rule never sees values from nowhere.
  __device__ time_levels(memory& shared, const stencil_input<rule>& in, const int (&corner)[N],
                         const planes& first)
      : shared_(shared),
        in_(in),
        left_(corner[N - 1] + Section::lane() * Section::width),
        top_(N == 3 ? corner[1] + Section::warp() * Section::rows : 0) {
    unrolled<Section::depth>([&](int k) { fill(levels_[k], first); });
    DEVARRAY_ROLLED
    for (int k = 0; k < Section::rows * Section::width; ++k) {
      const bool moves = in.over[N - 1].moves(left_ + k % Section::width) &&
                         (N == 2 || in.over[1].moves(top_ + k / Section::width));
      moving_ |= unsigned{moves} << k;
    }
  }

  /// Feeds plane `i` through every level, and leaves plane `i - reach` in its place. Near an edge,
  /// cells that don't move pass through unchanged, as do all at the levels past `steps`.
  template <bool NearEdge>
  __device__ void advance(planes& plane, int i, int steps) {
    const unsigned moving_levels = NearEdge ? levels_that_move(i, steps) : 0;
    unrolled<Section::depth>([&](int k) {
      step<NearEdge>(levels_[k], shared_[k], plane, i - (k + 1) * radius,
                     (moving_levels >> k & 1) != 0 ? moving_ : 0);
    });
  }

 private:
  /// A bit for each. A lane works out each one.
  [[nodiscard]] __device__ unsigned levels_that_move(int i, int steps) const {
    const int k = Section::lane();
    return __ballot_sync(~0U, k < steps && in_.over[0].moves(i - (k + 1) * radius));
  }

  __device__ static void fill(level& kept, const planes& with) {
    for_each_constant<rule::arrays>([&](auto n) {
      unrolled<2 * radius * rows>([&](int k) {
        copy(nth<n.value>(kept)[k / rows][k % rows],
             nth<n.value>(with)[clamped(k % rows - halo, 0, Section::rows - 1)]);
      });
    });
  }

  template <class Run>
  __device__ static void copy(Run& to, const Run& from) {
    unrolled<Section::width>([&](int j) { to.cells[j] = from.cells[j]; });
  }

  template <bool NearEdge>
  __device__ void step(level& kept, rims& shared, planes& plane, int i, unsigned moving) const {
    typename rule::template each<patch> around;
    if constexpr (N == 3) publish_rims(shared, plane);
    for_each_constant<rule::arrays>([&](auto n) {
      feed<typename rule::template element<n.value>>(nth<n.value>(kept), nth<n.value>(shared),
                                                     nth<n.value>(plane), nth<n.value>(around));
    });
    unrolled<Section::rows * Section::width>([&](int k) {
      const int r = k / Section::width;
      const int j = k % Section::width;
      const int centre = (radius * rows + halo + r) * columns + radius + j;
      for_each_constant<rule::arrays>(
          [&](auto n) { nth<n.value>(plane)[r].cells[j] = nth<n.value>(around)[centre]; });
      const bool moves = !NearEdge || (moving >> k & 1) != 0;
      if (rule::skips(moves)) return;
      const auto result = in_.apply([&](auto n) {
        return neighbourhood<typename rule::template element<n.value>, N>{
            nth<n.value>(around) + centre, strides(), position<NearEdge>(i, top_ + r, left_ + j)};
      });
      for_each_constant<rule::fields>([&](auto n) {
        set_if(moves, nth<n.value>(plane)[r].cells[j], rule::template pick<n.value>(result));
      });
    });
  }

  __device__ static indices<N> strides() {
    if constexpr (N == 3) {
      return {rows * columns, columns, 1};
    } else {
      return {columns, 1};
    }
  }

  template <bool NearEdge>
  [[nodiscard]] __device__ indices<N> position(int i, [[maybe_unused]] int row, int column) const {
    const auto along = [&](int axis, int k) { return NearEdge ? in_.over[axis].position(k) : k; };
    if constexpr (N == 3) {
      return {along(0, i), along(1, row), along(2, column)};
    } else {
      return {along(0, i), along(1, column)};
    }
  }

  __device__ static void publish_rims(rims& shared, const planes& plane) {
    for_each_constant<rule::arrays>([&](auto n) {
      unrolled<2 * halo>([&](int r) {
        nth<n.value>(shared)[Section::warp()][r][Section::lane()] =
            nth<n.value>(plane)[r < halo ? r : Section::rows - 2 * halo + r];
      });
    });
    __syncthreads();
  }

  /// Gives a level one array's new plane, and fills in all that its windows can see.
  template <class T>
  __device__ static void feed(history<T>& kept, const rims_of<T>& shared,
                              const run<T> (&plane)[Section::rows], patch<T>& around) {
    for_each_constant<rows>([&](auto row) {
      constexpr auto r = static_cast<int>(row.value);
      // The block's own rim is halo, and may read anything.
      constexpr int own = r - halo;
      run<T> newest;
      if constexpr (own < 0) {
        newest = shared[::max(Section::warp() - 1, 0)][2 * halo + own][Section::lane()];
      } else if constexpr (own >= Section::rows) {
        newest = shared[::min(Section::warp() + 1, Section::warps - 1)][own - Section::rows]
                       [Section::lane()];
      } else {
        copy(newest, plane[own]);
      }
      unrolled<2 * radius>([&](int age) {
        widen<radius>(kept[age][r].cells, around + (age * rows + r) * columns);
        copy(kept[age][r], age + 1 < 2 * radius ? kept[(age + 1) % (2 * radius)][r] : newest);
      });
      widen<radius>(newest.cells, around + (2 * radius * rows + r) * columns);
    });
  }

  memory& shared_;
  const stencil_input<rule>& in_;
  int left_;
  int top_;
  unsigned moving_ = 0;  ///< A bit for each of this lane's cells.
  level levels_[Section::depth];
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

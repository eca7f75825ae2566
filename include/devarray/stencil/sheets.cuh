// Many steps on a small grid of rank 2, whose time goes in launches and in latency. A block holds a
// sheet of cells and its halo in registers, and its warps trade their first and last rows through
// shared memory.
#pragma once

#include <devarray/kernel/early_start.cuh>
#include <devarray/kernel/shared.cuh>
#include <devarray/stencil/cost.cuh>
#include <devarray/stencil/lanes.cuh>
#include <devarray/stencil/pass.cuh>
#include <devarray/stencil/tuning.cuh>

#include <optional>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

struct sheet_plan {
  static constexpr int warps = stencil_tuning::sheet_warps;
  static constexpr int rows = stencil_tuning::sheet_rows;    ///< In a warp.
  static constexpr int width = stencil_tuning::sheet_width;  ///< In a lane.

  box<2> cells;
  int owned[2];  ///< A sheet's extents, less its halo.
  unsigned across;
  int steps;
};

/// One lane's cells.
template <class Rule>
class stencil_sheet {
  static constexpr int radius = Rule::radius;
  static constexpr int rows = sheet_plan::rows;
  static constexpr int width = sheet_plan::width;
  static constexpr int columns = width + 2 * radius;

  template <std::size_t K>
  using element = typename Rule::template element<K>;
  template <class T>
  using cells_of = T[rows][width];
  template <class T>
  using patch = T[(rows + 2 * radius) * columns];
  template <class T>
  using rims_of = uninitialised<T, warp_size>[sheet_plan::warps][2 * radius][width];

 public:
  using rims = typename Rule::template each<rims_of>;

  /// `top` and `left` are the block's first cell, halo included.
  __device__ stencil_sheet(const stencil_input<Rule>& in, int top, int left)
      : in_(in), top_(top + warp() * rows), left_(left + lane() * width) {
    unrolled<rows * width>([&](int k) {
      const int i = top_ + k / width;
      const int j = left_ + k % width;
      moving_ |= (unsigned{in.over[0].moves(i)} & unsigned{in.over[1].moves(j)}) << k;
      for_each_constant<Rule::arrays>([&](auto n) {
        auto value = *nth<n.value>(in.from).find({in.over[0].place(i), in.over[1].place(j)});
        nth<n.value>(in.sides).overrule(value, in.over, 0, i);
        nth<n.value>(in.sides).overrule(value, in.over, 1, j);
        nth<n.value>(cells_)[k / width][k % width] = value;
      });
    });
  }

  __device__ void advance(rims& shared) {
    for_each_constant<Rule::arrays>([&](auto n) {
      unrolled<2 * radius * width>([&](int k) {
        const int r = k / width;
        nth<n.value>(shared)[warp()][r][k % width].values[lane()] =
            nth<n.value>(cells_)[r < radius ? r : rows - 2 * radius + r][k % width];
      });
    });
    __syncthreads();
    typename Rule::template each<patch> around;
    const auto widen_rows = [&](int r) {
      for_each_constant<Rule::arrays>([&](auto n) {
        widen_row<n.value>(shared, r - radius, nth<n.value>(around) + r * columns);
      });
    };
    unrolled<2 * radius>(widen_rows);

    unrolled<rows * width>([&](int k) {
      const int r = k / width;
      const int j = k % width;
      // A row at a time, so that one warp's shuffles overlap another's arithmetic.
      if (j == 0) widen_rows(r + 2 * radius);
      const bool moves = (moving_ >> k & 1) != 0;
      if (Rule::skips(moves)) return;
      const indices<2> position(in_.over[0].position(top_ + r), in_.over[1].position(left_ + j));
      const auto result = in_.apply([&](auto n) {
        return neighbourhood<element<n.value>, 2>{
            nth<n.value>(around) + (radius + r) * columns + radius + j, {columns, 1}, position};
      });
      for_each_constant<Rule::fields>([&](auto n) {
        set_if(moves, nth<n.value>(cells_)[r][j], Rule::template pick<n.value>(result));
      });
    });
  }

  __device__ void store(const field_output<Rule>& out, const int (&begin)[2],
                        const int (&end)[2]) const {
    for_each_constant<Rule::fields>([&](auto n) {
      const auto& to = nth<n.value>(out);
      unrolled<rows>([&](int r) {
        if (top_ + r < begin[0] || top_ + r >= end[0]) return;
        auto* const row = to.find({top_ + r, left_});
        unrolled<width>([&](int j) {
          if (left_ + j >= begin[1] && left_ + j < end[1])
            row[j * to.strides[1]] = nth<n.value>(cells_)[r][j];
        });
      });
    });
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
  __device__ static int warp() { return static_cast<int>(threadIdx.x / warp_size); }

  /// Row `r` may be another warp's. The block's own rim is halo, and may read anything.
  template <std::size_t K>
  __device__ void widen_row(const rims& shared, int r, element<K>* to) const {
    if (r >= 0 && r < rows) return widen<radius>(nth<K>(cells_)[r], to);
    // Unlike a shuffle, a load is dropped if the rule doesn't read that corner.
    const auto& row = r < 0 ? nth<K>(shared)[::max(warp() - 1, 0)][2 * radius + r]
                            : nth<K>(shared)[::min(warp() + 1, sheet_plan::warps - 1)][r - rows];
    unrolled<columns>([&](int j) {
      const int place = j - radius + width;  // From the first cell of the lane before.
      to[j] = row[place % width].values[(lane() + place / width - 1) & (warp_size - 1)];
    });
  }

  const stencil_input<Rule>& in_;
  int top_;
  int left_;
  unsigned moving_ = 0;  ///< A bit for each cell.
  typename Rule::template each<cells_of> cells_;
};

template <class Rule>
__global__ void __launch_bounds__(sheet_plan::warps* warp_size)
    stencil_sheets(stencil_input<Rule> in, field_output<Rule> out, sheet_plan work) {
  // By the step's parity, so that one barrier a step is enough.
  auto* const shared = dynamic_shared<typename stencil_sheet<Rule>::rims>().data();
  const unsigned place[] = {blockIdx.x / work.across, blockIdx.x % work.across};
  int begin[2];
  int end[2];
  unrolled<2>([&](int axis) {
    begin[axis] =
        static_cast<int>(work.cells.begin[axis]) + static_cast<int>(place[axis]) * work.owned[axis];
    end[axis] = ::min(begin[axis] + work.owned[axis], static_cast<int>(work.cells.end[axis]));
  });
  await_previous_kernel();
  stencil_sheet<Rule> sheet(in, begin[0] - work.steps * Rule::radius,
                            begin[1] - work.steps * Rule::radius);
  DEVARRAY_ROLLED
  for (int step = 0; step < work.steps; ++step) sheet.advance(shared[step & 1]);
  sheet.store(out, begin, end);
}

template <class Rule>
concept suits_sheets = Rule::rank == 2 && Rule::radius <= stencil_tuning::sheet_radius &&
                       Rule::words(Rule::arrays) <= stencil_tuning::sheet_words;

/// One launch of `stencil_sheets`.
template <class Rule>
class sheet_launch {
 public:
  /// Nothing if a sheet can't take so many steps on this grid.
  static std::optional<sheet_launch> with(const stencil_job<2>& job, int depth) {
    const int reach = depth * Rule::radius;
    sheet_plan work{job.cells,
                    {sheet_plan::warps * sheet_plan::rows - 2 * reach,
                     warp_size * sheet_plan::width - 2 * reach},
                    0,
                    0};
    if (job.boundary.mirrors() || work.owned[0] <= 0 || job.whole.size() > INT32_MAX / 2) return {};
    if (job.boundary.wraps() && reach > std::min(job.whole[0], job.whole[1])) return {};
    work.across = static_cast<unsigned>(ceil_div<index_t>(job.cells.extents()[1], work.owned[1]));
    const index_t blocks = work.across * ceil_div<index_t>(job.cells.extents()[0], work.owned[0]);
    const auto waves = static_cast<double>(ceil_div<index_t>(blocks, job.multiprocessors));
    return sheet_launch(work, blocks,
                        stencil_cost::launch + waves * stencil_cost::of_sheet(job.weight, depth));
  }

  [[nodiscard]] static bool spills(const call_site& where) {
    return detail::spills(address_of(stencil_sheets<Rule>), where);
  }
  [[nodiscard]] double cost() const { return cost_; }

  void operator()(const pass<Rule>& one, int steps) const {
    sheet_plan work = work_;
    work.steps = steps;
    one.launch(
        stencil_sheets<Rule>,
        {blocks_, sheet_plan::warps * warp_size, 2 * sizeof(typename stencil_sheet<Rule>::rims)},
        work);
  }

 private:
  sheet_launch(const sheet_plan& work, index_t blocks, double cost)
      : work_(work), blocks_(static_cast<unsigned>(blocks)), cost_(cost) {}

  sheet_plan work_;
  unsigned blocks_;
  double cost_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

// Cuts boxes into tiles that fit in shared memory, and that fill the chip evenly.
#pragma once

#include <devarray/stencil/cost.cuh>
#include <devarray/stencil/tiles.cuh>

#include <cmath>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The first value from `low` to `high` at which `holds` does, or else `high + 1`.
template <std::predicate<index_t> Holds>
index_t first_where(index_t low, index_t high, const Holds& holds) {
  for (++high; low < high;) {
    const index_t middle = low + (high - low) / 2;
    holds(middle) ? high = middle : low = middle + 1;
  }
  return low;
}

/// One launch of `stencil_tiles`.
template <class Rule>
class tile_launch {
  static constexpr int N = Rule::rank;
  static constexpr int bytes_per_cell = stencil_tile<Rule>::bytes_per_cell;

 public:
  /// For up to `depth` steps.
  explicit tile_launch(int depth) : depth_(depth) {}

  /// Adds a box, cut into whole waves of `wave` tiles. False if no tile can take so many steps.
  [[nodiscard]] bool add(const stencil_job<N>& job, index_t wave) {
    const shape<N> extents = job.cells.extents();
    if (extents.size() == 0) return true;
    const index_t most = capacity(job);
    const index_t longest = std::min(*std::ranges::max_element(extents), most);
    const auto cut = [&](index_t side) { return cutting(job, side, depth_); };
    const index_t largest =
        first_where(1, longest, [&](index_t side) { return cut(side).loaded > most; }) - 1;
    if (largest == 0) return false;
    const index_t waves = ceil_div(cut(largest).tiles, wave);
    const cutting chosen =
        cut(first_where(1, largest, [&](index_t side) { return cut(side).tiles <= waves * wave; }));
    if (chosen.loaded > most || blocks_ + chosen.tiles > INT32_MAX) return false;

    work_.parts[parts_] = chosen.part;
    work_.parts[parts_++].first_block =
        static_cast<unsigned>(std::exchange(blocks_, blocks_ + chosen.tiles));
    work_.room = std::max(work_.room, 16 * ceil_div(static_cast<int>(chosen.loaded), 16));
    const double each = stencil_cost::of_tile(job.weight, static_cast<double>(chosen.loaded),
                                              chosen.stepped * depth_, depth_);
    const double share = static_cast<double>(chosen.tiles) / job.multiprocessors;
    longest_ = std::max(longest_, each);
    all_ += each * (share > 1 ? std::ceil(share) : share);
    return true;
  }

  [[nodiscard]] static bool spills(const call_site& /*where*/) {
    return false;
  }  // No more than a step.
  [[nodiscard]] double cost() const {
    return blocks_ == 0 ? 0 : stencil_cost::launch + std::max(longest_, all_);
  }

  void operator()(const pass<Rule>& one, int steps) const {
    if (blocks_ == 0) return;
    tile_plan<N> work = work_;
    work.steps = steps;
    one.launch(stencil_tiles<Rule>,
               {static_cast<unsigned>(blocks_), stencil_tuning::tile_block,
                static_cast<std::size_t>(work.room * bytes_per_cell)},
               work);
  }

 private:
  static index_t capacity(const stencil_job<N>& job) {
    return std::min(stencil_tuning::tile_bytes, job.shared_bytes) / bytes_per_cell / 16 * 16;
  }

  /// Tiles of at most `side` cells along each axis.
  struct cutting {
    cutting(const stencil_job<N>& job, index_t side, int depth) : part{job.cells} {
      const index_t reach = index_t{depth} * Rule::radius;
      for (int axis = 0; axis < N; ++axis) {
        const index_t extent = job.cells.end[axis] - job.cells.begin[axis];
        // A halo may go round the grid only once.
        const index_t count =
            job.boundary.wraps() && reach > job.whole[axis] ? 1 : ceil_div(extent, side);
        const index_t owned = ceil_div(extent, count);
        const bool goes_round = job.boundary.wraps() && owned < job.whole[axis];
        const index_t most = goes_round ? INT32_MAX : job.whole[axis];
        part.counts[axis] = static_cast<unsigned>(count);
        part.owned[axis] = static_cast<int>(owned);
        tiles *= count;
        loaded *= std::min(owned + 2 * reach, most + 2 * Rule::radius);
        stepped *= static_cast<double>(std::min(owned + reach - Rule::radius, most));
      }
    }

    tiled_box<N> part;
    index_t tiles = 1;
    index_t loaded = 1;
    double stepped = 1;  ///< Cells in an average step.
  };

  int depth_;
  tile_plan<N> work_;
  int parts_ = 0;
  index_t blocks_ = 0;
  double longest_ = 0;
  double all_ = 0;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

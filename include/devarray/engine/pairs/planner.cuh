// Cuts an oriented plan into tiles and blocks, in whichever way a model of the kernel finds
// quickest.
#pragma once

#include <devarray/engine/pairs/arrange.cuh>
#include <devarray/engine/pairs/layout.cuh>
#include <devarray/kernel/pack.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// What a tile kernel needs of the chip.
struct pairs_needs {
  pairs_use use;
  int rows;                       ///< A thread's, on each axis.
  std::size_t term_bytes[2];      ///< Of one row on each axis.
  std::size_t padding;            ///< The most that aligning the inputs adds to a buffer.
  std::size_t sink_bytes;         ///< The sink reuses the buffers, and needs this much,
  std::size_t sink_thread_bytes;  ///< and this for each thread.
};

/// Whether an oriented plan has many terms, and tiles so few that most of the chip would be idle,
/// or so small that most of a block would. It needs no layout, which takes microseconds to find.
inline bool wants_split(const plan& work, int rows, index_t multiprocessors) {
  const index_t matrices = work.size(work.kept) / (work.extents[0] * work.extents[1]);
  const index_t threads =
      ceil_div<index_t>(work.extents[0], rows) * ceil_div<index_t>(work.extents[1], rows);
  const index_t tiles = matrices * ceil_div<index_t>(threads, pairs_tuning::block_size);
  const index_t least_blocks = 2 * threads <= pairs_tuning::block_size ? 1 : 3;
  return work.size(work.reduced) >= pairs_tuning::least_split_terms(tiles) &&
         tiles * least_blocks <= pairs_tuning::resident_blocks * multiprocessors;
}

class pairs_planner {
 public:
  pairs_planner(const plan& work, const pairs_needs& needs, const device_limits& limits)
      : needs_(needs),
        threads_{int(ceil_div<index_t>(work.extents[0], needs.rows)),
                 int(ceil_div<index_t>(work.extents[1], needs.rows))},
        matrices_(work.size(work.kept) / (work.extents[0] * work.extents[1])),
        terms_(work.extents[work.reduced.first]),
        multiprocessors_(limits.multiprocessors),
        room_(
            std::min<std::size_t>(limits.shared_bytes_per_block, pairs_tuning::most_shared_bytes)),
        sink_fits_(std::cmp_less_equal(sink_bytes(pairs_tuning::block_size),
                                       limits.shared_bytes_per_block)),
        splits_(needs.use == pairs_use::stored && wants_split(work, needs.rows, multiprocessors_)),
        least_across_(least_across(work, needs.use)) {}

  /// It has no tiles if none fit.
  [[nodiscard]] pairs_grid quickest() const {
    constexpr int full = pairs_tuning::block_size;
    choice best;
    if (!sink_fits_) return best.grid;
    // From square to narrow, and then those that cover an axis. A long kernel repays trying more.
    for (const int width : {16, 32, 8, 64, 4, 128, 2, 256, 1, threads_[0], full / threads_[1]})
      try_width(width, best);
    if (best.time > pairs_tuning::nanoseconds::worth_searching) {
      for (int width = 3; width < warp_size; ++width) try_width(width, best);
      for (const int height : {3, 5, 6, 7}) try_width(full / height, best);
    }
    return best.grid;
  }

 private:
  struct choice {
    pairs_grid grid;
    double time = 0;
  };

  /// Tiles of at most `width` threads on axis 0, by as many as a block then has on axis 1.
  void try_width(int width, choice& best) const {
    if (width < least_across_ || width > pairs_tuning::block_size) return;
    pairs_grid grid = grid_for(std::max(evened(threads_[0], width), least_across_),
                               evened(threads_[1], pairs_tuning::block_size / width));
    if (grid.tiles == 0) return;
    for (int waves = 1; waves <= pairs_tuning::most_waves; waves *= 2) {
      if (!splits_) share_turns(grid, waves);
      const double time = time_for(grid);
      if (best.grid.tiles == 0 || time < best.time) best = {grid, time};
      if (splits_ || grid.parts == grid.turns) return;
    }
  }

  /// One thread would store a row's two groups apart, which takes half as long again.
  static int least_across(const plan& work, pairs_use use) {
    return use == pairs_use::stored && work.extents[0] > pairs_tuning::group ? 2 : 1;
  }

  /// The least that cuts `count` into as few pieces as `most` does.
  static int evened(int count, int most) { return ceil_div(count, ceil_div(count, most)); }

  [[nodiscard]] std::size_t sink_bytes(int threads) const {
    return needs_.sink_bytes + needs_.sink_thread_bytes * threads;
  }

  /// With the deepest stages that fit.
  [[nodiscard]] pairs_grid grid_for(int across, int down) const {
    const std::size_t term_bytes =
        needs_.rows * (across * needs_.term_bytes[0] + down * needs_.term_bytes[1]);
    const auto fitting_in = [&](std::size_t room) {
      room -= std::min(needs_.padding + max_access_bytes, room);
      return std::min(static_cast<int>(room / term_bytes) - 1, pairs_tuning::most_depth);
    };
    pairs_grid to;
    int fitting = fitting_in(room_ / 2);
    if (fitting < 1) return to;
    const index_t tiles_across = ceil_div(threads_[0], across);
    to.tiles = matrices_ * tiles_across * ceil_div(threads_[1], down);
    if (needs_.use != pairs_use::stored)
      to.turns = needs_.use == pairs_use::reduced_whole ? to.tiles : tiles_across;

    // A small tile gets a small block, while that doubles the tiles that run at once.
    constexpr std::size_t shared = pairs_tuning::most_shared_bytes * pairs_tuning::resident_blocks;
    while (!splits_ && to.block / 2 >= std::max(across * down, warp_size) &&
           to.tiles > to.resident_blocks() * multiprocessors_) {
      const std::size_t room = std::min(room_, shared / (2 * to.resident_blocks()));
      const bool has_one_stage = terms_ <= fitting_in(room);
      if (sink_bytes(to.block / 2) > room ||
          (!has_one_stage && fitting_in(room / 2) < pairs_tuning::least_depth))
        break;
      to.block /= 2;
      fitting = fitting_in(has_one_stage ? room : room / 2);
    }

    const auto depth = static_cast<int>(ceil_div(terms_, ceil_div<index_t>(terms_, fitting)));
    const auto buffer_bytes = unsigned(term_bytes * (depth | 1) + needs_.padding);
    to.layout = {.threads = {across, down},
                 .depth = depth,
                 .pitch = depth | 1,
                 .buffer_bytes = ceil_div(buffer_bytes, 16U) * 16,
                 .block_terms = terms_,
                 .slices = 1,
                 .slice_depth = depth};
    if (splits_) share_terms(to);
    const std::size_t buffers = to.layout.block_terms > depth ? 2 : 1;
    to.shared_bytes = std::max(buffers * to.layout.buffer_bytes, sink_bytes(to.block));
    return to;
  }

  /// Among blocks, and among slices of each.
  void share_terms(pairs_grid& to) const {
    pairs_layout& layout = to.layout;
    const index_t most_blocks = pairs_tuning::resident_blocks * multiprocessors_ / to.tiles;
    const bool doubles_up =
        most_blocks > 2 && terms_ / most_blocks >= pairs_tuning::second_block_terms;
    const index_t blocks =
        doubles_up ? most_blocks : std::max<index_t>(multiprocessors_ / to.tiles, 1);
    layout.block_terms = ceil_div(terms_, blocks * layout.depth) * layout.depth;
    to.parts = ceil_div(terms_, layout.block_terms);

    const int most_slices = pairs_tuning::block_size / (layout.threads[0] * layout.threads[1]);
    layout.slice_depth = ceil_div(layout.depth, most_slices);
    layout.slices = ceil_div(layout.depth, layout.slice_depth);
  }

  /// Among as many blocks as fill the chip `waves` times.
  void share_turns(pairs_grid& to, int waves) const {
    const index_t blocks = std::min(waves * to.resident_blocks() * multiprocessors_,
                                    reduce_tuning::most_blocks(multiprocessors_));
    to.parts = std::clamp<index_t>(blocks / (to.tiles / to.turns), 1, to.turns);
  }

  /// The nanoseconds that the busiest multiprocessor takes.
  [[nodiscard]] double time_for(const pairs_grid& grid) const {
    namespace cost = pairs_tuning::nanoseconds;
    const pairs_layout& layout = grid.layout;
    const auto [across, down] = layout.threads;
    const int warps = ceil_div(across * down * layout.slices, warp_size);
    const int slowness = pairs_tuning::block_size / grid.block;
    const auto stages = double(ceil_div<index_t>(layout.block_terms, layout.depth));
    const double tile = stages * (cost::term * warps * layout.slice_depth +
                                  cost::staging * (across + down) * ceil_div(layout.depth, 8));
    const double wave = cost::wave + stages * (cost::term_in_wave * layout.slice_depth +
                                               cost::stage_in_wave * (across + down) * slowness);

    const index_t blocks = ceil_div(grid.tiles / grid.turns * grid.parts, multiprocessors_);
    const auto waves = double(ceil_div<index_t>(blocks, grid.resident_blocks()));
    if (splits_) {
      const index_t states = matrices_ * threads_[0] * threads_[1] * grid.parts * layout.slices;
      return double(blocks) * tile + waves * wave +
             cost::sharing * double(states) / double(multiprocessors_);
    }
    if (needs_.use == pairs_use::stored)
      return double(blocks) * (tile + cost::storing * warps * down) + waves * wave;
    const int merged_rows = needs_.use == pairs_use::reduced_whole ? 1 : down;
    const double merge =
        cost::last_block + cost::merging * merged_rows * slowness * double(grid.parts);
    // If the turns don't divide evenly, some multiprocessor gets more than its share of long parts.
    const index_t turns = ceil_div(grid.turns, grid.parts);
    const index_t tiles =
        std::min(blocks * turns, ceil_div(blocks * grid.turns + grid.parts / 3, grid.parts));
    return double(tiles) * tile + waves * double(turns) * wave +
           double(blocks) * warps * cost::finishing + (grid.parts > 1 ? merge : 0);
  }

  const pairs_needs& needs_;
  int threads_[2];  ///< That would cover each axis.
  index_t matrices_;
  index_t terms_;
  index_t multiprocessors_;
  std::size_t room_;  ///< For a full block's two buffers.
  bool sink_fits_;
  bool splits_;
  int least_across_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

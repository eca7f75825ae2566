// Picks the kernel for a grid, and how many steps it takes in a pass.
#pragma once

#include <devarray/stencil/sheets.cuh>
#include <devarray/stencil/step.cuh>
#include <devarray/stencil/streaming.cuh>

#include <functional>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Rule>
stencil_job<Rule::rank> job_for(const bounded_rule<Rule>& stepped, const shape<Rule::rank>& whole,
                                const call_site& where) {
  constexpr rule_weight weight{Rule::rank, Rule::radius,
                               Rule::bytes(Rule::arrays) + Rule::bytes(Rule::fields),
                               Rule::words(Rule::arrays)};
  const device_limits& card = current_context(where).limits;
  return {{{}, whole},          whole,
          stepped.boundary,     weight,
          card.multiprocessors, card.shared_bytes_per_block};
}

/// Steps a box.
template <class Rule>
class stencil_schedule {
  static constexpr int N = Rule::rank;

 public:
  /// A step for each pass.
  explicit stencil_schedule(const stencil_job<N>& job)
      : job_(job), cost_(stencil_cost::of_step(job)) {}

  /// `launch` takes from 2 to `depth` steps.
  template <std::invocable<const pass<Rule>&, int> Launch>
  stencil_schedule(const stencil_job<N>& job, int depth, const Launch& launch)
      : job_(job), depth_(depth), cost_(launch.cost()), many_(launch) {}

  /// The quickest way to take `steps`, of those whose depth is from `least` to `most`.
  static stencil_schedule best(const stencil_job<N>& job, index_t steps, const call_site& where,
                               int least = 1, int most = INT32_MAX) {
    stencil_schedule chosen(job);
    if (steps < 2 || most < 2 || job.cells.size() == 0) return chosen;
    double quickest = least > 1 ? INFINITY : stencil_cost::of_passes(chosen.cost_, steps);
    const auto consider = [&](int depth, const auto& launch) {
      const double time = stencil_cost::of_passes(launch.cost(), ceil_div<index_t>(steps, depth));
      if (depth < least || depth > most || time >= quickest || launch.spills(where)) return;
      chosen = {job, depth, launch};
      quickest = time;
    };

    const auto deepest =
        static_cast<int>(std::min<index_t>({steps, most, stencil_tuning::most_tile_depth}));
    const auto try_tiles = [&](int depth, index_t wave) {
      tile_launch<Rule> tiles(depth);
      const bool fits = tiles.add(job, wave);
      if (fits) consider(depth, tiles);
      return fits;
    };
    if (job.cells.size() < stencil_tuning::tile_bytes) try_tiles(deepest, 1);
    for (int depth = std::max(least, 2); depth <= deepest && try_tiles(depth, job.multiprocessors);)
      depth += depth / 2;

    if constexpr (suits_sheets<Rule>) {
      for (int depth = std::max(least, 2); depth <= deepest; ++depth) {
        const auto sheets = sheet_launch<Rule>::with(job, depth);
        if (!sheets) break;
        consider(depth, *sheets);
      }
    }
    for_each_stream<Rule>(
        job, [&](const stream_launch<Rule>& stream) { consider(stream.depth(), stream); });
    return chosen;
  }

  /// The most steps in a pass.
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] double cost() const { return cost_; }

  /// One pass. `from` must hold the box and `steps` radii around it, as far as the grid goes.
  void run(const bounded_rule<Rule>& stepped, const typename bounded_rule<Rule>::sources& from,
           const typename bounded_rule<Rule>::targets& to, int steps,
           const call_site& where) const {
    if (job_.cells.size() == 0) return;
    operation op(where);
    from.touch(op, access_mode::read);
    to.touch(op, access_mode::write);
    pass<Rule> one{op,
                   stepped.reading(job_.whole, from),
                   {},
                   from.addresses(job_.whole) & to.addresses(job_.whole)};
    to.locate_all(one.output);
    steps == 1 ? launch_step(one, job_.cells, job_.multiprocessors) : many_(one, steps);
  }

 private:
  stencil_job<N> job_;
  int depth_ = 1;
  double cost_;
  std::function<void(const pass<Rule>&, int)> many_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

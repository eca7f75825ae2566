// Picks the kernel for a grid, and how many steps it takes in a pass.
#pragma once

#include <devarray/stencil/step.cuh>
#include <devarray/stencil/streaming.cuh>

#include <variant>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

template <class Rule>
stencil_job<Rule::rank> job_for(const bounded_rule<Rule>& stepped, const shape<Rule::rank>& whole, const call_site& where) {
  constexpr rule_weight weight{Rule::rank, Rule::radius, Rule::bytes(Rule::arrays) + Rule::bytes(Rule::fields), Rule::words(Rule::arrays)};
  const device_limits& card = current_context(where).limits;
  return {{{}, whole}, whole, stepped.boundary, weight, card.multiprocessors, card.shared_bytes_per_block};
}

/// Steps a box by one of the three kernels.
template <class Rule>
class stencil_schedule {
  static constexpr int N = Rule::rank;

 public:
  /// A step for each pass.
  explicit stencil_schedule(const stencil_job<N>& job) : job_(job) {}
  stencil_schedule(const stencil_job<N>& job, int depth, const tile_launch<Rule>& tiles) : job_(job), depth_(depth), many_(tiles) {}
  stencil_schedule(const stencil_job<N>& job, const stream_launch<Rule>& stream) : job_(job), depth_(stream.depth()), many_(stream) {}

  /// The quickest way to take `steps`, of those whose depth is from `least` to `most`.
  static stencil_schedule best(const stencil_job<N>& job, index_t steps, const call_site& where, int least = 1, int most = INT32_MAX) {
    stencil_schedule chosen(job);
    if (steps < 2 || most < 2 || job.cells.size() == 0) return chosen;
    double quickest = least > 1 ? INFINITY : stencil_cost::of_step(job) * static_cast<double>(steps);
    const auto is_better = [&](int depth, double pass) {
      return depth >= least && depth <= most && pass * static_cast<double>(ceil_div<index_t>(steps, depth)) < quickest;
    };
    const auto choose = [&](const stencil_schedule& other, double pass) {
      chosen = other;
      quickest = pass * static_cast<double>(ceil_div<index_t>(steps, other.depth_));
    };

    const auto try_tiles = [&](int depth, index_t wave) {
      tile_launch<Rule> tiles(depth);
      if (!tiles.add(job, wave)) return false;
      if (is_better(depth, tiles.cost())) choose({job, depth, tiles}, tiles.cost());
      return true;
    };
    const auto deepest = static_cast<int>(std::min<index_t>({steps, most, stencil_tuning::most_tile_depth}));
    if (job.cells.size() < stencil_tuning::tile_bytes) try_tiles(deepest, 1);
    for (int depth = std::max(least, 2); depth <= deepest && try_tiles(depth, job.multiprocessors);)
      depth += std::max(depth / 2, 1);

    for_each_stream<Rule>(job, [&](const stream_launch<Rule>& stream) {
      if (is_better(stream.depth(), stream.cost()) && !stream.spills(where)) choose({job, stream}, stream.cost());
    });
    return chosen;
  }

  /// The most steps in a pass.
  [[nodiscard]] int depth() const { return depth_; }

  /// One pass. `from` must hold the box and `steps` radii around it, as far as the grid goes.
  void run(const bounded_rule<Rule>& stepped, const typename bounded_rule<Rule>::sources& from,
           const typename bounded_rule<Rule>::targets& to, int steps, const call_site& where) const {
    if (job_.cells.size() == 0) return;
    operation op(where);
    from.touch(op, access_mode::read);
    to.touch(op, access_mode::write);
    pass<Rule> one{op, stepped.reading(job_.whole, from), {}, from.has_dense_rows() && to.has_dense_rows()};
    to.locate_all(one.output);
    if (steps == 1) return launch_step(one, job_.cells);
    std::visit([&](const auto& launch) { launch(one, steps); }, many_);
  }

 private:
  stencil_job<N> job_;
  int depth_ = 1;
  std::variant<tile_launch<Rule>, stream_launch<Rule>> many_{tile_launch<Rule>(1)};
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

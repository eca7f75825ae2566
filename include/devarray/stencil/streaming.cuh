// Shapes the streaming kernel for a rule, and cuts a grid into its pieces.
#pragma once

#include <devarray/stencil/stream.cuh>
#include <devarray/stencil/tiling.cuh>

#include <optional>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

struct section_shape {
  int depth = 0;  ///< 0 if streaming wouldn't pay.
  int width = 0;
  int rows = 0;
  int warps = 0;
  int slots = 0;
};

/// The shape that should run fastest, of those whose time levels fit in registers.
template <class Rule>
constexpr section_shape best_section() {
  constexpr int radius = Rule::radius;
  constexpr int words = Rule::words(Rule::arrays);
  constexpr int field_words = Rule::words(Rule::fields);
  section_shape best;
  double best_merit = stencil_tuning::least_merit;
  for (const auto& [width, rows, warps, registers, shared_bytes] : stencil_tuning::sections) {
    if ((warps > 1 ? 3 : 2) != Rule::rank || width < radius) continue;
    const int halo = Rule::rank == 3 ? 2 * radius : 0;
    const int row_bytes = warps * warp_size * width * Rule::bytes(Rule::arrays);
    for (int depth = 2; depth <= stencil_tuning::most_depth; ++depth) {
      const int kept =
          stencil_tuning::kept_words(depth, radius, width * rows, width * halo, words, field_words);
      const int slots =
          std::min((shared_bytes - depth * halo * row_bytes) / (rows * row_bytes),
                   Rule::rank == 3 ? stencil_tuning::plane_slots : stencil_tuning::strip_slots);
      const auto owned = [&](int extent) {
        return std::max(1 - 2.0 * depth * radius / extent, 0.0);
      };
      const double useful = owned(warp_size * width) * (Rule::rank == 3 ? owned(rows * warps) : 1);
      // The halo costs both bandwidth and arithmetic.
      const double merit = depth * useful * useful;
      if (kept > registers || slots < 2 || merit <= best_merit) continue;
      best = {depth, width, rows, warps, slots};
      best_merit = merit;
    }
  }
  return best;
}

/// One pass of `stencil_stream`, whatever its section.
template <class Rule>
class stream_launch {
  static constexpr int N = Rule::rank;

 public:
  /// Nothing if the section doesn't suit the grid or the card.
  template <class Section>
  static std::optional<stream_launch> with(const stencil_job<N>& job) {
    stream_launch made(Section::depth, stencil_stream<Section>);
    made.config_.block = Section::warps * warp_size;
    made.config_.shared_bytes = sizeof(stream_memory<Section>);
    if (std::cmp_greater(made.config_.shared_bytes, job.shared_bytes)) return {};
    for (const index_t extent : job.whole) {
      if (extent <= 2 * Section::reach || extent > INT32_MAX / 2) return {};
    }
    made.work_.cells = job.cells;
    if (job.boundary.mirrors() && !made.leave_rims_to_tiles(job, Section::reach)) return {};
    if (made.work_.cells.size() == 0) return {};

    index_t across = 1;
    int cells = Section::occupancy;
    int owned = Section::occupancy;
    for (int axis = 1; axis < N; ++axis) {
      const index_t count =
          ceil_div<index_t>(made.work_.cells.extents()[axis], Section::owned(axis));
      made.work_.sections[axis] = static_cast<unsigned>(count);
      across *= count + stream_plan<N>::helpers;
      cells *= Section::extent(axis);
      owned *= Section::owned(axis);
    }
    made.cut_first_axis(job, across,
                        stencil_cost::of_plane(job.weight, cells, owned, Section::depth),
                        Section::occupancy);
    return made;
  }

  [[nodiscard]] bool spills(const call_site& where) const {
    return detail::spills(address_of(kernel_), where);
  }
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] double cost() const { return cost_ + rims_.cost(); }

  void operator()(const pass<Rule>& one, int steps) const {
    stream_plan<N> work = work_;
    work.steps = steps;
    work.has_dense_rows = one.arrays.has_dense_rows;
    one.launch(kernel_, config_, work);
    rims_(one, steps);
  }

 private:
  using kernel_type = void (*)(stencil_input<Rule>, field_output<Rule>, stream_plan<N>);

  stream_launch(int depth, kernel_type kernel) : depth_(depth), kernel_(kernel), rims_(depth) {}

  /// A mirrored cell must be copied afresh at each step, which registers are no place for.
  bool leave_rims_to_tiles(const stencil_job<N>& job, int reach) {
    box<N>& inner = work_.cells;
    const index_t wave = ceil_div(job.multiprocessors, 2 * N);
    for (int axis = 0; axis < N; ++axis) {
      box<N> before = inner;
      box<N> after = inner;
      before.end[axis] = clamped<index_t>(reach, inner.begin[axis], inner.end[axis]);
      after.begin[axis] = clamped(job.whole[axis] - reach, before.end[axis], inner.end[axis]);
      inner.begin[axis] = before.end[axis];
      inner.end[axis] = after.begin[axis];
      if (!rims_.add(job.on(before), wave) || !rims_.add(job.on(after), wave)) return false;
    }
    return true;
  }

  /// Shorter pieces fill the chip better, but each walks `2 * reach` planes extra.
  void cut_first_axis(const stencil_job<N>& job, index_t across, double plane, int resident) {
    const index_t places = index_t{resident} * job.multiprocessors;
    const index_t planes = work_.cells.extents()[0];
    for (int waves = 1; waves <= stencil_tuning::most_waves; ++waves) {
      const index_t length = ceil_div(planes, std::max<index_t>(waves * places / across, 1));
      const index_t pieces = ceil_div(planes, length);
      // Blocks don't all take as long, so the last wave has a tail.
      const double rounds = static_cast<double>(ceil_div(pieces * across, places)) +
                            (N == 3 ? stencil_tuning::plane_tail : stencil_tuning::strip_tail);
      const double cost =
          stencil_cost::launch +
          rounds * plane * static_cast<double>(length + 2 * depth_ * Rule::radius + 4);
      if (cost >= cost_) continue;
      cost_ = cost;
      work_.length = static_cast<int>(length);
      work_.sections[0] = static_cast<unsigned>(pieces);
      config_.grid = static_cast<unsigned>(pieces * across);
    }
  }

  int depth_;
  kernel_type kernel_;
  raw_config config_;
  stream_plan<N> work_{};
  tile_launch<Rule> rims_;
  double cost_ = INFINITY;
};

/// Visits the best streaming pass, and one of half its depth, for a rule that needs more registers
/// and for a grid that needs shorter pieces.
template <class Rule, std::invocable<const stream_launch<Rule>&> Visit>
void for_each_stream(const stencil_job<Rule::rank>& job, const Visit& visit) {
  static constexpr section_shape best = best_section<Rule>();
  const auto offer = [&]<int Depth>(std::integral_constant<int, Depth>) {
    if constexpr (Depth > 1) {
      using chosen = section<Rule, Depth, best.width, best.rows, best.warps, best.slots>;
      if (const auto launch = stream_launch<Rule>::template with<chosen>(job)) visit(*launch);
    }
  };
  offer(std::integral_constant<int, best.depth>());
  offer(std::integral_constant<int, (best.depth + 1) / 2>());
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

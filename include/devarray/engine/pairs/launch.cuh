// Plans and launches the tile kernel, for either sink.
#pragma once

#include <devarray/engine/launch.cuh>
#include <devarray/engine/pairs/tiles.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// A thread's groups on each side of its tile.
template <class Reducer, class Source>
inline constexpr int pair_groups = 0;
template <class Reducer, class Formula, class... Inputs>
inline constexpr int pair_groups<Reducer, bound_formula<Formula, Inputs...>> = pairs_tuning::groups(
    std::max(added_bytes<Reducer>, sizeof(typename Reducer::result)), bytes_of<Inputs...>);

/// A reduction over pairs, along the one axis in `axes` of `extents`.
template <int N, class Reducer, class Source>
struct pair_reduction {
  shape<N> extents;
  unsigned axes;
  const Reducer& reducer;
  const Source& source;
};

/// The tile kernel for a reduction over pairs, a formula of its results, and what takes those.
template <std::uint64_t Sides, class Inner, class Outer, class Sink>
class pairs_launch;

template <std::uint64_t Sides, int N, class Reducer, class Formula, class... Inputs, class Outer,
          class... Extras, class Sink>
class pairs_launch<Sides, pair_reduction<N, Reducer, bound_formula<Formula, Inputs...>>,
                   bound_formula<Outer, Extras...>, Sink> {
  using inner_type = pair_reduction<N, Reducer, bound_formula<Formula, Inputs...>>;
  using outer_type = bound_formula<Outer, Extras...>;
  static constexpr int groups = pair_groups<Reducer, bound_formula<Formula, Inputs...>>;
  using fold_type = pair_fold<groups, Sides, N, Reducer, Formula, Inputs...>;

  static auto kernel() {
    return pairs_kernel<N, fold_type, Outer, device_inputs<index_t, N, Extras...>, Sink>;
  }

 public:
  /// Plans it, with `numbering` as the last input.
  pairs_launch(operation& op, const inner_type& inner, const outer_type& outer, pairs_use use,
               const operand& numbering, output_list out)
      : work(inner.extents, inner.axes), op_(op), inner_(inner), outer_(outer), use_(use) {
    work.add_outputs(op, out);
    work.add_inputs(op, inner.source.operands, inner.source.side.tables);
    work.add_inputs(op, outer.operands, outer.side.tables);
    work.add_inputs(op, {&numbering, 1}, {});
    work.simplify(work.output());
    side_on_axis_0_ = orient_pairs(work, sizeof...(Inputs), Sides, use);

    std::size_t bytes[2] = {};
    for (std::size_t i = 0; i < sizeof...(Inputs); ++i)
      bytes[int(Sides >> i & 1U) != side_on_axis_0_] += work.input(i).unit;
    const index_t multiprocessors = op.context().limits.multiprocessors;
    layout_ = pairs_layout_for(work, fold_type::rows, bytes, fold_type::padding, room_for_buffers(),
                               Sink::takes_turns ? multiprocessors : 0);
    if (layout_.depth == 0) return;
    shrink_tiles(layout_, work, fold_type::rows, use);
    layout_.buffer_bytes = buffer_bytes_for(layout_, fold_type::rows, bytes, fold_type::padding);
    tiles = count_tiles(work, layout_, fold_type::rows);
    if (!Sink::takes_turns && wants_split(work, fold_type::rows, multiprocessors)) {
      shares = split_terms(layout_, tiles, multiprocessors);
    } else {
      shrink_blocks(multiprocessors);
    }
  }

  /// On each multiprocessor.
  [[nodiscard]] index_t resident_blocks() const { return resident_blocks(threads_); }

  [[nodiscard]] bool fits() const { return tiles > 0 && tiles < most_patches; }

  /// Cuts `work` into groups.
  pairs_space<N> arrange() {
    announce(work);
    return {work, layout_, groups, side_on_axis_0_, use_};
  }

  /// With `parts` blocks along the grid's y.
  void launch(const pairs_space<N>& space, index_t parts, const Sink& sink) const {
    launch_schedule(op_, "pairs", work, kernel(),
                    {.grid = {unsigned(tiles / space.turns), unsigned(parts)},
                     .block = unsigned(threads_),
                     .shared_bytes = shared_bytes(threads_)},
                    space, {inner_.reducer, inner_.source.formula, {work, work.inputs(), 1}},
                    outer_.formula,
                    {work, work.inputs().subspan(sizeof...(Inputs)), pairs_tuning::group}, sink);
  }

  plan work;
  index_t tiles = 0;
  index_t shares = 1;  ///< Of each pair's terms.

 private:
  static constexpr index_t resident_blocks(int threads) {
    return pairs_tuning::resident_blocks * (pairs_tuning::block_size / threads);
  }

  [[nodiscard]] std::size_t shared_bytes(int threads) const {
    const std::size_t buffers = layout_.block_terms > layout_.depth ? 2 : 1;
    return std::max(buffers * layout_.buffer_bytes, Sink::shared_bytes(groups, threads));
  }

  /// Drops the warps that a small tile leaves idle, while that doubles the tiles that run at once.
  void shrink_blocks(index_t multiprocessors) {
    const int least = std::max(layout_.threads[0] * layout_.threads[1], warp_size);
    while (threads_ / 2 >= least && tiles > resident_blocks() * multiprocessors &&
           shared_bytes(threads_ / 2) * resident_blocks(threads_ / 2) <=
               pairs_tuning::most_shared_bytes * pairs_tuning::resident_blocks)
      threads_ /= 2;
  }

  /// The shared memory that the buffers may take, or 0 if the sink, which reuses it, doesn't fit.
  [[nodiscard]] std::size_t room_for_buffers() const {
    const auto most = static_cast<std::size_t>(op_.context().limits.shared_bytes_per_block);
    if (std::cmp_greater(Sink::shared_bytes(groups, pairs_tuning::block_size), most)) return 0;
    return std::min(most, pairs_tuning::most_shared_bytes);
  }

  operation& op_;
  const inner_type& inner_;
  const outer_type& outer_;
  pairs_use use_;
  int side_on_axis_0_;
  pairs_layout layout_;
  int threads_ = pairs_tuning::block_size;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

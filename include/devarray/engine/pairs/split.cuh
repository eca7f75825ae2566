// When few pairs share out their many terms, the tile kernel stores each share's state, and the
// reduce schedule merges those.
#pragma once

#include <devarray/engine/pairs/space.cuh>
#include <devarray/engine/pairs/waiting_states.cuh>
#include <devarray/engine/reduce/reduce.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI::detail {

/// The words of a state that `merge` reads, as an element of an array.
template <int Words>
struct stored_state {
  unsigned words[Words];
};

template <class Reducer>
using stored_state_of = stored_state<merged_words<Reducer>>;

template <class Reducer>
__device__ stored_state_of<Reducer> to_stored(const typename Reducer::state& state) {
  stored_state_of<Reducer> stored;
  store_state<Reducer>(state, [&](int k, unsigned word) { stored.words[k] = word; });
  return stored;
}

/// Reduces the states that `Reducer` made of `terms` elements in all.
template <class Reducer>
struct share_reducer : basic_reducer {
  using result = typename Reducer::result;
  using state = stored_state_of<Reducer>;

  __device__ state identity() const { return to_stored<Reducer>(inner.identity()); }
  __device__ void add(state& s, const state& share, index_t /*position*/) const { merge(s, share); }
  __device__ void merge(state& s, const state& other) const {
    auto all = restored(s);
    inner.merge(all, restored(other));
    s = to_stored<Reducer>(all);
  }
  __device__ result finish(const state& s, index_t /*shares*/) const {
    return inner.finish(restored(s), terms);
  }

  __device__ static typename Reducer::state restored(const state& s) {
    return load_state<Reducer>([&](int k) { return s.words[k]; });
  }

  Reducer inner;
  index_t terms;
};

/// The array of states, as the tile kernel writes it.
template <class Reducer, int Rank>
struct share_output {
  static constexpr int group = pairs_tuning::group;

  [[nodiscard]] __device__ bool is_used() const { return states.data != nullptr; }

  /// `own` has a thread's square of states, by side 0's row and then side 1's.
  template <int Groups, int Pairs>
  __device__ void store(const pairs_space<Rank>& space, const coordinates<Rank>& corner,
                        const seat& me, const waiting_states<Reducer, Pairs>& own) const {
    auto mine = states;
    mine.data += (blockIdx.y * space.layout.slices + me.slice) * share_stride;
    const int across = space.side_on_axis_0 == 0 ? Groups * group : 1;
    const int down = space.side_on_axis_0 == 0 ? 1 : Groups * group;
    DEVARRAY_ROLLED
    for (int g = 0; g < Groups * Groups; ++g) {
      const int first = (g / Groups * down + g % Groups * across) * group;
      results<stored_state_of<Reducer>, group, group> values;
      DEVARRAY_UNROLL
      for (int k = 0; k < group * group; ++k) {
        values(k / group, k % group) =
            to_stored<Reducer>(own.get(first + k / group * down + k % group * across));
      }
      mine.store(space.patch_at(corner, me, g / Groups, g % Groups), values);
    }
  }

  device_operand<stored_state_of<Reducer>, index_t, Rank> states;
  index_t share_stride;
};

/// The array of states, as the host sees it. It has the reduction's axes, with shares in place of
/// terms, and memory only if there are several.
template <class Reducer, int N>
class term_shares {
 public:
  using element = stored_state_of<Reducer>;

  /// Its pairs lie in the order of `out`'s.
  term_shares(const shape<N>& extents, unsigned axes, const operand& out)
      : extents_(extents),
        axis_(__builtin_ctz(axes)),
        terms_(std::exchange(reduced_extent(), 1)),
        states_(operand::counting_like(out, extents_)) {}

  /// Numbers the pairs. The tile kernel's plan must have it as its last input.
  [[nodiscard]] const operand& numbering() const { return states_; }

  /// Makes room for `count` shares, which `op` is to write, and gives its size in bytes.
  std::size_t allocate(index_t count, operation& op) {
    constexpr index_t group = pairs_tuning::group;
    states_.strides[axis_] = ceil_div(extents_.size(), group) * group;  // For aligned packs.
    reduced_extent() = count;
    const std::size_t bytes = sizeof(element) * std::size_t(count * states_.strides[axis_]);
    states_.owner = allocate_storage(bytes, memory::pool, op.where());
    states_.origin = reinterpret_cast<index_t>(states_.owner->data());
    states_.unit = sizeof(element);
    op.touch(states_.owner, footprint::everything());
    return bytes;
  }

  [[nodiscard]] share_output<Reducer, N> output(const plan& work) const {
    mapping at = work.inputs().back();
    at.origin = states_.owner ? states_.origin + at.origin * states_.unit : 0;
    at.unit = states_.unit;
    at.in_memory = true;
    return {{work, at, pairs_tuning::group}, states_.strides[axis_]};
  }

  /// Finishes the reduction, if the tile kernel left that to do.
  template <class Out, class Epilogue>
  void merge_into(output_list out, const Reducer& reducer, const Epilogue& epilogue,
                  const call_site& where) const {
    if (!states_.owner) return;
    bound_formula<input_node<element>, element> source({});
    source.operands[0] = states_;
    reduce_into<Out, 1>(extents_, 1U << axis_, out, source,
                        share_reducer<Reducer>{{}, reducer, terms_}, epilogue, where);
  }

 private:
  index_t& reduced_extent() { return extents_[N - 1 - axis_]; }

  shape<N> extents_;
  int axis_;  ///< From the last.
  index_t terms_;
  operand states_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

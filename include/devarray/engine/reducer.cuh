// What a reducer is. It folds elements into a `state`, merges states in an order that only the
// shape decides, and makes a `result` of the last.
#pragma once

#include <devarray/engine/outputs.cuh>
#include <devarray/kernel/words.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// The defaults for a reducer's optional parts.
struct basic_reducer {
  static constexpr bool needs_elements = false;
  static constexpr bool has_settings = false;    ///< Without any, its type says all that it does.
  static constexpr bool needs_position = false;  ///< Without it, `add` is given 0.

  /// Called after every few `add`s, and before any `merge`.
  template <class State>
  __device__ static void flush(State& /*state*/) {}
};

template <class R, class T>
concept reducer_of = std::derived_from<R, basic_reducer> &&
                     requires(const R& r, typename R::state& state, const T& value, index_t n) {
                       { r.identity() } -> std::same_as<typename R::state>;
                       r.add(state, value, n);
                       r.merge(state, state);
                       { r.finish(state, n) } -> std::same_as<typename R::result>;
                     };

/// A reducer that adds into `recent`, and at each flush carries that into `total`, its first
/// member.
template <class R>
concept carrying = requires(typename R::state state) { state.recent; };

/// A reducer that has a quicker `add_another`, for a state that has an element already.
template <class R>
concept adds_to_nonempty = requires { &R::add_another; };

/// A reducer that can finish with the reciprocal of its count.
template <class R>
concept finishes_by_reciprocal =
    requires(const R& r, typename R::state state) { r.finish_by(state, 1.0); };

/// The words of a state that `merge` reads. One that ends in padding may count those before it.
template <class R>
inline constexpr int merged_words = words_in<typename R::state>;
template <carrying R>
inline constexpr int merged_words<R> = words_in<typename R::wide>;
template <class R>
  requires requires { R::state::unpadded_words; }
inline constexpr int merged_words<R> = R::state::unpadded_words;

/// The bytes of a state that `add` changes.
template <class R>
inline constexpr std::size_t added_bytes = sizeof(typename R::state);
template <carrying R>
inline constexpr std::size_t added_bytes<R> = sizeof(typename R::cheap);

/// Calls `store(k, word)` for each word that `merge` reads.
template <class R, class Store>
__device__ void store_state(const typename R::state& state, const Store& store) {
  store_words(state, [&](int k, unsigned word) {
    if (k < merged_words<R>) store(k, word);
  });
}

template <class R, class Load>
__device__ typename R::state load_state(const Load& load) {
  return load_words<typename R::state>([&](int k) { return k < merged_words<R> ? load(k) : 0U; });
}

/// The result for a state that has been neither flushed nor merged.
template <class R>
__device__ typename R::result finish_few(const R& reducer, typename R::state state, index_t count) {
  if constexpr (requires { reducer.finish_recent(state, count); }) {
    return reducer.finish_recent(state, count);
  } else {
    reducer.flush(state);
    return reducer.finish(state, count);
  }
}

/// Not part of `fold`, since in a generic lambda nvcc 12.8 compiles the branch that is discarded.
template <class R, class T>
__device__ void add_to(const R& reducer, typename R::state& state, [[maybe_unused]] bool has_some,
                       const T& value, index_t position) {
  if constexpr (adds_to_nonempty<R>) {
    if (has_some) return reducer.add_another(state, value);
  }
  reducer.add(state, value, position);
}

/// Adds a patch's elements to `states`, and flushes them. Element `i` of a pack goes to state
/// `i % Columns`. `ordinal` gives their positions.
template <class R, int Columns, class Values, int W, int U, int Rank, class Ordinal>
__device__ void fold(const R& reducer, typename R::state (&states)[Columns], const Values& values,
                     const patch<W, U, Rank>& at, const Ordinal& ordinal) {
  results<index_t, W, U> positions;
  ordinal.load(at, positions);
  const auto add_where = [&](const auto& exists) {
    DEVARRAY_UNROLL
    for (int k = 0; k < W * U; ++k) {
      const int u = k / W;
      const int i = k % W;
      if (!exists(u, i)) continue;
      add_to(reducer, states[i % Columns], u > 0 || i >= Columns, values(u, i), positions(u, i));
    }
  };
  // One instruction can be skipped for free, but a large state is worth a way with no tests.
  if (added_bytes<R> > 8 && at.live == at.everything) {
    add_where([](int /*u*/, int /*i*/) { return true; });
  } else {
    add_where([&](int u, int i) { return at.has(u, i); });
  }
  DEVARRAY_UNROLL
  for (int i = 0; i < Columns; ++i) reducer.flush(states[i]);
}

/// The flushed state of the first `count` of `Most` values, of which there is at least one. Their
/// positions must grow, which a reducer's own `fold_run` may use.
template <int Most, class R, std::invocable<int> ValueAt, std::invocable<int> PositionAt>
__device__ typename R::state fold_run(const R& reducer, int count, const ValueAt& value_at,
                                      const PositionAt& position_at) {
  if constexpr (requires { reducer.template fold_run<Most>(count, value_at, position_at); }) {
    return reducer.template fold_run<Most>(count, value_at, position_at);
  } else {
    typename R::state state = reducer.identity();
    DEVARRAY_UNROLL
    for (int k = 0; k < Most; ++k) {
      if (k == 0 || k < count) add_to(reducer, state, k > 0, value_at(k), position_at(k));
    }
    reducer.flush(state);
    return state;
  }
}

/// Reduces each member of a `several` with a reducer of its own, in one pass.
template <class... Reducers>
struct several_reducers : basic_reducer {
  static constexpr bool needs_position = (Reducers::needs_position || ...);
  using result = several<typename Reducers::result...>;
  using state = bundle<typename Reducers::state...>;

  __device__ state identity() const { return identity(typename state::each()); }
  template <class Values>
  __device__ void add(state& s, const Values& values, index_t position) const {
    for_each_member(s, [&](auto n, auto& own) {
      nth<n.value>(all).add(own, nth<n.value>(values.parts), position);
    });
  }
  template <int Most, class ValueAt, class PositionAt>
  __device__ state fold_run(int count, const ValueAt& value_at,
                            const PositionAt& position_at) const {
    state s = identity();
    for_each_member(s, [&](auto n, auto& own) {
      const auto part_at = [&](int k) { return nth<decltype(n)::value>(value_at(k).parts); };
      own = detail::fold_run<Most>(nth<n.value>(all), count, part_at, position_at);
    });
    return s;
  }
  __device__ void flush(state& s) const {
    for_each_member(s, [&](auto n, auto& own) { nth<n.value>(all).flush(own); });
  }
  __device__ void merge(state& s, const state& other) const {
    for_each_member(s,
                    [&](auto n, auto& own) { nth<n.value>(all).merge(own, nth<n.value>(other)); });
  }
  __device__ result finish(const state& s, index_t count) const {
    return finish(s, count, typename state::each());
  }

  template <std::size_t... Is>
  __device__ state identity(std::index_sequence<Is...> /*each*/) const {
    return {{nth<Is>(all).identity()}...};
  }
  template <std::size_t... Is>
  __device__ result finish(const state& s, index_t count,
                           std::index_sequence<Is...> /*each*/) const {
    return {{{nth<Is>(all).finish(nth<Is>(s), count)}...}};
  }

  bundle<Reducers...> all;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

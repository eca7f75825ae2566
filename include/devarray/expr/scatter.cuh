// Writing at arrays of indices, which follow the rules of `gather`. Each call is one kernel, and
// doesn't wait.
#pragma once

#include <devarray/array/create.cuh>
#include <devarray/engine/map/tally.cuh>
#include <devarray/expr/evaluate.cuh>
#include <devarray/expr/gather.cuh>
#include <devarray/kernel/atomic.cuh>

#include <tuple>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// One instruction writes all of it, so two writes can't mix.
template <class T>
concept stored_whole = sizeof(T) == alignof(T) && sizeof(T) <= max_access_bytes;

struct store_op {
  template <class T>
  __device__ static void apply(T* target, const T& value) {
    DEVARRAY_EXCUSE(race, true);  // Where indices repeat, any writer may win.
    if constexpr (stored_whole<T>) {
      using word = std::conditional_t<sizeof(T) == 16, uint4, bits_t<T>>;
      *reinterpret_cast<word*>(target) = copy_bits<word>(value);
    } else {
      *target = value;
    }
  }
};

template <atomic_op Op>
struct accumulate_op {
  template <class T>
  __device__ static void apply(T* target, const T& value) {
    atomic_accumulate<Op>(target, value);
  }
};

template <class Op, class T>
struct pending_write {
  __device__ void commit() const {
    if (target != nullptr) Op::apply(target, value);
  }

  T* target;
  T value;
};

template <class Op, int K>
struct scatter_fn {
  template <class Table, class Value, integer... Ints, class T = typename Table::value_type>
  __device__ pending_write<Op, T> operator()(const Value& value, bool is_wanted, const Table& table,
                                             Ints... given) const {
    indices<K> index;
    return {bounds.resolve(index, given...) && is_wanted ? table.address(index) : nullptr,
            convert<T>(value)};
  }

  index_bounds<K> bounds;
};

/// Plain stores can't be tallied, and nor can updates of a type with no atomic of its own.
template <class T, class Op, int N, class Writes>
bool tallied(Op /*op*/, const shape<N>& /*extents*/, byte_span /*target*/, const Writes& /*writes*/,
             const call_site& /*where*/) {
  return false;
}

template <atomic_number T, atomic_op Op, int N, class Writes>
bool tallied(accumulate_op<Op> /*op*/, const shape<N>& extents, byte_span target,
             const Writes& writes, const call_site& where) {
  return try_tally<Op, T>(extents, target, writes, where);
}

/// Nothing that the terms read may overlap `target`.
template <class Op, class T, int N, class Values, class Wanted, class... Picks>
void scatter_disjoint(const call_site& where, const device_array<T, N>& target, Values values,
                      Wanted wanted, Picks... picks) {
  const auto write = [&](const auto& bounds, auto table, auto... places) {
    const auto extents = table.extents;
    broadcast(layout<Values::rank>{values.extents, {}}, extents, where);
    footprint& written = table.body.side.tables[0].what;
    written.mode = access_mode::write;
    const byte_span span = written.span;
    const auto all =
        combine<false>(where, scatter_fn<Op, sizeof...(Picks)>{bounds}, std::move(values),
                       std::move(wanted), std::move(table), std::move(places)...);
    if (tallied<T>(Op(), extents, span, all.body, where)) return;
    map_disjoint<position>(extents, operand::counting(extents, c_strides(extents)), all.body,
                           where);
  };
  with_lookup(write, where, as_term(target, where), std::move(picks)...);
}

/// For elements that take several stores: first finds the last writer of each.
template <class T, int N, class Values, class... Picks>
void scatter_last(const call_site& where, const device_array<T, N>& target, Values values,
                  Picks... picks) {
  constexpr int count = sizeof...(Picks);
  shape<count> indexed;
  for (int axis = 0; axis < count; ++axis) indexed[axis] = target.shape()[axis];
  const auto last = full<index_t>(indexed, -1, where);
  const auto leading = common_shape_of(where, picks.extents...);
  const auto order = counting_term(leading, c_strides(leading));
  scatter_disjoint<accumulate_op<atomic_op::max>>(where, last, order, as_term(true, where),
                                                  picks...);
  auto is_last = combine(where, equal_fn(), gathered(where, as_term(last, where), picks...), order);
  scatter_disjoint<store_op>(where, target, std::move(values),
                             with_trailing_axes<N - count>(std::move(is_last)),
                             std::move(picks)...);
}

/// A term that reads new memory in place of `from`'s.
template <class Term>
auto detached(Term from, const call_site& where) {
  if constexpr (std::same_as<typename Term::leaves, type_list<>>) {
    return from;
  } else {
    return as_term(eval(to_expression(std::move(from)), where), where);
  }
}

template <class Op, array A, class Source, class... Picks>
void scatter(const call_site& where, A&& target, Source&& source, Picks... picks) {
  using T = value_t<A>;
  static_assert(!std::is_const_v<element_of<A>>, "the array is read-only");
  static_assert(!symbolic<Source> && !(Picks::is_symbolic || ...),
                "a fused function can't write to an array");
  require_distinct_elements(access::of(target).layout, where);
  const auto write = [&](auto values, auto... places) {
    if constexpr (std::same_as<Op, store_op> && !stored_whole<T>) {
      scatter_last(where, target, std::move(values), std::move(places)...);
    } else {
      scatter_disjoint<Op>(where, target, std::move(values), as_term(true, where),
                           std::move(places)...);
    }
  };

  auto values = value_term<T>(std::forward<Source>(source), where);
  keep_promises(values);
  (keep_promises(picks), ...);
  const operand written = access::of(target).to_operand(where);
  if (reads(values, written, target.shape()) || (reads(picks, written, target.shape()) || ...)) {
    return write(detached(std::move(values), where), detached(std::move(picks), where)...);
  }
  write(std::move(values), std::move(picks)...);
}

/// `picks` is indices for the first axis, or a tuple of them for the first few.
template <atomic_op Op, array A, class Picks, class Values>
void accumulate_at(A&& a, Picks&& picks, Values&& values, const call_site& where) {
  static_assert(Op == atomic_op::add ? number<value_t<A>> : real_number<value_t<A>>,
                "add_at needs an array of numbers, and min_at and max_at real ones");
  const auto run = [&]<index_argument... Each>(Each&&... each) {
    scatter<accumulate_op<Op>>(where, a, std::forward<Values>(values),
                               as_term(std::forward<Each>(each), where)...);
  };
  if constexpr (ufunc_argument<Picks>) {
    run(std::forward<Picks>(picks));
  } else {
    std::apply(run, std::forward<Picks>(picks));
  }
}

}  // namespace detail

/// NumPy's `np.add.at`: an index that repeats adds each time. For several axes, pass
/// `std::tie(rows, cols)`. Floats add in no fixed order.
template <detail::array A, class Indices, detail::ufunc_argument Values>
void add_at(A&& a, Indices&& picks, Values&& values,
            const detail::call_site& where = detail::call_site::current()) {
  detail::accumulate_at<detail::atomic_op::add>(a, std::forward<Indices>(picks),
                                                std::forward<Values>(values), where);
}

/// The same with `minimum`.
template <detail::array A, class Indices, detail::ufunc_argument Values>
void min_at(A&& a, Indices&& picks, Values&& values,
            const detail::call_site& where = detail::call_site::current()) {
  detail::accumulate_at<detail::atomic_op::min>(a, std::forward<Indices>(picks),
                                                std::forward<Values>(values), where);
}

/// The same with `maximum`.
template <detail::array A, class Indices, detail::ufunc_argument Values>
void max_at(A&& a, Indices&& picks, Values&& values,
            const detail::call_site& where = detail::call_site::current()) {
  detail::accumulate_at<detail::atomic_op::max>(a, std::forward<Indices>(picks),
                                                std::forward<Values>(values), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

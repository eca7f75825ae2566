// Reading at arrays of indices. A negative index counts from the back. One out of range touches no
// memory, and throws `index_error` at the next wait.
#pragma once

#include <devarray/expr/table.cuh>
#include <devarray/kernel/words.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class X>
concept index_argument = integer<value_t<X>>;

/// The extents of a table's first `K` axes.
template <int K>
struct index_bounds {
  /// False if any index is out of range.
  template <integer... Ints>
  __device__ bool resolve(indices<K>& to, Ints... given) const {
    int axis = 0;
    const auto place = [&](auto index) {
      const index_t extent = extents[axis];
      to[axis] = static_cast<index_t>(index) + (is_negative(index) ? extent : 0);
      if (std::uint64_t(to[axis++]) < std::uint64_t(extent)) return true;
      report(faults, index, axis - 1, extent);
      return false;
    };
    return (place(given) && ...);
  }

  indices<K> extents;
  fault_reporter faults;
};

template <int K>
struct gather_fn {
  template <class Table, integer... Ints>
  __device__ typename Table::value_type operator()(const Table& table, Ints... given) const {
    indices<K> index;
    if (bounds.resolve(index, given...)) return table(index);
    return load_words<typename Table::value_type>([](int /*k*/) { return 0U; });
  }

  index_bounds<K> bounds;
};

/// Calls `use(bounds, table, picks...)` with terms that broadcast to the shape of
/// `source[picks...]`.
template <class Use, class Source, class... Picks>
auto with_lookup(const Use& use, const call_site& where, Source source, Picks... picks) {
  constexpr int count = sizeof...(Picks);
  static_assert(count <= Source::rank, "more indices than the array has axes");
  constexpr int rest = Source::rank - count;
  const auto leading = common_shape_of(where, picks.extents...);
  constexpr int rank = decltype(leading)::rank();

  index_bounds<count> bounds{{}, reporter_for(source, where)};
  indices<Source::rank> follows;
  shape<rank + rest> result;
  for (int axis = 0; axis < rank; ++axis) result[axis] = leading[axis];
  for (int axis = 0; axis < Source::rank; ++axis) {
    follows[axis] = axis < count ? is_indexed : rank + axis - count;
    (axis < count ? bounds.extents[axis] : result[rank + axis - count]) = source.extents[axis];
  }
  return use(bounds, as_table<count>(std::move(source), follows, result, where),
             with_trailing_axes<rest>(std::move(picks))...);
}

template <class Source, class... Picks>
auto gathered(const call_site& where, Source source, Picks... picks) {
  const auto read = [&](const auto& bounds, auto... terms) {
    return combine<false>(where, gather_fn<sizeof...(Picks)>{bounds}, std::move(terms)...);
  };
  return with_lookup(read, where, std::move(source), std::move(picks)...);
}

/// Indexes a table along one axis, which needn't be its first.
struct take_fn {
  template <class Table, integer Int>
  __device__ typename Table::value_type operator()(const Table& table, Int given) const {
    const index_t index = static_cast<index_t>(given) + (is_negative(given) ? extent : 0);
    if (std::uint64_t(index) < std::uint64_t(extent)) return table(index);
    report(faults, given, axis, extent);
    return load_words<typename Table::value_type>([](int /*k*/) { return 0U; });
  }

  int axis;
  index_t extent;
  fault_reporter faults;
};

/// `source` at `picks` along `axis`, in place of which `result` has `M - N + 1` axes.
template <class Source, class Picks, int M>
auto taken(Source source, Picks picks, int axis, const shape<M>& result, const call_site& where) {
  indices<Source::rank> follows;
  for (int k = 0; k < Source::rank; ++k) {
    follows[k] = k == axis ? is_indexed : k < axis ? k : k + M - Source::rank;
  }
  const take_fn read{axis, source.extents[axis], reporter_for(source, where)};
  return to_expression(combine<false>(
      where, read, as_table<1>(std::move(source), follows, result, where), std::move(picks)));
}

}  // namespace detail

/// `x` at `picks` along one axis, as an expression. On the other axes the two broadcast. It takes
/// what `argsort` gives.
template <detail::on_device X, detail::on_device Picks>
  requires(detail::index_argument<Picks> && detail::rank_of<X> == detail::rank_of<Picks>)
[[nodiscard]] auto take_along_axis(X&& x, Picks&& picks, axis along = axis(-1),
                                   const detail::call_site& where = detail::call_site::current()) {
  const int k = detail::checked_axis(along.number(), detail::rank_of<X>, where);
  auto others = x.shape();
  others[k] = 1;
  const auto result = detail::common_shape(others, picks.shape(), where);
  return detail::taken(detail::as_term(std::forward<X>(x), where),
                       detail::as_term(std::forward<Picks>(picks), where), k, result, where);
}

// `gather(a, rows, cols)` is NumPy's `a[rows, cols]`, as an expression. It takes indices for any
// number of leading axes: arrays, expressions or integers, which broadcast together.
#define DEVARRAY_INDEX_CLASS(k) detail::index_argument X##k
#define DEVARRAY_INDEX_TERM(k) detail::as_term(std::forward<X##k>(x##k), where)
#define DEVARRAY_GATHER(each)                                                                \
  template <detail::on_device A, each(DEVARRAY_INDEX_CLASS)>                                 \
  [[nodiscard]] auto gather(A&& a, each(DEVARRAY_ARGUMENT_PARAMETER),                        \
                            const detail::call_site& where = detail::call_site::current()) { \
    return detail::to_expression(detail::gathered(                                           \
        where, detail::as_term(std::forward<A>(a), where), each(DEVARRAY_INDEX_TERM)));      \
  }

DEVARRAY_GATHER(DEVARRAY_1)
DEVARRAY_GATHER(DEVARRAY_2)
DEVARRAY_GATHER(DEVARRAY_3)
DEVARRAY_GATHER(DEVARRAY_4)
DEVARRAY_GATHER(DEVARRAY_5)
DEVARRAY_GATHER(DEVARRAY_6)
DEVARRAY_GATHER(DEVARRAY_7)
DEVARRAY_GATHER(DEVARRAY_8)

#undef DEVARRAY_INDEX_CLASS
#undef DEVARRAY_INDEX_TERM
#undef DEVARRAY_GATHER

}  // namespace devarray::inline DEVARRAY_ABI

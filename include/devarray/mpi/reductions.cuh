// Whole-array reductions. Each rank reduces its own rows, and then all reduce those results in rank
// order, so that all get the same value. They wait, and give an array of rank 0.
#pragma once

#include <devarray/mpi/distributed_array.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

namespace detail {

/// `reduce(local)` from each rank that has rows, or from the first if none has.
template <class T, int N, class Reduce>
auto results_by_rank(const distributed_array<T, N>& x, const call_site& where,
                     const Reduce& reduce) {
  using result = typename decltype(reduce(x.local()))::value_type;
  const rank_group& group = group_of(x, where);
  const index_t count = std::clamp<index_t>(x.shape()[0], 1, group.size());
  std::array<result, 1> own{};
  together(group, [&] {
    if (group.rank() < count) own[0] = reduce(x.local()).item(where);
  });
  const auto all = group.gather(own);
  host_array<result> values(count);
  for (index_t k = 0; k < count; ++k) values[k] = all[k][0];
  return to_device(values, where);
}

/// For a reduction whose results combine by the same reduction.
template <class T, int N, class Reduce>
auto reduce_twice(const distributed_array<T, N>& x, const call_site& where, const Reduce& reduce) {
  return reduce(results_by_rank(x, where, reduce));
}

template <class T, int N, class Extreme, class Place>
auto place_of_extreme(const distributed_array<T, N>& x, const call_site& where,
                      const Extreme& extreme, const Place& place) {
  const index_t winner = place(results_by_rank(x, where, extreme)).item(where);
  const index_t first = x.size() / x.shape()[0] * x.offset();
  return results_by_rank(x, where,
                         [&](const auto& own) { return eval(place(own) + first, where); })(winner)
      .copy(where);
}

/// The type that ranks exchange for a result of type `T`. Halves would overflow.
template <class T>
using partial_t = std::conditional_t<narrow_float<T>, float, T>;

template <class Result, class Partial>
device_array<Result, 0> finished(device_array<Partial, 0> total,
                                 [[maybe_unused]] const call_site& where) {
  if constexpr (std::same_as<Result, Partial>) {
    return total;
  } else {
    return eval(astype<Result>(total), where);
  }
}

/// What a mean is summed in.
template <class T>
using mean_sum_t = std::conditional_t<complex_number<T>, T, double>;

}  // namespace detail

// A generic lambda that reduces a whole array by `name`.
#  define DEVARRAY_WHOLE(...) \
    [&](const auto& part) { return devarray::__VA_ARGS__(part, detail::all_axes(), where); }

template <class Accumulator = void, detail::number T, int N>
[[nodiscard]] auto sum(const distributed_array<T, N>& x,
                       const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, T>;
  return detail::finished<result>(
      detail::reduce_twice(x, where, DEVARRAY_WHOLE(sum<detail::partial_t<result>>)), where);
}

template <class Accumulator = void, detail::number T, int N>
[[nodiscard]] auto prod(const distributed_array<T, N>& x,
                        const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, T>;
  return detail::finished<result>(
      detail::reduce_twice(x, where, DEVARRAY_WHOLE(prod<detail::partial_t<result>>)), where);
}

template <detail::real_number T, int N>
[[nodiscard]] auto min(const distributed_array<T, N>& x,
                       const detail::call_site& where = detail::call_site::current()) {
  return detail::reduce_twice(x, where, DEVARRAY_WHOLE(min));
}

template <detail::real_number T, int N>
[[nodiscard]] auto max(const distributed_array<T, N>& x,
                       const detail::call_site& where = detail::call_site::current()) {
  return detail::reduce_twice(x, where, DEVARRAY_WHOLE(max));
}

template <detail::real_number T, int N>
[[nodiscard]] auto argmin(const distributed_array<T, N>& x,
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::place_of_extreme(x, where, DEVARRAY_WHOLE(min), DEVARRAY_WHOLE(argmin));
}

template <detail::real_number T, int N>
[[nodiscard]] auto argmax(const distributed_array<T, N>& x,
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::place_of_extreme(x, where, DEVARRAY_WHOLE(max), DEVARRAY_WHOLE(argmax));
}

template <detail::number T, int N>
[[nodiscard]] auto any_of(const distributed_array<T, N>& x,
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::reduce_twice(x, where, DEVARRAY_WHOLE(any_of));
}

template <detail::number T, int N>
[[nodiscard]] auto all_of(const distributed_array<T, N>& x,
                          const detail::call_site& where = detail::call_site::current()) {
  return detail::reduce_twice(x, where, DEVARRAY_WHOLE(all_of));
}

template <detail::number T, int N>
[[nodiscard]] auto norm(const distributed_array<T, N>& x,
                        const detail::call_site& where = detail::call_site::current()) {
  return detail::reduce_twice(x, where, DEVARRAY_WHOLE(norm));
}

template <detail::number T, int N>
[[nodiscard]] auto count_nonzero(const distributed_array<T, N>& x,
                                 const detail::call_site& where = detail::call_site::current()) {
  return devarray::sum(detail::results_by_rank(x, where, DEVARRAY_WHOLE(count_nonzero)));
}

#  undef DEVARRAY_WHOLE

template <class Accumulator = void, detail::number T, int N>
[[nodiscard]] auto mean(const distributed_array<T, N>& x,
                        const detail::call_site& where = detail::call_site::current()) {
  using result = detail::accumulator_t<Accumulator, T, detail::maths_t<T>>;
  return eval(astype<result>(devarray::sum<detail::mean_sum_t<T>>(x, where) /
                             static_cast<double>(x.size())),
              where);
}

namespace detail {

template <class T, int N>
auto variance_of_all(const distributed_array<T, N>& x, ddof lost, const call_site& where) {
  group_of(x, where).template require_same<error>(lost.value(), "ddof", where);
  checked_ddof(lost, where);
  const auto centre = devarray::mean<mean_sum_t<T>>(x, where);
  const auto squares = results_by_rank(x, where, [&](const auto& own) {
    return devarray::sum<double>(
        devarray::square(devarray::abs(astype<mean_sum_t<T>>(own) - centre)));
  });
  return devarray::sum(squares) / std::max(static_cast<double>(x.size()) - lost.value(), 0.0);
}

}  // namespace detail

template <detail::number T, int N>
[[nodiscard]] auto var(const distributed_array<T, N>& x, ddof lost = ddof(0),
                       const detail::call_site& where = detail::call_site::current()) {
  return eval(astype<detail::real_t<detail::maths_t<T>>>(detail::variance_of_all(x, lost, where)),
              where);
}

template <detail::number T, int N>
[[nodiscard]] auto stddev(const distributed_array<T, N>& x, ddof lost = ddof(0),
                          const detail::call_site& where = detail::call_site::current()) {
  return eval(astype<detail::real_t<detail::maths_t<T>>>(
                  devarray::sqrt(detail::variance_of_all(x, lost, where))),
              where);
}

/// Throws `shape_error` unless the two have one shape and the same ranks.
template <class Accumulator = void, detail::number T, detail::number U, int N>
[[nodiscard]] auto dot(const distributed_array<T, N>& a, const distributed_array<U, N>& b,
                       const detail::call_site& where = detail::call_site::current()) {
  detail::require_one_split(where, a, b);
  using result = detail::accumulator_t<Accumulator, detail::common_t<T, U>>;
  const auto own_part = [&](const auto& own) {
    return devarray::dot<detail::partial_t<result>>(own, b.local(), detail::all_axes(), where);
  };
  return detail::finished<result>(
      devarray::sum<detail::partial_t<result>>(detail::results_by_rank(a, where, own_part)), where);
}

/// `op` must also take two of its own results.
template <detail::element T, int N, detail::element Init, class Op>
[[nodiscard]] auto reduce(const distributed_array<T, N>& x, const Init& init, const Op& op,
                          const detail::call_site& where = detail::call_site::current()) {
  // Each rank starts from its own first element, so that `init` is combined once.
  using result = typename decltype(devarray::reduce(x.local(), init, op))::value_type;
  if (x.size() == 0) return devarray::reduce(x.local(), init, op, detail::all_axes(), where);
  const auto each = detail::results_by_rank(x, where, [&](const auto& own) {
    const auto flat = own.ravel();
    return devarray::reduce(flat({1, _}), detail::convert<result>(flat.at(0)), op,
                            detail::all_axes(), where);
  });
  return devarray::reduce(each, init, op, detail::all_axes(), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

// Square systems, by LU with row pivoting.
#pragma once

#include <devarray/linalg/products.cuh>
#include <devarray/linalg/solvers.cuh>

namespace devarray::inline DEVARRAY_ABI {

template <class T, int N>
struct slogdet_result {
  device_array<T, N> sign;  ///< Of magnitude 1, or 0 for a singular matrix.
  device_array<detail::real_t<T>, N> logabsdet;
};

namespace detail {

template <class T>
struct lu_factors {
  lu_factors(matrices<T> copy, const call_site& where)
      : lu(std::move(copy)),
        pivots({lu.shape(0), lu.shape(1)}, where),
        status(zeros<int>(lu.shape(0), where)) {
    if (!lu.empty()) solvers::factor_lu(lu, pivots, status, where);
  }

  /// Overwrites `b`, which has a matrix for each of these, or any number if there is one of these.
  template <int M>
  void solve(matrices<T>& b, const shape<M>& leading, const call_site& where) const {
    require_none(status, leading, "is singular", where);
    if (b.empty()) return;
    auto grouped = devarray::matrix_transpose(
        devarray::matrix_transpose(b).reshape({lu.shape(0), -1, b.shape(1)}, where));
    solvers::solve_lu(lu, pivots, grouped, where);
  }

  matrices<T> lu;
  device_array<int, 2> pivots;  ///< They count from 1.
  device_array<int> status;
};

template <class T>
__global__ void determinant_kernel(strided_view<const T, 3> lu, view<const int, 2> pivots,
                                   view<T> signs, view<real_t<T>> logs, view<T> determinants) {
  for (const index_t item : grid_stride(lu.shape(0))) {
    auto sign = convert<precise_t<T>>(1);
    auto product = sign;
    double logarithm = 0;
    bool is_singular = false;
    for (index_t i = 0; i < lu.shape(1) && !is_singular; ++i) {
      const auto pivot =
          convert<precise_t<T>>(lu(item, i, i)) * (pivots(item, i) == i + 1 ? 1.0 : -1.0);
      is_singular = !convert<bool>(pivot);
      sign *= sign_fn()(pivot);
      product *= pivot;
      logarithm += std::log(abs_fn()(pivot));
    }
    // The plain product is the more exact, unless it has left the range on the way.
    const bool is_in_range = convert<bool>(product) && isfinite_maths_fn()(product);
    signs[item] = convert<T>(sign);
    logs[item] = convert<real_t<T>>(logarithm);
    determinants[item] = convert<T>(is_in_range ? product : sign * std::exp(logarithm));
  }
}

template <matrix_stack X>
auto determinants_of(X&& x, const call_site& where) {
  using T = solver_t<X>;
  require_square(x.shape(), where);
  const auto leading = leading_shape(x.shape());
  const lu_factors<T> factors(copy_by_columns(std::forward<X>(x), where), where);
  std::pair all(
      slogdet_result<T, rank_of<X> - 2>{empty<T>(leading, where), empty<real_t<T>>(leading, where)},
      empty<T>(leading, where));
  launch(determinant_kernel<T>, saturate(where), factors.lu, factors.pivots, all.first.sign.ravel(),
         all.first.logabsdet.ravel(), all.second.ravel());
  return all;
}

}  // namespace detail

/// The `x` for which `matmul(a, x)` is `b`. A `b` of rank 1 is one vector, and any other a stack of
/// matrices, as in NumPy 2. It waits, and throws `linalg_error` for a singular matrix.
template <detail::matrix_stack A, detail::numbers B>
  requires(detail::rank_of<B> > 0)
[[nodiscard]] auto solve(A&& a, B&& b,
                         const detail::call_site& where = detail::call_site::current()) {
  using T = detail::solver_t<A, B>;
  detail::require_square(a.shape(), where);
  if (a.shape()[-1] != b.shape()[detail::rank_of<B> > 1 ? -2 : -1]) {
    throw shape_error(detail::concat("can't solve shape ", a.shape(), " for shape ", b.shape()),
                      where);
  }
  if constexpr (detail::rank_of<B> == 1) {
    return devarray::solve(std::forward<A>(a), std::forward<B>(b)(_, newaxis), where).squeeze(-1);
  } else {
    const auto leading = detail::common_shape(detail::leading_shape(a.shape()),
                                              detail::leading_shape(b.shape()), where);
    auto systems = leading;  // One matrix for all is factored once.
    if (detail::leading_shape(a.shape()).size() == 1)
      systems = detail::axis_set<systems.rank(), systems.rank()>().collapsed(leading);
    const detail::lu_factors<T> factors(
        detail::copy_by_columns<T>(std::forward<A>(a), systems, where), where);
    auto x = detail::copy_by_columns<T>(std::forward<B>(b), leading, where);
    factors.solve(x, systems, where);
    return detail::unfolded(x, leading, where);
  }
}

/// It waits, and throws `linalg_error` for a singular matrix.
template <detail::matrix_stack X>
[[nodiscard]] auto inv(X&& x, const detail::call_site& where = detail::call_site::current()) {
  detail::require_square(x.shape(), where);
  const auto identity = eye<detail::solver_t<X>>(x.shape()[-1], where);
  return devarray::solve(std::forward<X>(x), identity, where);
}

/// It doesn't wait.
template <detail::matrix_stack X>
[[nodiscard]] auto det(X&& x, const detail::call_site& where = detail::call_site::current()) {
  return detail::determinants_of(std::forward<X>(x), where).second;
}

/// The determinant as `sign * exp(logabsdet)`, for one that is too large or small to hold.
template <detail::matrix_stack X>
[[nodiscard]] auto slogdet(X&& x, const detail::call_site& where = detail::call_site::current()) {
  return detail::determinants_of(std::forward<X>(x), where).first;
}

/// By repeated squaring. A negative `power` is that of the inverse, which integers don't have.
template <detail::matrix_stack X>
[[nodiscard]] auto matrix_power(X&& x, detail::any_index power,
                                const detail::call_site& where = detail::call_site::current()) {
  using T = detail::sum_t<detail::value_t<X>>;
  detail::require_square(x.shape(), where);
  auto base = eval(astype<T>(std::forward<X>(x), where), where);
  if (power.value < 0) {
    if constexpr (std::integral<T>)
      throw error("a negative power needs a floating matrix: convert with da::astype", where);
    else
      base.assign(devarray::inv(base, where), where);
  }
  decltype(base) result;
  for (auto left = power.value < 0 ? -std::uint64_t(power.value) : std::uint64_t(power.value);
       left != 0; left /= 2) {
    if (left % 2 == 1)
      result = result.empty() ? base.share() : devarray::matmul(result, base, where);
    if (left > 1) base = devarray::matmul(base, base, where);
  }
  if (power.value == 0)
    return eye<T>(base.shape(-1), where).broadcast_to(base.shape(), where).copy(where);
  return result;
}

}  // namespace devarray::inline DEVARRAY_ABI

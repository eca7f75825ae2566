// The singular value decomposition, and what rests on it. Each waits, and throws `linalg_error` for
// a NaN or an infinity.
#pragma once

#include <devarray/linalg/factorisations.cuh>
#include <devarray/linalg/norms.cuh>
#include <devarray/linalg/products.cuh>

#include <optional>

namespace devarray::inline DEVARRAY_ABI {

template <class T, int N>
struct svd_result {
  device_array<T, N> u;
  device_array<detail::real_t<T>, N - 1> s;  ///< They fall.
  device_array<T, N> vh;
};

/// `N` is the rank of `a`, and `M` that of the solution.
template <class T, int N, int M>
struct lstsq_result {
  device_array<T, M> solution;
  device_array<detail::real_t<T>, M - 1>
      residuals;  ///< The sum of squared errors for each right side.
  device_array<index_t, N - 2> rank;
  device_array<detail::real_t<T>, N - 1> s;
};

namespace detail {

template <matrix_stack X>
singular_parts<solver_t<X>> singular_parts_of(X&& x, singular_vectors wanted,
                                              const call_site& where) {
  using T = solver_t<X>;
  const auto leading = leading_shape(x.shape());
  auto a = copy_by_columns(std::forward<X>(x), where);
  const auto [count, m, n] = a.shape();
  if (a.empty()) {
    const index_t some = wanted == singular_vectors::full ? std::max(m, n) : std::min(m, n);
    return {eye<T>(m, std::min(m, some), where).broadcast_to({count, m, std::min(m, some)}),
            device_array<real_t<T>, 2>({count, std::min(m, n)}, where),
            eye<T>(std::min(n, some), n, where).broadcast_to({count, std::min(n, some), n})};
  }
  require_finite(a, leading, where);
  auto status = zeros<int>(count, where);
  auto parts = solvers::decompose_singular(a, wanted, status, where);
  require_none(status, leading, "has singular values that don't converge", where);
  return parts;
}

/// Which singular values are above `rtol` times the largest.
template <std::floating_point Real, int N, int M>
device_array<bool, N> significant(const device_array<Real, N>& s, const shape<M>& matrix,
                                  std::optional<double> rtol, const call_site& where) {
  const double share = rtol.value_or(double(std::max(matrix[-1], matrix[-2])) *
                                     std::numeric_limits<Real>::epsilon());
  if (!(share >= 0)) throw error(concat("rtol must be 0 or more, not ", share), where);
  return eval(s > share * s(ellipsis, {0, 1}), where);
}

/// V times the inverse of each singular value that is kept.
template <class T, int N>
device_array<T, N> scaled_v(const svd_result<T, N>& parts, const device_array<bool, N - 1>& is_kept,
                            const call_site& where) {
  return eval(conjugated(devarray::matrix_transpose(parts.vh)) *
                  devarray::where(is_kept, 1 / parts.s, 0)(ellipsis, newaxis, _),
              where);
}

}  // namespace detail

/// `x` is `u` times the diagonal of `s` times `vh`. As in NumPy, the factors are square by default.
template <detail::matrix_stack X>
[[nodiscard]] svd_result<detail::solver_t<X>, detail::rank_of<X>> svd(
    X&& x, factors size = factors::full,
    const detail::call_site& where = detail::call_site::current()) {
  const auto leading = detail::leading_shape(x.shape());
  const auto wanted =
      size == factors::full ? detail::singular_vectors::full : detail::singular_vectors::reduced;
  const auto parts = detail::singular_parts_of(std::forward<X>(x), wanted, where);
  return {detail::unfolded(parts.u, leading, where), detail::unfolded(parts.s, leading, where),
          detail::unfolded(parts.vh, leading, where)};
}

template <detail::matrix_stack X>
[[nodiscard]] auto svdvals(X&& x, const detail::call_site& where = detail::call_site::current()) {
  const auto leading = detail::leading_shape(x.shape());
  return detail::unfolded(
      detail::singular_parts_of(std::forward<X>(x), detail::singular_vectors::none, where).s,
      leading, where);
}

// These three take singular values of up to `rtol` times the largest as 0. By default that is the
// type's epsilon times the longer side.

template <detail::matrix_stack X>
[[nodiscard]] auto matrix_rank(X&& x, std::optional<double> rtol = {},
                               const detail::call_site& where = detail::call_site::current()) {
  const auto extents = x.shape();
  return devarray::sum(
      detail::significant(devarray::svdvals(std::forward<X>(x), where), extents, rtol, where),
      axis(-1), where);
}

template <detail::matrix_stack X>
[[nodiscard]] auto pinv(X&& x, std::optional<double> rtol = {},
                        const detail::call_site& where = detail::call_site::current()) {
  const auto extents = x.shape();
  const auto parts = devarray::svd(std::forward<X>(x), factors::reduced, where);
  return devarray::matmul(
      detail::scaled_v(parts, detail::significant(parts.s, extents, rtol, where), where),
      detail::conjugated(devarray::matrix_transpose(parts.u)), where);
}

/// The shortest `x` that brings `matmul(a, x)` closest to `b`, which is as for `solve`.
template <detail::matrix_stack A, detail::numbers B>
  requires(detail::rank_of<B> > 0)
[[nodiscard]] auto lstsq(A&& a, B&& b, std::optional<double> rtol = {},
                         const detail::call_site& where = detail::call_site::current()) {
  using T = detail::solver_t<A, B>;
  constexpr int rank = detail::rank_of<A>;
  if (a.shape()[-2] != b.shape()[detail::rank_of<B> > 1 ? -2 : -1]) {
    throw shape_error(detail::concat("can't fit shape ", a.shape(), " to shape ", b.shape()),
                      where);
  }
  if constexpr (detail::rank_of<B> == 1) {
    auto fit = devarray::lstsq(std::forward<A>(a), std::forward<B>(b)(_, newaxis), rtol, where);
    return lstsq_result<T, rank, rank - 1>{fit.solution.squeeze(-1), fit.residuals.squeeze(-1),
                                           std::move(fit.rank), std::move(fit.s)};
  } else {
    const auto matrix = detail::evaluated_as<T>(std::forward<A>(a), where);
    const auto right = detail::evaluated_as<T>(std::forward<B>(b), where);
    auto parts = devarray::svd(matrix, factors::reduced, where);
    const auto is_kept = detail::significant(parts.s, matrix.shape(), rtol, where);
    const auto projected =
        devarray::matmul(detail::conjugated(devarray::matrix_transpose(parts.u)), right, where);
    auto x = devarray::matmul(detail::scaled_v(parts, is_kept, where), projected, where);
    auto residuals = devarray::sum(
        square(devarray::abs(right - devarray::matmul(matrix, x, where))), axis(-2), where);
    return lstsq_result<T, rank, decltype(x)::rank()>{std::move(x), std::move(residuals),
                                                      devarray::sum(is_kept, axis(-1), where),
                                                      std::move(parts.s)};
  }
}

/// The largest sum of a column's magnitudes for `order` 1, of a row's for infinity, and the largest
/// singular value for 2. Their negatives give the least. Only 2 and -2 wait.
template <detail::matrix_stack X>
[[nodiscard]] auto matrix_norm(X&& x, double order,
                               const detail::call_site& where = detail::call_site::current()) {
  const double kind = std::abs(order);
  if (kind != 1 && kind != 2 && !std::isinf(kind)) {
    throw error(
        detail::concat("a matrix norm's order is 1, 2, infinity or one of their negatives, not ",
                       order),
        where);
  }
  const auto values = detail::evaluated_as<detail::solver_t<X>>(std::forward<X>(x), where);
  const auto sizes = kind == 2 ? devarray::svdvals(values, where)
                               : devarray::vector_norm(values, axis(kind == 1 ? -2 : -1), 1, where);
  return devarray::vector_norm(sizes, axis(-1), std::copysign(HUGE_VAL, order), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

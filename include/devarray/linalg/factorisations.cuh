// Cholesky, QR, and the eigenvalues of a Hermitian matrix.
#pragma once

#include <devarray/linalg/solvers.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// For an m x n matrix: whether an orthogonal factor has only min(m, n) vectors, or is square.
enum class factors : std::uint8_t { reduced, full };

template <class T, int N>
struct qr_result {
  device_array<T, N> q;
  device_array<T, N> r;
};

template <class T, int N>
struct eigh_result {
  device_array<detail::real_t<T>, N - 1> eigenvalues;  ///< They rise.
  device_array<T, N> eigenvectors;                     ///< In the columns.
};

namespace detail {

/// The vendor has no batched routine that forms Q. A thread takes one of its columns, which starts
/// as the identity's, through the reflections that lie below the diagonal of `a`.
template <class T>
__global__ void reflect_columns_kernel(strided_view<const T, 3> a, view<const T, 2> scales,
                                       view<T, 3> q) {
  const index_t m = q.shape(1);
  for (const auto [item, j] : grid_stride(shape<2>(q.shape(0), q.shape(2)))) {
    const auto own = q.row(item);
    for (index_t i = 0; i < m; ++i) own(i, j) = T(i == j ? 1 : 0);
    for (index_t k = minimum_fn()(j, scales.shape(1) - 1); k >= 0; --k) {
      T along = own(k, j);
      for (index_t i = k + 1; i < m; ++i) {
        if constexpr (complex_number<T>) {
          along += conj_fn()(a(item, i, k)) * own(i, j);
        } else {
          along += a(item, i, k) * own(i, j);
        }
      }
      along *= scales(item, k);
      own(k, j) -= along;
      for (index_t i = k + 1; i < m; ++i) own(i, j) -= a(item, i, k) * along;
    }
  }
}

template <matrix_stack X>
auto hermitian_parts(X&& x, bool wants_vectors, const call_site& where) {
  require_square(x.shape(), where);
  const auto leading = leading_shape(x.shape());
  auto a = copy_by_columns(devarray::tril(std::forward<X>(x), 0, where), where);
  require_finite(a, leading, where);
  device_array<real_t<solver_t<X>>, 2> values({a.shape(0), a.shape(1)}, where);
  auto status = zeros<int>(a.shape(0), where);
  if (!a.empty()) solvers::decompose_hermitian(a, wants_vectors, values, status, where);
  require_none(status, leading, "has eigenvalues that don't converge", where);
  return std::pair(unfolded(values, leading, where), std::move(a));
}

}  // namespace detail

/// The lower triangle `l` for which `x` is `l` times its conjugate transpose. It reads only the
/// lower triangle. It waits, and throws `linalg_error` for a matrix that isn't positive definite.
template <detail::matrix_stack X>
[[nodiscard]] auto cholesky(X&& x, const detail::call_site& where = detail::call_site::current()) {
  detail::require_square(x.shape(), where);
  const auto leading = detail::leading_shape(x.shape());
  auto a = detail::copy_by_columns(std::forward<X>(x), where);
  auto status = zeros<int>(a.shape(0), where);
  if (!a.empty()) detail::solvers::factor_cholesky(a, status, where);
  detail::require_none(status, leading, "isn't positive definite", where);
  auto lower = eval(devarray::tril(a, 0, where), where);
  detail::require_finite(lower, leading, where);  // cuSOLVER factors a NaN with no complaint.
  return lower.reshape(detail::joined_shape(leading, shape<2>(a.shape(1), a.shape(2))), where);
}

/// It doesn't wait.
template <detail::matrix_stack X>
[[nodiscard]] qr_result<detail::solver_t<X>, detail::rank_of<X>> qr(
    X&& x, factors size = factors::reduced,
    const detail::call_site& where = detail::call_site::current()) {
  using T = detail::solver_t<X>;
  const auto leading = detail::leading_shape(x.shape());
  auto a = detail::copy_by_columns(std::forward<X>(x), where);
  const auto [count, m, n] = a.shape();
  const index_t reflections = std::min(m, n);
  const index_t kept = size == factors::full ? m : reflections;

  device_array<T, 2> scales({count, reflections}, where);
  if (!a.empty()) detail::solvers::factor_qr(a, scales, where);
  auto r = detail::unfolded(devarray::triu(a(_, {0, kept}), 0, where), leading, where);

  if (a.empty() || detail::suits_batched_qr(count, m, n)) {
    device_array<T, 3> q({count, m, kept}, where);
    launch(detail::reflect_columns_kernel<T>, saturate(where), a, scales, q);
    return {q.reshape(detail::joined_shape(leading, shape<2>(m, kept)), where), std::move(r)};
  }
  auto q = detail::empty_by_columns<T>(count, m, kept, where);
  q.assign(eye<T>(m, kept, where), where);
  q(_, _, {0, reflections}).assign(a(_, _, {0, reflections}), where);
  detail::solvers::form_q(q, scales, where);
  return {detail::unfolded(q, leading, where), std::move(r)};
}

/// Of a symmetric or Hermitian matrix, from its lower triangle. It waits, and throws `linalg_error`
/// for a NaN or an infinity.
template <detail::matrix_stack X>
[[nodiscard]] eigh_result<detail::solver_t<X>, detail::rank_of<X>> eigh(
    X&& x, const detail::call_site& where = detail::call_site::current()) {
  const auto leading = detail::leading_shape(x.shape());
  auto [values, vectors] = detail::hermitian_parts(std::forward<X>(x), true, where);
  return {std::move(values), detail::unfolded(vectors, leading, where)};
}

template <detail::matrix_stack X>
[[nodiscard]] auto eigvalsh(X&& x, const detail::call_site& where = detail::call_site::current()) {
  return detail::hermitian_parts(std::forward<X>(x), false, where).first;
}

}  // namespace devarray::inline DEVARRAY_ABI

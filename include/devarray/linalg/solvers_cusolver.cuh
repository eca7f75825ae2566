// Factorisations on cuSOLVER, with LAPACK's conventions. Each takes matrices from
// `empty_by_columns` that aren't empty, and overwrites them. A status other than 0 is a failure.
#pragma once

#include <devarray/linalg/cusolver_call.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::solvers {

// A routine's name has a letter for the element type, and some differ for complex numbers.
#define DEVARRAY_TWO_NAMES(library, real, complex) \
  routine_for<T>(library##S##real, library##D##real, library##C##complex, library##Z##complex)
#define DEVARRAY_ROUTINE(name) DEVARRAY_TWO_NAMES(cusolverDn, name, name)

/// A batched routine gives each matrix a block or so, and the others give it the whole chip.
inline bool suits_batched(index_t count, index_t side) {
  return count > 1 && (side <= 128 || count >= side / 4);
}

/// The batched Jacobi routines take nothing larger.
inline constexpr int most_jacobi_side = 32;

/// Their workspace is about a thousand elements for each matrix, however small, and is counted in
/// an `int`.
inline constexpr int most_jacobi_count = 32'768;

/// The status is above 0 for a matrix that is singular.
template <class T>
void factor_lu(matrices<T>& a, device_array<int, 2>& pivots, device_array<int>& status,
               const call_site& where) {
  cusolver_call call("an LU factorisation", where);
  const auto count = int(a.shape(0));
  const auto n = int(a.shape(1));
  const auto matrix = call.use(a);
  const auto swaps = call.use(pivots);
  const auto info = call.use(status);
  if (suits_batched(count, n)) {
    auto** const list = call.addresses_of(matrix, count);
    return with_cublas(call.op(), [&](cublasHandle_t cublas) {
      check(DEVARRAY_TWO_NAMES(cublas, getrfBatched, getrfBatched)(cublas, n, list, n, swaps.first,
                                                                   info.first, count),
            "an LU factorisation", where);
    });
  }
  int room = 0;
  call(DEVARRAY_ROUTINE(getrf_bufferSize), n, n, matrix.first, n, &room);
  auto* const space = call.borrow<vendor_t<T>>(room);
  for (int k = 0; k < count; ++k)
    call(DEVARRAY_ROUTINE(getrf), n, n, matrix[k], n, space, swaps[k], info[k]);
}

template <class T>
void solve_lu(const matrices<T>& lu, const device_array<int, 2>& pivots, matrices<T>& b,
              const call_site& where) {
  cusolver_call call("solving", where);
  const auto count = int(b.shape(0));
  const auto n = int(b.shape(1));
  const auto sides = int(b.shape(2));
  const auto matrix = call.use(lu);
  const auto swaps = call.use(pivots);
  const auto right = call.use(b);
  if (suits_batched(count, n)) {
    auto** const factors = call.addresses_of(matrix, count);
    auto** const unknowns = call.addresses_of(right, count);
    return with_cublas(call.op(), [&](cublasHandle_t cublas) {
      int bad_argument = 0;  // On the host, for this routine alone.
      check(DEVARRAY_TWO_NAMES(cublas, getrsBatched, getrsBatched)(
                cublas, CUBLAS_OP_N, n, sides, factors, n, swaps.first, unknowns, n, &bad_argument,
                count),
            "solving", where);
    });
  }
  int* const info = call.borrow<int>(1);
  for (int k = 0; k < count; ++k) {
    call(DEVARRAY_ROUTINE(getrs), CUBLAS_OP_N, n, sides, matrix[k], n, swaps[k], right[k], n, info);
  }
}

/// It reads and writes the lower triangle, and may spoil the upper.
template <class T>
void factor_cholesky(matrices<T>& a, device_array<int>& status, const call_site& where) {
  cusolver_call call("a Cholesky factorisation", where);
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  const auto count = int(a.shape(0));
  const auto n = int(a.shape(1));
  const auto matrix = call.use(a);
  const auto info = call.use(status);
  if (suits_batched(count, n)) {
    return call(DEVARRAY_ROUTINE(potrfBatched), lower, n, call.addresses_of(matrix, count), n,
                info.first, count);
  }
  int room = 0;
  call(DEVARRAY_ROUTINE(potrf_bufferSize), lower, n, matrix.first, n, &room);
  auto* const space = call.borrow<vendor_t<T>>(room);
  for (int k = 0; k < count; ++k)
    call(DEVARRAY_ROUTINE(potrf), lower, n, matrix[k], n, space, room, info[k]);
}

/// It leaves R above the diagonal, and the reflections that make Q below it and in `scales`.
template <class T>
void factor_qr(matrices<T>& a, device_array<T, 2>& scales, const call_site& where) {
  cusolver_call call("a QR factorisation", where);
  const auto m = int(a.shape(1));
  const auto n = int(a.shape(2));
  const auto matrix = call.use(a);
  const auto tau = call.use(scales);
  if (const auto count = int(a.shape(0)); suits_batched_qr(count, m, n)) {
    auto** const list = call.addresses_of(matrix, count);
    auto** const tau_list = call.addresses_of(tau, count);
    return with_cublas(call.op(), [&](cublasHandle_t cublas) {
      int bad_argument = 0;
      check(DEVARRAY_TWO_NAMES(cublas, geqrfBatched, geqrfBatched)(cublas, m, n, list, m, tau_list,
                                                                   &bad_argument, count),
            "a QR factorisation", where);
    });
  }
  int room = 0;
  call(DEVARRAY_ROUTINE(geqrf_bufferSize), m, n, matrix.first, m, &room);
  auto* const space = call.borrow<vendor_t<T>>(room);
  int* const info = call.borrow<int>(1);
  for (int k = 0; k < a.shape(0); ++k)
    call(DEVARRAY_ROUTINE(geqrf), m, n, matrix[k], m, tau[k], space, room, info);
}

/// From those reflections, in the first columns of `q`.
template <class T>
void form_q(matrices<T>& q, const device_array<T, 2>& scales, const call_site& where) {
  cusolver_call call("a QR factorisation", where);
  const auto m = int(q.shape(1));
  const auto n = int(q.shape(2));
  const auto reflections = int(scales.shape(1));
  const auto matrix = call.use(q);
  const auto tau = call.use(scales);
  int room = 0;
  call(DEVARRAY_TWO_NAMES(cusolverDn, orgqr_bufferSize, ungqr_bufferSize), m, n, reflections,
       matrix.first, m, tau.first, &room);
  auto* const space = call.borrow<vendor_t<T>>(room);
  int* const info = call.borrow<int>(1);
  for (int k = 0; k < q.shape(0); ++k) {
    call(DEVARRAY_TWO_NAMES(cusolverDn, orgqr, ungqr), m, n, reflections, matrix[k], m, tau[k],
         space, room, info);
  }
}

/// By Jacobi's method, which takes wide matrices too. With no vectors wanted, `u` and `vh` mean
/// nothing.
template <class T>
singular_parts<T> decompose_singular(matrices<T>& a, singular_vectors wanted,
                                     device_array<int>& status, const call_site& where) {
  const auto count = int(a.shape(0));
  const auto m = int(a.shape(1));
  const auto n = int(a.shape(2));
  const bool is_batched = count > 1 && std::max(m, n) <= most_jacobi_side;
  const int some = std::min(m, n);
  const int economy = wanted == singular_vectors::full || is_batched ? 0 : 1;
  const auto job =
      wanted == singular_vectors::none ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
  auto left = empty_by_columns<T>(count, m, economy == 1 ? some : m, where);
  auto right = empty_by_columns<T>(count, n, economy == 1 ? some : n, where);
  device_array<real_t<T>, 2> values({count, some}, where);
  {
    cusolver_call call("a singular value decomposition", where);
    const auto matrix = call.use(a);
    const auto s = call.use(values);
    const auto u = call.use(left);
    const auto v = call.use(right);
    const auto info = call.use(status);
    int room = 0;
    if (is_batched) {
      const int most = std::min(count, most_jacobi_count);
      call(DEVARRAY_ROUTINE(gesvdjBatched_bufferSize), job, m, n, matrix.first, m, s.first, u.first,
           m, v.first, n, &room, call.svd_settings(), most);
      auto* const space = call.borrow<vendor_t<T>>(room);
      for (index_t k = 0; k < count; k += most) {
        call(DEVARRAY_ROUTINE(gesvdjBatched), job, m, n, matrix[k], m, s[k], u[k], m, v[k], n,
             space, room, info[k], call.svd_settings(), int(std::min<index_t>(most, count - k)));
      }
    } else {
      call(DEVARRAY_ROUTINE(gesvdj_bufferSize), job, economy, m, n, matrix.first, m, s.first,
           u.first, m, v.first, n, &room, call.svd_settings());
      auto* const space = call.borrow<vendor_t<T>>(room);
      for (int k = 0; k < count; ++k) {
        call(DEVARRAY_ROUTINE(gesvdj), job, economy, m, n, matrix[k], m, s[k], u[k], m, v[k], n,
             space, room, info[k], call.svd_settings());
      }
    }
  }
  const range kept(0, wanted == singular_vectors::full      ? std::max(m, n)
                      : wanted == singular_vectors::reduced ? some
                                                            : 0);
  return {left(ellipsis, kept), std::move(values),
          eval(conjugated(devarray::matrix_transpose(right(ellipsis, kept))), where)};
}

/// From the lower triangle. The values rise, and the vectors take the matrix's place.
template <class T>
void decompose_hermitian(matrices<T>& a, bool wants_vectors, device_array<real_t<T>, 2>& values,
                         device_array<int>& status, const call_site& where) {
  cusolver_call call("an eigendecomposition", where);
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  const auto job = wants_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  const auto count = int(a.shape(0));
  const auto n = int(a.shape(1));
  const auto matrix = call.use(a);
  const auto w = call.use(values);
  const auto info = call.use(status);
  int room = 0;
  if (count > 1 && n <= most_jacobi_side) {
    const int most = std::min(count, most_jacobi_count);
    call(DEVARRAY_TWO_NAMES(cusolverDn, syevjBatched_bufferSize, heevjBatched_bufferSize), job,
         lower, n, matrix.first, n, w.first, &room, call.eigh_settings(), most);
    auto* const space = call.borrow<vendor_t<T>>(room);
    for (index_t k = 0; k < count; k += most) {
      call(DEVARRAY_TWO_NAMES(cusolverDn, syevjBatched, heevjBatched), job, lower, n, matrix[k], n,
           w[k], space, room, info[k], call.eigh_settings(),
           int(std::min<index_t>(most, count - k)));
    }
    return;
  }
  call(DEVARRAY_TWO_NAMES(cusolverDn, syevd_bufferSize, heevd_bufferSize), job, lower, n,
       matrix.first, n, w.first, &room);
  auto* const space = call.borrow<vendor_t<T>>(room);
  for (int k = 0; k < count; ++k) {
    call(DEVARRAY_TWO_NAMES(cusolverDn, syevd, heevd), job, lower, n, matrix[k], n, w[k], space,
         room, info[k]);
  }
}

#undef DEVARRAY_TWO_NAMES
#undef DEVARRAY_ROUTINE

}  // namespace devarray::inline DEVARRAY_ABI::detail::solvers

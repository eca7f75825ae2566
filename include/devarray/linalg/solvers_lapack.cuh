// The simulator's stand-ins for solvers_cusolver.cuh, on LAPACK.
#pragma once

#include <devarray/linalg/matrices.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::solvers {

// Fortran takes everything by address, and the length of each character after the rest. The names
// are our own, so that a program may include any header of LAPACK's too.
#define DEVARRAY_LAPACK(name, ...) void lapack_##name(__VA_ARGS__) asm(#name "_");
#define DEVARRAY_LAPACK_ALL(name, ...)  \
  DEVARRAY_LAPACK(s##name, __VA_ARGS__) \
  DEVARRAY_LAPACK(d##name, __VA_ARGS__) \
  DEVARRAY_LAPACK(c##name, __VA_ARGS__) \
  DEVARRAY_LAPACK(z##name, __VA_ARGS__)
#define DEVARRAY_ROUTINE(name) \
  routine_for<T>(lapack_s##name, lapack_d##name, lapack_c##name, lapack_z##name)

using given = const int&;
using letter = const char&;

#pragma GCC visibility push(default)
DEVARRAY_LAPACK_ALL(getrf, given, given, void*, given, int*, int*)
DEVARRAY_LAPACK_ALL(getrs, letter, given, given, const void*, given, const int*, void*, given, int*,
                    std::size_t)
DEVARRAY_LAPACK_ALL(potrf, letter, given, void*, given, int*, std::size_t)
DEVARRAY_LAPACK_ALL(geqrf, given, given, void*, given, void*, void*, given, int*)
#define DEVARRAY_FORM_Q given, given, given, void*, given, const void*, void*, given, int*
DEVARRAY_LAPACK(sorgqr, DEVARRAY_FORM_Q)
DEVARRAY_LAPACK(dorgqr, DEVARRAY_FORM_Q)
DEVARRAY_LAPACK(cungqr, DEVARRAY_FORM_Q)
DEVARRAY_LAPACK(zungqr, DEVARRAY_FORM_Q)
// For complex numbers, these two take real workspace too.
#define DEVARRAY_SVD \
  letter, letter, given, given, void*, given, void*, void*, given, void*, given, void*, given
DEVARRAY_LAPACK(sgesvd, DEVARRAY_SVD, int*, std::size_t, std::size_t)
DEVARRAY_LAPACK(dgesvd, DEVARRAY_SVD, int*, std::size_t, std::size_t)
DEVARRAY_LAPACK(cgesvd, DEVARRAY_SVD, void*, int*, std::size_t, std::size_t)
DEVARRAY_LAPACK(zgesvd, DEVARRAY_SVD, void*, int*, std::size_t, std::size_t)
#define DEVARRAY_EIGH letter, letter, given, void*, given, void*, void*, given
DEVARRAY_LAPACK(ssyev, DEVARRAY_EIGH, int*, std::size_t, std::size_t)
DEVARRAY_LAPACK(dsyev, DEVARRAY_EIGH, int*, std::size_t, std::size_t)
DEVARRAY_LAPACK(cheev, DEVARRAY_EIGH, void*, int*, std::size_t, std::size_t)
DEVARRAY_LAPACK(zheev, DEVARRAY_EIGH, void*, int*, std::size_t, std::size_t)
#pragma GCC visibility pop

/// Queues `work(addresses...)` for each item of the arrays' first axis.
template <class Work, class First, class... Rest>
void for_each_item(const call_site& where, const Work& work, const First& first,
                   const Rest&... rest) {
  operation op(where);
  const auto items_of = [&](const auto& array) {
    return [data = access::of(array).use(op, access_mode::write),
            step = array.empty() ? 0 : array.strides()[0]](index_t item) {
      return data + item * step;
    };
  };
  const auto run = [work, count = first.shape(0),
                    all = std::tuple(items_of(first), items_of(rest)...)] {
    for (index_t item = 0; item < count; ++item)
      std::apply([&](const auto&... each) { work(each(item)...); }, all);
  };
  check(simulator::enqueue(op.stream(), run), "queueing a solver", where);
}

/// More than any of these routines needs.
template <class T>
std::vector<T> workspace_for(int rows, int columns) {
  return std::vector<T>(8 * (std::size_t(rows) + std::size_t(columns)));
}

template <class T>
void factor_lu(matrices<T>& a, device_array<int, 2>& pivots, device_array<int>& status,
               const call_site& where) {
  const auto work = [n = int(a.shape(1))](T* matrix, int* swaps, int* info) {
    DEVARRAY_ROUTINE(getrf)(n, n, matrix, n, swaps, info);
  };
  for_each_item(where, work, a, pivots, status);
}

template <class T>
void solve_lu(const matrices<T>& lu, const device_array<int, 2>& pivots, matrices<T>& b,
              const call_site& where) {
  const auto work = [n = int(b.shape(1)), sides = int(b.shape(2))](T* matrix, int* swaps,
                                                                   T* right) {
    int info = 0;
    DEVARRAY_ROUTINE(getrs)('N', n, sides, matrix, n, swaps, right, n, &info, 1);
  };
  for_each_item(where, work, lu, pivots, b);
}

template <class T>
void factor_cholesky(matrices<T>& a, device_array<int>& status, const call_site& where) {
  const auto work = [n = int(a.shape(1))](T* matrix, int* info) {
    DEVARRAY_ROUTINE(potrf)('L', n, matrix, n, info, 1);
  };
  for_each_item(where, work, a, status);
}

template <class T>
void factor_qr(matrices<T>& a, device_array<T, 2>& scales, const call_site& where) {
  const auto work = [m = int(a.shape(1)), n = int(a.shape(2))](T* matrix, T* tau) {
    std::vector<T> space = workspace_for<T>(m, n);
    int info = 0;
    DEVARRAY_ROUTINE(geqrf)(m, n, matrix, m, tau, space.data(), int(space.size()), &info);
  };
  for_each_item(where, work, a, scales);
}

template <class T>
void form_q(matrices<T>& q, const device_array<T, 2>& scales, const call_site& where) {
  const auto work = [m = int(q.shape(1)), n = int(q.shape(2)), k = int(scales.shape(1))](T* matrix,
                                                                                         T* tau) {
    std::vector<T> space = workspace_for<T>(m, n);
    int info = 0;
    routine_for<T>(lapack_sorgqr, lapack_dorgqr, lapack_cungqr, lapack_zungqr)(
        m, n, k, matrix, m, tau, space.data(), int(space.size()), &info);
  };
  for_each_item(where, work, q, scales);
}

/// Calls `routine(arguments..., workspaces, info, lengths)`.
template <class T, class Routine, class... Arguments>
void call_with_workspace(Routine routine, int rows, int columns, int* info,
                         Arguments... arguments) {
  std::vector<T> space = workspace_for<T>(rows, columns);
  if constexpr (complex_number<T>) {
    routine(arguments..., space.data(), int(space.size()), workspace_for<T>(rows, columns).data(),
            info, 1, 1);
  } else {
    routine(arguments..., space.data(), int(space.size()), info, 1, 1);
  }
}

template <class T>
singular_parts<T> decompose_singular(matrices<T>& a, singular_vectors wanted,
                                     device_array<int>& status, const call_site& where) {
  const auto m = int(a.shape(1));
  const auto n = int(a.shape(2));
  const bool is_full = wanted == singular_vectors::full;
  const int some = wanted == singular_vectors::none ? 0 : std::min(m, n);
  singular_parts<T> parts{empty_by_columns<T>(a.shape(0), m, is_full ? m : some, where),
                          device_array<real_t<T>, 2>({a.shape(0), std::min(m, n)}, where),
                          empty_by_columns<T>(a.shape(0), is_full ? n : some, n, where)};
  const char job = is_full ? 'A' : some > 0 ? 'S' : 'N';
  const auto work = [=](T* matrix, T* u, real_t<T>* s, T* vh, int* info) {
    call_with_workspace<T>(DEVARRAY_ROUTINE(gesvd), m, n, info, job, job, m, n, matrix, m, s, u, m,
                           vh, is_full ? n : std::max(some, 1));
  };
  for_each_item(where, work, a, parts.u, parts.s, parts.vh, status);
  return parts;
}

template <class T>
void decompose_hermitian(matrices<T>& a, bool wants_vectors, device_array<real_t<T>, 2>& values,
                         device_array<int>& status, const call_site& where) {
  const auto work = [=, n = int(a.shape(1))](T* matrix, real_t<T>* w, int* info) {
    call_with_workspace<T>(routine_for<T>(lapack_ssyev, lapack_dsyev, lapack_cheev, lapack_zheev),
                           n, n, info, wants_vectors ? 'V' : 'N', 'L', n, matrix, n, w);
  };
  for_each_item(where, work, a, values, status);
}

#undef DEVARRAY_LAPACK
#undef DEVARRAY_LAPACK_ALL
#undef DEVARRAY_ROUTINE
#undef DEVARRAY_FORM_Q
#undef DEVARRAY_SVD
#undef DEVARRAY_EIGH

}  // namespace devarray::inline DEVARRAY_ABI::detail::solvers

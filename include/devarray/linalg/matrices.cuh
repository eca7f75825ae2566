// Stacks of matrices as the solvers take them: one leading axis, and dense columns.
#pragma once

#include <devarray/algorithms/inputs.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// A matrix that is singular or indefinite, or on which an iteration fails.
class DEVARRAY_ONE_PER_PROCESS linalg_error : public error {
 public:
  using error::error;
};

namespace detail {

template <class X>
concept matrix_stack = numbers<X> && rank_of<X> >= 2;

/// Integers are taken as doubles, and halves as floats.
template <class... Xs>
using solver_t = compute_t<maths_t<value_t<Xs>...>>;

/// Its axes are (item, row, column), whatever the strides.
template <class T>
using matrices = device_array<T, 3>;

template <int N>
shape<N - 2> leading_shape(const shape<N>& extents) {
  return part_of<N - 2>(extents);
}

template <int N>
void require_square(const shape<N>& extents, const call_site& where) {
  if (extents[-1] != extents[-2])
    throw shape_error(concat("shape ", extents, " isn't square in its last two axes"), where);
}

template <class T>
matrices<T> empty_by_columns(index_t count, index_t rows, index_t columns, const call_site& where) {
  checked_bytes(shape<3>(count, rows, columns), sizeof(T), where);
  if (std::max({count, rows, columns, rows * columns}) > INT32_MAX) {
    throw shape_error(concat("the solvers count in 31 bits, which is too few for ", count,
                             " matrices of shape ", shape<2>(rows, columns)),
                      where);
  }
  return devarray::matrix_transpose(device_array<T, 3>({count, columns, rows}, where));
}

/// A copy of `x` for a solver to overwrite, broadcast to the axes `leading`.
template <class T, matrix_stack X, int M>
matrices<T> copy_by_columns(X&& x, const shape<M>& leading, const call_site& where) {
  const shape<2> each(x.shape()[-2], x.shape()[-1]);
  auto copy = empty_by_columns<T>(leading.size(), each[0], each[1], where);
  copy.reshape(joined_shape(leading, each), where).assign(std::forward<X>(x), where);
  return copy;
}

template <matrix_stack X>
matrices<solver_t<X>> copy_by_columns(X&& x, const call_site& where) {
  const auto leading = leading_shape(x.shape());
  return copy_by_columns<solver_t<X>>(std::forward<X>(x), leading, where);
}

/// In C order, with the axes `leading` in place of its first.
template <on_device X, int M>
device_array<value_t<X>, M + rank_of<X> - 1> unfolded(X&& x, const shape<M>& leading,
                                                      const call_site& where) {
  const auto extents = joined_shape(leading, part_of<rank_of<X> - 1>(x.shape(), 1));
  return eval(std::forward<X>(x), where).reshape(extents, where);
}

/// The conjugate, as an expression, or a real array as it is.
template <numbers X>
decltype(auto) conjugated(X&& x) {
  if constexpr (complex_number<value_t<X>>) {
    return devarray::conj(std::forward<X>(x));
  } else {
    return std::forward<X>(x);
  }
}

/// Waits, and throws for the first matrix whose flag isn't 0.
template <integer Flag, int M>
void require_none(const device_array<Flag>& flags, const shape<M>& leading, const char* what,
                  const call_site& where) {
  const std::vector<Flag> all = flags.to_vector(where);
  const auto bad = std::ranges::find_if(all, [](Flag flag) { return flag != 0; });
  if (bad == all.end()) return;
  const std::string place =
      M == 0 ? "" : concat(" at ", unravel(bad - all.begin(), leading), " in the batch");
  throw linalg_error(concat("the matrix", place, " ", what), where);
}

/// An iteration would never end on a NaN.
template <class T, int M>
void require_finite(const matrices<T>& a, const shape<M>& leading, const call_site& where) {
  require_none(devarray::count_nonzero(!isfinite(a), axes(1, 2), where), leading,
               "has a NaN or an infinity", where);
}

/// Whether matrices are many and small enough for each to have only a block or so.
inline bool suits_batched_qr(index_t count, index_t rows, index_t columns) {
  const index_t shorter = std::min(rows, columns);
  return count > 1 && shorter <= 256 &&
         count >= std::max({rows / 4, columns / 4, shorter * shorter / 512});
}

/// How much of U and V a singular value decomposition is to give.
enum class singular_vectors : std::uint8_t { none, reduced, full };

template <class T>
struct singular_parts {
  matrices<T> u;
  device_array<real_t<T>, 2> s;
  matrices<T> vh;
};

/// Of four routines for the four element types, the one for `T`.
template <class T, class... Routines>
auto routine_for(Routines... routines) {
  return std::get<(complex_number<T> ? 2 : 0) + (sizeof(real_t<T>) == 8 ? 1 : 0)>(
      std::make_tuple(routines...));
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

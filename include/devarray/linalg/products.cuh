// Products of matrices and vectors, which need cuBLAS at most. They don't wait, and throw
// `shape_error` if the shapes don't fit.
#pragma once

#include <devarray/linalg/matrices.cuh>

#if defined(DEVARRAY_SIMULATOR)
#  include <devarray/linalg/gemm_plain.cuh>
#else
#  include <devarray/linalg/gemm_cublas.cuh>
#endif

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// `x` with elements of type `T`, evaluated only if it must be.
template <class T, on_device X>
device_array<const T, rank_of<X>> evaluated_as(X&& x, const call_site& where) {
  if constexpr (std::same_as<value_t<X>, T>) {
    return evaluated(std::forward<X>(x), where);
  } else {
    return eval(astype<T>(std::forward<X>(x), where), where);
  }
}

/// A vector gains the axis `Added`.
template <int Added, class T, int N>
auto as_matrix(const device_array<const T, N>& x) {
  if constexpr (N == 1) {
    return x.expand_dims(Added);
  } else {
    return x;
  }
}

/// One leading axis, with a matrix for each position of `leading`, or one for all.
template <class T, int N, int M>
matrices<const T> folded(const device_array<const T, N>& x, const shape<M>& leading,
                         const call_site& where) {
  const shape<2> each(x.shape(-2), x.shape(-1));
  if (leading_shape(x.shape()).size() == 1)
    return x.reshape(joined_shape(shape<1>(1), each), where);
  return devarray::reshape(x.broadcast_to(joined_shape(leading, each), where),
                           joined_shape(shape<1>(leading.size()), each), where);
}

template <class T>
auto multiply_stacks(const matrices<const T>& a, const matrices<const T>& b, index_t count,
                     const call_site& where) {
  if constexpr (std::integral<T>) {  // cuBLAS has no such product, and the pairs schedule tiles it.
    return devarray::dot(a(_, _, newaxis), devarray::matrix_transpose(b)(_, newaxis), axis(-1),
                         where);
  } else {
    matrices<T> product({count, a.shape(1), b.shape(2)}, where);
    if (a.empty() || b.empty()) {
      product.ravel().assign(0, where);
    } else {
      gemm(access::of(a), access::of(b), access::of(product), where);
    }
    return product;
  }
}

/// An axis of two shapes that line up from the back, as a negative number.
template <int N, int M>
axis shared_axis(const shape<N>& a, const shape<M>& b, axis along, const call_site& where) {
  const int back = checked_axis(along.number(), std::max(N, M), where) - std::max(N, M);
  if (-back <= std::min(N, M) && a[back] == b[back]) return axis(back);
  throw shape_error(concat("shapes ", a, " and ", b, " differ along axis ", along.number()), where);
}

}  // namespace detail

/// NumPy's `a @ b`, for vectors, matrices, and stacks of matrices whose leading axes broadcast.
/// Half and bfloat16 are summed in float, and integers as by `sum`. Transposed and sliced arrays
/// aren't copied, as long as their rows or their columns are dense.
template <detail::numbers A, detail::numbers B>
[[nodiscard]] auto matmul(A&& a, B&& b,
                          const detail::call_site& where = detail::call_site::current()) {
  using T = detail::common_t<detail::value_t<A>, detail::value_t<B>>;
  constexpr int a_rank = detail::rank_of<A>;
  constexpr int b_rank = detail::rank_of<B>;
  static_assert(a_rank >= 1 && b_rank >= 1,
                "matmul takes no array of rank 0: multiply by it with *");
  const shape<a_rank> a_shape = a.shape();
  const shape<b_rank> b_shape = b.shape();
  bool fits = a_shape[-1] == b_shape[b_rank > 1 ? -2 : -1];
  for (int back = -3; back >= -std::min(a_rank, b_rank); --back) {
    fits = fits && (a_shape[back] == b_shape[back] || a_shape[back] == 1 || b_shape[back] == 1);
  }
  if (!fits)
    throw shape_error(detail::concat("can't multiply shapes ", a_shape, " and ", b_shape), where);

  const auto left = detail::as_matrix<0>(detail::evaluated_as<T>(std::forward<A>(a), where));
  const auto right = detail::as_matrix<1>(detail::evaluated_as<T>(std::forward<B>(b), where));
  const auto leading = detail::common_shape(detail::leading_shape(left.shape()),
                                            detail::leading_shape(right.shape()), where);
  auto product =
      detail::multiply_stacks(detail::folded(left, leading, where),
                              detail::folded(right, leading, where), leading.size(), where);
  // Without the axes that a vector gained.
  const auto each =
      detail::part_of<(a_rank > 1) + (b_rank > 1)>(product.shape(), a_rank > 1 ? 1 : 2);
  return product.reshape(detail::joined_shape(leading, each), where);
}

/// Sums the products over each pair of axes. The result has the other axes of `a`, and then of `b`.
template <detail::numbers A, detail::numbers B, int Count>
[[nodiscard]] auto tensordot(A&& a, B&& b, const axes<Count>& of_a, const axes<Count>& of_b,
                             const detail::call_site& where = detail::call_site::current()) {
  const auto left = devarray::moveaxis(detail::evaluated(std::forward<A>(a), where), of_a,
                                       detail::axes_from<Count>(-Count), where);
  const auto right = devarray::moveaxis(detail::evaluated(std::forward<B>(b), where), of_b,
                                        detail::axes_from<Count>(0), where);
  const auto rows = detail::part_of<detail::rank_of<A> - Count>(left.shape());
  const auto columns = detail::part_of<detail::rank_of<B> - Count>(right.shape(), Count);
  const auto summed = detail::part_of<Count>(left.shape(), rows.rank());
  if (summed != detail::part_of<Count>(right.shape())) {
    throw shape_error(detail::concat("the axes to sum over have extents ", summed, " and ",
                                     detail::part_of<Count>(right.shape())),
                      where);
  }
  return devarray::matmul(devarray::reshape(left, {rows.size(), summed.size()}, where),
                          devarray::reshape(right, {summed.size(), columns.size()}, where), where)
      .reshape(detail::joined_shape(rows, columns), where);
}

/// Over the last `Count` axes of `a`, and the first of `b`.
template <int Count = 2, detail::numbers A, detail::numbers B>
[[nodiscard]] auto tensordot(A&& a, B&& b,
                             const detail::call_site& where = detail::call_site::current()) {
  return devarray::tensordot(std::forward<A>(a), std::forward<B>(b),
                             detail::axes_from<Count>(-Count), detail::axes_from<Count>(0), where);
}

/// The sum of `conj(a) * b` along an axis. The others broadcast.
template <detail::numbers A, detail::numbers B>
[[nodiscard]] auto vecdot(A&& a, B&& b, axis along = axis(-1),
                          const detail::call_site& where = detail::call_site::current()) {
  const axis summed = detail::shared_axis(a.shape(), b.shape(), along, where);
  return devarray::dot(detail::conjugated(std::forward<A>(a)), std::forward<B>(b), summed, where);
}

/// Of the vectors along an axis of extent 3.
template <detail::numbers A, detail::numbers B>
[[nodiscard]] auto cross(A&& a, B&& b, axis along = axis(-1),
                         const detail::call_site& where = detail::call_site::current()) {
  const axis k = detail::shared_axis(a.shape(), b.shape(), along, where);
  if (a.shape()[int(k.number())] != 3) {
    throw shape_error(detail::concat("axis ", along.number(), " of shape ", a.shape(),
                                     " doesn't have 3 elements"),
                      where);
  }
  const auto u = detail::evaluated(std::forward<A>(a), where);
  const auto v = detail::evaluated(std::forward<B>(b), where);
  return eval(
      roll(u, -1, k, where) * roll(v, 1, k, where) - roll(u, 1, k, where) * roll(v, -1, k, where),
      where);
}

/// The expression `a[i] * b[j]`.
template <detail::numbers A, detail::numbers B>
  requires(detail::rank_of<A> == 1 && detail::rank_of<B> == 1)
[[nodiscard]] auto outer(A&& a, B&& b) {
  return std::forward<A>(a)(_, newaxis) * std::forward<B>(b);
}

/// A view of the `k`th diagonal of the last two axes, or an expression of an expression.
template <detail::on_device X>
  requires(detail::rank_of<X> >= 2)
[[nodiscard]] auto diagonal(X&& x, detail::any_index k = 0,
                            const detail::call_site& where = detail::call_site::current()) {
  return detail::seen_through<detail::opaque_view<detail::rank_of<X> - 1>>(
      std::forward<X>(x), where,
      [&](const auto& whole) { return detail::diagonal_of(whole, k.value); });
}

/// Its sum.
template <class Accumulator = void, detail::matrix_stack X>
[[nodiscard]] auto trace(X&& x, detail::any_index k = 0,
                         const detail::call_site& where = detail::call_site::current()) {
  return devarray::sum<Accumulator>(devarray::diagonal(std::forward<X>(x), k, where), axis(-1),
                                    where);
}

/// The covariance of each pair of rows, whose columns are the observations.
template <detail::numbers X>
  requires(detail::rank_of<X> == 2)
[[nodiscard]] auto cov(X&& x, ddof lost = ddof(1),
                       const detail::call_site& where = detail::call_site::current()) {
  using T = detail::solver_t<X>;
  const double count =
      std::max(static_cast<double>(x.shape()[1]) - detail::checked_ddof(lost, where), 0.0);
  auto centred = eval(astype<T>(std::forward<X>(x), where), where);
  centred -= devarray::mean(centred, keepdims(1), where);
  auto products = devarray::matmul(centred, detail::conjugated(centred.transpose()), where);
  products.assign(products / count, where);
  return products;
}

}  // namespace devarray::inline DEVARRAY_ABI

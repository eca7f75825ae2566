// Matrix products on cuBLAS. Link `devarray::linalg`, or add -lcublas.
#pragma once

#include <devarray/algorithms/inputs.cuh>

#if defined(DEVARRAY_SIMULATOR)
#  include <devarray/linalg/gemm_plain.cuh>
#else
#  include <devarray/linalg/gemm_cublas.cuh>
#endif

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// A vector gains the axis `Added`, and a matrix becomes a batch of one.
template <int Added, class T, int N>
device_array<T, 3> as_batch(const device_array<T, N>& x) {
  if constexpr (N == 3) {
    return x;
  } else {
    return as_batch<Added>(x.expand_dims(N == 1 ? Added : 0));
  }
}

}  // namespace detail

/// NumPy's `a @ b`, for vectors, matrices and batches of matrices, in float, double, half or
/// bfloat16. The last two are summed in float. Transposed and sliced arrays aren't copied, as long
/// as their rows or their columns are dense. It doesn't wait, and throws `shape_error` if the
/// shapes don't fit.
template <detail::on_device A, detail::on_device B>
[[nodiscard]] auto matmul(A&& a, B&& b,
                          const detail::call_site& where = detail::call_site::current()) {
  using T = detail::value_t<A>;
  constexpr int a_rank = detail::rank_of<A>;
  constexpr int b_rank = detail::rank_of<B>;
  static_assert(detail::real_float<T> && std::same_as<T, detail::value_t<B>>,
                "matmul takes two arrays of one floating type: convert with da::astype<T>");
  static_assert(a_rank >= 1 && a_rank <= 3 && b_rank >= 1 && b_rank <= 3,
                "matmul takes ranks 1 to 3: reshape further batch axes into one");
  const shape<a_rank> a_shape = a.shape();
  const shape<b_rank> b_shape = b.shape();
  const auto left = detail::as_batch<0>(detail::evaluated(std::forward<A>(a), where));
  const auto right = detail::as_batch<1>(detail::evaluated(std::forward<B>(b), where));
  const index_t batches = left.shape(0) == 1 ? right.shape(0) : left.shape(0);
  if (left.shape(2) != right.shape(1) || (right.shape(0) != 1 && right.shape(0) != batches)) {
    throw shape_error(detail::concat("can't multiply shapes ", a_shape, " and ", b_shape), where);
  }

  device_array<T, 3> product({batches, left.shape(1), right.shape(2)}, where);
  if (left.empty() || right.empty()) {
    product.ravel().assign(0, where);
  } else {
    detail::gemm(detail::access::of(left), detail::access::of(right), detail::access::of(product),
                 where);
  }

  // Drop the axes that `as_batch` added.
  constexpr std::array<bool, 3> is_kept{a_rank == 3 || b_rank == 3, a_rank > 1, b_rank > 1};
  shape<is_kept[0] + is_kept[1] + is_kept[2]> extents;
  for (int k = 0, kept = 0; k < 3; ++k) {
    if (is_kept[k]) extents[kept++] = product.shape(k);
  }
  return product.reshape(extents, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

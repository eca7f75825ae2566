// Batches of matrix products on cuBLAS.
#pragma once

#include <devarray/devarray.cuh>

#include <cublas_v2.h>

#include <optional>

namespace devarray::inline DEVARRAY_ABI::detail {

inline void check(cublasStatus_t status, const char* action, const call_site& where) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  cudaGetLastError();
  throw error(concat(action, " failed: ", cublasGetStatusString(status), " [",
                     cublasGetStatusName(status), "]"),
              where);
}

struct cublas_slot {
  std::mutex mutex;
  cublasHandle_t handle = nullptr;
};

/// Calls `use(handle)` with the device's cuBLAS handle. Its stream is state, so threads take turns.
template <std::invocable<cublasHandle_t> Use>
void with_cublas(const operation& op, const Use& use) {
  auto& own = device_state<cublas_slot>(op.where());
  const std::lock_guard lock(own.mutex);
  const outside_capture outside;  // cuBLAS sets itself up as it goes. Its stream stays captured.
  if (own.handle == nullptr) {
    check(cublasCreate(&own.handle), "starting cuBLAS", op.where());
    check(cublasSetMathMode(own.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
          "starting cuBLAS", op.where());
  }
  check(cublasSetStream(own.handle, op.stream()), "giving cuBLAS a stream", op.where());
  use(own.handle);
}

/// How cuBLAS, whose matrices lie by columns, is to see the transpose of one of ours.
struct blas_layout {
  cublasOperation_t operation;
  index_t pitch;

  /// Nothing if neither its rows nor its columns are dense.
  static std::optional<blas_layout> of(const layout<3>& m) {
    const auto pitch_between = [&](int lines, int along) -> index_t {
      if (m.extents[along] > 1 && m.strides[along] != 1) return 0;
      if (m.extents[lines] == 1) return m.extents[along];
      return m.strides[lines] >= m.extents[along] ? m.strides[lines] : 0;
    };
    if (m.extents[0] > 1 && m.strides[0] < 0) return std::nullopt;
    if (const index_t pitch = pitch_between(1, 2); pitch > 0)
      return blas_layout{CUBLAS_OP_N, pitch};
    if (const index_t pitch = pitch_between(2, 1); pitch > 0)
      return blas_layout{CUBLAS_OP_T, pitch};
    return std::nullopt;
  }
};

template <class T>
inline constexpr cudaDataType blas_type =
    complex_number<T>         ? (sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F)
    : std::same_as<T, double> ? CUDA_R_64F
    : std::same_as<T, float>  ? CUDA_R_32F
    : std::same_as<T, __half> ? CUDA_R_16F
                              : CUDA_R_16BF;

/// `c[i] = a[i] * b[i]`. None is empty, `c` is contiguous, and an input may have one matrix for
/// all.
template <inexact T>
void gemm(handle<T, 3> a, handle<T, 3> b, const handle<T, 3>& c, const call_site& where) {
  if (!blas_layout::of(a.layout)) a = duplicate(a, where);
  if (!blas_layout::of(b.layout)) b = duplicate(b, where);
  const blas_layout left = *blas_layout::of(a.layout);
  const blas_layout right = *blas_layout::of(b.layout);
  const auto batch_stride = [](const handle<T, 3>& m) {
    return m.layout.extents[0] > 1 ? m.layout.strides[0] : 0;
  };

  // Its own workspace would be shared among streams. The sizes are those that NVIDIA recommends.
  const std::size_t room = std::size_t{a.size() + b.size() < (1 << 18) ? 4U : 32U} << 20;
  const auto workspace = handle<std::byte, 1>::allocate(room, where);
  const trace_range range("matmul");
  operation op(where);
  const T* const from_a = a.use(op, access_mode::read);
  const T* const from_b = b.use(op, access_mode::read);
  T* const to = c.use(op, access_mode::write);
  void* const scratch = workspace.use(op, access_mode::write);

  with_cublas(op, [&](cublasHandle_t cublas) {
    constexpr cudaDataType type = blas_type<T>;
    constexpr cublasComputeType_t compute =
        std::same_as<real_t<T>, double> ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    const compute_t<T> one = 1;
    const compute_t<T> zero = 0;
    const auto [batches, m, n] = c.layout.extents;
    const index_t k = a.layout.extents[2];
    check(cublasSetWorkspace(cublas, scratch, room), "giving cuBLAS a workspace", where);
    // The transpose of the product is the product of the transposes, the other way round.
    check(batches == 1
              ? cublasGemmEx_64(cublas, right.operation, left.operation, n, m, k, &one, from_b,
                                type, right.pitch, from_a, type, left.pitch, &zero, to, type, n,
                                compute, CUBLAS_GEMM_DEFAULT)
              : cublasGemmStridedBatchedEx_64(
                    cublas, right.operation, left.operation, n, m, k, &one, from_b, type,
                    right.pitch, batch_stride(b), from_a, type, left.pitch, batch_stride(a), &zero,
                    to, type, n, m * n, batches, compute, CUBLAS_GEMM_DEFAULT),
          "multiplying matrices", where);
  });
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

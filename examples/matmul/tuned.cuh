// The fastest rung that the type, the card and the build allow.
#pragma once

#include "registers.cuh"
#include "tensor_cores.cuh"

namespace examples {

template <class = void>
__global__ void report_architecture(da::view<int, 0> architecture) {
#if defined(__CUDA_ARCH__)
  architecture() = __CUDA_ARCH__;
#else
  architecture() = 0;
#endif
}

/// Hopper and data-centre Blackwell have them, but a kernel built for an older card can't use them.
/// The first call waits.
inline bool has_fp64_tensor_cores() {
  const int major = da::current_device().compute_capability.major;
  if (major != 9 && major != 10) return false;
  static const bool is_built_for_them = [] {
    auto architecture = da::zeros<int>(da::shape<0>());
    da::launch(report_architecture<>, {1, 1}, architecture);
    return architecture.item() >= 900;
  }();
  return is_built_for_them;
}

/// `c = a * b`, for any shapes and strides. Throws `shape_error` if they don't fit or `c` overlaps
/// an input.
template <std::floating_point T>
void tuned_matmul(const matrix<T>& a, const matrix<T>& b, matrix<T>& c) {
  if constexpr (std::same_as<T, double>) {
    if (has_fp64_tensor_cores()) return tensor_matmul(a, b, c);
  }
  register_matmul(a, b, c);
}

}  // namespace examples

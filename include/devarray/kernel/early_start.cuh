#pragma once

#include <devarray/core/basics.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Must come before any access to global memory in a kernel launched with `early_start`.
DEVARRAY_HOST_DEVICE inline void await_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Hopper's FP64 tensor-core instruction: a warp adds a 16 x 8 by 8 x 8 product to 16 x 8 sums.
#pragma once

#include <devarray/devarray.cuh>

namespace examples::mma {

// A lane holds parts of row or column `group()`, at `member()` along it.
__device__ inline int group() { return static_cast<int>(threadIdx.x) % 32 / 4; }
__device__ inline int member() { return static_cast<int>(threadIdx.x) % 4; }

/// Rows `group()` and 8 later, in columns `member()` and 4 later.
struct left_fragment {
  template <int Pitch>
  __device__ void load(const double* corner) {
    const double* const own = corner + group() * Pitch + member();
#pragma unroll
    for (int k = 0; k < 4; ++k) values[k] = own[k % 2 * 8 * Pitch + k / 2 * 4];
  }

  double values[4];
};

/// Column `group()`, in rows `member()` and 4 later.
struct right_fragment {
  template <int Pitch>
  __device__ void load(const double* corner) {
    const double* const own = corner + member() * Pitch + group();
    values[0] = own[0];
    values[1] = own[4 * Pitch];
  }

  double values[2];
};

/// Rows `group()` and 8 later, each in columns `2 * member()` and the next.
struct sum_fragment {
  double values[4];
};

__device__ inline void multiply_add(sum_fragment& c, const left_fragment& a,
                                    const right_fragment& b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c.values[0]), "+d"(c.values[1]), "+d"(c.values[2]), "+d"(c.values[3])
      : "d"(a.values[0]), "d"(a.values[1]), "d"(a.values[2]), "d"(a.values[3]), "d"(b.values[0]),
        "d"(b.values[1]));
#else
  // The same by shuffles. It is slow, but lets the simulator test the kernel around it.
#  pragma unroll 1
  for (int holder = 0; holder < 4; ++holder) {
    for (int half = 0; half < 2; ++half) {
      const double left[] = {__shfl_sync(~0U, a.values[2 * half], holder, 4),
                             __shfl_sync(~0U, a.values[2 * half + 1], holder, 4)};
      const double right[] = {__shfl_sync(~0U, b.values[half], 8 * member() + holder),
                              __shfl_sync(~0U, b.values[half], 8 * member() + 4 + holder)};
      for (int k = 0; k < 4; ++k) c.values[k] += left[k / 2] * right[k % 2];
    }
  }
#endif
}

}  // namespace examples::mma

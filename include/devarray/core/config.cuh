// Build modes, and the one seam between the two back ends.
#pragma once

// The number goes up with each release that changes a layout, so that libraries built from two
// releases share no state.
#if defined(DEVARRAY_SIMULATOR)
#  include <devarray/simulator/simulator.cuh>
#  ifndef DEVARRAY_CHECKED
#    define DEVARRAY_CHECKED 1
#  endif
#  define DEVARRAY_ABI abi3_simulated
#elif defined(DEVARRAY_CHECKED)
#  include <cuda_runtime.h>
#  define DEVARRAY_ABI abi3_checked
#else
#  include <cuda_runtime.h>
#  define DEVARRAY_ABI abi3_normal
#endif

// Around functions that are given a kernel's address, to keep them in the caller's own shared
// library. Each library may have its own CUDA runtime, which knows only that library's kernels.
#define DEVARRAY_BEGIN_PER_LIBRARY _Pragma("GCC visibility push(hidden)")
#define DEVARRAY_END_PER_LIBRARY _Pragma("GCC visibility pop")

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
#  error "devarray needs sm_60 or later, and CUDA 12's default is sm_52: name your card with -arch"
#endif

// Undefined in a plain .cpp file, which can hold arrays but not run kernels.
#if defined(__CUDACC__) || defined(DEVARRAY_SIMULATOR)
#  define DEVARRAY_HAS_KERNELS 1
#endif

#define DEVARRAY_HOST_DEVICE __host__ __device__

// `#pragma unroll`, in code that the host's compiler sees too.
#if defined(__CUDA_ARCH__)
#  define DEVARRAY_PRAGMA(text) _Pragma(#text)
#else
#  define DEVARRAY_PRAGMA(text)
#endif
#define DEVARRAY_UNROLL DEVARRAY_PRAGMA(unroll)
#define DEVARRAY_UNROLL_BY(count) DEVARRAY_PRAGMA(unroll(count))
#define DEVARRAY_ROLLED DEVARRAY_UNROLL_BY(1)

// Tells the simulator's --check that in this scope a `race` or an `unwritten_read` is by design.
#if defined(DEVARRAY_SIMULATOR)
#  define DEVARRAY_EXCUSE(what, when) \
    const ::devarray::simulator::excuse by_design(::devarray::simulator::oddity::what, when)
#else
#  define DEVARRAY_EXCUSE(what, when) static_cast<void>(0)
#endif

/// Marks a lambda for `for_each` or `vectorize`. nvcc needs `--extended-lambda` for it.
#define DEVARRAY_LAMBDA __host__ __device__

// Keeps a function's statics unique across shared libraries built with hidden visibility.
#define DEVARRAY_ONE_PER_PROCESS __attribute__((visibility("default")))

namespace devarray {
// The tag reaches the names of functions that only return one of our types.
inline namespace __attribute__((abi_tag)) DEVARRAY_ABI {}
}  // namespace devarray

namespace devarray::inline DEVARRAY_ABI {

/// True where kernels run on the CPU.
#if defined(DEVARRAY_SIMULATOR)
inline constexpr bool is_simulated = true;
#else
inline constexpr bool is_simulated = false;
#endif

}  // namespace devarray::inline DEVARRAY_ABI

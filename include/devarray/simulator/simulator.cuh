// The CPU stand-in for the CUDA runtime and the device built-ins. `devarray_use_simulator` and
// devarray-sim include it ahead of every source file, as nvcc does with cuda_runtime.h.
#pragma once

#if defined(DEVARRAY_SIM_BEFORE_CXX20)
// C++20's <math.h> makes `lerp` global, and much CUDA code has its own.
#  include <cmath>
#  define lerp fabs
#  include <math.h>  // NOLINT(modernize-deprecated-headers)
#  undef lerp
#endif

#include <cuda_runtime.h>

#undef __shared__
#undef __launch_bounds__
#if defined(DEVARRAY_SIM_REWRITTEN)
// These words must outlast the preprocessor, for the rewriter to find them.
#  undef __global__
#  undef __device__
#  undef __managed__
#else
#  define __shared__ static
#  define __launch_bounds__(...)
#endif
#undef __maxnreg__
#define __maxnreg__(...)
#define __DEVICE_LAUNCH_PARAMETERS_H__  // It would declare the built-in variables again.

#include <devarray/simulator/api/copy.cuh>
#include <devarray/simulator/api/device.cuh>
#include <devarray/simulator/api/errors.cuh>
#include <devarray/simulator/api/graph.cuh>
#include <devarray/simulator/api/kernel.cuh>
#include <devarray/simulator/api/memory.cuh>
#include <devarray/simulator/api/stream.cuh>
#include <devarray/simulator/api/symbol.cuh>
#include <devarray/simulator/builtins/atomics.cuh>
#include <devarray/simulator/builtins/collectives.cuh>
#include <devarray/simulator/builtins/control.cuh>
#include <devarray/simulator/builtins/integers.cuh>
#include <devarray/simulator/builtins/maths.cuh>
#include <devarray/simulator/builtins/rounding.cuh>
#include <devarray/simulator/rewritten.cuh>
#include <devarray/simulator/unsupported.cuh>

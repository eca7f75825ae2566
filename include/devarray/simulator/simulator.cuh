// The CPU stand-in for the CUDA runtime and the device built-ins. `devarray_use_simulator` includes
// it ahead of every source file, as nvcc does with cuda_runtime.h.
#pragma once

#include <cuda_runtime.h>

// One block runs at a time, so a static is shared by exactly its threads. ASan guards statics.
#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)

#include <devarray/simulator/api_device.cuh>
#include <devarray/simulator/api_memory.cuh>
#include <devarray/simulator/atomics.cuh>
#include <devarray/simulator/collectives.cuh>
#include <devarray/simulator/maths.cuh>

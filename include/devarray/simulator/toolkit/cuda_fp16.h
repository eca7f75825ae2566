#pragma once
#pragma GCC system_header

#include <devarray/simulator/libraries/half.cuh>

#include_next <cuda_fp16.h>

DEVARRAY_SIM_HALF(__half, __half)

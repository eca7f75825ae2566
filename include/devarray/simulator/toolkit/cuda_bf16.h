#pragma once
#pragma GCC system_header

#include <devarray/simulator/libraries/half.cuh>

#include_next <cuda_bf16.h>

DEVARRAY_SIM_HALF(__nv_bfloat16, __bfloat16)

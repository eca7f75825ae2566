// cuRAND's generators have host versions. Its MTGP32 declares the built-in variables again, as
// constants, so that one is left with names that don't link.
#pragma once
#pragma GCC system_header

#define blockDim devarray_simulator_has_no_mtgp32
#define threadIdx devarray_simulator_has_no_mtgp32_thread
#include_next <curand_kernel.h>
#undef blockDim
#undef threadIdx

// Many programs include this header and call nothing in it. One that does starts with these.
#pragma once
#pragma GCC system_header

#include <devarray/simulator/unsupported.cuh>

#include_next <cuda.h>

namespace devarray::simulator {

template <class... Args>
DEVARRAY_SIM_LACKS("driver API")
CUresult driver_call(const Args&...);

}  // namespace devarray::simulator

#define cuInit(...) devarray::simulator::driver_call(__VA_ARGS__)
#define cuCtxGetCurrent(...) devarray::simulator::driver_call(__VA_ARGS__)
#define cuDeviceGet(...) devarray::simulator::driver_call(__VA_ARGS__)
#define cuLaunchKernel(...) devarray::simulator::driver_call(__VA_ARGS__)
#define cuModuleLoad(...) devarray::simulator::driver_call(__VA_ARGS__)
#define cuModuleLoadData(...) devarray::simulator::driver_call(__VA_ARGS__)

// The part of the CUDA runtime that the simulator has, under CUDA's own names, so that the library
// and the user's code call it unchanged. Anything else fails to link. This file has errors, devices
// and kernels; the other api_ files have memory and streams.
#pragma once

#include <devarray/simulator/machine.cuh>

#include <cstdio>

// Hidden, so that a real runtime in the process, such as PyTorch's, doesn't take their place.
#pragma GCC visibility push(hidden)

namespace devarray::simulator {

/// A Hopper card's limits, on a small chip.
inline int attribute(cudaDeviceAttr which) {
  switch (which) {
    case cudaDevAttrMultiProcessorCount: return 4;
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY: return 1024;
    case cudaDevAttrMaxBlockDimZ: return 64;
    case cudaDevAttrMaxGridDimX: return 0x7fffffff;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: return 0xffff;
    case cudaDevAttrMaxSharedMemoryPerBlock: return 48 * 1024;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return 227 * 1024;
    case cudaDevAttrWarpSize: return warpSize;
    default: return 0;
  }
}

}  // namespace devarray::simulator

extern "C" {

inline cudaError_t cudaGetLastError() {
  return std::exchange(devarray::simulator::last_error, cudaSuccess);
}

inline const char* cudaGetErrorName(cudaError_t code) {
  switch (code) {
    case cudaSuccess: return "cudaSuccess";
    case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
    case cudaErrorInvalidDevice: return "cudaErrorInvalidDevice";
    case cudaErrorInvalidValue: return "cudaErrorInvalidValue";
    case cudaErrorInvalidResourceHandle: return "cudaErrorInvalidResourceHandle";
    case cudaErrorStreamCaptureUnsupported: return "cudaErrorStreamCaptureUnsupported";
    default: return "cudaErrorUnknown";
  }
}

inline const char* cudaGetErrorString(cudaError_t code) {
  switch (code) {
    case cudaSuccess: return "no error";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorStreamCaptureUnsupported:
      return "operation not permitted when stream is capturing";
    default: return "unknown error";
  }
}

// Devices

inline cudaError_t cudaDriverGetVersion(int* version) {
  *version = 0;  // As on a machine with no driver.
  return cudaSuccess;
}

inline cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = devarray::simulator::device_count;
  return cudaSuccess;
}

inline cudaError_t cudaGetDevice(int* device) {
  *device = devarray::simulator::current_device;
  return cudaSuccess;
}

inline cudaError_t cudaSetDevice(int device) {
  const bool exists = device >= 0 && device < devarray::simulator::device_count;
  if (exists) devarray::simulator::current_device = device;
  return devarray::simulator::status(exists, cudaErrorInvalidDevice);
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  *value = devarray::simulator::attribute(which);
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, "devarray CPU simulator");
  properties->multiProcessorCount = devarray::simulator::attribute(cudaDevAttrMultiProcessorCount);
  properties->totalGlobalMem = devarray::simulator::device_memory;
  return cudaSuccess;
}

// Kernels

inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  *attributes = {};
  attributes->maxThreadsPerBlock = devarray::simulator::attribute(cudaDevAttrMaxThreadsPerBlock);
  return cudaSuccess;
}

inline cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int,
                                                                 std::size_t) {
  *blocks = 2;
  return cudaSuccess;
}

}  // extern "C"

#pragma GCC visibility pop

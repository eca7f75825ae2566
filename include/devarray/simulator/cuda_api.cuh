// The part of the CUDA runtime that the simulator has, under CUDA's own names, so that the library
// and the user's code call it unchanged. Anything else fails to link.
#pragma once

#include <devarray/simulator/machine.cuh>

#include <chrono>
#include <cstdio>

struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};

namespace devarray::simulator {

inline cudaError_t status(bool ok, cudaError_t otherwise) {
  return ok ? cudaSuccess : last_error = otherwise;
}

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

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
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
    default: return "cudaErrorUnknown";
  }
}

inline const char* cudaGetErrorString(cudaError_t code) {
  switch (code) {
    case cudaSuccess: return "no error";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidValue: return "invalid argument";
    default: return "unknown error";
  }
}

// Devices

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

// Memory

inline cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = devarray::simulator::machine::get()->free_bytes();
  *total = devarray::simulator::device_memory;
  return cudaSuccess;
}

inline cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  *memory = bytes == 0 ? nullptr : devarray::simulator::machine::get()->allocate(bytes);
  return devarray::simulator::status(bytes == 0 || *memory != nullptr, cudaErrorMemoryAllocation);
}

inline cudaError_t cudaFree(void* memory) {
  return devarray::simulator::status(devarray::simulator::machine::get()->release(memory),
                                     cudaErrorInvalidValue);
}

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*) {
  return cudaSuccess;
}

inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) {
  return cudaSuccess;
}

inline cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }

inline cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t,
                                           cudaStream_t) {
  return cudaMalloc(memory, bytes);
}

inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* p) {
  *attributes = {};
  const auto machine = devarray::simulator::machine::get();
  if (const auto* found = machine->find(p)) {
    attributes->type = cudaMemoryTypeDevice;
    attributes->device = found->device;
  }
  return cudaSuccess;
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                                   cudaStream_t) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

inline cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpy(static_cast<char*>(const_cast<void*>(symbol)) + offset, from, bytes, kind);
}

// Streams and events

inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  *event = new CUevent_st;
  return cudaSuccess;
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  event->time = std::chrono::steady_clock::now();
  return cudaSuccess;
}

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return cudaSuccess;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)

// The simulator's CUDA runtime: devices, their properties and their settings.
#pragma once

#include <devarray/simulator/machine.cuh>

#include <cstdio>

#pragma GCC visibility push(default)

namespace devarray::simulator {

/// What a program can set and read back. None of it changes how kernels run.
struct device_settings {
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  std::array<std::size_t, 7> limits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};  // By `cudaLimit`.
};

inline std::array<device_settings, card::count> settings{};

template <std::invocable<device_settings&> Use>
cudaError_t with_settings(const Use& use) {
  return with_machine([&](machine&) {
    use(settings.at(static_cast<std::size_t>(current_device)));
    return cudaSuccess;
  });
}

inline cudaError_t check_device(int device) {
  return status(device >= 0 && device < card::count, cudaErrorInvalidDevice);
}

/// 0 for a feature that the simulator lacks.
inline int attribute(cudaDeviceAttr which) {
  const card& limits = simulated_card();
  switch (which) {
    case cudaDevAttrComputeCapabilityMajor: return limits.architecture / 10;
    case cudaDevAttrComputeCapabilityMinor: return limits.architecture % 10;
    case cudaDevAttrMultiProcessorCount: return card::multiprocessors;
    case cudaDevAttrWarpSize: return warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return card::threads_per_block;
    case cudaDevAttrMaxBlockDimX: return card::block[0];
    case cudaDevAttrMaxBlockDimY: return card::block[1];
    case cudaDevAttrMaxBlockDimZ: return card::block[2];
    case cudaDevAttrMaxGridDimX: return card::grid[0];
    case cudaDevAttrMaxGridDimY: return card::grid[1];
    case cudaDevAttrMaxGridDimZ: return card::grid[2];
    case cudaDevAttrMaxSharedMemoryPerBlock: return card::shared_without_opt_in;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return limits.shared_per_block;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return limits.shared_per_multiprocessor;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return limits.threads_per_multiprocessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return limits.blocks_per_multiprocessor;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor:
    case cudaDevAttrTotalConstantMemory: return 1 << 16;
    case cudaDevAttrMaxPitch: return 0x7fffffff;
    case cudaDevAttrTextureAlignment: return 512;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return card::clock_khz;
    case cudaDevAttrGlobalMemoryBusWidth: return 256;
    case cudaDevAttrL2CacheSize: return 2 << 20;
    case cudaDevAttrAsyncEngineCount: return 2;
    case cudaDevAttrMemoryPoolsSupported: return machine::get()->has_pools ? 1 : 0;
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrUnifiedAddressing: return 1;
    default: return 0;
  }
}

inline cudaDeviceProp properties() {
  cudaDeviceProp all{};
  std::snprintf(all.name, sizeof all.name, "devarray CPU simulator");
  all.totalGlobalMem = card::memory;
  all.major = attribute(cudaDevAttrComputeCapabilityMajor);
  all.minor = attribute(cudaDevAttrComputeCapabilityMinor);
  all.multiProcessorCount = attribute(cudaDevAttrMultiProcessorCount);
  all.warpSize = attribute(cudaDevAttrWarpSize);
  all.maxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock);
  std::copy(card::block.begin(), card::block.end(), all.maxThreadsDim);
  std::copy(card::grid.begin(), card::grid.end(), all.maxGridSize);
  all.sharedMemPerBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  all.sharedMemPerBlockOptin = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  all.sharedMemPerMultiprocessor = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  all.maxThreadsPerMultiProcessor = attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  all.maxBlocksPerMultiProcessor = attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
  all.regsPerBlock = attribute(cudaDevAttrMaxRegistersPerBlock);
  all.regsPerMultiprocessor = attribute(cudaDevAttrMaxRegistersPerMultiprocessor);
  all.totalConstMem = attribute(cudaDevAttrTotalConstantMemory);
  all.memPitch = attribute(cudaDevAttrMaxPitch);
  all.textureAlignment = attribute(cudaDevAttrTextureAlignment);
  all.memoryBusWidth = attribute(cudaDevAttrGlobalMemoryBusWidth);
  all.l2CacheSize = attribute(cudaDevAttrL2CacheSize);
  all.asyncEngineCount = attribute(cudaDevAttrAsyncEngineCount);
  all.canMapHostMemory = all.canUseHostPointerForRegisteredMem = all.concurrentKernels = 1;
  all.concurrentManagedAccess = all.cooperativeLaunch = all.hostRegisterSupported = 1;
  all.memoryPoolsSupported = attribute(cudaDevAttrMemoryPoolsSupported);
  all.managedMemory = all.streamPrioritiesSupported = 1;
  all.unifiedAddressing = 1;
  return all;
}

}  // namespace devarray::simulator

#pragma GCC visibility pop
#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaDriverGetVersion(int* version) {
  *version = 0;  // As on a machine with no driver.
  return cudaSuccess;
}

inline cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = devarray::simulator::card::count;
  return cudaSuccess;
}

inline cudaError_t cudaGetDevice(int* device) {
  *device = devarray::simulator::current_device;
  return cudaSuccess;
}

inline cudaError_t cudaSetDevice(int device) {
  const cudaError_t checked = devarray::simulator::check_device(device);
  if (checked == cudaSuccess) devarray::simulator::current_device = device;
  return checked;
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  *value = devarray::simulator::attribute(which);
  return devarray::simulator::check_device(device);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = devarray::simulator::properties();
  return devarray::simulator::check_device(device);
}

inline cudaError_t cudaDeviceSynchronize() {
  using namespace devarray::simulator;
  return outside_captures([](machine& held) {
    held.streams.run_all(current_device);
    return held.after_wait();
  });
}

inline cudaError_t cudaDeviceReset() {
  using namespace devarray::simulator;
  const auto held = machine::get();
  held->streams.run_all(current_device);
  held->memory.release_all();
  held->close_all();
  last_error = held->fatal = cudaSuccess;
  return with_settings([](device_settings& own) { own = {}; });
}

// The two devices are peers, whether or not that is asked for.

inline cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  using namespace devarray::simulator;
  *can = device != peer ? 1 : 0;
  return check_device(device) == cudaSuccess ? check_device(peer) : cudaErrorInvalidDevice;
}

inline cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return devarray::simulator::check_device(peer == devarray::simulator::current_device ? -1 : peer);
}

inline cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return cudaDeviceEnablePeerAccess(peer, 0);
}

// Settings

inline cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return devarray::simulator::with_settings([&](auto& own) { own.flags = flags; });
}

inline cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return devarray::simulator::with_settings([&](auto& own) { *flags = own.flags; });
}

/// The simulated devices are alike.
inline cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) {
  *device = 0;
  return devarray::simulator::context_status();
}

/// No card since sm_50 heeds it.
inline cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*banks*/) {
  return devarray::simulator::context_status();
}

inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  return devarray::simulator::with_settings([&](auto& own) { own.cache = cache; });
}

inline cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* cache) {
  return devarray::simulator::with_settings([&](auto& own) { *cache = own.cache; });
}

inline cudaError_t cudaDeviceSetLimit(cudaLimit which, std::size_t value) {
  using namespace devarray::simulator;
  if (which > cudaLimitPersistingL2CacheSize) return status(false, cudaErrorUnsupportedLimit);
  return with_settings([&](auto& own) { own.limits.at(which) = value; });
}

inline cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit which) {
  using namespace devarray::simulator;
  if (which > cudaLimitPersistingL2CacheSize) return status(false, cudaErrorUnsupportedLimit);
  return with_settings([&](auto& own) { *value = own.limits.at(which); });
}

inline cudaError_t cudaProfilerStart() { return cudaSuccess; }
inline cudaError_t cudaProfilerStop() { return cudaSuccess; }

}  // extern "C"

#pragma GCC visibility pop

// The simulator's CUDA runtime: kernels' attributes, occupancy, and launches by address.
#pragma once

#include <devarray/simulator/kernels.cuh>

#pragma GCC visibility push(hidden)

extern "C" {

/// There are no registers here, and static shared memory is known only once a block has run.
inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  using namespace devarray::simulator;
  return with_machine([&](machine&) {
    const kernel_record& record = kernel_table()[kernel];
    *attributes = {};
    attributes->maxThreadsPerBlock = record.most_threads;
    attributes->maxDynamicSharedSizeBytes =
        record.opted_shared > 0 ? record.opted_shared : card::shared_without_opt_in;
    attributes->ptxVersion = attributes->binaryVersion = simulated_card().architecture;
    return cudaSuccess;
  });
}

inline cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute which, int value) {
  using namespace devarray::simulator;
  return with_machine([&](machine&) {
    if (which != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    if (value < 0 || value > simulated_card().shared_per_block) {
      return refuse(cudaErrorInvalidValue, "cudaFuncSetAttribute asks for " +
                                               std::to_string(value) +
                                               " bytes of shared memory, but the card has " +
                                               std::to_string(simulated_card().shared_per_block));
    }
    kernel_table()[kernel].opted_shared = value;
    return cudaSuccess;
  });
}

inline cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) {
  return devarray::simulator::context_status();
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*,
                                                                 int threads, std::size_t shared) {
  *blocks = devarray::simulator::resident_blocks(threads, shared);
  return devarray::simulator::context_status();
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* kernel, int threads, std::size_t shared, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}

inline cudaError_t cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                                    std::size_t shared, cudaStream_t stream) {
  return devarray::simulator::launch_by_address(
      kernel, {blocks, threads, shared, stream, nullptr, 0}, false, arguments);
}

inline cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 blocks, dim3 threads,
                                               void** arguments, std::size_t shared,
                                               cudaStream_t stream) {
  return devarray::simulator::launch_by_address(
      kernel, {blocks, threads, shared, stream, nullptr, 0}, true, arguments);
}

inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* how, const void* kernel,
                                       void** arguments) {
  using namespace devarray::simulator;
  bool cooperative = false;
  for (const cudaLaunchAttribute& each : std::span(how->attrs, how->numAttrs)) {
    if (each.id == cudaLaunchAttributeCooperative) cooperative = each.val.cooperative != 0;
    if (each.id == cudaLaunchAttributeClusterDimension) {
      std::fputs("devarray-sim: the simulator has no clusters\n", stderr);
      return status(false, cudaErrorNotSupported);
    }
  }
  return launch_by_address(kernel, *how, cooperative, arguments);
}

}  // extern "C"

// The toolkit shows these overloads only to nvcc.

template <class... Params>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Params...)) {
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class... Params>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Params...), cudaFuncAttribute which, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), which, value);
}

template <class... Params>
cudaError_t cudaFuncSetCacheConfig(void (*kernel)(Params...), cudaFuncCache cache) {
  return cudaFuncSetCacheConfig(reinterpret_cast<const void*>(kernel), cache);
}

#pragma GCC visibility pop

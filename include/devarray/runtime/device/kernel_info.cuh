#pragma once

#include <devarray/runtime/device/context.cuh>

#include <atomic>

namespace devarray::inline DEVARRAY_ABI {

/// What a kernel needs on the current device. The simulator has no registers, and reports zeros.
struct kernel_attributes {
  int registers = 0;             ///< For each thread.
  std::size_t shared_bytes = 0;  ///< Declared with `__shared__`, for each block.
  std::size_t local_bytes = 0;   ///< Stack and spills, for each thread.
  int max_block_size = 0;        ///< The most threads a block of it can have.
};

DEVARRAY_BEGIN_PER_LIBRARY

namespace detail {

struct kernel_facts {
  kernel_attributes attributes;
  int ptx_version;  ///< The architecture that its source was compiled for, such as 90.
};

/// Asks the driver once for each kernel and device.
inline const kernel_facts& facts_of(const void* kernel, int device, const call_site& where) {
  struct entry {
    const void* kernel;
    int device;
    kernel_facts facts;
    const entry* next;
  };
  // Chains that only grow, so a launch reads them with no lock. They compile faster than a map.
  static std::atomic<const entry*> chains[64];
  auto& chain = chains[reinterpret_cast<std::uintptr_t>(kernel) / 16 % std::size(chains)];
  for (const entry* known = chain; known != nullptr; known = known->next) {
    if (known->kernel == kernel && known->device == device) return known->facts;
  }

  cudaFuncAttributes raw{};
  check(cudaFuncGetAttributes(&raw, kernel), "loading the kernel", where);
  const kernel_facts facts{
      {raw.numRegs, raw.sharedSizeBytes, raw.localSizeBytes, raw.maxThreadsPerBlock},
      raw.ptxVersion};
  auto* const added = new entry{kernel, device, facts, chain};
  while (!chain.compare_exchange_weak(added->next, added)) {}
  return added->facts;
}

/// How many blocks of `kernel` the whole device holds at once.
inline index_t blocks_in_wave(const void* kernel, int threads, std::size_t shared_bytes,
                              const device_context& context, const call_site& where) {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes),
        "computing the occupancy", where);
  return index_t{std::max(blocks, 1)} * context.limits.multiprocessors;
}

template <class... Params>
const void* address_of(void (*kernel)(Params...)) {
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace detail

template <class... Params>
kernel_attributes kernel_info(void (*kernel)(Params...),
                              const detail::call_site& where = detail::call_site::current()) {
  return detail::facts_of(detail::address_of(kernel), detail::current_device_id(where), where)
      .attributes;
}

DEVARRAY_END_PER_LIBRARY

}  // namespace devarray::inline DEVARRAY_ABI

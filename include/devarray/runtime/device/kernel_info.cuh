#pragma once

#include <devarray/runtime/device/context.cuh>

#include <algorithm>
#include <mutex>
#include <vector>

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
inline kernel_facts facts_of(const void* kernel, int device, const call_site& where) {
  struct entry {
    std::pair<std::uintptr_t, int> key;
    kernel_facts facts;
  };
  static std::mutex mutex;
  static auto& known = *new std::vector<entry>;  // Sorted. It compiles faster than a map.
  const std::pair key(reinterpret_cast<std::uintptr_t>(kernel), device);
  thread_local entry last{};
  if (last.key == key) return last.facts;
  const std::lock_guard lock(mutex);
  const auto place = std::partition_point(known.begin(), known.end(),
                                          [&](const entry& other) { return other.key < key; });
  if (place != known.end() && place->key == key) return (last = *place).facts;

  cudaFuncAttributes raw{};
  check(cudaFuncGetAttributes(&raw, kernel), "loading the kernel", where);
  const kernel_facts facts{
      {raw.numRegs, raw.sharedSizeBytes, raw.localSizeBytes, raw.maxThreadsPerBlock},
      raw.ptxVersion};
  known.insert(place, {key, facts});
  return facts;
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

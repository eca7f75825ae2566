// Page-locked host memory.
#pragma once

#include <devarray/runtime/memory/allocation.cuh>

#include <unistd.h>

namespace devarray::inline DEVARRAY_ABI::detail {

using unique_pinned = device_owned<void>;

/// Null if the system has no more to lock.
inline unique_pinned try_allocate_pinned(std::size_t bytes, const call_site& where = {}) {
  void* memory = nullptr;
  const cudaError_t status = cudaHostAlloc(&memory, bytes, cudaHostAllocPortable);
  if (!succeeded(status) && status != cudaErrorMemoryAllocation) {
    throw cuda_error(status, "allocating pinned memory", where);
  }
  return own(status == cudaSuccess ? memory : nullptr, cudaFreeHost);
}

/// Dropping it doesn't wait for its copies: the device's context keeps the memory until they end.
class pinned_storage final : public storage {
 public:
  pinned_storage(device_context& context, std::size_t bytes, const call_site& where)
      : pinned_storage(context, allocate(context, bytes, where)) {}

  ~pinned_storage() override {
    release([&] {
      context().retire(std::move(memory_), uses().ends_of_conflicts(footprint::everything()));
    });
  }

 private:
  pinned_storage(device_context& context, unique_pinned memory)
      : storage(context, memory.get(), true), memory_(std::move(memory)) {
    life = memory_.get_deleter().life;
  }

  static unique_pinned allocate(device_context& context, std::size_t bytes,
                                const call_site& where) {
    if (!this_thread().capture_is_paused) context.release_retired();
    const auto total = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (bytes <= total) {
      if (auto memory = try_allocate_pinned(std::max<std::size_t>(bytes, 1), where)) return memory;
    }
    const auto free = static_cast<std::size_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
    throw out_of_memory(bytes, free, total, where, "pinned host");
  }

  unique_pinned memory_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

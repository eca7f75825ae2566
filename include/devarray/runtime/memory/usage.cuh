// What the user can ask of a device's memory, and do to it as a whole.
#pragma once

#include <devarray/runtime/order/stream.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// In bytes, on the current device.
struct memory_usage {
  std::size_t free = 0;
  std::size_t total = 0;
  std::size_t pool_used = 0;      ///< Held by arrays.
  std::size_t pool_reserved = 0;  ///< Taken from the device: `pool_used` and the cache.
};

[[nodiscard]] inline memory_usage memory_info(
    const detail::call_site& where = detail::call_site::current()) {
  const detail::outside_capture outside;
  detail::device_context& context = detail::current_context(where);
  memory_usage usage{.pool_used = context.spares.left_in_use(context.pool),
                     .pool_reserved = context.pool.reserved()};
  detail::check(cudaMemGetInfo(&usage.free, &usage.total), "reading the free memory", where);
  return usage;
}

/// Waits for everything queued on the current device, and throws what went wrong in it.
inline void synchronize(const detail::call_site& where = detail::call_site::current()) {
  detail::refuse_in_capture("a wait", where);
  detail::orphans::free();
  detail::current_context(where).wait(where);
  detail::throw_pending_fault();
}

/// Waits for the device, and hands the pool's cache back to it.
inline void trim_pool(const detail::call_site& where = detail::call_site::current()) {
  synchronize(where);
  detail::current_context(where).pool.trim();
}

}  // namespace devarray::inline DEVARRAY_ABI

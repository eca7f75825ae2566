// A launch configuration that is known to be right.
#pragma once

#include <devarray/runtime/device/context.cuh>

#include <algorithm>

namespace devarray::inline DEVARRAY_ABI::detail {

enum class launch_mode : std::uint8_t {
  ordinary,
  cooperative,
  /// The kernel begins with `await_previous_kernel()`, so its blocks may be scheduled while the
  /// kernel before it drains.
  early_start
};

/// The most blocks that every device with clusters runs as one.
inline constexpr unsigned portable_cluster = 8;

struct raw_config {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  launch_mode mode = launch_mode::ordinary;
  /// Blocks along x that run together, and reach each other's shared memory.
  unsigned cluster = 1;

  [[nodiscard]] bool is_empty() const { return grid.x == 0 || grid.y == 0 || grid.z == 0; }
};

/// For a `grid_stride` loop over `count` elements: enough blocks to even out the load, and few
/// enough that each thread's set-up is shared among several elements.
inline raw_config grid_stride_config(const device_context& context, index_t count,
                                     int block = 256) {
  const index_t most = index_t{64} * context.limits.multiprocessors;
  return {.grid = static_cast<unsigned>(std::min(ceil_div<index_t>(count, block), most)),
          .block = static_cast<unsigned>(block)};
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

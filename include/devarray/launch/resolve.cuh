// Turns a configuration into one that the device can run, or says why it can't.
#pragma once

#include <devarray/launch/config.cuh>
#include <devarray/runtime/raw_launch.cuh>

#include <bit>

namespace devarray::inline DEVARRAY_ABI::detail {

DEVARRAY_BEGIN_PER_LIBRARY

class config_resolver {
 public:
  config_resolver(const operation& op, const void* kernel)
      : kernel_(kernel),
        context_(op.context()),
        limits_(context_.limits),
        needs_(facts_of(kernel, op.context().id, op.where()).attributes),
        where_(op.where()) {}

  [[nodiscard]] raw_config resolve(const launch_config& config) const {
    const dim3 block = checked_block(config.block);
    const dim3 grid = checked_dims("grid", config.grid, 0, limits_.grid);
    const std::size_t shared = granted_shared(config.shared_bytes.value);
    if (!config.cooperative) return {grid, block, shared};

    const index_t blocks = config.grid.x * config.grid.y * config.grid.z;
    if (const index_t most = resident_blocks(block, shared); blocks > most) {
      refuse("a cooperative launch of ", blocks, " blocks is above the ", most,
             " that the device holds at once");
    }
    return {grid, block, shared, launch_mode::cooperative};
  }

  [[nodiscard]] raw_config resolve(const fitted_config& fitted) const {
    const auto& wanted = fitted.wanted();
    launch_config config = wanted.config;
    if (wanted.saturate) {
      config.block = preferred_threads();
      config.grid =
          resident_blocks(checked_block(config.block), granted_shared(config.shared_bytes.value));
      return resolve(config);
    }

    const dims& elements = wanted.elements;
    const dim3 block = checked_block(wanted.has_block ? config.block : block_for(elements));
    config.block = block;
    config.grid = {ceil_div<index_t>(elements.x, block.x), ceil_div<index_t>(elements.y, block.y),
                   ceil_div<index_t>(elements.z, block.z)};
    if (elements.x * elements.y * elements.z == 0) config.grid = 0;
    if (!fits(config.grid, limits_.grid)) {
      refuse("covering the shape with blocks of ", config.block, " takes a grid of ", config.grid,
             ", above the limit of ", as_dims(limits_.grid),
             ": launch with saturate() and loop with grid_stride");
    }
    return resolve(config);
  }

 private:
  using limit3 = std::array<int, 3>;

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw launch_error(concat(parts...), where_);
  }

  static dims as_dims(const limit3& limit) { return {limit[0], limit[1], limit[2]}; }

  static bool fits(const dims& d, const limit3& limit) {
    return d.x <= limit[0] && d.y <= limit[1] && d.z <= limit[2];
  }

  dim3 checked_dims(const char* name, const dims& d, index_t least, const limit3& limit) const {
    if (std::min({d.x, d.y, d.z}) < least) refuse(name, " ", d, " has an extent below ", least);
    if (!fits(d, limit)) refuse(name, " ", d, " is above the device's limit of ", as_dims(limit));
    return {static_cast<unsigned>(d.x), static_cast<unsigned>(d.y), static_cast<unsigned>(d.z)};
  }

  [[nodiscard]] dim3 checked_block(const dims& block) const {
    const dim3 checked = checked_dims("block", block, 1, limits_.block);
    const index_t threads = block.x * block.y * block.z;
    if (threads > limits_.threads_per_block) {
      refuse("block ", block, " has ", threads, " threads, above the device's limit of ",
             limits_.threads_per_block);
    }
    if (threads > needs_.max_block_size) {
      refuse("block ", block, " has ", threads, " threads, above this kernel's limit of ",
             needs_.max_block_size, ", set by its ", needs_.registers,
             " registers a thread or its __launch_bounds__");
    }
    return checked;
  }

  /// Opts into more than 48 KiB where that is needed.
  [[nodiscard]] std::size_t granted_shared(index_t bytes) const {
    const auto declared = static_cast<index_t>(needs_.shared_bytes);
    const index_t most = limits_.shared_bytes_per_block - declared;
    if (bytes < 0) refuse("shared_bytes is negative: ", bytes);
    if (bytes > most) {
      refuse(bytes, " bytes of dynamic and ", declared,
             " of static shared memory are above the device's limit of ",
             limits_.shared_bytes_per_block);
    }
    allow_shared(kernel_, context_, static_cast<std::size_t>(bytes), where_);
    return static_cast<std::size_t>(bytes);
  }

  [[nodiscard]] index_t resident_blocks(dim3 block, std::size_t shared) const {
    return blocks_in_wave(kernel_, static_cast<int>(block.x * block.y * block.z), shared, context_,
                          where_);
  }

  [[nodiscard]] index_t preferred_threads() const {
    return std::bit_floor(static_cast<unsigned>(std::min(needs_.max_block_size, 256)));
  }

  /// A warp along x where the shape is wide enough, and the rest of the block on y and z. The short
  /// y and z limits of the grid come first.
  [[nodiscard]] dims block_for(const dims& elements) const {
    dims block(1, std::max<index_t>(ceil_div<index_t>(elements.y, limits_.grid[1]), 1),
               std::max<index_t>(ceil_div<index_t>(elements.z, limits_.grid[2]), 1));
    if (block.z > limits_.block[2] || block.y * block.z > needs_.max_block_size) {
      return {1, needs_.max_block_size};  // No grid will do, as the caller will say.
    }
    const auto grow = [&](index_t& side, index_t most) {
      while (side < most && 2 * block.x * block.y * block.z <= preferred_threads()) side *= 2;
    };
    grow(block.x, std::min<index_t>(elements.x, warp_size));
    grow(block.y, elements.y);
    grow(block.x, elements.x);
    grow(block.z, std::min<index_t>(elements.z, limits_.block[2] / 2));
    return block;
  }

  const void* kernel_;
  const device_context& context_;
  const device_limits& limits_;
  kernel_attributes needs_;
  call_site where_;
};

DEVARRAY_END_PER_LIBRARY

}  // namespace devarray::inline DEVARRAY_ABI::detail

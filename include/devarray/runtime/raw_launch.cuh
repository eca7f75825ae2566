// Queues a kernel whose configuration and arguments are already known to be right.
#pragma once

#include <devarray/runtime/device/kernel_info.cuh>
#include <devarray/runtime/device/trace.cuh>
#include <devarray/runtime/order/operation.cuh>

#include <algorithm>
#include <type_traits>

namespace devarray::inline DEVARRAY_ABI::detail {

enum class launch_mode : std::uint8_t {
  ordinary,
  cooperative,
  /// The kernel begins with `await_previous_kernel()`, so its blocks may be scheduled while the
  /// kernel before it drains.
  early_start
};

struct raw_config {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  launch_mode mode = launch_mode::ordinary;
};

/// For a `grid_stride` loop over `count` elements: enough blocks to even out the load, and few
/// enough that each thread's set-up is shared among several elements.
inline raw_config grid_stride_config(const device_context& context, index_t count,
                                     int block = 256) {
  const index_t most = index_t{64} * context.limits.multiprocessors;
  return {.grid = static_cast<unsigned>(std::min(ceil_div<index_t>(count, block), most)),
          .block = static_cast<unsigned>(block)};
}

/// Must come before any access to global memory in a kernel launched with `early_start`.
DEVARRAY_HOST_DEVICE inline void await_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

DEVARRAY_BEGIN_PER_LIBRARY

#if defined(DEVARRAY_SIMULATOR)

inline std::string mangled_name(const void* kernel) { return simulator::symbol_at(kernel); }

#else

inline std::string mangled_name(const void* kernel) {
  const char* name = nullptr;
  return succeeded(cudaFuncGetName(&name, kernel)) ? name : "";
}

inline void launch_erased(const operation& op, const void* kernel, const raw_config& config,
                          void** arguments) {
  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t launch{config.grid, config.block, config.shared_bytes,
                            op.stream(), &attribute,   0};
  if (config.mode == launch_mode::cooperative) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    launch.numAttrs = 1;
  } else if (config.mode == launch_mode::early_start &&
             facts_of(kernel, op.context().id, op.where()).ptx_version >= 90) {
    // The kernel's architecture decides, not the device's: older code has no wait in it.
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    launch.numAttrs = 1;
  }
  check(cudaLaunchKernelExC(&launch, kernel, arguments), "launching a kernel", op.where());
}

#endif

template <class... Params>
void raw_launch(const operation& op, void (*kernel)(Params...), const raw_config& config,
                const std::type_identity_t<Params>&... arguments) {
  const trace_range range([&] { return kernel_name(mangled_name(address_of(kernel))); });
#if defined(DEVARRAY_SIMULATOR)
  check(simulator::launch(op.stream(), {.kernel = address_of(kernel),
                                        .blocks = config.grid,
                                        .threads = config.block,
                                        .shared_bytes = config.shared_bytes,
                                        .launched = op.where(),
                                        .body = [=] { kernel(arguments...); }}),
        "launching a kernel", op.where());
#else
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(std::addressof(arguments)))...,
                       nullptr};
#  if defined(DEVARRAY_CHECKED) && defined(__CUDACC__)
  fault_channel& channel = fault_channel::get();
  const std::lock_guard lock(channel.mutex);
  launch_erased(op, address_of(kernel), config, addresses);

  fault_record* record = channel.record();
  launch_stamp stamp{{}, op.where(), config.grid, config.block, op.stream()};
  kernel_name(mangled_name(address_of(kernel))).copy(stamp.kernel.data(), stamp.kernel.size() - 1);
  void* stamp_arguments[] = {&record, &stamp};
  launch_erased(op, address_of(stamp_kernel<>), {}, stamp_arguments);
#  else
  launch_erased(op, address_of(kernel), config, addresses);
#  endif
#endif
}

DEVARRAY_END_PER_LIBRARY

}  // namespace devarray::inline DEVARRAY_ABI::detail

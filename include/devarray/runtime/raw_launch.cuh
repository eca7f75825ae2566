// Queues a kernel whose configuration and arguments are already known to be right.
#pragma once

#include <devarray/runtime/device/kernel_info.cuh>
#include <devarray/runtime/device/trace.cuh>
#include <devarray/runtime/order/operation.cuh>
#include <devarray/runtime/raw_config.cuh>

#include <algorithm>
#include <type_traits>

namespace devarray::inline DEVARRAY_ABI::detail {

DEVARRAY_BEGIN_PER_LIBRARY

#if defined(DEVARRAY_SIMULATOR)

inline std::string mangled_name(const void* kernel) {
  return simulator::symbol_around(kernel).mangled;
}

#else

inline std::string mangled_name(const void* kernel) {
  const char* name = nullptr;
  return succeeded(cudaFuncGetName(&name, kernel)) ? name : "";
}

inline void launch_erased(const operation& op, const void* kernel, const raw_config& config,
                          void** arguments) {
  cudaLaunchAttribute attributes[2];
  cudaLaunchConfig_t launch{config.grid, config.block, config.shared_bytes,
                            op.stream(), attributes,   0};
  const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
    attributes[launch.numAttrs].id = id;
    return attributes[launch.numAttrs++].val;
  };
  if (config.mode == launch_mode::cooperative) {
    add(cudaLaunchAttributeCooperative).cooperative = 1;
  } else if (config.mode == launch_mode::early_start &&
             facts_of(kernel, op.context().id, op.where()).ptx_version >= 90) {
    // The kernel's architecture decides, not the device's: older code has no wait in it.
    add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed =
        1;
  }
  if (config.cluster > 1)
    add(cudaLaunchAttributeClusterDimension).clusterDim = {config.cluster, 1, 1};
  check(cudaLaunchKernelExC(&launch, kernel, arguments), "launching a kernel", op.where());
}

#endif

/// Opts into more than 48 KiB of shared memory, if `dynamic_bytes` needs that.
inline void allow_shared(const void* kernel, const device_context& context,
                         std::size_t dynamic_bytes, const call_site& where) {
  constexpr std::size_t without_opt_in = std::size_t{48} * 1024;
  if (dynamic_bytes == 0) return;
  const std::size_t declared = facts_of(kernel, context.id, where).attributes.shared_bytes;
  if (dynamic_bytes + declared <= without_opt_in) return;
  // Always the most, so that no thread lowers what another has just raised.
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             context.limits.shared_bytes_per_block - static_cast<int>(declared)),
        "raising the shared memory limit", where);
}

/// Opts into a cluster past the portable size, if `config` has one. False if the device can't run
/// it.
inline bool allow_cluster([[maybe_unused]] const operation& op, [[maybe_unused]] const void* kernel,
                          const raw_config& config) {
  if (config.cluster <= portable_cluster) return true;
  int most = 0;
#if !defined(DEVARRAY_SIMULATOR)
  allow_shared(kernel, op.context(), config.shared_bytes, op.where());
  const cudaLaunchConfig_t launch{config.grid, config.block, config.shared_bytes, {}, nullptr, 0};
  if (!succeeded(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1)) ||
      !succeeded(cudaOccupancyMaxPotentialClusterSize(&most, kernel, &launch)))
    return false;
#endif
  return static_cast<unsigned>(most) >= config.cluster;
}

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
                                        .body = [=] { kernel(arguments...); },
                                        .cooperative = config.mode == launch_mode::cooperative}),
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

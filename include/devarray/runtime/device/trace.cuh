// With DEVARRAY_NVTX defined, each launch and transfer is a named range in Nsight.
#pragma once

#include <devarray/core/basics.cuh>

#if defined(DEVARRAY_NVTX)
#  include <nvtx3/nvToolsExt.h>
#endif

#include <concepts>

namespace devarray::inline DEVARRAY_ABI::detail {

class [[maybe_unused]] trace_range {
 public:
  explicit trace_range([[maybe_unused]] const char* name) {
#if defined(DEVARRAY_NVTX)
    nvtxRangePushA(name);
#endif
  }

  /// For a name that takes time to make.
  template <std::invocable Name>
  explicit trace_range([[maybe_unused]] const Name& name) {
#if defined(DEVARRAY_NVTX)
    nvtxRangePushA(name().c_str());
#endif
  }

  trace_range(const trace_range&) = delete;
  trace_range& operator=(const trace_range&) = delete;

#if defined(DEVARRAY_NVTX)
  ~trace_range() { nvtxRangePop(); }
#endif
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

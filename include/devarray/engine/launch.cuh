// Launches a schedule's kernel, or in a rehearsal says what it would do.
#pragma once

#include <devarray/engine/plan.cuh>
#include <devarray/runtime/raw_launch.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Call it once, before the plan is cut into patches.
inline void announce(const plan& work) {
  if (rehearsal* const noting = this_thread().rehearsed) noting->note_plan(work);
}

DEVARRAY_BEGIN_PER_LIBRARY

/// The kernel must begin with `await_previous_kernel()`.
template <class... Params>
void launch_schedule(const operation& op, const char* schedule, const plan& work,
                     void (*kernel)(Params...), raw_config config,
                     const std::type_identity_t<Params>&... arguments) {
  if (rehearsal* const noting = this_thread().rehearsed)
    return noting->note_launch(schedule, work, config);
  config.mode = launch_mode::early_start;
  allow_shared(address_of(kernel), op.context(), config.shared_bytes, op.where());
  raw_launch(op, kernel, config, arguments...);
}

DEVARRAY_END_PER_LIBRARY

}  // namespace devarray::inline DEVARRAY_ABI::detail

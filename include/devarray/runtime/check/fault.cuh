// How a kernel's mistake reaches the host. Each kind of build has `prepare_checks`, which comes
// before any launch, and `throw_kernel_fault`. The checked ones have
// `raise_fault`.
#pragma once

#include <devarray/runtime/check/data_fault.cuh>

#if defined(DEVARRAY_CHECKED) && !defined(DEVARRAY_SIMULATOR)
#  include <devarray/runtime/check/fault_record.cuh>
#else
#  include <devarray/runtime/check/fault_text.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline void prepare_checks(int /*device*/) {}

#  if defined(DEVARRAY_SIMULATOR)

/// Ends the calling kernel thread. Outside a kernel it throws at once.
[[noreturn]] inline void raise_fault(const fault& what) {
  if (!simulator::in_kernel()) throw_fault(what, "");
  simulator::running_block()->fail([&] { return what; });
}

inline void throw_kernel_fault() {
  const simulator::failure failed = simulator::machine::get()->take_failure();
  if (!failed.cause) return;
  const std::string place =
      fault_place(kernel_name(simulator::symbol_around(failed.kernel).mangled), failed.block,
                  failed.thread, failed.launched);
  try {
    std::rethrow_exception(failed.cause);
  } catch (const fault& what) {
    throw_fault(what, place);
  } catch (const std::exception& cause) {
    throw launch_error(cause.what() + place);
  }
}

#  else

inline void throw_kernel_fault() {}

#  endif

}  // namespace devarray::inline DEVARRAY_ABI::detail

#endif

namespace devarray::inline DEVARRAY_ABI::detail {

/// Follows every wait.
inline void throw_pending_fault() {
  throw_kernel_fault();
  fault_mailbox::throw_pending();
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

#pragma once

#include <devarray/engine/report.cuh>
#include <devarray/expr/fuse.cuh>

#if defined(DEVARRAY_HAS_KERNELS)

namespace devarray::inline DEVARRAY_ABI {

/// The kernels that `eval(e)` would run, a line each, and then the bytes that they would read,
/// write and allocate. It runs and allocates nothing.
template <class E>
  requires(detail::lazy<E> || detail::lazy_tuple<E>)
[[nodiscard]] std::string explain(E&& e,
                                  const detail::call_site& where = detail::call_site::current()) {
  detail::deferred<detail::plan_report, E> report;
  static_cast<void>(eval(std::forward<E>(e), where));
  return report.text();
}

}  // namespace devarray::inline DEVARRAY_ABI

#endif

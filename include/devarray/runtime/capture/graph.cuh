#pragma once

#include <devarray/runtime/capture/recorder.cuh>
#include <devarray/runtime/device/trace.cuh>
#include <devarray/runtime/order/operation.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// Captured work, to be replayed with one launch. It keeps its arrays alive, temporaries included.
class graph {
  using site = detail::call_site;

 public:
  /// Holds nothing.
  graph() = default;

  /// Queues a replay, ordered like any other call that touches its arrays. It doesn't wait.
  void launch(const stream_ref& on = {}, const site& where = site::current()) const {
    detail::operation op(where, on);
    op.refuse_capture("a graph's launch");
    if (!executable_) throw launch_error("the graph holds nothing: make one with capture()", where);
    cudaGraphExec_t executable = detail::usable(executable_, "the graph", where);
    const detail::trace_range range("graph");
    for (const auto& [owner, what] : uses_) op.touch(owner, what);
    detail::check(cudaGraphLaunch(executable, op.stream()), "launching a graph", where);
  }

  /// For `capture`: ends the recording, and takes what it holds.
  template <class Storage>
  graph(detail::recorder<Storage>& recorded, const site& where) {
    cudaGraphExec_t handle = nullptr;
    detail::check(cudaGraphInstantiate(&handle, recorded.finish(where), 0), "building a graph",
                  where);
    executable_ = detail::own(handle, destroy);
    uses_ = recorded.uses();
  }

 private:
  static cudaError_t destroy(cudaGraphExec_t handle) {
    const detail::relaxed_capture_mode relaxed;
    return cudaGraphExecDestroy(handle);
  }

  std::vector<detail::held_use> uses_;
  detail::device_owned<CUgraphExec_st> executable_;
};

/// Calls `fn`, and records its device work in place of running it. Scalars are recorded by value.
/// What a replay would get wrong throws: a wait, a blocking transfer, or rebinding an array it
/// uses.
template <std::invocable Fn>
[[nodiscard]] graph capture(Fn&& fn,
                            const detail::call_site& where = detail::call_site::current()) {
  detail::refuse_in_capture("another capture", where);
  detail::recorder<detail::deferred<detail::storage, Fn>> recorded(where);
  std::forward<Fn>(fn)();
  return {recorded, where};
}

}  // namespace devarray::inline DEVARRAY_ABI

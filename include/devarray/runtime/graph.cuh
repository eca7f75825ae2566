#pragma once

#include <devarray/runtime/operation.cuh>
#include <devarray/runtime/trace.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

using unique_graph = std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)>;

/// Sends this thread's calls to a private stream under capture, since the legacy stream can't be
/// captured. It ends the capture however it is left.
class capture_scope {
 public:
  explicit capture_scope(const call_site& where)
      : context_(current_context(where)),
        lock_(context_.whole_device),
        stream_(make_stream(where)) {
    prepare_checks(context_.id);
    record_.line = std::make_shared<timeline>(stream_.get(), context_.id);
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal),
          "starting a capture", where);
    this_thread().capture = &record_;
  }

  capture_scope(const capture_scope&) = delete;
  capture_scope& operator=(const capture_scope&) = delete;

  ~capture_scope() {
    if (this_thread().capture != nullptr) succeeded(end());
  }

  cudaError_t end() noexcept {
    this_thread().capture = nullptr;
    cudaGraph_t handle = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream_.get(), &handle);
    graph_.reset(handle);
    return status;
  }

  [[nodiscard]] cudaGraph_t graph() const noexcept { return graph_.get(); }
  [[nodiscard]] const recording& record() const noexcept { return record_; }

 private:
  device_context& context_;
  std::lock_guard<std::recursive_mutex> lock_;
  unique_stream stream_;
  recording record_;
  unique_graph graph_{nullptr, cudaGraphDestroy};
};

}  // namespace detail

/// Captured work, to be replayed with one launch. It keeps its arrays alive, temporaries included.
class graph {
  using site = detail::call_site;

 public:
  /// Holds nothing.
  graph() = default;

  /// Queues a replay, ordered like any other call that touches its arrays. It doesn't wait.
  void launch(const stream_ref& on = {}, const site& where = site::current()) const {
    detail::refuse_in_capture("a graph's launch", where);
    if (!executable_) throw launch_error("the graph holds nothing: make one with capture()", where);
    const detail::trace_range range("graph");
    detail::operation op(where, on);
    for (const auto& [owner, what] : uses_) op.touch(owner, what);
    detail::check(cudaGraphLaunch(executable_.get(), op.stream()), "launching a graph", where);
  }

  /// For `capture`: ends the scope, and takes what it recorded.
  graph(detail::capture_scope& scope, const site& where) {
    detail::check(scope.end(), "capturing", where);
    if (scope.record().has_stale_handle()) {
      throw error(
          "the capture rebinds or swaps an array that it uses, which a replay wouldn't repeat: "
          "write a.assign(e) for a = eval(e), and capture two steps in place of a swap",
          where);
    }
    cudaGraphExec_t handle = nullptr;
    detail::check(cudaGraphInstantiate(&handle, scope.graph(), 0), "building a graph", where);
    executable_.reset(handle);
    for (const auto& entry : scope.record().uses) uses_.push_back(entry.second);
  }

 private:
  struct deleter {
    void operator()(cudaGraphExec_t handle) const {
      const detail::outside_capture outside;
      detail::succeeded(cudaGraphExecDestroy(handle));
    }
  };

  std::vector<detail::held_use> uses_;
  std::unique_ptr<CUgraphExec_st, deleter> executable_;
};

/// Calls `fn`, and records its device work in place of running it. Scalars are recorded by value.
/// What a replay would get wrong throws: a wait, a blocking transfer, or rebinding an array it
/// uses.
template <std::invocable Fn>
[[nodiscard]] graph capture(Fn&& fn,
                            const detail::call_site& where = detail::call_site::current()) {
  detail::refuse_in_capture("another capture", where);
  detail::capture_scope scope(where);
  std::forward<Fn>(fn)();
  return {scope, where};
}

}  // namespace devarray::inline DEVARRAY_ABI

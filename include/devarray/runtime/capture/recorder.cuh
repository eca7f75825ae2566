#pragma once

#include <devarray/runtime/order/stream.cuh>

#include <map>
#include <tuple>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Sends this thread's calls to a private stream under capture, since the legacy stream can't be
/// captured. It ends the capture however it is left. `Storage` is a parameter only so that its maps
/// are instantiated by `capture`, not by every file that includes the core.
template <std::same_as<storage> Storage>
class recorder final : public capture_listener {
 public:
  explicit recorder(const call_site& where)
      : context_(current_context(where)),
        lock_(context_.whole_device),
        stream_(make_stream(where)) {
    prepare_checks(context_.id);
    line = std::make_shared<timeline>(stream_.get(), context_.id);
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal),
          "starting a capture", where);
    this_thread().capture = this;
  }

  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;

  ~recorder() {
    if (this_thread().capture != nullptr) succeeded(end());
  }

  void add(const std::shared_ptr<storage>& owner, const footprint& what) override {
    held_use& use =
        uses_.try_emplace({owner.get(), what.span.begin, what.span.end}, held_use{owner, what})
            .first->second;
    use.what = use.what.joined(what);
    history_of(owner.get()).used = true;
  }

  void note_new(const storage* made) override { history_of(made).is_new = true; }
  void note_rebound(const storage* either) override { history_of(either).rebound = true; }
  void keep(storage* dead) override { dropped_.emplace_back(dead); }

  /// Ends the capture. The graph lives as long as this does.
  cudaGraph_t finish(const call_site& where) {
    check(end(), "capturing", where);
    for (const auto& [owner, was] : histories_) {
      // Running the function again would touch other memory than a replay does.
      if (was.used && was.rebound && !was.is_new) {
        throw error(
            "the capture rebinds or swaps an array that it uses, which a replay wouldn't repeat: "
            "write a(da::ellipsis) = e for a = e, and capture two steps in place of a swap",
            where);
      }
    }
    return graph_.get();
  }

  [[nodiscard]] std::vector<held_use> uses() const {
    std::vector<held_use> all;
    all.reserve(uses_.size());
    for (const auto& entry : uses_) all.push_back(entry.second);
    return all;
  }

 private:
  struct history {
    bool is_new = false;  ///< Made during the capture.
    bool used = false;
    bool rebound = false;
  };

  history& history_of(const Storage* owner) { return histories_.try_emplace(owner).first->second; }

  cudaError_t end() noexcept {
    this_thread().capture = nullptr;
    cudaGraph_t handle = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream_.get(), &handle);
    graph_.reset(handle);
    return status;
  }

  device_context& context_;
  std::lock_guard<std::recursive_mutex> lock_;
  unique_stream stream_;
  std::vector<std::unique_ptr<Storage>> dropped_;
  std::map<std::tuple<const Storage*, std::uintptr_t, std::uintptr_t>, held_use> uses_;
  std::map<const Storage*, history> histories_;
  std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)> graph_{nullptr, cudaGraphDestroy};
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

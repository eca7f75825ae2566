// Work in a capture that someone else began, such as `torch.cuda.graph`. The graph is theirs, so it
// holds our arrays as CUDA's user objects.
#pragma once

#include <devarray/runtime/memory/storage.cuh>

#include <atomic>
#include <utility>

namespace devarray::inline DEVARRAY_ABI::detail {

/// Storages that were let go where they can't be freed: in a capture, or on the thread on which
/// CUDA destroys a graph's objects.
class orphans {
 public:
  struct entry {
    std::shared_ptr<storage> owner;
    entry* next = nullptr;
  };

  /// Takes an `entry` from `new`.
  static void adopt(void* dead) noexcept {
    auto* const added = static_cast<entry*>(dead);
    added->next = first();
    while (!first().compare_exchange_weak(added->next, added)) {}
  }

  /// The calling thread mustn't be capturing.
  static void free() noexcept {
    if (first().load(std::memory_order_relaxed) == nullptr) return;
    for (entry* dead = first().exchange(nullptr); dead != nullptr;)
      delete std::exchange(dead, dead->next);
  }

 private:
  DEVARRAY_ONE_PER_PROCESS static std::atomic<entry*>& first() noexcept {
    static std::atomic<entry*> only = nullptr;
    return only;
  }
};

/// Keeps `owner` until the graph that `stream` is making, and its last replay, are gone.
inline void give_to_graph(cudaStream_t stream, const std::shared_ptr<storage>& owner,
                          const call_site& where) {
  constexpr const char* action = "recording in a capture";
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), action, where);
  if (status != cudaStreamCaptureStatusActive)
    throw cuda_error(cudaErrorStreamCaptureInvalidated, action, where);

  std::unique_ptr<orphans::entry> held(new orphans::entry{owner});
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, static_cast<void*>(held.get()), orphans::adopt, 1,
                             cudaUserObjectNoDestructorSync),
        action, where);
  [[maybe_unused]] const auto* const now_cudas = held.release();
  const cudaError_t retained = cudaGraphRetainUserObject(graph, object, 1, 0);
  succeeded(cudaUserObjectRelease(object, 1));
  check(retained, action, where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

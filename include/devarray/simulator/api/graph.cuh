// The simulator's CUDA runtime: graphs, made by capture. One runs its work in the order in which
// that was queued.
#pragma once

#include <devarray/simulator/machine.cuh>

#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, devarray::simulator::capture_mode);
  return cudaSuccess;
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  using namespace devarray::simulator;
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    if (on->is_legacy || on->capture) return status(false, cudaErrorStreamCaptureUnsupported);
    on->capture = std::make_shared<recording>();
    on->capture->graph = new CUgraph_st{on->capture};
    if (mode == cudaStreamCaptureModeGlobal) held.global_captures.insert(on->capture.get());
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* state) {
  return devarray::simulator::with_queue(stream, [&](auto&, const auto& on) {
    *state = !on->capture              ? cudaStreamCaptureStatusNone
             : on->capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                       : cudaStreamCaptureStatusActive;
    return cudaSuccess;
  });
}

/// There are no nodes here, so it gives no dependencies.
inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* state,
                                            unsigned long long* id, cudaGraph_t* graph,
                                            const cudaGraphNode_t** /*dependencies*/,
#if CUDART_VERSION >= 13000
                                            const cudaGraphEdgeData** /*edges*/,
#endif
                                            std::size_t* dependency_count) {
  return devarray::simulator::with_queue(stream, [&](auto&, const auto& on) {
    if (id != nullptr) *id = reinterpret_cast<std::uintptr_t>(on->capture.get());
    if (graph != nullptr) *graph = on->capture ? on->capture->graph : nullptr;
    if (dependency_count != nullptr) *dependency_count = 0;
    return cudaStreamIsCapturing(stream, state);
  });
}

inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  using namespace devarray::simulator;
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    *graph = nullptr;
    if (!on->capture) return status(false, cudaErrorInvalidValue);
    const std::shared_ptr<recording> ended = std::exchange(on->capture, nullptr);
    ended->is_open = false;
    held.global_captures.erase(ended.get());
    if (ended->is_spoiled) {
      delete ended->graph;
      return status(false, cudaErrorStreamCaptureInvalidated);
    }
    *graph = ended->graph;
    return cudaSuccess;
  });
}

inline cudaError_t cudaUserObjectCreate(cudaUserObject_t* made, void* object, cudaHostFn_t destroy,
                                        unsigned references, unsigned) {
  *made = new CUuserObject_st{{object, destroy}, references};
  return cudaSuccess;
}

inline cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  object->references -= count;
  if (object->references == 0) delete object;
  return cudaSuccess;
}

inline cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                             unsigned count, unsigned flags) {
  graph->work->objects.push_back(object->object);
  return (flags & cudaGraphUserObjectMove) != 0 ? cudaUserObjectRelease(object, count)
                                                : cudaSuccess;
}

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                        unsigned long long) {
  if (graph == nullptr) return devarray::simulator::status(false, cudaErrorInvalidValue);
  *executable = new CUgraphExec_st{*graph};
  return devarray::simulator::context_status();
}

inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                 unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

inline cudaError_t cudaGraphUpload(cudaGraphExec_t /*executable*/, cudaStream_t stream) {
  return devarray::simulator::enqueue(stream, [] {});
}

inline cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return devarray::simulator::enqueue(stream, [work = executable->work] {
    for (const auto& run : work->tasks) run();
  });
}

inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

}  // extern "C"

#pragma GCC visibility pop

// The simulator's CUDA runtime: graphs, made by capture. One runs its work in the order in which
// that was queued.
#pragma once

#include <devarray/simulator/machine.cuh>

#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) {
  return cudaSuccess;
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  using namespace devarray::simulator;
  return with_queue(stream, [](machine&, const std::shared_ptr<queue>& on) {
    if (on->is_legacy || on->capture) return status(false, cudaErrorStreamCaptureUnsupported);
    on->capture = std::make_shared<recording>();
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* state) {
  return devarray::simulator::with_queue(stream, [&](auto&, const auto& on) {
    *state = on->capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  using namespace devarray::simulator;
  return with_queue(stream, [&](machine&, const std::shared_ptr<queue>& on) {
    *graph = nullptr;
    if (!on->capture) return status(false, cudaErrorInvalidValue);
    on->capture->is_open = false;
    *graph = new CUgraph_st{std::exchange(on->capture, nullptr)};
    return cudaSuccess;
  });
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

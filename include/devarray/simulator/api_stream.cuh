// The simulator's CUDA runtime: streams, events and graphs.
#pragma once

#include <devarray/simulator/machine.cuh>

#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaDeviceSynchronize() {
  devarray::simulator::machine::get()->streams.run_all(devarray::simulator::current_device);
  return cudaSuccess;
}

// Streams

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  *stream = devarray::simulator::machine::get()->open((flags & cudaStreamNonBlocking) == 0);
  return cudaSuccess;
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  using namespace devarray::simulator;
  return status(machine::get()->close(stream), cudaErrorInvalidResourceHandle);
}

inline cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return devarray::simulator::with_queue(stream, [&](auto&, const auto& on) {
    *device = on->device;
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  using namespace devarray::simulator;
  return with_queue(stream, [](machine&, const auto& on) {
    if (on->capture) return status(false, cudaErrorStreamCaptureUnsupported);
    run_until(end_of(on));
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamQuery(cudaStream_t stream) {
  using namespace devarray::simulator;
  return with_queue(stream, [](machine&, const auto& on) {
    return devarray::simulator::poll(end_of(on)) ? cudaSuccess : cudaErrorNotReady;
  });
}

inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return devarray::simulator::enqueue(stream, nullptr, {event->recorded});
}

// Events

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  *event = new CUevent_st;
  return cudaSuccess;
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, 0);
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  using namespace devarray::simulator;
  return with_queue(stream, [&](machine& held, const auto& on) {
    if (on->capture) return status(false, cudaErrorStreamCaptureUnsupported);
    const auto time = std::make_shared<std::chrono::steady_clock::time_point>();
    held.streams.enqueue(on, [time] { *time = std::chrono::steady_clock::now(); });
    *event = {end_of(on), time};
    return cudaSuccess;
  });
}

inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto held = devarray::simulator::machine::get();
  run_until(event->recorded);
  return cudaSuccess;
}

inline cudaError_t cudaEventQuery(cudaEvent_t event) {
  const auto held = devarray::simulator::machine::get();
  return devarray::simulator::poll(event->recorded) ? cudaSuccess : cudaErrorNotReady;
}

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  using namespace devarray::simulator;
  const auto held = machine::get();
  if (!start->time || !end->time) return status(false, cudaErrorInvalidResourceHandle);
  if (!is_reached(start->recorded) || !is_reached(end->recorded)) return cudaErrorNotReady;
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return cudaSuccess;
}

// Graphs, captured from one stream

inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) {
  return cudaSuccess;
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  using namespace devarray::simulator;
  return with_queue(stream, [](machine&, const auto& on) {
    if (on->is_legacy || on->capture) return status(false, cudaErrorStreamCaptureUnsupported);
    on->capture = std::make_shared<std::vector<task>>();
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  using namespace devarray::simulator;
  return with_queue(stream, [&](machine&, const auto& on) {
    *graph = on->capture ? new CUgraph_st{std::exchange(on->capture, nullptr)} : nullptr;
    return status(*graph != nullptr, cudaErrorInvalidValue);
  });
}

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                        unsigned long long) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

inline cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return devarray::simulator::enqueue(stream, [tasks = executable->tasks] {
    for (const auto& run : *tasks) run();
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

// The simulator's CUDA runtime: streams and events.
#pragma once

#include <devarray/simulator/api/device.cuh>

#include <pthread.h>

namespace devarray::simulator {

/// Queues host code. The program may wait for it by its own means and never call CUDA again, so
/// another thread sees to it that the stream gets there.
inline cudaError_t call_back(cudaStream_t stream, const task& run) {
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    held.streams.enqueue(on, run);
    if (on->capture) return cudaSuccess;
    const auto reach = [](void* goal) -> void* {
      const auto holding = machine::get();
      run_until(*std::unique_ptr<point>(static_cast<point*>(goal)));
      return nullptr;
    };
    pthread_t helper{};
    if (pthread_create(&helper, nullptr, reach, new point(end_of(on))) != 0) {
      return status(false, cudaErrorMemoryAllocation);
    }
    pthread_detach(helper);
    return cudaSuccess;
  });
}

/// What a query returns. A mistake that the library will throw is left for a wait.
inline cudaError_t query(const machine& held, const point& goal) {
  const bool is_done = simulator::poll(goal);
  if (held.fatal != cudaSuccess) return status(false, held.fatal);
  return is_done ? cudaSuccess : cudaErrorNotReady;
}

inline bool exists(cudaEvent_t event) { return machine::get()->events.contains(event); }

template <std::invocable<machine&> Use>
cudaError_t with_event(cudaEvent_t event, const Use& use) {
  return exists(event) ? outside_captures(use) : status(false, cudaErrorInvalidResourceHandle);
}

}  // namespace devarray::simulator

#pragma GCC visibility push(hidden)

extern "C" {

// Streams

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return devarray::simulator::with_machine([&](devarray::simulator::machine& held) {
    *stream = held.open((flags & cudaStreamNonBlocking) == 0);
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

/// A priority is only a hint.
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -1;
  return devarray::simulator::context_status();
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  using namespace devarray::simulator;
  return machine::get()->close(stream) ? context_status()
                                       : status(false, cudaErrorInvalidResourceHandle);
}

inline cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return devarray::simulator::with_queue(stream, [&](auto&, const auto& on) {
    *device = on->device;
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return devarray::simulator::with_queue(stream, [&](auto&, const auto& on) {
    *flags = on->blocking || on->is_legacy ? cudaStreamDefault : cudaStreamNonBlocking;
    return cudaSuccess;
  });
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  using namespace devarray::simulator;
  return with_queue(stream, [](machine& held, const std::shared_ptr<queue>& on) {
    if (on->capture) on->capture->is_spoiled = true;
    if (on->capture || held.unless_capturing() != cudaSuccess)
      return status(false, cudaErrorStreamCaptureUnsupported);
    if (on->is_legacy) held.streams.enqueue(on, nullptr);  // It waits for the blocking streams.
    run_until(end_of(on));
    return held.after_wait();
  });
}

inline cudaError_t cudaStreamQuery(cudaStream_t stream) {
  using namespace devarray::simulator;
  return with_queue(stream, [](machine& held, const std::shared_ptr<queue>& on) {
    return query(held, end_of(on));
  });
}

inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  using namespace devarray::simulator;
  if (!exists(event)) return status(false, cudaErrorInvalidResourceHandle);
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    if (event->capture && event->capture->is_open) on->capture = event->capture;
    held.streams.enqueue(on, nullptr, {event->recorded});
    return cudaSuccess;
  });
}

inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return devarray::simulator::call_back(stream, [=] {
    if (devarray::simulator::machine::get()->fatal == cudaSuccess) function(data);
  });
}

inline cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function,
                                         void* data, unsigned) {
  return devarray::simulator::call_back(
      stream, [=] { function(stream, devarray::simulator::machine::get()->fatal, data); });
}

// Events

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return devarray::simulator::with_machine([&](auto& held) {
    *event = new CUevent_st;
    (*event)->has_timing = (flags & cudaEventDisableTiming) == 0;
    (*event)->device = devarray::simulator::current_device;
    held.events.insert(*event);
    return cudaSuccess;
  });
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, 0);
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  using namespace devarray::simulator;
  if (machine::get()->events.erase(event) == 0)
    return status(false, cudaErrorInvalidResourceHandle);
  delete event;
  return context_status();
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  using namespace devarray::simulator;
  if (!exists(event)) return status(false, cudaErrorInvalidResourceHandle);
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    *event = {{}, nullptr, event->has_timing, event->device, on->capture};
    if (on->capture) return cudaSuccess;
    event->time = std::make_shared<std::chrono::steady_clock::time_point>();
    held.streams.enqueue(on, [time = event->time] { *time = std::chrono::steady_clock::now(); });
    event->recorded = end_of(on);
    return cudaSuccess;
  });
}

inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return devarray::simulator::with_event(event, [&](devarray::simulator::machine& held) {
    run_until(event->recorded);
    return held.after_wait();
  });
}

inline cudaError_t cudaEventQuery(cudaEvent_t event) {
  using namespace devarray::simulator;
  return with_event(event, [&](machine& held) { return query(held, event->recorded); });
}

/// The CPU's time, which says nothing about a GPU's.
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  using namespace devarray::simulator;
  return with_machine([&](machine&) {
    const auto is_timed = [](cudaEvent_t event) {
      return exists(event) && event->time && event->has_timing;
    };
    if (!is_timed(start) || !is_timed(end)) return status(false, cudaErrorInvalidResourceHandle);
    if (!is_reached(start->recorded) || !is_reached(end->recorded)) return cudaErrorNotReady;
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return cudaSuccess;
  });
}

}  // extern "C"

#pragma GCC visibility pop

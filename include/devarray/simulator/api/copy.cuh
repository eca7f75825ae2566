// The simulator's CUDA runtime: copies and fills.
#pragma once

#include <devarray/simulator/api/stream.cuh>

namespace devarray::simulator {

/// Rows of bytes, `pitch` apart.
struct rows {
  rows(const void* first, std::size_t apart)
      : data(static_cast<std::byte*>(const_cast<void*>(first))), pitch(apart) {}

  std::byte* data;
  std::size_t pitch;
};

struct area {
  std::size_t width;
  std::size_t height = 1;
};

enum class place : std::uint8_t { host, device, either };

/// Refuses one side of a copy or a fill, unless it is where the call says, and whole.
inline cudaError_t check_side(machine& held, const char* role, const rows& side, const area& size,
                              place stated) {
  const auto because = [&](const std::string& why) {
    return refuse(cudaErrorInvalidValue, role + why);
  };
  const allocation* const found = held.memory.find(side.data);
  if (side.pitch < size.width)
    return refuse(cudaErrorInvalidPitchValue, role + std::string(" has a pitch below its width"));
  if (side.data == nullptr) return because(" is null");
  if (found == nullptr)
    return stated == place::device ? because(" isn't device memory") : cudaSuccess;
  if (stated == place::host && found->kind == memory_kind::device) {
    return because(" is device memory, but the cudaMemcpyKind says that it is the host's");
  }
  const std::size_t bytes = (size.height - 1) * side.pitch + size.width;
  if (bytes <= found->left_at(side.data)) return cudaSuccess;
  return because(" has room for " + std::to_string(found->left_at(side.data)) + " bytes, not " +
                 std::to_string(bytes));
}

/// Calls `write(row, index)` for each row of `to`.
template <std::invocable<std::byte*, std::size_t> Write>
void write_rows(const rows& to, const area& size, const Write& write) {
  for (std::size_t row = 0; row < size.height; ++row) write(to.data + row * to.pitch, row);
}

inline void note_written(const rows& to, const area& size) {
  if (observer* seen = current_observer()) {
    write_rows(to, size,
               [&](std::byte* row, std::size_t) { seen->copied_into({row, size.width}); });
  }
}

inline void copy_rows(const rows& to, const rows& from, const area& size) {
  write_rows(to, size, [&](std::byte* row, std::size_t index) {
    std::memmove(row, from.data + index * from.pitch, size.width);
  });
}

/// As in CUDA, pageable memory is done with when the call returns, and pinned memory isn't.
inline cudaError_t copy(const rows& to, const rows& from, const area& size, cudaMemcpyKind kind,
                        cudaStream_t stream) {
  constexpr std::size_t most_staged = std::size_t{1} << 20;
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    if (kind > cudaMemcpyDefault) return status(false, cudaErrorInvalidMemcpyDirection);
    if (size.width == 0 || size.height == 0) return cudaSuccess;
    const auto stated = [&](cudaMemcpyKind with_one_on_device) {
      if (kind == cudaMemcpyDefault) return place::either;
      return kind == with_one_on_device || kind == cudaMemcpyDeviceToDevice ? place::device
                                                                            : place::host;
    };
    if (const cudaError_t refused =
            check_side(held, "a copy's destination", to, size, stated(cudaMemcpyHostToDevice))) {
      return refused;
    }
    if (const cudaError_t refused =
            check_side(held, "a copy's source", from, size, stated(cudaMemcpyDeviceToHost))) {
      return refused;
    }

    const bool from_pageable = held.memory.find(from.data) == nullptr;
    if (from_pageable && !on->capture && size.width * size.height <= most_staged) {
      std::vector<std::byte> staged(size.width * size.height);
      copy_rows({staged.data(), size.width}, from, size);
      held.streams.enqueue(on, [=, staged = std::move(staged)] {
        copy_rows(to, {staged.data(), size.width}, size);
        note_written(to, size);
      });
      return held.memory.find(to.data) == nullptr ? cudaStreamSynchronize(stream) : cudaSuccess;
    }
    held.streams.enqueue(on, [=] {
      copy_rows(to, from, size);
      if (from_pageable) note_written(to, size);
    });
    const bool must_wait = !on->capture && (from_pageable || held.memory.find(to.data) == nullptr);
    return must_wait ? cudaStreamSynchronize(stream) : cudaSuccess;
  });
}

inline cudaError_t and_wait(cudaError_t queued) {
  return queued == cudaSuccess ? cudaStreamSynchronize(cudaStreamLegacy) : queued;
}

/// The symbol's side of a copy needs no check, if only its address is known.
inline cudaMemcpyKind symbol_kind(const void* symbol, cudaMemcpyKind kind) {
  return machine::get()->memory.find(symbol) != nullptr ? kind : cudaMemcpyDefault;
}

}  // namespace devarray::simulator

#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                                     std::size_t from_pitch, std::size_t width, std::size_t height,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return devarray::simulator::copy({to, to_pitch}, {from, from_pitch}, {width, height}, kind,
                                   stream);
}

inline cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from,
                                std::size_t from_pitch, std::size_t width, std::size_t height,
                                cudaMemcpyKind kind) {
  return devarray::simulator::and_wait(
      cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, cudaStreamLegacy));
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

inline cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* job, cudaStream_t stream) {
  const auto plane = [](const cudaPitchedPtr& all, const cudaPos& from, std::size_t z) {
    return static_cast<char*>(all.ptr) + ((from.z + z) * all.ysize + from.y) * all.pitch + from.x;
  };
  cudaError_t result = cudaSuccess;
  for (std::size_t z = 0; z < job->extent.depth && result == cudaSuccess; ++z) {
    result = cudaMemcpy2DAsync(plane(job->dstPtr, job->dstPos, z), job->dstPtr.pitch,
                               plane(job->srcPtr, job->srcPos, z), job->srcPtr.pitch,
                               job->extent.width, job->extent.height, job->kind, stream);
  }
  return result;
}

inline cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* job) {
  return devarray::simulator::and_wait(cudaMemcpy3DAsync(job, cudaStreamLegacy));
}

inline cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, std::size_t bytes,
                                       cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

/// It comes after the work of both devices.
inline cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                                  std::size_t bytes) {
  for (const int device : {to_device, from_device}) {
    devarray::simulator::machine::get()->streams.run_all(device);
  }
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

// Fills

inline cudaError_t cudaMemset2DAsync(void* memory, std::size_t pitch, int value, std::size_t width,
                                     std::size_t height, cudaStream_t stream) {
  using namespace devarray::simulator;
  return with_queue(stream, [&](machine& held, const std::shared_ptr<queue>& on) {
    const rows to(memory, pitch);
    const area size{width, height};
    if (width == 0 || height == 0) return cudaSuccess;
    if (const cudaError_t refused =
            check_side(held, "the memory to set", to, size, place::device)) {
      return refused;
    }
    held.streams.enqueue(on, [=] {
      write_rows(to, size, [&](std::byte* row, std::size_t) { std::memset(row, value, width); });
      note_written(to, size);
    });
    return cudaSuccess;
  });
}

inline cudaError_t cudaMemset2D(void* memory, std::size_t pitch, int value, std::size_t width,
                                std::size_t height) {
  using namespace devarray::simulator;
  const auto held = machine::get();
  const cudaError_t queued =
      cudaMemset2DAsync(memory, pitch, value, width, height, cudaStreamLegacy);
  const allocation* const found = held->memory.find(memory);
  const bool host_sees_it =
      held->has_thrust || (found != nullptr && found->kind != memory_kind::device);
  return host_sees_it ? and_wait(queued) : queued;
}

inline cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes,
                                   cudaStream_t stream) {
  return cudaMemset2DAsync(memory, bytes, value, bytes, 1, stream);
}

inline cudaError_t cudaMemset(void* memory, int value, std::size_t bytes) {
  return cudaMemset2D(memory, bytes, value, bytes, 1);
}

inline cudaError_t cudaMemset3DAsync(cudaPitchedPtr memory, int value, cudaExtent size,
                                     cudaStream_t stream) {
  for (std::size_t z = 0; z < size.depth; ++z) {
    void* const slice = static_cast<char*>(memory.ptr) + z * memory.pitch * memory.ysize;
    const cudaError_t queued =
        cudaMemset2DAsync(slice, memory.pitch, value, size.width, size.height, stream);
    if (queued != cudaSuccess) return queued;
  }
  return devarray::simulator::context_status();
}

inline cudaError_t cudaMemset3D(cudaPitchedPtr memory, int value, cudaExtent size) {
  return devarray::simulator::and_wait(cudaMemset3DAsync(memory, value, size, cudaStreamLegacy));
}

// Symbols

inline cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes,
                                           std::size_t offset, cudaMemcpyKind kind,
                                           cudaStream_t stream) {
  return cudaMemcpyAsync(static_cast<char*>(const_cast<void*>(symbol)) + offset, from, bytes,
                         devarray::simulator::symbol_kind(symbol, kind), stream);
}

inline cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind) {
  return devarray::simulator::and_wait(
      cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, cudaStreamLegacy));
}

inline cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes,
                                             std::size_t offset, cudaMemcpyKind kind,
                                             cudaStream_t stream) {
  return cudaMemcpyAsync(to, static_cast<const char*>(symbol) + offset, bytes,
                         devarray::simulator::symbol_kind(symbol, kind), stream);
}

inline cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes,
                                        std::size_t offset, cudaMemcpyKind kind) {
  return devarray::simulator::and_wait(
      cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, cudaStreamLegacy));
}

}  // extern "C"

#pragma GCC visibility pop

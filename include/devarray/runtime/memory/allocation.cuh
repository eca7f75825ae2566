// The kinds of memory that an array can own, and how each is freed.
#pragma once

#include <devarray/runtime/memory/usage.cuh>
#include <devarray/runtime/rehearsal.cuh>

namespace devarray::inline DEVARRAY_ABI {

enum class memory : std::uint8_t {
  pool,    ///< From the library's stream-ordered pool. Neither making nor freeing waits.
  plain,   ///< From `cudaMalloc`, for MPI and IPC. Freeing waits for the device.
  managed  ///< From `cudaMallocManaged`. Freeing waits for the device.
};

namespace detail {

/// Calls `allocate(&memory)`, and once more after making room. A failure leaves nothing cached.
template <std::invocable<void**> Allocate>
void* allocate_or_throw(device_context& context, std::size_t bytes, const call_site& where,
                        const Allocate& allocate) {
  void* memory = nullptr;
  const auto attempt = [&] {
    const cudaError_t status = allocate(&memory);
    if (!succeeded(status) && status != cudaErrorMemoryAllocation) {
      throw cuda_error(status, "allocating", where);
    }
    return status == cudaSuccess;
  };
  if (bytes == 0 || attempt()) return memory;

  // Pending frees and cached blocks may be all that is in the way. A wait would break a capture.
  this_thread().capture_is_paused ? context.spares.release() : context.wait(where);
  context.pool.trim();
  if (attempt()) return memory;
  context.pool.trim();
  const memory_usage usage = memory_info(where);
  throw out_of_memory(bytes, usage.free, usage.total, where);
}

class pool_storage final : public storage {
 public:
  pool_storage(device_context& context, std::size_t bytes, const call_site& where)
      : storage(context, allocate(context, bytes, where)), bytes_(bytes) {
    if (bytes == 0) return;
    // The memory is ready only in the order of its stream, so other streams must treat it as
    // written.
    const auto& line = current_timeline(context);
    line->was_used = true;
    const auto begin = reinterpret_cast<std::uintptr_t>(data());
    uses().note(line, {{begin, begin + bytes}, access_mode::write},
                context.has_many_streams() ? line->mark() : nullptr);
  }

  /// Gives it up on the stream that used it last, after its uses on all others.
  ~pool_storage() override {
    if (data() == nullptr) return;
    release([&] {
      const std::shared_ptr<timeline> last = uses().last_user();
      if (!last || !try_free_on(*last)) try_free_on(*context().legacy);
    });
  }

 private:
  static bool goes_by_spares(std::size_t bytes, cudaStream_t stream) {
    return bytes <= spare_blocks::most_bytes && stream == cudaStreamLegacy;
  }

  static void* allocate(device_context& context, std::size_t bytes, const call_site& where) {
    const timeline& line = *current_timeline(context);
    line.require_open(where);
    cudaStream_t stream = line.handle();
    if (goes_by_spares(bytes, stream)) {
      if (void* const spare = context.spares.take(bytes)) return spare;
    }
    return allocate_or_throw(context, bytes, where, [&](void** memory) {
      return context.pool.allocate(memory, bytes, stream);
    });
  }

  bool try_free_on(timeline& line) {
    const std::vector<marker> others = uses().ends_of_conflicts(footprint::everything(), &line);
    return line.try_queue([&](cudaStream_t stream) {
      for (const marker& point : others) wait_for(stream, point);
      // Only a real free on the legacy stream waits for the user's work on blocking streams.
      if (goes_by_spares(bytes_, stream) && !was_lent) return context().spares.keep(data(), bytes_);
      check(cudaFreeAsync(data(), stream), "freeing");
    });
  }

  std::size_t bytes_;
};

/// Memory that is handed to `Deleter` once the work queued on it is done.
template <class T, class Deleter>
class adopted_storage final : public storage {
 public:
  adopted_storage(device_context& context, T* data, Deleter deleter)
      : storage(context, data), deleter_(std::move(deleter)) {}

  ~adopted_storage() override {
    release([&] { uses().wait_on_host(footprint::everything()); });
    const std::lock_guard lock(context().whole_device);  // It may well call cudaFree.
    deleter_(static_cast<T*>(data()));
  }

 private:
  Deleter deleter_;
};

inline std::shared_ptr<storage> allocate_storage(std::size_t bytes, memory kind,
                                                 const call_site& where) {
  device_context& context = current_context(where);
  if (rehearsal* const noting = this_thread().rehearsed) {
    return std::shared_ptr<storage>(new storage(context, noting->note_allocation(bytes)));
  }
  if (kind == memory::pool) return make_storage<pool_storage>(context, bytes, where);

  void* const data = [&] {
    const outside_capture outside;
    return allocate_or_throw(context, bytes, where, [&](void** to) {
      return kind == memory::plain ? cudaMalloc(to, bytes)
                                   : cudaMallocManaged(to, bytes, cudaMemAttachGlobal);
    });
  }();
  const auto deleter = [](void* dead) { succeeded(cudaFree(dead)); };
  return make_storage<adopted_storage<void, decltype(deleter)>>(context, data, deleter);
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

// The kinds of memory that an array can own, and how each is freed.
#pragma once

#include <devarray/runtime/memory/usage.cuh>
#include <devarray/runtime/rehearsal.cuh>

namespace devarray::inline DEVARRAY_ABI {

enum class memory : std::uint8_t {
  pool,    ///< From the library's pool, or the user's allocator. Neither making nor freeing waits.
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
    const relaxed_capture_mode relaxed;  // Someone may be capturing another stream.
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

/// The user's allocator for this thread and device; null for the pool.
inline std::shared_ptr<resource> current_resource(device_context& context) {
  for (const auto* scope = this_thread().allocator; scope != nullptr; scope = scope->outer) {
    if (scope->device == context.id) return scope->chosen;
  }
  return context.allocator.get();
}

/// Memory that is ready only in the order of the stream that it was asked for on.
class ordered_storage : public storage {
 protected:
  ordered_storage(device_context& context, void* memory, std::size_t bytes)
      : storage(context, memory), bytes_(bytes) {}

  /// Other streams must treat it as written.
  void note_allocation() {
    const auto& line = current_timeline(context());
    line->was_used = true;
    const auto begin = reinterpret_cast<std::uintptr_t>(data());
    uses().note(line, {{begin, begin + bytes_}, access_mode::write},
                line->mark_call(context().has_many_streams()));
  }

  /// Calls `free(stream)` after the uses on all other streams, unless `line` is gone.
  template <std::invocable<cudaStream_t> Free>
  bool try_free_on(timeline& line, const Free& free) {
    const std::vector<marker> others = uses().ends_of_conflicts(footprint::everything(), &line);
    return line.try_queue([&](cudaStream_t stream) {
      for (const marker& point : others) wait_for(stream, point);
      free(stream);
    });
  }

  static cudaStream_t open_stream_of(device_context& context, const call_site& where) {
    const timeline& line = *current_timeline(context);
    line.require_open(where);
    return line.handle();
  }

  std::size_t bytes_;
};

class pool_storage final : public ordered_storage {
 public:
  pool_storage(device_context& context, std::size_t bytes, const call_site& where)
      : ordered_storage(context, allocate(context, bytes, where), bytes) {
    if (bytes > 0) note_allocation();
  }

  /// Gives it up on the stream that used it last.
  ~pool_storage() override {
    if (data() == nullptr) return;
    // Only a real free on the legacy stream waits for the user's work on blocking streams.
    const auto keep_on = [&](const timeline& line) {
      return !was_lent && context().spares.keep(data(), bytes_, line);
    };
    const auto give_up_on = [&](timeline& line) {
      return try_free_on(line, [&](cudaStream_t stream) {
        if (keep_on(line)) return;
        const relaxed_capture_mode relaxed;  // Someone may be capturing another stream.
        check(cudaFreeAsync(data(), stream), "freeing");
      });
    };
    release([&] {
      const std::shared_ptr<timeline> last = uses().last_user();
      if (last && uses().is_only_on(*last) && keep_on(*last)) return;
      if (!last || !give_up_on(*last)) give_up_on(*context().legacy);
    });
  }

 private:
  static void* allocate(device_context& context, std::size_t bytes, const call_site& where) {
    cudaStream_t stream = open_stream_of(context, where);
    if (void* const spare = context.spares.take(bytes, *current_timeline(context))) return spare;
    return allocate_or_throw(context, bytes, where, [&](void** memory) {
      return context.pool.allocate(memory, bytes, stream);
    });
  }
};

/// From the user's allocator. Some, such as PyTorch's, reuse a block on the stream that asked for
/// it, whichever stream gives it back. So that stream does, or else the host waits.
class resource_storage final : public ordered_storage {
 public:
  resource_storage(device_context& context, std::shared_ptr<resource> source, std::size_t bytes,
                   const call_site& where)
      : ordered_storage(context, source->allocate(bytes, open_stream_of(context, where), where),
                        bytes),
        source_(std::move(source)),
        home_(current_timeline(context)) {
    note_allocation();
  }

  ~resource_storage() override {
    const auto free = [&](cudaStream_t stream) { source_->deallocate(data(), bytes_, stream); };
    release([&] {
      if (try_free_on(*home_, free)) return;
      uses().wait_on_host(footprint::everything());
      free(cudaStreamLegacy);
    });
  }

 private:
  std::shared_ptr<resource> source_;
  std::shared_ptr<timeline> home_;
};

/// Memory that is handed to `Deleter` once the work queued on it is done.
template <class T, class Deleter>
class adopted_storage final : public storage {
 public:
  adopted_storage(device_context& context, T* data, Deleter deleter)
      : storage(context, data), deleter_(std::move(deleter)) {}

  ~adopted_storage() override {
    const relaxed_capture_mode relaxed;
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
  if (kind == memory::pool) {
    if (auto source = current_resource(context); source && bytes > 0)
      return make_storage<resource_storage>(context, std::move(source), bytes, where);
    if (context.pool.exists()) return make_storage<pool_storage>(context, bytes, where);
  }

  void* const data = [&] {
    const outside_capture outside;
    return allocate_or_throw(context, bytes, where, [&](void** to) {
      return kind == memory::managed ? cudaMallocManaged(to, bytes, cudaMemAttachGlobal)
                                     : cudaMalloc(to, bytes);
    });
  }();
  const device_deleter<void> deleter{cudaFree, &device_life::current(where)};
  auto made = make_storage<adopted_storage<void, device_deleter<void>>>(context, data, deleter);
  made->life = deleter.life;
  return made;
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI

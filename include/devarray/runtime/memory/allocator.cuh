// Puts new arrays and workspaces in the user's allocator.
#pragma once

#include <devarray/runtime/memory/allocation.cuh>

#include <new>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// CCCL's stream-ordered resource, as CCCL has spelled it since 3.1.
template <class R>
concept has_stream_first = requires(R& source, cudaStream_t stream, void* memory, std::size_t n) {
  { source.allocate(stream, n, n) } -> std::convertible_to<void*>;
  source.deallocate(stream, memory, n, n);
};

/// The same, as it was spelled before.
template <class R>
concept has_stream_last = requires(R& source, cudaStream_t stream, void* memory, std::size_t n) {
  { source.allocate_async(n, n, stream) } -> std::convertible_to<void*>;
  source.deallocate_async(memory, n, n, stream);
};

/// Such a resource, a `std::ref` to one, or `nullptr` for the library's pool.
template <class R>
concept allocator_choice = has_stream_first<std::unwrap_reference_t<R>> ||
                           has_stream_last<std::unwrap_reference_t<R>> || std::is_null_pointer_v<R>;

template <class R>
class user_resource final : public resource {
 public:
  template <class Given>
  user_resource(std::in_place_t, Given&& source) : source_(std::forward<Given>(source)) {}

  void* allocate(std::size_t bytes, cudaStream_t stream, const call_site& where) override {
    void* const memory = try_allocate(bytes, stream);
    if (memory == nullptr) {
      const memory_usage usage = memory_info(where);
      throw out_of_memory(bytes, usage.free, usage.total, where, "the allocator's");
    }
    if (reinterpret_cast<std::uintptr_t>(memory) % alignment != 0) {
      deallocate(memory, bytes, stream);
      throw error(concat("the allocator gave memory that isn't aligned to the ",
                         std::size_t{alignment}, " bytes asked for"),
                  where);
    }
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) override {
    if constexpr (has_stream_first<R>) {
      source_.deallocate(stream, memory, bytes, std::size_t{alignment});
    } else {
      source_.deallocate_async(memory, bytes, std::size_t{alignment}, stream);
    }
  }

 private:
  void* try_allocate(std::size_t bytes, cudaStream_t stream) {
    try {
      if constexpr (has_stream_first<R>) {
        return source_.allocate(stream, bytes, std::size_t{alignment});
      } else {
        return source_.allocate_async(bytes, std::size_t{alignment}, stream);
      }
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  R source_;
};

template <allocator_choice R>
std::shared_ptr<resource> erase_resource([[maybe_unused]] R source) {
  if constexpr (std::is_null_pointer_v<R>) {
    return nullptr;
  } else {
    return std::make_shared<user_resource<std::unwrap_reference_t<R>>>(std::in_place,
                                                                       std::move(source));
  }
}

}  // namespace detail

/// The current device's new arrays and workspaces come from `source`, in every thread. It is kept
/// until the last of them goes; `std::ref(source)` lends it instead. `nullptr` restores the pool.
template <detail::allocator_choice Resource>
void set_allocator(Resource source, const detail::call_site& where = detail::call_site::current()) {
  detail::current_context(where).allocator.set(detail::erase_resource(std::move(source)));
}

/// The same for this thread alone, until the end of the scope.
class allocator_scope {
 public:
  template <detail::allocator_choice Resource>
  explicit allocator_scope(Resource source,
                           const detail::call_site& where = detail::call_site::current())
      : own_{detail::erase_resource(std::move(source)), detail::current_device_id(where),
             detail::this_thread().allocator} {
    detail::this_thread().allocator = &own_;
  }

  allocator_scope(const allocator_scope&) = delete;
  allocator_scope& operator=(const allocator_scope&) = delete;
  ~allocator_scope() { detail::this_thread().allocator = own_.outer; }

 private:
  detail::scoped_resource own_;
};

}  // namespace devarray::inline DEVARRAY_ABI

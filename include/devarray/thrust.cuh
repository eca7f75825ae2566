// Any Thrust algorithm on our arrays, and our calls on a `thrust::device_vector`.
//
//   thrust::sort(da::thrust_policy(), da::begin(a), da::end(a), thrust::greater<>());
//
// In the simulator Thrust runs on its serial host system, at once, so these calls wait there.
#pragma once

#include <devarray/devarray.cuh>

#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>

#include <map>

#if defined(DEVARRAY_SIMULATOR) && THRUST_DEVICE_SYSTEM != THRUST_DEVICE_SYSTEM_CPP
#  error "in the simulator, define THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP"
#endif

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// The user's allocator that each of Thrust's temporaries came from. Thrust copies its allocator in
/// `__device__` functions, so that can't hold one.
class thrust_loans {
 public:
  static void add(void* memory, std::shared_ptr<resource> source) {
    const std::lock_guard lock(mutex_);
    sources_.emplace(memory, std::move(source));
  }

  /// Null for the pool's memory.
  static std::shared_ptr<resource> remove(void* memory) {
    const std::lock_guard lock(mutex_);
    const auto found = sources_.extract(memory);
    return found ? found.mapped() : nullptr;
  }

 private:
  static inline std::mutex mutex_;
  static inline std::map<void*, std::shared_ptr<resource>> sources_;
};

/// Thrust's temporaries, from where arrays come, in the order of one stream.
class thrust_allocator {
 public:
  using value_type = char;

  explicit thrust_allocator(const call_site& where)
      : context_(&current_context(where)), stream_(current_stream()), where_(where) {}

  char* allocate(std::ptrdiff_t count) {
    const auto bytes = static_cast<std::size_t>(count);
    if (const auto source = current_resource(*context_); source && bytes > 0) {
      void* const memory = source->allocate(bytes, stream_, where_);
      thrust_loans::add(memory, source);
      return static_cast<char*>(memory);
    }
    return static_cast<char*>(allocate_or_throw(*context_, bytes, where_, [&](void** memory) {
      return context_->pool.allocate(memory, bytes, stream_);
    }));
  }

  void deallocate(char* memory, std::size_t count) noexcept {
    if (const auto source = thrust_loans::remove(memory)) {
      source->deallocate(memory, count, stream_);
    } else if (memory != nullptr) {
      succeeded(context_->pool.free(memory, stream_));
    }
  }

 private:
  device_context* context_;
  cudaStream_t stream_;
  call_site where_;
};

}  // namespace detail

/// Runs Thrust on the current stream, with temporaries from the pool. An algorithm waits only if it
/// returns something that it computed. Throws in a capture.
[[nodiscard]] inline auto thrust_policy(
    const detail::call_site& where = detail::call_site::current()) {
  if (detail::in_capture()) {
    throw error("Thrust's algorithms may wait, so they can't be captured", where);
  }
#if defined(DEVARRAY_SIMULATOR)
  detail::wait_for_stream(current_stream(), where);
  return thrust::device;
#else
  cudaGetLastError();  // Thrust would report an error that the user left unchecked as its own.
  return thrust::cuda::par_nosync(detail::thrust_allocator(where)).on(current_stream());
#endif
}

/// The first element in C order. Like `data()`, it counts as an access on the current stream.
/// Throws `shape_error` if the array isn't contiguous.
template <detail::array A>
[[nodiscard]] thrust::device_ptr<detail::element_of<A>> begin(
    A&& a, const detail::call_site& where = detail::call_site::current()) {
  const thrust::device_ptr<detail::element_of<A>> first(a.view(where).data());
  if (is_simulated) detail::wait_for_stream(current_stream(), where);
  return first;
}

template <detail::array A>
[[nodiscard]] thrust::device_ptr<detail::element_of<A>> end(
    A&& a, const detail::call_site& where = detail::call_site::current()) {
  return devarray::begin(a, where) + a.size();
}

/// An array over the vector's elements, which must outlive it and not move. Dropping its last
/// handle waits for the work on it, and the vector then has the results.
template <class T, class Allocator>
[[nodiscard]] device_array<const T> wrap(
    const thrust::device_vector<T, Allocator>& vector,
    const detail::call_site& where = detail::call_site::current()) {
  const T* const first = thrust::raw_pointer_cast(vector.data());
  const bool has_device = !is_simulated && !vector.empty();
  const device_scope scope(
      has_device ? detail::device_of(first, where) : detail::current_device_id(where), where);
  using owner = detail::adopted_storage<const T, detail::no_deleter>;
  return detail::access::make<const T, 1>(
      {detail::make_storage<owner>(detail::current_context(where), first, detail::no_deleter()),
       detail::layout<1>::contiguous(vector.size())});
}

template <class T, class Allocator>
[[nodiscard]] device_array<T> wrap(thrust::device_vector<T, Allocator>& vector,
                                   const detail::call_site& where = detail::call_site::current()) {
  return detail::access::make<T>(detail::access::of(wrap(std::as_const(vector), where)));
}

/// The vector would be gone before the array.
template <class T, class Allocator>
void wrap(thrust::device_vector<T, Allocator>&&) = delete;

}  // namespace devarray::inline DEVARRAY_ABI

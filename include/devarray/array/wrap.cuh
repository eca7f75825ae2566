// Arrays over device memory that something else allocated.
#pragma once

#include <devarray/array/device_array.cuh>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

struct no_deleter {
  void operator()(const void* /*memory*/) const {}
};

/// The device that `pointer` is on. Throws for ordinary host memory, which a kernel can't read.
inline int device_of(const void* pointer, const call_site& where) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "looking up a pointer", where);
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw error(
        "wrap needs device memory, not a null or host pointer: to_device copies from the host",
        where);
  }
  return attributes.type == cudaMemoryTypeDevice ? attributes.device : current_device_id(where);
}

template <class T, int N, class Deleter>
device_array<T, N> adopt(T* pointer, const shape<N>& extents, const indices<N>& strides,
                         Deleter deleter, const call_site& where) {
  const layout<N> elements{extents, strides};
  const bool has_elements = checked_bytes(elements.extents, sizeof(T), where) > 0;
  const device_scope scope(has_elements ? device_of(pointer, where) : current_device_id(where));
  device_context& context = current_context(where);
  if constexpr (std::same_as<Deleter, no_deleter>) {
    return access::make<T, N>({make_storage<storage>(context, pointer), elements});
  } else {
    return access::make<T, N>(
        {make_storage<adopted_storage<T, Deleter>>(context, pointer, std::move(deleter)),
         elements});
  }
}

}  // namespace detail

/// An array over foreign memory, contiguous unless `strides` are given. When its last handle goes,
/// it waits for the queued work and calls `deleter(pointer)`; with no deleter the memory stays the
/// caller's. Throws for a host pointer, and then doesn't call the deleter.
template <class T, detail::shape_like S, std::invocable<T*> Deleter = detail::no_deleter>
[[nodiscard]] auto wrap(T* pointer, const S& extents,
                        const std::type_identity_t<indices<detail::rank_of_shape<S>>>& strides,
                        Deleter deleter = {},
                        const detail::call_site& where = detail::call_site::current()) {
  return detail::adopt(pointer, detail::to_shape(extents), strides, std::move(deleter), where);
}

template <class T, detail::shape_like S, std::invocable<T*> Deleter = detail::no_deleter>
[[nodiscard]] auto wrap(T* pointer, const S& extents, Deleter deleter = {},
                        const detail::call_site& where = detail::call_site::current()) {
  const auto given = detail::to_shape(extents);
  detail::checked_bytes(given, sizeof(T), where);
  return wrap(pointer, given, detail::c_strides(given), std::move(deleter), where);
}

template <class T, int N, std::invocable<T*> Deleter = detail::no_deleter>
[[nodiscard]] auto wrap(T* pointer, const detail::braced_shape<N>& extents,
                        const std::type_identity_t<indices<N>>& strides, Deleter deleter = {},
                        const detail::call_site& where = detail::call_site::current()) {
  return wrap(pointer, detail::to_shape(extents), strides, std::move(deleter), where);
}

template <class T, int N, std::invocable<T*> Deleter = detail::no_deleter>
[[nodiscard]] auto wrap(T* pointer, const detail::braced_shape<N>& extents, Deleter deleter = {},
                        const detail::call_site& where = detail::call_site::current()) {
  return wrap(pointer, detail::to_shape(extents), std::move(deleter), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

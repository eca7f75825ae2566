// Copies between host and device. All but the async ones have finished with the host memory when
// they return.
#pragma once

#include <devarray/array/copy.cuh>
#include <devarray/array/host_array.cuh>
#include <devarray/runtime/memory/staging.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T>
transfer make_transfer(T* to, const T* from, index_t count, direction way) {
  return {reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from),
          static_cast<std::size_t>(count) * sizeof(T), way};
}

/// `array` must be contiguous.
template <class T, int N>
void upload_contiguous(const handle<T, N>& array, const T* host, const call_site& where) {
  operation op(where);
  copy_blocking(
      op, make_transfer(array.use(op, access_mode::write), host, array.size(), direction::upload));
}

/// `array` must be contiguous.
template <class T, int N>
void download_contiguous(const handle<T, N>& array, std::remove_const_t<T>* host,
                         const call_site& where) {
  array.require_elements(where);
  if (!array.owner) return;
  const device_scope scope(array.owner->context().id, where);
  operation op(where);
  copy_blocking(
      op, make_transfer(host, array.use(op, access_mode::read), array.size(), direction::download));
}

template <class T, int N>
void download(const handle<T, N>& array, std::remove_const_t<T>* host, const call_site& where) {
  if (array.layout.is_contiguous()) return download_contiguous(array, host, where);
  download_contiguous(duplicate(array, where), host, where);
}

template <class T, int N, host_range R>
void require_match(const shape<N>& extents, R& range, const call_site& where) {
  static_assert(std::same_as<range_value<R>, std::remove_const_t<T>>,
                "the host range and the array must have the same element type");
  if (const auto count = static_cast<index_t>(std::ranges::size(range)); count != extents.size()) {
    throw shape_error(concat("the host range has ", count, " elements, but shape ", extents,
                             " has ", extents.size()),
                      where);
  }
}

/// A new contiguous array on the current device.
template <int N, host_range R>
auto upload_new(R& range, const shape<N>& extents, const call_site& where) {
  using T = range_value<R>;
  checked_bytes(extents, sizeof(T), where);
  require_match<T>(extents, range, where);
  auto array = handle<T, N>::allocate(extents, where);
  if constexpr (contiguous_host_range<R>) {
    upload_contiguous(array, std::ranges::data(range), where);
  } else {
    host_array<T, N> staged(extents, where);
    std::copy_n(std::ranges::begin(range), extents.size(), staged.begin());
    upload_contiguous(array, staged.data(), where);
  }
  return array;
}

template <class T, int N, host_range R>
void upload_range(const handle<T, N>& array, R& range, const call_site& where) {
  require_match<T>(array.layout.extents, range, where);
  array.require_elements(where);
  if (!array.owner) return;
  const device_scope scope(array.owner->context().id, where);
  if constexpr (contiguous_host_range<R>) {
    if (array.layout.is_contiguous()) {
      return upload_contiguous(array, std::ranges::data(range), where);
    }
  }
  copy_elements(array, upload_new(range, array.layout.extents, where), where);
}

template <class T, int N, host_range R>
void download_range(const handle<T, N>& array, R& range, const call_site& where) {
  require_match<T>(array.layout.extents, range, where);
  if constexpr (contiguous_host_range<R>) {
    download(array, std::ranges::data(range), where);
  } else {
    host_array<std::remove_const_t<T>, N> staged(array.layout.extents, where);
    download(array, staged.data(), where);
    std::copy(staged.begin(), staged.end(), std::ranges::begin(range));
  }
}

/// Both must be contiguous.
template <class T, int N>
void queue_transfer(const handle<T, N>& to, const handle<T, N>& from, const call_site& where) {
  const trace_range range(from.owner->on_host() ? "upload" : "download");
  operation op(where);
  check(cudaMemcpyAsync(to.use(op, access_mode::write), from.use(op, access_mode::read),
                        static_cast<std::size_t>(to.size()) * sizeof(T), cudaMemcpyDefault,
                        op.stream()),
        "copying", where);
}

/// Whether there is anything to copy.
template <class T, int N>
bool require_same_shape(const handle<T, N>& array, const handle<T, N>& pinned,
                        const call_site& where) {
  array.require_elements(where);
  pinned.require_elements(where);
  if (array.layout.extents != pinned.layout.extents) {
    throw shape_error(concat("the pinned array has shape ", pinned.layout.extents,
                             ", but the device array has ", array.layout.extents),
                      where);
  }
  return array.size() > 0;
}

template <class T, int N>
void upload_async(const handle<T, N>& array, const handle<T, N>& pinned, const call_site& where) {
  if (!require_same_shape(array, pinned, where)) return;
  const device_scope scope(array.owner->context().id, where);
  if (array.layout.is_contiguous()) return queue_transfer(array, pinned, where);
  const auto packed = handle<T, N>::allocate(array.layout.extents, where);
  queue_transfer(packed, pinned, where);
  copy_elements(array, packed, where);
}

template <class T, int N>
void download_async(const handle<T, N>& array, const handle<T, N>& pinned, const call_site& where) {
  if (!require_same_shape(array, pinned, where)) return;
  const device_scope scope(array.owner->context().id, where);
  queue_transfer(pinned, array.layout.is_contiguous() ? array : duplicate(array, where), where);
}

/// The one element of `array`, which needn't have a default constructor.
template <class T, int N>
std::remove_const_t<T> download_one(const handle<T, N>& array, const call_site& where) {
  host_array<std::remove_const_t<T>> value(1);
  download_contiguous(array, value.data(), where);
  return value[0];
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

// Copies between host and device. Each has finished with the host memory when it returns.
#pragma once

#include <devarray/array/host_array.cuh>
#include <devarray/array/map.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline void copy_and_wait(operation& op, void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, op.stream()), "copying", op.where());
  }
  op.wait();
}

/// `array` must be contiguous.
template <class T, int N>
void upload_contiguous(const handle<T, N>& array, const T* host, const call_site& where) {
  operation op(where);
  copy_and_wait(op, array.use(op, access_mode::write), host, std::size_t(array.size()) * sizeof(T));
}

/// `array` must be contiguous.
template <class T, int N>
void download_contiguous(const handle<T, N>& array, std::remove_const_t<T>* host,
                         const call_site& where) {
  array.require_elements(where);
  if (!array.owner) return;
  const device_scope scope(array.owner->context().id, where);
  operation op(where);
  copy_and_wait(op, host, array.use(op, access_mode::read), std::size_t(array.size()) * sizeof(T));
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
  map(where, array, identity_fn(), upload_new(range, array.layout.extents, where));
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

/// The one element of `array`, which needn't have a default constructor.
template <class T, int N>
std::remove_const_t<T> download_one(const handle<T, N>& array, const call_site& where) {
  host_array<std::remove_const_t<T>> value(1);
  download_contiguous(array, value.data(), where);
  return value[0];
}

}  // namespace devarray::inline DEVARRAY_ABI::detail

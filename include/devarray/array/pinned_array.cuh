#pragma once

#include <devarray/array/concepts.cuh>
#include <devarray/array/handle.cuh>
#include <devarray/array/host_range.cuh>
#include <devarray/core/subscript.cuh>
#include <devarray/runtime/memory/pinned.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// A `host_array` in page-locked memory, for the async copies. It starts uninitialised.
///
/// Host access waits for the pending copies that it conflicts with: all of them, or through a const
/// array only those that write. In a hot loop, take `data()` once.
template <detail::element T, int N = 1>
class pinned_array : public detail::host_elements<pinned_array<T, N>, T, N> {
  using site = detail::call_site;

 public:
  pinned_array() = default;

  /// Throws `shape_error` or `out_of_memory`.
  explicit pinned_array(const devarray::shape<N>& extents, const site& where = site::current()) {
    const std::size_t bytes = detail::checked_bytes(extents, sizeof(T), where);
    handle_ = {
        detail::make_storage<detail::pinned_storage>(detail::current_context(where), bytes, where),
        detail::layout<N>::contiguous(extents)};
  }

  template <detail::integer Int>
    requires(N == 1)
  explicit pinned_array(const Int (&size)[1]) : pinned_array(devarray::shape<1>(size[0])) {}

  pinned_array(pinned_array&& other) noexcept : handle_(other.handle_.release()) {}

  pinned_array& operator=(pinned_array&& other) & noexcept {
    handle_.rebind(other.handle_);
    return *this;
  }

  [[nodiscard]] const devarray::shape<N>& shape() const noexcept { return handle_.layout.extents; }
  [[nodiscard]] index_t shape(int axis) const { return shape()[detail::checked_axis(axis, N, {})]; }
  [[nodiscard]] index_t size() const noexcept { return handle_.size(); }

  [[nodiscard]] T* data() { return await(detail::access_mode::write); }
  [[nodiscard]] const T* data() const { return await(detail::access_mode::read); }

  /// Part of the first axis, sharing the memory. Throws `shape_error` for a step other than 1.
  [[nodiscard]] pinned_array slice(const range& rows, const site& where = site::current()) {
    return part(rows, where);
  }
  // NOLINTNEXTLINE(readability-const-return-type): it keeps the elements const.
  [[nodiscard]] const pinned_array slice(const range& rows,
                                         const site& where = site::current()) const {
    return part(rows, where);
  }

 private:
  friend device_array<T, N>;
  friend device_array<const T, N>;

  [[nodiscard]] pinned_array part(const range& rows, const site& where) const {
    pinned_array result;
    result.handle_ = handle_.with(detail::sliced(handle_.layout, where, rows));
    if (!result.handle_.layout.is_contiguous()) {
      throw shape_error("a pinned_array is contiguous, so its slices need a step of 1", where);
    }
    return result;
  }

  [[nodiscard]] T* await(detail::access_mode mode) const {
    if (size() == 0) return nullptr;
    detail::refuse_in_capture("host access to a pinned_array", {});
    if (handle_.owner->uses().wait_on_host({handle_.span(), mode})) detail::throw_pending_fault();
    return handle_.data();
  }

  detail::handle<T, N> handle_;
};

}  // namespace devarray::inline DEVARRAY_ABI

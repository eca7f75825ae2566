// What a `device_array` is made of. The library's own code works on this, below the public checks.
#pragma once

#include <devarray/engine/operand.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T, int N>
struct handle {
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = N;

  std::shared_ptr<storage> owner;
  detail::layout<N> layout;
  const storage* released = nullptr;  ///< What it held, if it was moved from during a capture.

  /// For a move: gives up the contents.
  handle release() noexcept {
    handle contents = std::exchange(*this, {});
    if (this_thread().capture != nullptr) released = contents.owner.get();
    return contents;
  }

  /// For a move assignment, which a capture must know of.
  void rebind(handle& other) noexcept {
    note_rebinding(owner ? owner.get() : released, other.owner.get());
    *this = other.release();
  }

  static handle allocate(const shape<N>& extents, const call_site& where,
                         memory kind = memory::pool) {
    const std::size_t bytes = checked_bytes(extents, sizeof(T), where);
    return {allocate_storage(bytes, kind, where), detail::layout<N>::contiguous(extents)};
  }

  [[nodiscard]] index_t size() const noexcept { return owner ? layout.extents.size() : 0; }

  [[nodiscard]] T* data() const noexcept {
    return size() == 0 ? nullptr : static_cast<T*>(owner->data()) + layout.offset;
  }

  [[nodiscard]] byte_span span() const noexcept { return layout.span(data()); }

  /// An array with no storage has no elements, though the shape `()` claims one.
  void require_elements(const call_site& where) const {
    if (!owner && layout.extents.size() != 0) {
      throw shape_error("the array holds nothing: it is default-constructed or moved from", where);
    }
  }

  /// Declares to `op` that it touches these elements, and gives their address.
  T* use(operation& op, access_mode mode) const {
    require_elements(op.where());
    op.touch(owner, {span(), mode});
    return data();
  }

  /// The address, for work that the user is about to queue on the current stream.
  T* lend(access_mode mode) const {
    if (size() == 0) return nullptr;
    const device_scope scope(owner->context().id, {});
    operation op(call_site{});
    op.leave_open_ended();
    owner->was_lent = true;
    return use(op, mode);
  }

  [[nodiscard]] operand to_operand(const call_site& where) const {
    require_elements(where);
    return {owner, reinterpret_cast<index_t>(owner ? owner->data() : nullptr), sizeof(T), layout};
  }

  template <int M>
  [[nodiscard]] handle<T, M> with(const detail::layout<M>& other) const {
    require_elements({});
    return {owner, other};
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail

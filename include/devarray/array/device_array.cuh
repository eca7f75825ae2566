#pragma once

#include <devarray/array/pinned_array.cuh>
#include <devarray/array/transfer.cuh>
#include <devarray/kernel/view.cuh>

#include <vector>

namespace devarray::inline DEVARRAY_ABI {

namespace detail {

template <class T>
inline constexpr bool is_device_array = false;
template <class T, int N>
inline constexpr bool is_device_array<device_array<T, N>> = true;

template <class A>
concept array = is_device_array<std::remove_cvref_t<A>>;

/// A ufunc expression. Arrays know only that one can evaluate itself into them.
template <class E>
concept lazy = requires { typename std::remove_cvref_t<E>::is_lazy; };

/// The element type as the holder of an `A&&` may use it: const if the array is.
template <array A>
using element_of = std::remove_pointer_t<decltype(std::declval<A&>().data())>;

/// An index that remembers where it was written, which an operator can't take as a parameter.
struct located_index {
  template <integer Int>
  located_index(Int index, const call_site& site = call_site::current())
      : value(saturated(index)), where(site) {}

  index_t value;
  call_site where;
};

/// The library's way in and out of a `device_array`.
struct access {
  template <class T, int N>
  static const handle<std::remove_const_t<T>, N>& of(const device_array<T, N>& array) {
    return array.handle_;
  }

  template <class T, int N>
  static device_array<T, N> make(handle<std::remove_const_t<T>, N> parts) {
    device_array<T, N> array;
    array.handle_ = std::move(parts);
    return array;
  }
};

}  // namespace detail

/// A strided handle on device memory, which lives until its last handle goes.
///
/// An array is move-only, and `const` reaches its elements. `device_array<const T, N>` is the
/// read-only handle: it is copyable, and any array converts to it.
template <detail::element T, int N>
class device_array {
  using site = detail::call_site;
  static constexpr bool writable = !std::is_const_v<T>;

 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  /// Holds nothing.
  device_array() = default;

  /// Uninitialised, on the current device. Throws `shape_error` or `out_of_memory`.
  explicit device_array(const devarray::shape<N>& extents, const site& where = site::current())
    requires writable
      : handle_(detail::handle<value_type, N>::allocate(extents, where)) {}

  template <detail::integer Int>
    requires(writable && N == 1)
  explicit device_array(const Int (&size)[1], const site& where = site::current())
      : device_array(devarray::shape<1>(size[0]), where) {}

  device_array(const devarray::shape<N>& extents, memory kind, const site& where = site::current())
    requires writable
      : handle_(detail::handle<value_type, N>::allocate(extents, where, kind)) {}

  device_array(device_array&& other) noexcept : handle_(other.handle_.release()) {}

  device_array(const device_array&)
    requires(!writable)
  = default;

  template <std::same_as<value_type> U>
    requires(!writable)
  device_array(const device_array<U, N>& other) : handle_(detail::access::of(other)) {}

  /// Rebinds this handle. `assign` writes elements.
  device_array& operator=(device_array&& other) & noexcept {
    handle_.rebind(other.handle_);
    return *this;
  }

  device_array& operator=(const device_array& other) &
    requires(!writable)
  {
    *this = device_array(other);
    return *this;
  }

  template <class Source>
    requires(!detail::array<Source> && !std::convertible_to<Source, device_array>)
  device_array& operator=(Source&& /*source*/) = delete;  // To write elements: a.assign(source)

  // Shape and address

  static constexpr int rank() { return N; }
  [[nodiscard]] devarray::shape<N> shape() const noexcept { return layout().extents; }
  [[nodiscard]] indices<N> strides() const noexcept { return layout().strides; }
  [[nodiscard]] index_t size() const noexcept { return handle_.size(); }
  [[nodiscard]] index_t nbytes() const noexcept { return size() * index_t{sizeof(T)}; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] bool is_contiguous() const noexcept { return layout().is_contiguous(); }

  [[nodiscard]] index_t shape(int axis, const site& where = site::current()) const {
    return layout().extents[detail::checked_axis(axis, N, where)];
  }

  /// The device's id, or -1 for an array that holds nothing.
  [[nodiscard]] int device() const noexcept {
    return handle_.owner ? handle_.owner->context().id : -1;
  }

  /// The first element's address on the device; null if there is none. Like `view()`, it counts as
  /// an access on the current stream: a write, unless the array is const.
  [[nodiscard]] T* data() {
    return handle_.lend(writable ? detail::access_mode::write : detail::access_mode::read);
  }
  [[nodiscard]] const T* data() const { return handle_.lend(detail::access_mode::read); }

  /// Throws `shape_error` if the array isn't contiguous.
  [[nodiscard]] devarray::view<T, N> view(const site& where = site::current()) {
    if (!is_contiguous()) {
      throw shape_error(detail::concat("an array of shape ", shape(), " and strides ", strides(),
                                       " isn't contiguous, so it has no view: call copy() first"),
                        where);
    }
    handle_.require_elements(where);
    return {data(), shape()};
  }
  [[nodiscard]] auto view(const site& where = site::current()) const { return share().view(where); }

  // Other handles on the same elements. From a const array they are read-only.

  [[nodiscard]] device_array share() { return detail::access::make<T>(handle_); }
  [[nodiscard]] device_array<const T, N> share() const { return *this; }

  /// Drops the first axis. A negative index counts from the back. Throws `index_error`.
  [[nodiscard]] auto operator[](detail::located_index i) {
    return seen_as(detail::sliced(layout(), i.where, i.value));
  }
  [[nodiscard]] auto operator[](detail::located_index i) const { return share()[i]; }

  /// One `range` or integer for each leading axis, as in NumPy. Throws `index_error`.
  [[nodiscard]] auto slice(const detail::selector auto&... selectors) {
    return seen_as(detail::sliced(layout(), {}, selectors...));
  }
  [[nodiscard]] auto slice(const detail::selector auto&... selectors) const {
    return share().slice(selectors...);
  }

  /// Reverses the order of the axes.
  [[nodiscard]] auto transpose() { return seen_as(detail::transposed(layout())); }
  [[nodiscard]] auto transpose() const { return share().transpose(); }

  /// Axis `k` of the result is axis `order[k]` of this array.
  [[nodiscard]] auto permute(const indices<N>& order, const site& where = site::current()) {
    return seen_as(detail::permuted(layout(), order, where));
  }
  [[nodiscard]] auto permute(const indices<N>& order, const site& where = site::current()) const {
    return share().permute(order, where);
  }

  /// One extent may be -1. Throws `shape_error` where it would have to copy.
  template <detail::shape_like S>
  [[nodiscard]] auto reshape(const S& extents, const site& where = site::current()) {
    return seen_as(detail::reshaped(layout(), detail::to_shape(extents), where));
  }
  template <detail::shape_like S>
  [[nodiscard]] auto reshape(const S& extents, const site& where = site::current()) const {
    return share().reshape(extents, where);
  }
  template <int M>
  [[nodiscard]] auto reshape(const detail::braced_shape<M>& extents,
                             const site& where = site::current()) {
    return reshape(detail::to_shape(extents), where);
  }
  template <int M>
  [[nodiscard]] auto reshape(const detail::braced_shape<M>& extents,
                             const site& where = site::current()) const {
    return share().reshape(extents, where);
  }

  [[nodiscard]] auto ravel(const site& where = site::current()) { return reshape(size(), where); }
  [[nodiscard]] auto ravel(const site& where = site::current()) const {
    return share().ravel(where);
  }

  /// Inserts an axis of extent 1.
  [[nodiscard]] auto expand_dims(int axis, const site& where = site::current()) {
    return seen_as(detail::with_axis(layout(), detail::checked_axis(axis, N + 1, where), where));
  }
  [[nodiscard]] auto expand_dims(int axis, const site& where = site::current()) const {
    return share().expand_dims(axis, where);
  }

  /// Drops an axis, which must have extent 1.
  [[nodiscard]] auto squeeze(int axis, const site& where = site::current()) {
    return seen_as(detail::without_axis(layout(), detail::checked_axis(axis, N, where), where));
  }
  [[nodiscard]] auto squeeze(int axis, const site& where = site::current()) const {
    return share().squeeze(axis, where);
  }

  /// Reverses one axis, or all of them.
  [[nodiscard]] auto flip(int axis, const site& where = site::current()) {
    return seen_as(detail::flipped(layout(), detail::checked_axis(axis, N, where)));
  }
  [[nodiscard]] auto flip(int axis, const site& where = site::current()) const {
    return share().flip(axis, where);
  }
  [[nodiscard]] auto flip() {
    auto reversed = layout();
    for (int axis = 0; axis < N; ++axis) reversed = detail::flipped(reversed, axis);
    return seen_as(reversed);
  }
  [[nodiscard]] auto flip() const { return share().flip(); }

  /// Repeats elements by NumPy's rules. Writing to the result throws `shape_error`.
  template <detail::shape_like S>
  [[nodiscard]] auto broadcast_to(const S& extents, const site& where = site::current()) {
    detail::checked_bytes(detail::to_shape(extents), sizeof(T), where);
    return seen_as(detail::broadcast(layout(), detail::to_shape(extents), where));
  }
  template <detail::shape_like S>
  [[nodiscard]] auto broadcast_to(const S& extents, const site& where = site::current()) const {
    return share().broadcast_to(extents, where);
  }
  template <int M>
  [[nodiscard]] auto broadcast_to(const detail::braced_shape<M>& extents,
                                  const site& where = site::current()) {
    return broadcast_to(detail::to_shape(extents), where);
  }
  template <int M>
  [[nodiscard]] auto broadcast_to(const detail::braced_shape<M>& extents,
                                  const site& where = site::current()) const {
    return share().broadcast_to(extents, where);
  }

  // Writing on the device. These don't wait.

  /// A contiguous duplicate.
  [[nodiscard]] device_array<value_type, N> copy(const site& where = site::current()) const {
    return detail::access::make<value_type>(detail::duplicate(handle_, where));
  }

  /// Writes every element from a scalar, an array or an expression, with broadcasting.
  template <class Source>
  void assign(Source&& source, const site& where = site::current()) {
    static_assert(writable, "the array is read-only");
    if constexpr (detail::lazy<Source>) {
      std::forward<Source>(source).evaluate_into(handle_, where);
    } else if constexpr (detail::array<Source>) {
      detail::require_implicit<typename std::remove_cvref_t<Source>::value_type, value_type>();
      detail::map(where, handle_, detail::identity_fn(), detail::access::of(source));
    } else {
      static_assert(
          !detail::host_range<Source> || std::same_as<std::remove_cvref_t<Source>, value_type>,
          "assign takes device data: for a host range, call copy_from_host");
      detail::require_implicit<std::remove_cvref_t<Source>, value_type>();
      const detail::constant_fn<value_type> fill{detail::checked_scalar<value_type>(source, where)};
      detail::map(where, handle_, fill);
    }
  }

  // Transfers. They work on any strides, in C order, throw `shape_error` if the sizes differ, and
  // have finished with the host memory when they return.

  template <detail::host_range R>
  void copy_from_host(R&& range, const site& where = site::current()) {
    static_assert(writable, "the array is read-only");
    detail::upload_range(handle_, range, where);
  }

  template <detail::host_range R>
  void copy_to_host(R&& range, const site& where = site::current()) const {
    detail::download_range(handle_, range, where);
  }

  [[nodiscard]] host_array<value_type, N> copy_to_host(const site& where = site::current()) const {
    host_array<value_type, N> host(shape(), where);
    copy_to_host(host, where);
    return host;
  }

  [[nodiscard]] std::vector<value_type> to_vector(const site& where = site::current()) const {
    std::vector<value_type> host(static_cast<std::size_t>(shape().size()));
    copy_to_host(host, where);
    return host;
  }

  /// Queues the copy and returns. It keeps the pinned memory alive, and host access to that waits.
  void copy_from_host_async(const pinned_array<value_type, N>& source,
                            const site& where = site::current()) {
    static_assert(writable, "the array is read-only");
    detail::upload_async(handle_, source.handle_, where);
  }

  void copy_to_host_async(pinned_array<value_type, N>& target,
                          const site& where = site::current()) const {
    detail::download_async(handle_, target.handle_, where);
  }
  void copy_to_host_async(pinned_array<value_type, N>&& slice,
                          const site& where = site::current()) const {
    copy_to_host_async(slice, where);
  }

  /// The only element.
  [[nodiscard]] value_type item(const site& where = site::current()) const {
    if (shape().size() != 1) {
      throw shape_error(detail::concat("item() needs one element, not shape ", shape()), where);
    }
    return detail::download_one(handle_, where);
  }

  /// One element. Throws `index_error`.
  template <detail::integer... Ints>
    requires(sizeof...(Ints) == N)
  [[nodiscard]] value_type at(Ints... position) const {
    return slice(position...).item(site());
  }

 private:
  friend detail::access;

  [[nodiscard]] const detail::layout<N>& layout() const noexcept { return handle_.layout; }

  template <int M>
  [[nodiscard]] device_array<T, M> seen_as(const detail::layout<M>& other) const {
    return detail::access::make<T>(handle_.with(other));
  }

  detail::handle<value_type, N> handle_;
};

}  // namespace devarray::inline DEVARRAY_ABI

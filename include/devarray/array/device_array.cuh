#pragma once

#include <devarray/array/located_operand.cuh>
#include <devarray/array/pinned_array.cuh>
#include <devarray/array/transfer.cuh>
#include <devarray/array/views.cuh>
#include <devarray/kernel/view.cuh>

#include <vector>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

// Arrays know expressions only by these names, which expr/ defines.

template <class T, int N, lazy E>
void evaluate(const handle<T, N>& out, E&& source, const call_site& where);

template <class T, lazy E>
auto evaluate_new(E&& source, const call_site& where);

/// The library's way in and out of a `device_array`.
struct access {
  template <class T, int N>
  static const handle<std::remove_const_t<T>, N>& of(const device_array<T, N>& array) {
    return array.handle_;
  }

  template <class T, int N>
  static device_array<T, N> make(handle<std::remove_const_t<T>, N> parts,
                                 const call_site& cut_at = {}) {
    device_array<T, N> array;
    array.handle_ = std::move(parts);
    array.cut_at_ = cut_at;
    return array;
  }
};

}  // namespace detail

/// A strided handle on device memory, which lives until its last handle goes.
///
/// An array is move-only, and `const` reaches its elements. `device_array<const T, N>` is the
/// read-only handle: it is copyable, and any array converts to it.
template <detail::element T, int N>
class device_array : public detail::mixin::views<T, N, detail::access>,
                     public detail::mixin::operators<device_array<T, N>> {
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

  /// Runs an expression into new memory.
  template <detail::lazy E>
    requires(detail::rank_of<E> == N)
  device_array(E&& source, const site& where = site::current())
      : handle_(detail::evaluate_new<value_type>(std::forward<E>(source), where)) {}

  template <std::same_as<device_array&> Named>
    requires writable
  device_array(Named&& /*other*/) {  // NOLINT(bugprone-forwarding-reference-overload)
    static_assert(detail::never<Named>,
                  "an array isn't copied by name: write a.copy() for new elements, a.share() for "
                  "the same ones, or take it by reference");
  }

  // On a name, `=` rebinds the handle, as in Python.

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
    requires(detail::lazy<Source> || detail::number<std::remove_cvref_t<Source>> ||
             (writable && std::same_as<Source, device_array&>))
  device_array& operator=(Source&& source) & {
    if constexpr (!detail::lazy<Source>) {
      static_assert(detail::never<Source>,
                    "= on a name rebinds it: write a(da::ellipsis) = source to set its elements, "
                    "or a = b.copy() or a = b.share()");
    } else {
      static_assert(detail::rank_of<Source> == N,
                    "= on a name keeps its rank: to broadcast into it, write a(da::ellipsis) = e");
      *this = device_array(std::forward<Source>(source), source.where());
    }
    return *this;
  }

  /// On a subscript, `=` is `assign`. It gives the handle back, so that assignments chain.
  template <class Source = value_type>
  device_array operator=(Source&& source) && {  // NOLINT(misc-unconventional-assign-operator)
    assign(std::forward<Source>(source), cut_at_);
    return std::move(*this);
  }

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

  /// Another handle on the same elements, like each member in views.cuh.
  [[nodiscard]] device_array share() { return detail::access::make<T>(handle_); }
  [[nodiscard]] device_array<const T, N> share() const { return *this; }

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
      detail::evaluate(handle_, std::forward<Source>(source), where);
    } else if constexpr (detail::array<Source>) {
      detail::require_implicit<typename std::remove_cvref_t<Source>::value_type, value_type>();
      detail::copy_elements(handle_, detail::access::of(source), where);
    } else {
      static_assert(
          !detail::host_range<Source> || std::same_as<std::remove_cvref_t<Source>, value_type>,
          "assign takes device data: for a host range, call copy_from_host");
      detail::require_implicit<std::remove_cvref_t<Source>, value_type>();
      detail::fill_elements(handle_, detail::checked_scalar<value_type>(source, where), where);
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
    requires(1 + sizeof...(Ints) == N)
  [[nodiscard]] value_type at(detail::located<index_t> first, Ints... rest) const {
    return this->slice(first, rest...).item(first.where);
  }
  [[nodiscard]] value_type at(const site& where = site::current()) const
    requires(N == 0)
  {
    return item(where);
  }

 private:
  friend detail::access;

  [[nodiscard]] const detail::layout<N>& layout() const noexcept { return handle_.layout; }

  detail::handle<value_type, N> handle_;
  site cut_at_;  ///< The line of the subscript that this is, which `=` can't learn by itself.
};

template <detail::lazy E>
device_array(E&&)
    -> device_array<typename std::remove_cvref_t<E>::value_type, std::remove_cvref_t<E>::rank()>;

}  // namespace devarray::inline DEVARRAY_ABI

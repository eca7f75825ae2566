#pragma once

#include <devarray/array/layout.cuh>
#include <devarray/kernel/view.cuh>

#include <iterator>
#include <memory>
#include <new>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

template <class T>
concept element = std::is_trivially_copyable_v<T> && !std::is_array_v<T>;

// Spelled out, because <ranges> is slow to compile.
template <class R>
concept host_range = requires(R& r) {
  std::ranges::begin(r);
  std::ranges::size(r);
};

template <class R>
concept contiguous_host_range = host_range<R> && requires(R& r) { std::ranges::data(r); };

template <host_range R>
using range_value = std::iter_value_t<decltype(std::ranges::begin(std::declval<R&>()))>;

}  // namespace detail

/// A shaped, contiguous range in host memory. It starts uninitialised. Like a `device_array` it is
/// move-only, and `h(i, j)` throws `index_error` out of range; `h[i]` is flat and unchecked.
template <detail::element T, int N = 1>
class host_array {
 public:
  using value_type = T;

  host_array() = default;

  explicit host_array(const devarray::shape<N>& extents,
                      const detail::call_site& where = detail::call_site::current())
      : data_(static_cast<T*>(::operator new(detail::checked_bytes(extents, sizeof(T), where),
                                             std::align_val_t{alignof(T)}))),
        shape_(extents) {}

  template <detail::integer Int>
    requires(N == 1)
  explicit host_array(const Int (&size)[1]) : host_array(devarray::shape<1>(size[0])) {}

  host_array(host_array&& other) noexcept
      : data_(std::move(other.data_)), shape_(std::exchange(other.shape_, {})) {}

  host_array& operator=(host_array&& other) noexcept {
    data_ = std::move(other.data_);
    shape_ = std::exchange(other.shape_, {});
    return *this;
  }

  static constexpr int rank() { return N; }
  [[nodiscard]] const devarray::shape<N>& shape() const noexcept { return shape_; }
  [[nodiscard]] index_t shape(int axis) const { return shape_[detail::checked_axis(axis, N, {})]; }
  [[nodiscard]] index_t size() const noexcept { return data_ ? shape_.size() : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  [[nodiscard]] T* data() noexcept { return data_.get(); }
  [[nodiscard]] const T* data() const noexcept { return data_.get(); }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size(); }
  [[nodiscard]] const T* end() const noexcept { return data() + size(); }

  T& operator[](detail::any_index i) { return data()[i.value]; }
  const T& operator[](detail::any_index i) const { return data()[i.value]; }

  template <detail::integer... Ints>
    requires(sizeof...(Ints) == N)
  T& operator()(Ints... position) {
    return data()[checked_offset(indices<N>(position...))];
  }

  template <detail::integer... Ints>
    requires(sizeof...(Ints) == N)
  const T& operator()(Ints... position) const {
    return data()[checked_offset(indices<N>(position...))];
  }

 private:
  struct deleter {
    void operator()(T* memory) const { ::operator delete(memory, std::align_val_t{alignof(T)}); }
  };

  [[nodiscard]] index_t checked_offset(const indices<N>& position) const {
    if (!data_ || !detail::is_inside(position, shape_)) {
      throw index_error(detail::concat("index ", position, " is outside shape ", shape_));
    }
    return detail::c_offset(position, shape_);
  }

  std::unique_ptr<T, deleter> data_;
  devarray::shape<N> shape_;
};

}  // namespace devarray::inline DEVARRAY_ABI

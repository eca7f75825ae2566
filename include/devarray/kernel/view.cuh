// What kernels take. A view owns nothing, and costs what a pointer does unless the build is
// checked.
#pragma once

#include <devarray/kernel/bounds.cuh>

#include <type_traits>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

/// `To` is `From`, or `From` made const.
template <class From, class To>
concept const_convertible = std::same_as<From, To> || std::same_as<const From, To>;

/// What the two views have in common. `Derived` supplies `offset(position)`.
template <class Derived, class T, int N>
class view_base {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  DEVARRAY_HOST_DEVICE static constexpr int rank() { return N; }
  DEVARRAY_HOST_DEVICE T* data() const { return data_; }
  DEVARRAY_HOST_DEVICE index_t size() const { return shape_.size(); }
  DEVARRAY_HOST_DEVICE const devarray::shape<N>& shape() const { return shape_; }

  DEVARRAY_HOST_DEVICE index_t shape(int axis) const {
    check_bounds<1>(axis < 0 ? axis + N : axis, N);
    return shape_[axis];
  }

  DEVARRAY_HOST_DEVICE T& operator()(const indices<N>& position) const {
    check_bounds(position, shape_);
    return data_[static_cast<const Derived&>(*this).offset(position)];
  }

  template <integer... Ints>
  DEVARRAY_HOST_DEVICE T& operator()(Ints... position) const {
    static_assert(sizeof...(Ints) == N, "a view takes one index for each axis");
    return (*this)(indices<sizeof...(Ints)>(position...));
  }

  template <integer Int>
  DEVARRAY_HOST_DEVICE T& operator[](Int i) const {
    static_assert(N == 1, "v[i] is for rank 1: write v(i, j), v.row(i) or v.flat(i)");
    return (*this)(i);
  }

 private:
  friend Derived;

  view_base() = default;
  DEVARRAY_HOST_DEVICE view_base(T* data, const devarray::shape<N>& extents)
      : data_(data), shape_(extents) {}

  T* data_ = nullptr;
  devarray::shape<N> shape_;
};

}  // namespace detail

/// A pointer and a shape, in C order with no gaps.
template <class T, int N = 1>
class view : public detail::view_base<view<T, N>, T, N> {
  using base = detail::view_base<view, T, N>;
  friend base;

 public:
  view() = default;
  DEVARRAY_HOST_DEVICE view(T* data, const devarray::shape<N>& extents) : base(data, extents) {}

  template <detail::const_convertible<T> U>
  DEVARRAY_HOST_DEVICE view(const view<U, N>& other) : base(other.data(), other.shape()) {}

  /// The `i`th element in C order.
  DEVARRAY_HOST_DEVICE T& flat(index_t i) const {
    detail::check_bounds<1>(i, this->size());
    return this->data()[i];
  }

  /// Drops the first axis.
  DEVARRAY_HOST_DEVICE auto row(index_t i) const
    requires(N > 0)
  {
    detail::check_bounds<1>(i, this->shape(0));
    const auto rest = detail::drop_first<devarray::shape<N - 1>>(this->shape());
    return view<T, N - 1>(this->data() + i * rest.size(), rest);
  }

 private:
  DEVARRAY_HOST_DEVICE index_t offset(const indices<N>& position) const {
    return detail::c_offset(position, this->shape());
  }
};

/// A pointer, a shape and strides. It accepts any array.
template <class T, int N = 1>
class strided_view : public detail::view_base<strided_view<T, N>, T, N> {
  using base = detail::view_base<strided_view, T, N>;
  friend base;

 public:
  strided_view() = default;
  DEVARRAY_HOST_DEVICE strided_view(T* data, const devarray::shape<N>& extents,
                                    const indices<N>& strides)
      : base(data, extents), strides_(strides) {}

  template <detail::const_convertible<T> U>
  DEVARRAY_HOST_DEVICE strided_view(const strided_view<U, N>& other)
      : strided_view(other.data(), other.shape(), other.strides()) {}

  template <detail::const_convertible<T> U>
  DEVARRAY_HOST_DEVICE strided_view(const view<U, N>& other)
      : strided_view(other.data(), other.shape(), detail::c_strides(other.shape())) {}

  DEVARRAY_HOST_DEVICE const indices<N>& strides() const { return strides_; }

  /// The `i`th element in C order, at the cost of a division for each axis after the first.
  DEVARRAY_HOST_DEVICE T& flat(index_t i) const {
    detail::check_bounds<1>(i, this->size());
    return this->data()[offset(detail::unravel(i, this->shape()))];
  }

  /// Drops the first axis.
  DEVARRAY_HOST_DEVICE auto row(index_t i) const
    requires(N > 0)
  {
    detail::check_bounds<1>(i, this->shape(0));
    return strided_view<T, N - 1>(this->data() + i * strides_[0],
                                  detail::drop_first<devarray::shape<N - 1>>(this->shape()),
                                  detail::drop_first<indices<N - 1>>(strides_));
  }

 private:
  DEVARRAY_HOST_DEVICE index_t offset(const indices<N>& position) const {
    return detail::strided_offset(position, strides_);
  }

  indices<N> strides_;
};

}  // namespace devarray::inline DEVARRAY_ABI

// Functions that make arrays, on the current device. A shape is a size, a `shape<N>` or
// `{rows, cols}`. They throw `shape_error` or `out_of_memory`.
#pragma once

#include <devarray/array/device_array.cuh>

#include <initializer_list>

namespace devarray::inline DEVARRAY_ABI {

namespace detail {

/// The rank is deduced, not computed. nvcc 13.0 repeats a type's first spelling in the user's later
/// templates, and drops the namespace of a variable template in it.
template <class T, int N>
device_array<T, N> allocate_array(const shape<N>& extents, const call_site& where) {
  return device_array<T, N>(extents, where);
}

/// The first parameter of the overloads that catch a call with no element type.
struct needs_element_type {
  template <class... Arguments>
    requires((real_number<Arguments> || shape_like<Arguments>) && ...)
  needs_element_type(Arguments... /*arguments*/) {
    static_assert(never<Arguments...>, "name the element type, as in da::zeros<double>({3, 4})");
  }
};

}  // namespace detail

device_array<double> empty(detail::needs_element_type);
device_array<double> zeros(detail::needs_element_type);
device_array<double> ones(detail::needs_element_type);
device_array<double, 2> eye(detail::needs_element_type, ...);
device_array<double> arange(detail::needs_element_type, ...);
device_array<double> linspace(detail::needs_element_type, ...);

/// Copies a host range to a new array of the given shape, and waits.
template <detail::host_range R, detail::shape_like S>
[[nodiscard]] auto to_device(R&& range, const S& extents,
                             const detail::call_site& where = detail::call_site::current()) {
  return detail::access::make<detail::range_value<R>>(
      detail::upload_new(range, detail::to_shape(extents), where));
}

template <detail::host_range R, int N>
[[nodiscard]] auto to_device(R&& range, const detail::braced_shape<N>& extents,
                             const detail::call_site& where = detail::call_site::current()) {
  return to_device(range, detail::to_shape(extents), where);
}

/// A `host_array` keeps its shape, and any other range has rank 1.
template <detail::host_range R>
[[nodiscard]] auto to_device(R&& range,
                             const detail::call_site& where = detail::call_site::current()) {
  if constexpr (requires { detail::to_shape(range.shape()); }) {
    return to_device(range, range.shape(), where);
  } else {
    return to_device(range, std::ranges::size(range), where);
  }
}

template <detail::element T, int N>
[[nodiscard]] auto to_device(std::initializer_list<T> values,
                             const detail::braced_shape<N>& extents,
                             const detail::call_site& where = detail::call_site::current()) {
  return to_device(values, detail::to_shape(extents), where);
}

template <detail::element T>
[[nodiscard]] device_array<T> to_device(
    std::initializer_list<T> values,
    const detail::call_site& where = detail::call_site::current()) {
  return to_device(values, values.size(), where);
}

/// Uninitialised.
template <detail::element T, detail::shape_like S>
[[nodiscard]] auto empty(const S& extents,
                         const detail::call_site& where = detail::call_site::current()) {
  return detail::allocate_array<T>(detail::to_shape(extents), where);
}

template <detail::element T, int N>
[[nodiscard]] auto empty(const detail::braced_shape<N>& extents,
                         const detail::call_site& where = detail::call_site::current()) {
  return empty<T>(detail::to_shape(extents), where);
}

/// The element type is that of `value`, unless `T` is given.
template <class T = void, detail::shape_like S, detail::element Value>
[[nodiscard]] auto full(const S& extents, const Value& value,
                        const detail::call_site& where = detail::call_site::current()) {
  auto array = [&] {
    if constexpr (std::is_void_v<T>) {
      return empty<Value>(extents, where);
    } else {
      return empty<T>(extents, where);
    }
  }();
  array.assign(value, where);
  return array;
}

template <class T = void, int N, detail::element Value>
[[nodiscard]] auto full(const detail::braced_shape<N>& extents, const Value& value,
                        const detail::call_site& where = detail::call_site::current()) {
  return full<T>(detail::to_shape(extents), value, where);
}

template <detail::element T, detail::shape_like S>
[[nodiscard]] auto zeros(const S& extents,
                         const detail::call_site& where = detail::call_site::current()) {
  return full(extents, T(), where);
}

template <detail::element T, int N>
[[nodiscard]] auto zeros(const detail::braced_shape<N>& extents,
                         const detail::call_site& where = detail::call_site::current()) {
  return full(extents, T(), where);
}

template <detail::number T, detail::shape_like S>
[[nodiscard]] auto ones(const S& extents,
                        const detail::call_site& where = detail::call_site::current()) {
  return full<T>(extents, 1, where);
}

template <detail::number T, int N>
[[nodiscard]] auto ones(const detail::braced_shape<N>& extents,
                        const detail::call_site& where = detail::call_site::current()) {
  return full<T>(extents, 1, where);
}

template <class T, int N>
[[nodiscard]] auto empty_like(const device_array<T, N>& model,
                              const detail::call_site& where = detail::call_site::current()) {
  return empty<std::remove_const_t<T>>(model.shape(), where);
}

template <class T, int N>
[[nodiscard]] auto zeros_like(const device_array<T, N>& model,
                              const detail::call_site& where = detail::call_site::current()) {
  return zeros<std::remove_const_t<T>>(model.shape(), where);
}

template <class T, int N>
[[nodiscard]] auto ones_like(const device_array<T, N>& model,
                             const detail::call_site& where = detail::call_site::current()) {
  return ones<std::remove_const_t<T>>(model.shape(), where);
}

/// The element type is the model's, whatever that of `value`.
template <class T, int N, detail::element Value>
[[nodiscard]] auto full_like(const device_array<T, N>& model, const Value& value,
                             const detail::call_site& where = detail::call_site::current()) {
  return full<std::remove_const_t<T>>(model.shape(), value, where);
}

/// Ones on the `k`th diagonal, which is above the main one if `k` is positive, and zeros elsewhere.
template <detail::number T>
[[nodiscard]] device_array<T, 2> eye(
    detail::any_index rows, detail::any_index cols, detail::any_index k,
    const detail::call_site& where = detail::call_site::current()) {
  auto matrix = zeros<T>({rows, cols}, where);
  const auto& whole = detail::access::of(matrix);
  detail::fill_elements(whole.with(detail::diagonal_of(whole.layout, k.value)),
                        detail::convert<T>(1), where);
  return matrix;
}

template <detail::number T>
[[nodiscard]] device_array<T, 2> eye(
    detail::any_index rows, detail::any_index cols,
    const detail::call_site& where = detail::call_site::current()) {
  return eye<T>(rows, cols, 0, where);
}

template <detail::number T>
[[nodiscard]] device_array<T, 2> eye(
    detail::any_index n, const detail::call_site& where = detail::call_site::current()) {
  return eye<T>(n, n, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

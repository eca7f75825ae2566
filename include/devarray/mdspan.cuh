// Between our arrays and mdspans, with no copy. A kernel's mdspan parameter needs none of this:
// `launch` converts an array to it.
#pragma once

#include <devarray/devarray.cuh>

#include <cuda/std/mdspan>

namespace devarray::inline DEVARRAY_ABI {

/// The array as a `cuda::std::mdspan` of `index_t`, which doesn't keep it alive. Like `data()`, it
/// counts as an access on the current stream. Throws `shape_error` if `Layout` can't describe the
/// strides, and none describes a reversed or broadcast axis.
template <class Layout = cuda::std::layout_stride, detail::array A>
[[nodiscard]] auto to_mdspan(A&& a, const detail::call_site& where = detail::call_site::current()) {
  using extents = cuda::std::dextents<index_t, std::remove_cvref_t<A>::rank()>;
  using result = cuda::std::mdspan<detail::element_of<A>, extents, Layout>;
  const auto& source = detail::access::of(a);
  source.require_elements(where);
  return detail::array_parameter<result>::template make<shape_error>(a.data(), source.layout,
                                                                     where);
}

/// An array over the device memory that a strided mdspan points to, as `wrap` gives for a pointer.
template <detail::mdspan_like Mdspan,
          std::invocable<typename Mdspan::element_type*> Deleter = detail::no_deleter>
  requires(std::is_pointer_v<typename Mdspan::data_handle_type> && Mdspan::is_always_strided())
[[nodiscard]] auto wrap(const Mdspan& elements, Deleter deleter = {},
                        const detail::call_site& where = detail::call_site::current()) {
  constexpr int rank = Mdspan::rank();
  shape<rank> extents;
  indices<rank> strides;
  if constexpr (rank > 0) {
    for (int axis = 0; axis < rank; ++axis) {
      extents[axis] = static_cast<index_t>(elements.extent(std::size_t(axis)));
      strides[axis] = static_cast<index_t>(elements.stride(std::size_t(axis)));
    }
  }
  return detail::adopt(elements.data_handle(), extents, strides, std::move(deleter), where);
}

}  // namespace devarray::inline DEVARRAY_ABI

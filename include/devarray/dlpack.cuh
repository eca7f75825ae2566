// Arrays to and from PyTorch, CuPy, JAX and other speakers of DLPack, with no copy. Either side may
// drop its handle first. In the simulator the tensors are the host's, such as NumPy's.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/dlpack/exchange.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// A tensor that shares the array's memory and keeps it alive, for the consumer to use on the
/// current stream. The consumer calls its deleter, which waits for the device unless that stream is
/// the default one. A const or broadcast array's tensor is flagged read-only.
/// `to_dlpack<DLManagedTensor>` is for consumers older than DLPack 1.0. Throws in `capture`, and
/// waits in the simulator.
template <detail::dlpack::managed_tensor Managed = DLManagedTensorVersioned, detail::array A>
  requires detail::dlpack::element<typename std::remove_cvref_t<A>::value_type>
[[nodiscard]] Managed* to_dlpack(A&& a,
                                 const detail::call_site& where = detail::call_site::current()) {
  constexpr bool read_only = std::is_const_v<detail::element_of<A>>;
  static_assert(!read_only || std::same_as<Managed, DLManagedTensorVersioned>,
                "a DLManagedTensor can't be read-only: pass a writable array, or a copy()");
  return detail::dlpack::lend<Managed>(detail::access::of(a), read_only, {}, where);
}

/// An array over a tensor that its producer has made ready on the current stream. When the array's
/// last handle goes, it waits for the queued work and calls the tensor's deleter. Throws for
/// another element type or rank, for host memory, and for a read-only tensor unless `T` is const;
/// the tensor then stays the caller's.
template <class T, int N = 1, detail::dlpack::managed_tensor Managed>
  requires detail::dlpack::element<std::remove_const_t<T>>
[[nodiscard]] device_array<T, N> from_dlpack(
    Managed* tensor, const detail::call_site& where = detail::call_site::current()) {
  return detail::dlpack::borrow<T, N>(tensor, {}, where);
}

}  // namespace devarray::inline DEVARRAY_ABI

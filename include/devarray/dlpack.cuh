// Arrays to and from PyTorch, CuPy, JAX and other speakers of DLPack, with no copy. Either side may
// drop its handle first. In the simulator the tensors are the host's, such as NumPy's.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/dlpack/checks.cuh>
#include <devarray/dlpack/loan.cuh>

namespace devarray::inline DEVARRAY_ABI {

/// A tensor that shares the array's memory and keeps it alive, for the consumer to use on the
/// current stream. The consumer calls its deleter, which waits for the device unless that stream is
/// the default one. A const or broadcast array's tensor is flagged read-only.
/// `to_dlpack<DLManagedTensor>` is for consumers older than DLPack 1.0. Throws in a capture, and
/// waits in the simulator.
template <detail::dlpack::managed_tensor Managed = DLManagedTensorVersioned, detail::array A>
  requires detail::dlpack::element<typename std::remove_cvref_t<A>::value_type>
[[nodiscard]] Managed* to_dlpack(A&& a,
                                 const detail::call_site& where = detail::call_site::current()) {
  constexpr bool read_only = std::is_const_v<detail::element_of<A>>;
  static_assert(!read_only || std::same_as<Managed, DLManagedTensorVersioned>,
                "a DLManagedTensor can't be read-only: pass a writable array, or a copy()");
  detail::refuse_in_capture("a hand-over to another library", where);
  const auto& source = detail::access::of(a);
  source.require_elements(where);
  const device_scope scope(source.owner ? a.device() : detail::current_device_id(where), where);

  auto made = std::make_unique<detail::dlpack::exported<Managed, std::remove_cvref_t<A>::rank()>>(
      source, read_only ? detail::access_mode::read : detail::access_mode::write, where);
  if (is_simulated) detail::wait_for_stream(current_stream(), where);  // The host has no stream.
  return made.release()->get();
}

/// An array over a tensor that its producer has made ready on the current stream. When the array's
/// last handle goes, it waits for the queued work and calls the tensor's deleter. Throws for
/// another element type or rank, for host memory, and for a read-only tensor unless `T` is const;
/// the tensor then stays the caller's.
template <class T, int N = 1, detail::dlpack::managed_tensor Managed>
  requires detail::dlpack::element<std::remove_const_t<T>>
[[nodiscard]] device_array<T, N> from_dlpack(
    Managed* tensor, const detail::call_site& where = detail::call_site::current()) {
  namespace dlpack = detail::dlpack;
  using value_type = std::remove_const_t<T>;
  const auto given = dlpack::checked_record(tensor, !std::is_const_v<T>, where);
  const device_scope scope(dlpack::checked_device(given.contents, where), where);
  const auto elements = dlpack::checked_layout<value_type, N>(given.contents, where);
  value_type* const first = elements.extents.size() == 0
                                ? nullptr
                                : dlpack::checked_address<value_type>(given.contents, where);

  auto array = detail::access::make<T, N>({detail::make_storage<dlpack::borrowed<Managed>>(
                                               detail::current_context(where), first, tensor),
                                           elements});
  // The producer's work is a write, which other streams must wait for.
  detail::access::of(array).lend(detail::access_mode::write);
  return array;
}

}  // namespace devarray::inline DEVARRAY_ABI

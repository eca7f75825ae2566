// Arrays as tensors, and tensors as arrays.
#pragma once

#include <devarray/array/device_array.cuh>
#include <devarray/dlpack/checks.cuh>
#include <devarray/dlpack/loan.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::dlpack {

template <managed_tensor Managed, element T, int N>
Managed* lend(const handle<T, N>& source, bool read_only, lasting_stream consumer,
              const call_site& where) {
  if (this_thread().capture != nullptr) throw_uncapturable("a hand-over to another library", where);
  source.require_elements(where);
  const device_scope scope(source.owner ? source.owner->context().id : current_device_id(where),
                           where);
  // The host has no stream.
  const bool is_for_host = is_simulated && consumer.handle == nullptr && !in_foreign_capture();
  auto made = std::make_unique<exported<Managed, N>>(
      source, read_only ? access_mode::read : access_mode::write, std::move(consumer), where);
  if (is_for_host) wait_for_stream(current_stream(), where);
  return made.release()->get();
}

template <class T, int N, managed_tensor Managed>
device_array<T, N> borrow(Managed* tensor, lasting_stream producer, const call_site& where) {
  using value_type = std::remove_const_t<T>;
  const auto given = checked_record(tensor, !std::is_const_v<T>, where);
  const device_scope scope(checked_device(given.contents, where), where);
  const auto elements = checked_layout<value_type, N>(given.contents, where);
  value_type* const first =
      elements.extents.size() == 0 ? nullptr : checked_address<value_type>(given.contents, where);

  auto array = access::make<T, N>(
      {make_storage<borrowed<Managed>>(current_context(where), first, tensor, std::move(producer)),
       elements});
  // The producer's work is a write, which other streams must wait for.
  access::of(array).lend(access_mode::write);
  return array;
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::dlpack

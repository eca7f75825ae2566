// Whether a foreign tensor can be seen as an array.
#pragma once

#include <devarray/core/layout.cuh>
#include <devarray/dlpack/records.cuh>
#include <devarray/runtime/device/device.cuh>

namespace devarray::inline DEVARRAY_ABI::detail::dlpack {

template <managed_tensor Managed>
record<Managed> checked_record(const Managed* foreign, bool to_write, const call_site& where) {
  if (foreign == nullptr) throw error("the DLPack tensor is null", where);
  if constexpr (std::same_as<Managed, DLManagedTensorVersioned>) {
    // First, since another major version may have a shorter record.
    if (const auto abi = read<version>(foreign); abi.major != version().major) {
      throw error(concat("the tensor is DLPack ", abi.major, ".", abi.minor, ", not 1.x"), where);
    }
    if (to_write && (read<record<Managed>>(foreign).flags & read_only_flag) != 0) {
      throw error("the tensor is read-only: take it as from_dlpack<const T, N>", where);
    }
  }
  return read<record<Managed>>(foreign);
}

/// The simulator's device is the host, so it takes host tensors, and none from a real GPU.
inline int checked_device(const tensor& given, const call_site& where) {
  const bool on_host = given.place == device_kind::cpu || given.place == device_kind::pinned;
  if (given.place == device_kind::managed || (is_simulated && on_host)) {
    return current_device_id(where);
  }
  if (!is_simulated && given.place == device_kind::cuda) return given.device;
  if (on_host) throw error("the tensor is in host memory: move it to the GPU first", where);
  throw error(
      concat("the tensor is on DLPack's device type ", static_cast<int>(given.place),
             is_simulated ? ", but the simulator reads host memory" : ", not a CUDA device"),
      where);
}

template <element T, int N>
layout<N> checked_layout(const tensor& given, const call_site& where) {
  if (given.type != type_of<T>) {
    throw error(concat("the tensor holds ", given.type, ", not ", type_of<T>), where);
  }
  if (given.rank != N) {
    throw shape_error(concat("the tensor's shape ", tuple_text(given.extents, given.rank),
                             " has rank ", given.rank, ", not ", N),
                      where);
  }
  shape<N> extents;
  for (int axis = 0; axis < N; ++axis) extents[axis] = given.extents[axis];
  checked_bytes(extents, sizeof(T), where);

  auto elements = layout<N>::contiguous(extents);
  for (int axis = 0; axis < N && given.strides != nullptr; ++axis) {
    // Through bytes: CuPy divides a negative stride as an unsigned number, giving 2^62 - 1 for -1.
    const auto bytes = static_cast<index_t>(std::uint64_t(given.strides[axis]) * sizeof(T));
    elements.strides[axis] = bytes / index_t{sizeof(T)};
  }
  return elements;
}

/// The first element of a tensor that has any.
template <element T>
T* checked_address(const tensor& given, const call_site& where) {
  if (given.data == nullptr) throw error("the tensor has elements, but no memory", where);
  std::byte* const first = static_cast<std::byte*>(given.data) + given.byte_offset;
  if (reinterpret_cast<std::uintptr_t>(first) % alignof(T) != 0) {
    throw error(concat("the tensor isn't aligned to the ", alignof(T), " bytes that ", given.type,
                       " needs: copy it first"),
                where);
  }
  return reinterpret_cast<T*>(first);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::dlpack

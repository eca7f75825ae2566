// Python's side of DLPack: capsules, and the methods that give them.
#pragma once

#include <devarray/nanobind/call.cuh>

#pragma GCC visibility push(hidden)

namespace devarray::inline DEVARRAY_ABI::detail::python {

/// A consumer renames a capsule when it takes the tensor.
template <dlpack::managed_tensor Managed>
struct capsule {
  static constexpr bool is_versioned = std::same_as<Managed, DLManagedTensorVersioned>;
  static constexpr const char* fresh = is_versioned ? "dltensor_versioned" : "dltensor";
  static constexpr const char* used = is_versioned ? "used_dltensor_versioned" : "used_dltensor";

  /// Null if it holds another kind, or has been used.
  static Managed* peek(PyObject* given) {
    if (PyCapsule_IsValid(given, fresh) == 0) return nullptr;
    return static_cast<Managed*>(PyCapsule_GetPointer(given, fresh));
  }

  template <class T, int N>
  static device_array<T, N> take(nb::handle given, dlpack::lasting_stream producer) {
    auto array = dlpack::borrow<T, N>(peek(given.ptr()), std::move(producer), {});
    PyCapsule_SetName(given.ptr(), used);
    return array;
  }

  static nb::object make(Managed* tensor) {
    return nb::steal(PyCapsule_New(tensor, fresh, [](PyObject* self) {
      if (Managed* unused = peek(self))
        dlpack::read<dlpack::record<Managed>>(unused).deleter(unused);
    }));
  }
};

template <class T, int N>
device_array<T, N> to_array(nb::handle tensor, const call& within) {
  const place found = place::of(tensor);
  if (found.has_streams() && found.device != current_device_id()) {
    throw error(concat("the tensor is on device ", found.device,
                       ", but the call's first is on device ", current_device_id()));
  }
  const nb::object stream =
      found.has_streams() ? nb::cast(number_of(current_stream())) : nb::none();
  const nb::object given = [&] {
    const nb::object method = tensor.attr("__dlpack__");
    try {
      return method(nb::arg("stream") = stream, nb::arg("max_version") = nb::make_tuple(1, 0));
    } catch (const nb::python_error& refusal) {
      if (!refusal.matches(PyExc_TypeError)) throw;
      return method(nb::arg("stream") = stream);  // The library is older than DLPack 1.0.
    }
  }();

  const bool shares_stream = found.has_streams() && library_of(tensor).is(within.library);
  const auto producer = shares_stream ? within.stream : dlpack::lasting_stream();
  if (capsule<DLManagedTensorVersioned>::peek(given.ptr()) != nullptr)
    return capsule<DLManagedTensorVersioned>::take<T, N>(given, producer);
  return capsule<DLManagedTensor>::take<T, N>(given, producer);
}

/// Answers `__dlpack__(**options)`.
template <dlpack::element T, int N>
nb::object to_capsule(const handle<T, N>& array, bool read_only,
                      const dlpack::lasting_stream& known, nb::handle where,
                      const nb::kwargs& options) {
  const auto option = [&](const char* name) { return options.attr("get")(name); };
  const nb::object device = option("dl_device");
  if (nb::bool_(option("copy")) || !(device.is_none() || device.equal(where)))
    throw nb::buffer_error("a devarray result is lent where it is, with no copy");

  const nb::object number = option("stream");
  const bool is_named = !number.is_none() && !number.equal(nb::int_(-1));
  cudaStream_t stream = is_named ? stream_from(number) : cudaStreamLegacy;
  const device_scope on_device(array.owner->context().id, {});
  const stream_scope on_stream(stream == current_stream() ? stream_ref() : stream, {});
  const auto consumer = stream == known.handle ? known : dlpack::lasting_stream();

  if (const nb::object version = option("max_version");
      !version.is_none() && nb::cast<int>(version[0]) >= 1) {
    return capsule<DLManagedTensorVersioned>::make(
        dlpack::lend<DLManagedTensorVersioned>(array, read_only, consumer, {}));
  }
  if (read_only)
    throw nb::buffer_error(
        "a library older than DLPack 1.0 can't take a const array: return a copy()");
  return capsule<DLManagedTensor>::make(dlpack::lend<DLManagedTensor>(array, false, consumer, {}));
}

/// A tensor of the caller's library, or else an object that any `from_dlpack` takes.
template <dlpack::element T, int N>
nb::object to_tensor(const handle<T, N>& array, bool read_only, const call* within) {
  if (!array.owner)
    throw error("the result holds nothing: it is default-constructed or moved from");
  const auto kind = is_simulated ? dlpack::device_kind::cpu : dlpack::device_kind::cuda;
  const nb::object where =
      nb::make_tuple(static_cast<int>(kind), is_simulated ? 0 : array.owner->context().id);
  const auto known = within != nullptr ? within->stream : dlpack::lasting_stream();

  nb::object result = nb::module_::import_("types").attr("SimpleNamespace")(
      nb::arg("__dlpack_device__") = nb::cpp_function([where] { return nb::object(where); }),
      nb::arg("__dlpack__") = nb::cpp_function([=](const nb::kwargs& options) {
        return to_capsule(array, read_only, known, where, options);
      }));
  if (within == nullptr || within->library.is_none()) return result;
  return within->library.attr("from_dlpack")(result);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail::python

#pragma GCC visibility pop

// One call from Python. Its first tensor chooses the device, the stream and the library of the
// results.
#pragma once

#include <devarray/dlpack/exchange.cuh>

#include <nanobind/nanobind.h>

#include <optional>
#include <string_view>

#pragma GCC visibility push(hidden)  // As nanobind's own types are.

namespace devarray::inline DEVARRAY_ABI::detail::python {

namespace nb = nanobind;

/// A tensor's `__dlpack_device__()`.
struct place {
  static place of(nb::handle tensor) {
    const nb::object pair = tensor.attr("__dlpack_device__")();
    return {static_cast<dlpack::device_kind>(nb::cast<int>(pair[0])), nb::cast<int>(pair[1])};
  }

  [[nodiscard]] bool has_streams() const {
    return kind == dlpack::device_kind::cuda || kind == dlpack::device_kind::managed;
  }

  dlpack::device_kind kind;
  int device;
};

/// The module whose `from_dlpack` makes tensors like this one, or None.
inline nb::object library_of(nb::handle tensor) {
  for (const nb::handle kind : tensor.type().attr("__mro__")) {
    const nb::str name(kind.attr("__module__").attr("partition")(".")[0]);
    for (const std::string_view known : {"torch", "cupy", "numpy"}) {
      if (known == name.c_str()) return nb::module_::import_(name);
    }
  }
  constexpr const char* standard = "__array_namespace__";
  return nb::hasattr(tensor, standard) ? tensor.attr(standard)() : nb::none();
}

/// DLPack's number for a stream. It has none for 0.
inline std::uintptr_t number_of(cudaStream_t stream) {
  return reinterpret_cast<std::uintptr_t>(stream != nullptr ? stream : cudaStreamLegacy);
}

inline cudaStream_t stream_from(nb::handle number) {
  auto* const stream = static_cast<cudaStream_t>(PyLong_AsVoidPtr(number.ptr()));
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return stream != nullptr ? stream : cudaStreamLegacy;
}

/// The current stream of PyTorch or CuPy. Other libraries tell of none.
inline dlpack::lasting_stream stream_of(nb::handle library, int device) {
  const nb::str name(nb::getattr(library, "__name__", nb::none()));
  const bool is_torch = name.c_str() == std::string_view("torch");
  if (!is_torch && name.c_str() != std::string_view("cupy")) return {};
  nb::object stream =
      library.attr("cuda").attr(is_torch ? "current_stream" : "get_current_stream")(device);
  const auto let_go = [](PyObject* held) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire lock;
    Py_DECREF(held);
  };
  return {stream_from(stream.attr(is_torch ? "cuda_stream" : "ptr")),
          std::shared_ptr<PyObject>(stream.release().ptr(), let_go)};
}

class call {
  using cleanup_list = nb::detail::cleanup_list;

 public:
  /// The call that `cleanup` belongs to, if it has met a tensor.
  static call* find(const cleanup_list* cleanup) noexcept {
    return innermost != nullptr && innermost->cleanup_ == cleanup ? innermost : nullptr;
  }

  /// It ends when nanobind releases `cleanup`, after the results are converted.
  static call& begin(cleanup_list& cleanup, nb::handle first) {
    auto made = std::make_unique<call>(&cleanup, first);
    const auto end = [](void* own) noexcept { delete static_cast<call*>(own); };
    cleanup.append(nb::capsule(made.get(), end).release().ptr());
    return *made.release();
  }

  call(const cleanup_list* cleanup, nb::handle first)
      : library(library_of(first)), cleanup_(cleanup), outer_(innermost) {
    if (const place found = place::of(first); found.has_streams()) {
      device_.emplace(found.device, call_site{});
      stream = stream_of(library, found.device);
      scope_.emplace(stream.handle != nullptr ? stream.handle : cudaStreamLegacy, call_site{});
      // That handle would mean another stream on the thread that drops a tensor.
      if (stream.handle == cudaStreamPerThread) stream = {};
    }
    innermost = this;
  }

  call(const call&) = delete;
  call& operator=(const call&) = delete;
  ~call() { innermost = outer_; }

  nb::object library;
  dlpack::lasting_stream stream;

  /// nanobind has tried an argument with no conversions, as it first does among overloads.
  bool has_overloads = false;

 private:
  static inline thread_local call* innermost = nullptr;

  const cleanup_list* cleanup_;
  call* outer_;
  std::optional<device_scope> device_;
  std::optional<stream_scope> scope_;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail::python

#pragma GCC visibility pop

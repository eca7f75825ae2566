// The functions that calls.py calls.
#include <devarray/nanobind.cuh>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "../../examples/python/torch_allocator.cuh"

namespace da = devarray;
namespace nb = nanobind;
using floats = da::device_array<float>;
using const_floats = da::device_array<const float>;

namespace {

#include "docs/python_1.inc"

std::uintptr_t number_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// For the simulator, where no library has streams of its own.
void bind_streams(nb::module_& m) {
  m.def("make_stream", [] {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return number_of(stream);
  });
  m.def("finish", [](nb::handle stream) {
    return cudaStreamSynchronize(da::detail::python::stream_from(stream)) == cudaSuccess;
  });
  m.def("replay", [](nb::handle number, const nb::callable& record, int times) {
    cudaStream_t stream = da::detail::python::stream_from(number);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    da::detail::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "capturing");
    record();
    da::detail::check(cudaStreamEndCapture(stream, &graph), "capturing");
    da::detail::check(cudaGraphInstantiate(&ready, graph, 0), "building");
    for (int i = 0; i < times; ++i) da::detail::check(cudaGraphLaunch(ready, stream), "replaying");
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(graph);
  });
}

}  // namespace

NB_MODULE(bindings, m) {
  m.def("hypotenuse", hypotenuse);
  m.def("same", [](da::device_array<float, 2> a) { return a; });
  m.def("same_const", [](const_floats a) { return a; });
  m.def(
      "add", [](floats& a, float value) { a += value; }, nb::call_guard<nb::gil_scoped_release>());
  m.def("halves", [](floats a) { return std::tuple(a({da::_, 2}), a({2, da::_})); });
  m.def("count", [](int n) { return da::arange<float>(n); });
  m.def("nothing", [] { return floats(); });
  m.def(
      "size_or_none", [](const std::optional<floats>& a) { return a ? a->size() : -1; },
      nb::arg("a").none());
  m.def("bits", [](const floats&, double) { return 32; });
  m.def("bits", [](const da::device_array<double>&, double) { return 64; });
  m.def("stream_of", [](const const_floats&) { return number_of(da::current_stream()); });
  m.def("first", [](const const_floats& a) { return a.to_vector().at(0); });
  m.def("in_torch", [](const const_floats& a, const const_floats& b) {
    const da::allocator_scope scope{torch_allocator()};
    return hypotenuse(a, b);
  });
  m.def("pool_used", [] { return da::synchronize(), da::memory_info().pool_used; });
  bind_streams(m);
}

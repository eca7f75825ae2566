// A Python extension: a DLPack capsule in, a kernel on the caller's stream, and a capsule out.
// blur.py is its Python half.
#include <Python.h>

#include <devarray/dlpack.cuh>

namespace da = devarray;

namespace {

/// The mean of each pixel and its neighbours inside the image.
__global__ void box_blur(da::strided_view<const float, 2> image, da::view<float, 2> out) {
  for (auto [i, j] : da::grid_stride(out.shape())) {
    float sum = 0;
    float count = 0;
    for (da::index_t y = i - 1; y <= i + 1; ++y) {
      for (da::index_t x = j - 1; x <= j + 1; ++x) {
        if (y < 0 || y >= image.shape(0) || x < 0 || x >= image.shape(1)) continue;
        sum += image(y, x);
        count += 1;
      }
    }
    out(i, j) = sum / count;
  }
}

/// A capsule is renamed once a consumer owns its tensor.
struct capsule_names {
  const char* fresh;
  const char* used;
};

template <class Managed>
constexpr capsule_names names{"dltensor_versioned", "used_dltensor_versioned"};
template <>
constexpr capsule_names names<DLManagedTensor>{"dltensor", "used_dltensor"};

template <class Managed>
da::device_array<const float, 2> take(PyObject* capsule) {
  auto* const tensor = static_cast<Managed*>(PyCapsule_GetPointer(capsule, names<Managed>.fresh));
  auto array = da::from_dlpack<const float, 2>(tensor);
  PyCapsule_SetName(capsule, names<Managed>.used);
  return array;
}

template <class Managed>
void free_if_unused(PyObject* capsule) {
  try {
    if (PyCapsule_IsValid(capsule, names<Managed>.fresh) != 0) take<Managed>(capsule);
  } catch (const da::error&) {  // NOLINT(bugprone-empty-catch): CUDA is gone, and the memory too.
  }
}

/// Answers in the version of DLPack that the caller spoke.
template <class Managed>
PyObject* blur_capsule(PyObject* capsule) {
  const auto image = take<Managed>(capsule);
  da::device_array<float, 2> out(image.shape());
  da::launch(box_blur, da::saturate(), image, out);
  return PyCapsule_New(da::to_dlpack<Managed>(out), names<Managed>.fresh, free_if_unused<Managed>);
}

PyObject* blur(PyObject* /*module*/, PyObject* arguments) {
  PyObject* capsule = nullptr;
  int device = 0;
  PyObject* stream = nullptr;
  if (PyArg_ParseTuple(arguments, "OiO!", &capsule, &device, &PyLong_Type, &stream) == 0) {
    return nullptr;
  }
  try {
    const da::device_scope on_device(device);
    const da::stream_scope on_stream(static_cast<cudaStream_t>(PyLong_AsVoidPtr(stream)));
    if (PyCapsule_IsValid(capsule, names<DLManagedTensorVersioned>.fresh) != 0) {
      return blur_capsule<DLManagedTensorVersioned>(capsule);
    }
    if (PyCapsule_IsValid(capsule, names<DLManagedTensor>.fresh) != 0) {
      return blur_capsule<DLManagedTensor>(capsule);
    }
    PyErr_SetString(PyExc_TypeError, "blur needs a DLPack capsule that hasn't been used");
  } catch (const std::exception& problem) {
    PyErr_SetString(PyExc_RuntimeError, problem.what());
  }
  return nullptr;
}

}  // namespace

PyMODINIT_FUNC PyInit__blur() {
  static PyMethodDef methods[] = {{"blur", blur, METH_VARARGS, "blur(capsule, device, stream)"},
                                  {}};
  static PyModuleDef module = {
      PyModuleDef_HEAD_INIT, "_blur", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};
  return PyModule_Create(&module);
}

// PyTorch's caching allocator, for `da::allocator_scope`. It goes through Python, so a module that
// uses it needn't link libtorch.
#pragma once

#include <devarray/nanobind.cuh>

struct torch_allocator {
  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t /*alignment*/) const {
    const nanobind::gil_scoped_acquire lock;
    // PyTorch knows the default stream as 0.
    const auto number =
        reinterpret_cast<std::uintptr_t>(stream == cudaStreamLegacy ? nullptr : stream);
    return PyLong_AsVoidPtr(cuda().attr("caching_allocator_alloc")(bytes, device, number).ptr());
  }

  void deallocate(cudaStream_t /*stream*/, void* memory, std::size_t /*bytes*/,
                  std::size_t /*alignment*/) const {
    if (!nanobind::is_alive()) return;
    const nanobind::gil_scoped_acquire lock;
    cuda().attr("caching_allocator_delete")(reinterpret_cast<std::uintptr_t>(memory));
  }

  static nanobind::object cuda() { return nanobind::module_::import_("torch").attr("cuda"); }

  int device = devarray::current_device().id;
};

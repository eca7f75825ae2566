// A fault that kills the CUDA context gives one exception, and no destructor throws.
#include <devarray/devarray.cuh>

namespace da = devarray;

__global__ void wild_write(int* base, da::index_t offset) { base[offset] = 1; }

int main() {
  try {
    const da::stream side;
    const da::pinned_array<int> host(10);
    const da::device_array<int> plain(10, da::memory::plain);
    auto a = da::zeros<int>(10);
    a.copy_from_host_async(host);
    const auto b = da::eval(a + 1);
    da::launch(wild_write, {.stream = side}, a, da::index_t{1} << 44);
    side.synchronize();
  } catch (const da::cuda_error& error) {
    return error.code() == cudaErrorIllegalAddress ? 0 : 2;
  }
  return 1;
}

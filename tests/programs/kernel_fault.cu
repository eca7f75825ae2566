// A fault that kills the CUDA context gives one exception, and no destructor throws.
#include <devarray/devarray.cuh>

namespace da = devarray;

__global__ void wild_write(int* base, da::index_t offset) { base[offset] = 1; }

int main() {
  try {
    auto a = da::zeros<int>(10);
    const auto b = da::eval(a + 1);
    da::launch(wild_write, {1, 1}, a, da::index_t{1} << 44);
    static_cast<void>(b.to_vector());
  } catch (const da::cuda_error& error) {
    return error.code() == cudaErrorIllegalAddress ? 0 : 2;
  }
  return 1;
}

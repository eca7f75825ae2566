// Under ThreadSanitizer: with the argument "block" or "warp" it leaves that barrier out.
#include <devarray/devarray.cuh>

namespace da = devarray;

__global__ void reverse_and_swap(da::view<int> x, bool block_barrier, bool warp_barrier) {
  __shared__ da::shared_array<int, 64> first;
  __shared__ da::shared_array<int, 64> second;
  const unsigned t = threadIdx.x;
  first[t] = x[da::global_index()];
  if (block_barrier) __syncthreads();
  second[t] = first[63 - t];  // Line 12 races without the block's barrier,
  if (warp_barrier) __syncwarp();
  x[da::global_index()] = second[t ^ 1];  // and line 14 without the warp's.
}

int main(int argc, char** argv) {
  const std::string_view missing = argc > 1 ? argv[1] : "";
  auto x = da::arange<int>(128);
  da::launch(reverse_and_swap, {2, 64}, x, missing != "block", missing != "warp");
  return x.at(64) == 126 ? 0 : 1;
}

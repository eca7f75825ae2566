// What the simulator takes for a thread, a barrier and a tiled product, on this machine's CPU.
#include <devarray/devarray.cuh>

#include <chrono>
#include <cstdio>

namespace da = devarray;

constexpr int side = 16;

__global__ void add_one(da::view<float> x) { x[da::global_index()] += 1; }

__global__ void wait_often(da::view<float> x, int barriers) {
  for (int k = 0; k < barriers; ++k) __syncthreads();
  x[da::global_index()] += 1;
}

__global__ void square(da::view<const float, 2> a, da::view<float, 2> out) {
  __shared__ da::shared_array<float, side, side> left, right;
  const auto [i, j] = da::global_index<2>();
  float sum = 0;
  for (da::index_t first = 0; first < a.shape(0); first += side) {
    left(threadIdx.y, threadIdx.x) = a(i, first + threadIdx.x);
    right(threadIdx.y, threadIdx.x) = a(first + threadIdx.y, j);
    __syncthreads();
    for (int k = 0; k < side; ++k) sum += left(threadIdx.y, k) * right(k, threadIdx.x);
    __syncthreads();
  }
  out(i, j) = sum;
}

constexpr int runs = 9;

/// Prints the least of several runs.
template <std::invocable Launch>
void report(const char* unit, double count, const Launch& launch) {
  std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
  for (int run = 0; run < runs; ++run) {
    da::synchronize();
    const auto start = std::chrono::steady_clock::now();
    launch();
    da::synchronize();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  std::printf("%7.1f ns for %s\n", least.count() / count, unit);
}

int main() {
  constexpr int n = 1 << 20, few = 1 << 12, barriers = 256, width = 128;
  auto x = da::zeros<float>(n);
  const auto a = da::ones<float>({width, width});
  auto out = da::empty_like(a);

  report("a thread", n, [&] { da::launch(add_one, {n / 256, 256}, x); });
  report("a thread at a barrier", few * barriers,
         [&] { da::launch(wait_often, {few / 256, 256}, x, barriers); });
  report("a term of a tiled product", width * width * width,
         [&] { da::launch(square, da::cover(a.shape(), {side, side}), a, out); });
  return x.at(0) == 2 * runs && x.at(-1) == runs && out.at(1, 2) == width ? 0 : 1;
}

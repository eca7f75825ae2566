// Virtual functions, function pointers, recursion, and a kernel's own heap.
// Prints: areas 9 6, fibonacci 55, through a pointer 14, list 10
#include "helper.h"

struct shape {
  __device__ virtual int area() const = 0;
  __device__ virtual ~shape() {}
};

struct square : shape {
  __device__ explicit square(int length) : side(length) {}
  __device__ int area() const override { return side * side; }
  int side;
};

struct triangle : square {
  using square::square;
  __device__ int area() const override { return side * 3 / 2; }
};

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int doubled(int x) { return 2 * x; }
__device__ int (*chosen)(int) = doubled;

__global__ void make(shape** shapes) {
  shapes[threadIdx.x] = threadIdx.x == 0 ? new square(3) : new triangle(4);
}

__global__ void use(shape** shapes, int (*f)(int), int* out) {
  out[threadIdx.x] = shapes[threadIdx.x]->area();
  delete shapes[threadIdx.x];
  int* list = static_cast<int*>(malloc(5 * sizeof(int)));
  for (int k = 0; k < 5; ++k) list[k] = k;
  if (threadIdx.x == 1)
    out[2] = fibonacci(10), out[3] = f(7), out[4] = list[1] + list[2] + list[3] + list[4];
  free(list);
}

int main() {
  size_t stack = 0;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CHECK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  EXPECT(stack == 4096);
  shape** shapes = managed<shape*>(2);
  int* out = managed<int>(5);
  int (*f)(int) = nullptr;
  CHECK(cudaMemcpyFromSymbol(static_cast<void*>(&f), chosen, sizeof f));
  make<<<1, 2>>>(shapes);
  use<<<1, 2>>>(shapes, f, out);
  CHECK(cudaDeviceSynchronize());
  printf("areas %d %d, fibonacci %d, through a pointer %d, list %d\n", out[0], out[1], out[2],
         out[3], out[4]);
}

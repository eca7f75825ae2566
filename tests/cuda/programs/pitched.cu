// A blur of a pitched image with a halo in shared memory, and a copy of a box out of a volume.
// Prints: the blur matches
// Prints: the box is 123 124 133 134 223 224 233 234
#include <algorithm>
#include <vector>

#include "helper.h"

#define TILE 8

__host__ __device__ inline int clamp_to(int x, int size) {
  return x < 0 ? 0 : x >= size ? size - 1 : x;
}

__global__ void blur(const uchar4* in, int* out, size_t in_pitch, size_t out_pitch, int2 size) {
  __shared__ union {
    uchar4 pixels[TILE + 2][TILE + 2];
    unsigned words[(TILE + 2) * (TILE + 2)];
  } tile;
  for (int k = threadIdx.y * TILE + threadIdx.x; k < (TILE + 2) * (TILE + 2); k += TILE * TILE) {
    const int x = clamp_to(blockIdx.x * TILE + k % (TILE + 2) - 1, size.x);
    const int y = clamp_to(blockIdx.y * TILE + k / (TILE + 2) - 1, size.y);
    tile.words[k] = ((const unsigned*)((const char*)in + y * in_pitch))[x];
  }
  __syncthreads();
  const int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  if (x >= size.x || y >= size.y) return;
  int sum = 0;
  for (int k = 0; k < 9; ++k) sum += tile.pixels[threadIdx.y + k / 3][threadIdx.x + k % 3].y;
  ((int*)((char*)out + y * out_pitch))[x] = sum;
}

int main() {
  const int w = 21, h = 13;
  std::vector<uchar4> image(w * h);
  for (uchar4& pixel : image) pixel = make_uchar4(1, next_random(), 3, 4);
  uchar4* in;
  int* out;
  size_t in_pitch, out_pitch;
  CHECK(cudaMallocPitch(&in, &in_pitch, w * sizeof(uchar4), h));
  CHECK(cudaMallocPitch(&out, &out_pitch, w * sizeof(int), h));
  CHECK(cudaMemcpy2D(in, in_pitch, image.data(), w * 4, w * 4, h, cudaMemcpyHostToDevice));
  CHECK(cudaMemset2D(out, out_pitch, 0, w * 4, h));
  blur<<<dim3(3, 2), dim3(TILE, TILE)>>>(in, out, in_pitch, out_pitch, make_int2(w, h));
  std::vector<int> sums(w * h);
  CHECK(cudaMemcpy2D(sums.data(), w * 4, out, out_pitch, w * 4, h, cudaMemcpyDeviceToHost));
  for (int i = 0; i < w * h; ++i) {
    int sum = 0;
    for (int k = 0; k < 9; ++k)
      sum += image[clamp_to(i / w + k / 3 - 1, h) * w + clamp_to(i % w + k % 3 - 1, w)].y;
    EXPECT(sums[i] == sum);
  }
  puts("the blur matches");

  int volume[3][4][5], box[8];
  for (int i = 0; i < 60; ++i)
    volume[i / 20][i / 5 % 4][i % 5] = i / 20 * 100 + i / 5 % 4 * 10 + i % 5;
  cudaMemcpy3DParms up{}, down{};
  up.srcPtr = make_cudaPitchedPtr(volume, 5 * sizeof(int), 5, 4);
  up.extent = make_cudaExtent(5 * sizeof(int), 4, 3);
  up.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMalloc3D(&up.dstPtr, up.extent));
  CHECK(cudaMemcpy3D(&up));
  down.srcPtr = up.dstPtr;
  down.srcPos = make_cudaPos(3 * sizeof(int), 2, 1);
  down.dstPtr = make_cudaPitchedPtr(box, 2 * sizeof(int), 2, 2);
  down.extent = make_cudaExtent(2 * sizeof(int), 2, 2);
  down.kind = cudaMemcpyDeviceToHost;
  CHECK(cudaMemcpy3D(&down));
  printf("the box is");
  for (const int value : box) printf(" %d", value);
  puts("");
  CHECK(cudaMemset3D(up.dstPtr, 0xff, make_cudaExtent(4 * sizeof(int), 4, 3)));
  CHECK(cudaMemcpy3D(&down));
  EXPECT(box[6] == -1 && box[7] == 234);
}

// Chunks overlapped on streams, with pinned, registered and mapped memory, events and callbacks.
// Prints: 4 chunks match
// Prints: the callback saw 8, and the mapped value is 42
#include <cuda_profiler_api.h>

#include <future>
#include <vector>

#include "helper.h"

__global__ void twice(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

struct report {
  const int* source;
  std::promise<int> seen;
};

int main() {
  CHECK(cudaSetDeviceFlags(cudaDeviceMapHost));
  CHECK(cudaProfilerStart());
  const int chunks = 4, size = 128;
  int* host;
  CHECK(cudaMallocHost(&host, chunks * size * sizeof(int)));
  for (int i = 0; i < chunks * size; ++i) host[i] = i;

  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  cudaStream_t streams[chunks];
  int least, greatest;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  for (int k = 0; k < chunks; ++k) {
    CHECK(cudaStreamCreateWithPriority(&streams[k], cudaStreamDefault, greatest));
    int* chunk;
    CHECK(cudaMallocAsync(&chunk, size * sizeof(int), streams[k]));
    CHECK(cudaMemcpyAsync(chunk, host + k * size, size * sizeof(int), cudaMemcpyHostToDevice,
                          streams[k]));
    twice<<<2, size / 2, 0, streams[k]>>>(chunk);
    CHECK(cudaMemcpyAsync(host + k * size, chunk, size * sizeof(int), cudaMemcpyDeviceToHost,
                          streams[k]));
    CHECK(cudaFreeAsync(chunk, streams[k]));
  }
  CHECK(cudaEventRecord(stop));
  while (cudaEventQuery(stop) == cudaErrorNotReady) {}
  float milliseconds = -1;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds >= 0);
  for (int i = 0; i < chunks * size; ++i) EXPECT(host[i] == 2 * i);
  printf("%d chunks match\n", chunks);

  // The program waits by its own means.
  std::vector<int> own(1024, 21);
  int* mapped;
  CHECK(cudaHostRegister(own.data(), own.size() * sizeof(int), cudaHostRegisterMapped));
  CHECK(cudaHostGetDevicePointer(&mapped, own.data(), 0));
  twice<<<1, 1, 0, streams[0]>>>(mapped);
  twice<<<1, 3, 0, streams[0]>>>(host);
  report done{host + 2, {}};
  const auto tell = [](void* data) {
    static_cast<report*>(data)->seen.set_value(*static_cast<report*>(data)->source);
  };
  CHECK(cudaLaunchHostFunc(streams[0], tell, &done));
  const int seen = done.seen.get_future().get();
  printf("the callback saw %d, and the mapped value is %d\n", seen, own[0]);

  CHECK(cudaHostUnregister(own.data()));
  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(stop));
  CHECK(cudaFreeHost(host));
}

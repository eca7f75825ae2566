// A graph that is captured from two streams, and replayed.
// Prints: nothing ran in the capture: 1 1 0
// Prints: after 3 replays: 8 27 35
#include "helper.h"

__global__ void multiply(int* x, int factor) { *x *= factor; }
__global__ void add(const int* a, const int* b, int* sum) { *sum = *a + *b; }

int main() {
  int* x = managed<int>(3);
  x[0] = x[1] = 1, x[2] = 0;
  cudaStream_t first, second;
  cudaEvent_t forked, joined;
  CHECK(cudaStreamCreate(&first));
  CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
  CHECK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));

  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(forked, first));
  CHECK(cudaStreamWaitEvent(second, forked));
  multiply<<<1, 1, 0, first>>>(x, 2);
  multiply<<<1, 1, 0, second>>>(x + 1, 3);
  CHECK(cudaEventRecord(joined, second));
  CHECK(cudaStreamWaitEvent(first, joined));
  add<<<1, 1, 0, first>>>(x, x + 1, x + 2);
  CHECK(cudaStreamEndCapture(first, &graph));
  CHECK(cudaStreamSynchronize(second));
  CHECK(cudaDeviceSynchronize());
  printf("nothing ran in the capture: %d %d %d\n", x[0], x[1], x[2]);

  cudaGraphExec_t ready;
  CHECK(cudaGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  for (int k = 0; k < 3; ++k) CHECK(cudaGraphLaunch(ready, first));
  CHECK(cudaStreamSynchronize(first));
  printf("after 3 replays: %d %d %d\n", x[0], x[1], x[2]);
  CHECK(cudaGraphExecDestroy(ready));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaEventDestroy(forked));
  CHECK(cudaEventDestroy(joined));
}

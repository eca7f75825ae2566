// Votes, matches and shuffles, as lane 5 sees them.
// Prints: ffffffff aaaaaaaa ffffffff 21084210 000000f0 1 0 1
// Prints: 496 31 2 7 5 13 4
#include "helper.h"

__global__ void ask(unsigned* out) {
  const unsigned full = 0xffffffff, lane = threadIdx.x % 32;
  unsigned seen[15];
  seen[0] = __ballot_sync(__activemask(), 1);
  const unsigned odd = __ballot_sync(full, lane % 2);
  seen[1] = lane % 2 ? __ballot_sync(odd, 1) : 0;
  __syncwarp();
  seen[2] = __activemask();
  seen[3] = __ballot_sync(full, lane % 5 == 4);
  seen[5] = __any_sync(full, lane == 31);
  seen[6] = __all_sync(full, lane < 31);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  int all_match = 0;
  seen[4] = __match_any_sync(full, lane / 4);
  __match_all_sync(full, 2.5, &all_match);
  seen[7] = all_match;
  seen[8] = __reduce_add_sync(full, lane);
  seen[9] = __reduce_max_sync(full, lane);
#endif
  seen[10] = __shfl_up_sync(full, lane, 3);
  seen[11] = __shfl_sync(full, lane, 3, 4);
  seen[12] = __shfl_down_sync(full, lane, 3, 8);
  seen[13] = __shfl_xor_sync(full, static_cast<double>(lane), 8);
  seen[14] = __syncthreads_count(threadIdx.x % 16 == 0);
  if (threadIdx.x == 37) memcpy(out, seen, sizeof seen);
}

int main() {
  cudaFuncAttributes built;
  CHECK(cudaFuncGetAttributes(&built, ask));
  if (built.ptxVersion < 80) {
    printf("SKIPPED: it needs sm_80\n");
    return 0;
  }
  unsigned* x = managed<unsigned>(15);
  ask<<<1, 64>>>(x);
  CHECK(cudaDeviceSynchronize());
  printf("%08x %08x %08x %08x %08x %u %u %u\n", x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]);
  printf("%u %u %u %u %u %u %u\n", x[8], x[9], x[10], x[11], x[12], x[13], x[14]);
}

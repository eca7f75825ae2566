// Cooperative groups: tiles, their reductions and scans, and coalesced lanes that share an atomic.
// Prints: tiles of 32, 8 and 4 agree
// Prints: 100 of 300 kept, each once
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <algorithm>

#include "helper.h"

namespace cg = cooperative_groups;

__device__ int sum_by_halves(cg::thread_group group, int* scratch, int value) {
  const int rank = group.thread_rank();
  for (int half = group.size() / 2; half > 0; half /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < half) value += scratch[rank + half];
    cg::sync(group);
  }
  return value;
}

struct results {
  int sum32, largest8, before8, through8, halves4, other, votes, odd_rank;
};

__global__ void in_tiles(const int* in, results* out) {
  __shared__ int scratch[64];
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  const int rank = block.thread_rank(), value = in[rank];
  out[rank] = {cg::reduce(warp, value, cg::plus<int>()),
               cg::reduce(eight, value, cg::greater<int>()),
               cg::exclusive_scan(eight, value),
               cg::inclusive_scan(eight, value),
               sum_by_halves(cg::tiled_partition(block, 4), scratch + rank / 4 * 4, value),
               eight.shfl_xor(value, 3) + eight.shfl(value, 7) + int(warp.meta_group_rank()),
               int(eight.ballot(rank % 8 < 3)),
               int(cg::binary_partition(warp, rank % 2 == 1).thread_rank())};
}

__device__ int take_slot(int* counter) {
  const cg::coalesced_group together = cg::coalesced_threads();
  int first = 0;
  if (together.thread_rank() == 0) first = atomicAdd(counter, together.size());
  return together.shfl(first, 0) + together.thread_rank();
}

__global__ void split(int n, int* kept, int* dropped, int* counts) {
  const int i = cg::this_grid().thread_rank();
  if (i >= n) return;
  if (i % 3 == 0) {
    kept[take_slot(counts)] = i;
  } else {
    dropped[take_slot(counts + 1)] = -i;
  }
}

int main() {
  int* in = managed<int>(64);
  results* out = managed<results>(64);
  for (int i = 0; i < 64; ++i) in[i] = next_random() % 1000;
  in_tiles<<<1, dim3(16, 4)>>>(in, out);
  CHECK(cudaDeviceSynchronize());
  const auto sum = [&](int first, int end) {
    int total = 0;
    while (first < end) total += in[first++];
    return total;
  };
  for (int i = 0; i < 64; ++i) {
    const int first = i / 8 * 8;
    EXPECT(out[i].sum32 == sum(i / 32 * 32, i / 32 * 32 + 32));
    EXPECT(out[i].largest8 == *std::max_element(in + first, in + first + 8));
    EXPECT(out[i].before8 == sum(first, i) && out[i].through8 == sum(first, i + 1));
    EXPECT(i % 4 != 0 || out[i].halves4 == sum(i, i + 4));
    EXPECT(out[i].other == in[i ^ 3] + in[first + 7] + i / 32);
    EXPECT(out[i].votes == 7 && out[i].odd_rank == i % 32 / 2);
  }
  puts("tiles of 32, 8 and 4 agree");

  int *kept = managed<int>(100), *dropped = managed<int>(200), *counts = managed<int>(2);
  counts[0] = counts[1] = 0;
  split<<<4, 96>>>(300, kept, dropped, counts);
  CHECK(cudaDeviceSynchronize());
  std::sort(kept, kept + 100);
  for (int i = 0; i < 100; ++i) EXPECT(kept[i] == 3 * i);
  printf("%d of %d kept, each once\n", counts[0], counts[0] + counts[1]);
}

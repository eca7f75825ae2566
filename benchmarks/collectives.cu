#include "harness.cuh"

#include <cub/block/block_reduce.cuh>

#include <numeric>

namespace bench {
namespace {

/// This thread's part of the block's row.
__device__ float thread_sum(da::view<const float, 2> rows, int threads) {
  const auto row = rows.row(blockIdx.x);
  float sum = 0;
  for (int j = int(threadIdx.x); j < int(row.size()); j += threads) sum += row[j];
  return sum;
}

// Both know their block's size, so that the loads are the same. Only CUB makes use of it.

template <int Threads>
__global__ void with_block_sum(da::view<const float, 2> rows, da::view<float> sums) {
  const float sum = da::block_sum(thread_sum(rows, Threads));
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <int Threads>
__global__ void with_cub(da::view<const float, 2> rows, da::view<float> sums) {
  using reducer = cub::BlockReduce<float, Threads>;
  __shared__ typename reducer::TempStorage storage;
  const float sum = reducer(storage).Sum(thread_sum(rows, Threads));
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <int Threads>
result sum_rows(da::index_t width) {
  const da::index_t count = large / width;
  const auto rows = random_array<float>(count * width, 1).reshape({count, width});
  da::device_array<float> sums(count);
  const auto checked = [&](const char* side, auto kernel) -> call {
    const call run = [&, kernel] { da::launch(kernel, {count, Threads}, rows, sums); };
    sums(_) = -1;
    run();
    for (const da::index_t i : {da::index_t{0}, count / 3, count - 1}) {
      const std::vector<float> row = rows[i].to_vector();
      require_near(side, sums.at(i), std::accumulate(row.begin(), row.end(), 0.0), 1e-5);
    }
    return run;
  };
  return compare(checked("block_sum", with_block_sum<Threads>), checked("CUB", with_cub<Threads>))
      .moving(rows.nbytes());
}

}  // namespace

std::vector<row> collective_rows() {
  const std::string peer = "cub::BlockReduce";
  return {{"block-sum/f32", peer, [] { return sum_rows<256>(1024); }},
          {"sweep/block-sum/64-threads", peer, [] { return sum_rows<64>(1024); }},
          {"sweep/block-sum/1024-threads", peer, [] { return sum_rows<1024>(1024); }},
          {"sweep/block-sum/100-threads", peer, [] { return sum_rows<100>(300); }}};
}

}  // namespace bench

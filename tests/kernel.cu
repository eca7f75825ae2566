// Atomics, barriers and warp calls. The same expectations hold the simulator to the GPU.
#include "support.cuh"

namespace {

template <class T>
__global__ void accumulate(da::view<const T> values, da::view<T> results) {
  for (const auto i : da::grid_stride(values.size())) {
    da::atomic_add(results[0], values[i]);
    da::atomic_min(&results[1], values[i]);
    da::atomic_max(results[2], values[i]);
  }
}

__global__ void warp_calls(da::view<unsigned, 2> out, [[maybe_unused]] bool has_match) {
  const unsigned t = threadIdx.y * blockDim.x + threadIdx.x;
  const auto row = out.row(t);
  row[0] = __shfl_sync(~0U, t, 5);
  row[1] = __shfl_up_sync(~0U, t, 3, 8);
  row[2] = __shfl_down_sync(~0U, t, 3);
  row[3] = static_cast<unsigned>(__shfl_xor_sync(~0U, double(t), 17));
  row[4] = __ballot_sync(~0U, t % 3 == 0);
  row[5] = 2 * __any_sync(~0U, t == 40) + __all_sync(~0U, t != 3);
  row[6] = 0;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
  if (has_match) row[6] = __match_any_sync(~0U, t / 8);
#endif
  row[7] = t % 2 == 0 ? __shfl_xor_sync(0x55555555U, t, 2) : __shfl_sync(0xaaaaaaaaU, t, 1);
  row[8] = __syncthreads_count(t % 5 == 0);
  row[9] = 2 * __syncthreads_or(t == 63);
  row[9] += __syncthreads_and(t != 63);
}

__constant__ int weights[2];

__global__ void block_sums(da::view<const int> values, da::view<int> sums) {
  __shared__ da::shared_array<int, 128> partial;
  const index_t i = da::global_index();
  partial[threadIdx.x] = i < values.size() ? values[i] * weights[i % 2] : 0;
  for (unsigned half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

}  // namespace

TEMPLATE_TEST_CASE("atomics work on every 32- and 64-bit number", "", int, unsigned, long,
                   unsigned long, long long, unsigned long long, float, double) {
  using T = TestType;
  const auto whole = dice(1).values<int>(5000, std::is_signed_v<T> ? -900 : 10, 900);
  const std::vector<T> values(whole.begin(), whole.end());
  auto results = da::to_device({T{0}, T{500}, T{0}});
  da::launch(accumulate<T>, {7, 96}, da::to_device(values), results);
  CHECK(results.to_vector() == std::vector{std::accumulate(values.begin(), values.end(), T{0}),
                                           std::ranges::min(values), std::ranges::max(values)});
}

TEST_CASE("a NaN wins an atomic minimum or maximum") {
  auto results = da::zeros<float>(3);
  da::launch(accumulate<float>, {1, 3}, da::to_device({-1.F, NAN, 1.F}), results);
  CHECK(printed(results) == "[nan nan nan]");
}

TEST_CASE("shuffles and votes") {
  da::device_array<unsigned, 2> out({64, 10});
  cudaFuncAttributes built{};
  REQUIRE(cudaFuncGetAttributes(&built, warp_calls) == cudaSuccess);
  const bool has_match = built.ptxVersion >= 70;
  da::launch(warp_calls, {1, {16, 4}}, out, has_match);
  for (unsigned t = 0; t < 64; ++t) {
    const unsigned lane = t % 32;
    const bool first = t < 32;
    CAPTURE(t);
    REQUIRE(out[t].to_vector() == std::vector{t - lane + 5, t % 8 < 3 ? t : t - 3,
                                              lane > 28 ? t : t + 3, t ^ 17,
                                              first ? 0x49249249U : 0x92492492U, first ? 0U : 3U,
                                              has_match ? 0xffU << (lane / 8 * 8) : 0,
                                              t % 2 == 0 ? t ^ 2 : t - lane + 1, 13U, 2U});
  }
}

TEST_CASE("barriers, shared memory and constant memory") {
  const int host_weights[] = {2, -3};
  REQUIRE(cudaMemcpyToSymbol(weights, host_weights, sizeof host_weights) == cudaSuccess);
  const auto values = dice(2).values<int>(1000, -50, 50);
  std::vector<int> expected(8);
  for (std::size_t i = 0; i < values.size(); ++i)
    expected[i / 128] += values[i] * host_weights[i % 2];
  da::device_array<int> sums(8);
  da::launch(block_sums, da::cover(1000, 128), da::to_device(values), sums);
  CHECK(sums.to_vector() == expected);
  CHECK(da::kernel_info(block_sums).shared_bytes == (da::is_simulated ? 0 : 512));
}

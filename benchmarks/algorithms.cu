// The algorithms and random numbers. Ours allocate their results and workspace; the peers don't.
#include "harness.cuh"

#include <devarray/algorithms.cuh>
#include <devarray/random.cuh>

#include <curand.h>
#include <cub/device/device_histogram.cuh>

namespace bench {
namespace {

result sort() {
  constexpr int n = 1 << 26;
  const auto x = random_array<float>(n, 1);
  auto sorted = da::empty_like(x);
  const call theirs = cub_call([from = x.data(), to = sorted.data()](void* at, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(at, bytes, from, to, int{n});
  });
  theirs();
  const auto expected = sorted.copy_to_host();
  const auto ours = da::sort(x).copy_to_host();
  examples::verify("sort", n, [&](da::index_t i) {
    return ours[i] == expected[i] && (i == 0 || ours[i - 1] <= ours[i]);
  });
  return compare([&] { static_cast<void>(da::sort(x)); }, theirs);
}

result cumsum() {
  const auto x = random_array<float>(large, 1);
  auto totals = da::empty_like(x);
  const call theirs = cub_call([from = x.data(), to = totals.data()](void* at, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(at, bytes, from, to, int{large});
  });
  theirs();
  const auto host = x.copy_to_host();
  const auto ours = da::cumsum(x).copy_to_host();
  double total = 0;
  examples::verify("cumsum", large, [&](da::index_t i) {
    total += host[i];
    return examples::is_close(ours[i], total, 1e-3 * total);
  });
  examples::verify("CUB", 1, [&](da::index_t) {
    return examples::is_close(totals.at(-1), total, 1e-3 * total);
  });
  return compare([&] { static_cast<void>(da::cumsum(x)); }, theirs).moving(2 * x.nbytes());
}

result histogram() {
  constexpr int bins = 256;
  const auto x = random_array<float>(large, 0.9999);
  std::vector<da::index_t> expected(bins);
  for (const float value : x.copy_to_host()) ++expected[static_cast<std::size_t>(value * bins)];

  da::device_array<unsigned> counts(bins);
  const call theirs = cub_call([from = x.data(), to = counts.data()](void* at, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(at, bytes, from, to, bins + 1, 0.0F, 1.0F,
                                               int{large});
  });
  theirs();
  const auto ours = da::histogram(x, bins, 0, 1).to_vector();
  examples::verify("histogram", bins, [&](da::index_t i) {
    return ours[i] == expected[i] && counts.at(i) == expected[i];
  });
  return compare([&] { static_cast<void>(da::histogram(x, bins, 0, 1)); }, theirs)
      .moving(x.nbytes());
}

result uniform() {
  const auto succeeded = [](curandStatus_t status) {
    if (status != CURAND_STATUS_SUCCESS) throw std::runtime_error("a cuRAND call failed");
  };
  curandGenerator_t made = nullptr;
  succeeded(curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  const std::unique_ptr<curandGenerator_st, decltype(&curandDestroyGenerator)> peer(
      made, curandDestroyGenerator);
  auto values = da::zeros<float>(large);
  const auto theirs = [&, to = values.data()] {
    succeeded(curandGenerateUniform(made, to, large));
  };
  theirs();

  da::generator g(1);
  const auto is_uniform = [](const da::device_array<float>& drawn) {
    return examples::is_close(da::mean(drawn).item(), 0.5, 1e-4) &&
           examples::is_close(da::var(drawn).item(), 1.0 / 12, 1e-4);
  };
  examples::verify("uniform", 1, [&](da::index_t) {
    return is_uniform(values) && is_uniform(g.uniform<float>(large));
  });
  return compare([&] { static_cast<void>(g.uniform<float>(large)); }, theirs)
      .moving(values.nbytes());
}

}  // namespace

std::vector<row> algorithm_rows() {
  return {
      {"sort/f32/2^26", "cub::DeviceRadixSort", sort},
      {"cumsum/f32/2^28", "cub::DeviceScan", cumsum},
      {"histogram/f32/2^28", "cub::DeviceHistogram", histogram},
      {"uniform/f32/2^28", "cuRAND's Philox", uniform},
  };
}

}  // namespace bench

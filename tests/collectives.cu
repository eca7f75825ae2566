// Reductions and scans over warps and blocks, against loops on the host.
#include "support.cuh"

#include <cuda_fp16.h>

namespace {

/// x -> scale * x + shift. Composing them doesn't commute, and one is three words.
struct affine {
  std::uint32_t scale, shift, count;
  friend bool operator==(const affine&, const affine&) = default;
};

struct compose {
  DEVARRAY_HOST_DEVICE affine operator()(const affine& f, const affine& g) const {
    return {g.scale * f.scale, g.scale * f.shift + g.shift, f.count + g.count};
  }
};

__device__ index_t place_in_grid() {
  return ((index_t{blockIdx.x} * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) *
             blockDim.x +
         threadIdx.x;
}

__global__ void compose_all(da::view<const affine> values, da::view<affine, 2> out) {
  const index_t i = place_in_grid();
  out(0, i) = da::warp_reduce(values[i], compose());
  out(1, i) = da::warp_scan(values[i], compose());
  // Back to back, they share their shared memory.
  const affine total = da::block_reduce(values[i], compose());
  out(2, i) = da::block_scan(values[i], compose());
  out(3, i) = total;
  out(4, i) = da::block_reduce(da::block_reduce(values[i], compose()), compose());
}

template <class T>
__global__ void combine_numbers(da::view<const T> values, da::view<double, 2> out) {
  const index_t i = place_in_grid();
  const T x = values[i];
  const double results[] = {double(da::warp_sum(x)),  double(da::warp_min(x)),
                            double(da::warp_max(x)),  double(da::warp_scan(x)),
                            double(da::block_sum(x)), double(da::block_min(x)),
                            double(da::block_max(x)), double(da::block_scan(x))};
  for (int k = 0; k < 8; ++k) out(k, i) = results[k];
}

/// The threads that thread `i` of the grid combines.
struct peers {
  peers(index_t i, index_t block_size, bool whole_block) {
    const index_t block = i / block_size * block_size;
    first = whole_block ? block : block + (i - block) / 32 * 32;
    last = std::min(block + block_size, whole_block ? block + block_size : first + 32);
  }

  index_t first, last;
};

template <class T, std::invocable<T, T> Op>
T fold(const std::vector<T>& values, index_t first, index_t last, Op op) {
  return std::accumulate(values.begin() + first + 1, values.begin() + last, values[first], op);
}

}  // namespace

TEST_CASE("collectives keep the threads' order, in a block of any shape") {
  dice roll(1);
  for (const da::dims block : std::initializer_list<da::dims>{{1},
                                                              {2},
                                                              {31},
                                                              {32},
                                                              {33},
                                                              {64},
                                                              {65},
                                                              {5, 7},
                                                              {3, 5, 7},
                                                              {96},
                                                              {16, 16},
                                                              {993},
                                                              {1024}}) {
    const index_t size = block.x * block.y * block.z;
    const auto values = tabulate(2 * size, [&](index_t) {
      return affine{std::uint32_t(roll.between(0, 1 << 20)) | 1U,
                    std::uint32_t(roll.between(0, 1 << 20)), 1};
    });
    da::device_array<affine, 2> out({5, 2 * size});
    da::launch(compose_all, {2, block}, da::to_device(values), out);
    const auto found = out.copy_to_host();
    CAPTURE(size);
    CHECK(first_wrong(2 * size, [&](index_t i) {
            const peers warp(i, size, false), all(i, size, true);
            const affine total = fold(values, all.first, all.last, compose());
            return found(0, i) == fold(values, warp.first, warp.last, compose()) &&
                   found(1, i) == fold(values, warp.first, i + 1, compose()) &&
                   found(2, i) == fold(values, all.first, i + 1, compose()) &&
                   found(3, i) == total &&
                   found(4, i) == fold(std::vector<affine>(size, total), 0, size, compose());
          }) == -1);
  }
}

TEMPLATE_TEST_CASE("collective sums, extremes and scans", "", bool, std::int8_t, unsigned,
                   std::int64_t, __half, float, double) {
  using T = TestType;
  constexpr index_t size = 7 * 11;
  // Whole numbers whose sums every type holds exactly, but for int8, which must widen.
  const auto drawn =
      dice(2).values<int>(2 * size, std::is_unsigned_v<T> ? 0 : -9, std::same_as<T, bool> ? 2 : 26);
  const std::vector<double> values(drawn.begin(), drawn.end());
  da::device_array<double, 2> out({8, 2 * size});
  da::launch(combine_numbers<T>, {2, {7, 11}}, da::eval(da::astype<T>(da::to_device(drawn))), out);
  const auto found = out.copy_to_host();
  for (const int row : {0, 4}) {
    CHECK(first_wrong(2 * size, [&](index_t i) {
            const auto [first, last] = peers(i, size, row == 4);
            const auto [least, most] =
                std::minmax_element(values.begin() + first, values.begin() + last);
            return found(row, i) == fold(values, first, last, std::plus<>()) &&
                   found(row + 1, i) == *least && found(row + 2, i) == *most &&
                   found(row + 3, i) == fold(values, first, i + 1, std::plus<>());
          }) == -1);
  }
}

TEST_CASE("a NaN wins a collective minimum or maximum") {
  auto values = da::ones<float>(40);
  values[35] = NAN;
  da::device_array<double, 2> out({8, 40});
  da::launch(combine_numbers<float>, {1, 40}, values, out);
  CHECK(printed(out(_, 0)) ==
        printed(da::to_device({32.0, 1.0, 1.0, 1.0, double{NAN}, double{NAN}, double{NAN}, 1.0})));
  CHECK(printed(out({1, 3}, 32)) == "[nan nan]");
}

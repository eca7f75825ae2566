#include "support.cuh"

#include <cuda/std/mdspan>
#include <cuda/std/span>

namespace {

using ints = std::vector<int>;

template <int N>
__global__ void count_covered(da::view<int, N> visits) {
  const da::indices<N> position = da::global_index<N>();
  for (int axis = 0; axis < N; ++axis) {
    if (position[axis] >= visits.shape(axis)) return;
  }
  da::atomic_add(visits(position), 1);
}

template <int N>
__global__ void count_strided(da::view<int, N> visits) {
  for (const auto position : da::grid_stride(visits.shape())) da::atomic_add(visits(position), 1);
}

template <int N, class Config>
bool visits_once(void (*kernel)(da::view<int, N>), const da::shape<N>& extents,
                 const Config& config) {
  auto visits = da::zeros<int>(extents);
  da::launch(kernel, config, visits);
  return visits.to_vector() == ints(extents.size(), 1);
}

__global__ void report_config(da::view<unsigned> out) {
  if (blockIdx.x + blockIdx.y + threadIdx.x + threadIdx.y > 0) return;
  const unsigned values[] = {gridDim.x, gridDim.y, blockDim.x, blockDim.y};
  for (int i = 0; i < 4; ++i) out[i] = values[i];
}

using matrix = cuda::std::mdspan<const int, cuda::std::dextents<int, 2>>;
using any_matrix =
    cuda::std::mdspan<const int, cuda::std::dextents<int, 2>, cuda::std::layout_stride>;

__global__ void every_parameter(da::view<const int, 2> v, da::strided_view<const int, 2> s,
                                const int* __restrict__ p, cuda::std::span<const int> span,
                                matrix m, any_matrix t, da::view<const int, 0> scalar,
                                da::view<int> out) {
  const int values[] = {v(1, 2), v.row(1)[0], v.flat(4), s(2, 0), s.row(1)[1], s.flat(1),
                        p[5],    span.back(), m(1, 0),   t(1, 0), scalar()};
  for (int i = 0; i < 11; ++i) out[i] = values[i];
}

__global__ void first_of(matrix m, int* out) { *out = m(0, 0); }

__global__ void scale(da::view<float> x, float factor, std::uint8_t count) {
  for (const auto i : da::grid_stride(count)) x[i] *= factor;
}

__global__ void reverse_through_shared(da::view<int> out) {
  __shared__ da::shared_array<int, 16> sizes;
  const auto bytes = da::dynamic_shared<std::uint8_t>();
  sizes[threadIdx.x] = static_cast<int>(bytes.size());
  bytes[bytes.size() - 1 - threadIdx.x] = static_cast<std::uint8_t>(threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = sizes[15 - threadIdx.x] + bytes[bytes.size() - 16 + threadIdx.x];
}

/// Keeps 160 values live across a loop.
__global__ void hungry(da::view<unsigned, 2> out, int rounds) {
  const auto [i, j] = da::global_index<2>();
  if (i >= out.shape(0) || j >= out.shape(1)) return;
  unsigned live[160];
#pragma unroll
  for (unsigned k = 0; k < 160; ++k) live[k] = k + out(0, 0) * k;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned k = 0; k < 160; ++k) live[k] = live[k] * live[(k + 1) % 160] + threadIdx.x;
  }
  unsigned sum = 0;
#pragma unroll
  for (const unsigned value : live) sum += value;
  if (i + j > 0) out(i, j) += sum;
}

struct add_indices {
  template <class View>
  __device__ void operator()(index_t i, index_t j, View v) const {
    v(i, j) += static_cast<int>(100 * i);
  }
};

}  // namespace

TEST_CASE("cover visits every element once") {
  for (const index_t n : {0, 1, 255, 257, 10007}) {
    CHECK(visits_once(count_covered<1>, da::shape(n), da::cover(n)));
  }
  for (const da::shape<2> s :
       std::initializer_list<da::shape<2>>{{1001, 37}, {1, 999}, {2'200'000, 3}, {5, 0}}) {
    CHECK(visits_once(count_covered<2>, s, da::cover(s)));
  }
  for (const da::shape<3> s :
       std::initializer_list<da::shape<3>>{{7, 9, 33}, {70'000, 1, 2}, {300, 1, 1}}) {
    CHECK(visits_once(count_covered<3>, s, da::cover(s)));
  }
}

TEST_CASE("cover is in array order, and explicit sizes in CUDA's") {
  auto out = da::zeros<unsigned>(4);
  da::launch(report_config, da::cover({17, 100}, {8, 32}), out);
  CHECK(out.to_vector() == std::vector{4U, 3U, 32U, 8U});
  da::launch(report_config, {.grid = {index_t{2}, std::size_t{3}}, .block = dim3(16, 4)}, out);
  CHECK(out.to_vector() == std::vector{2U, 3U, 16U, 4U});
  da::launch(report_config, {.grid = 2, .block = 32, .cooperative = true}, out);
  CHECK(out.to_vector() == std::vector{2U, 1U, 32U, 1U});
}

TEST_CASE("grid_stride visits every element once from any grid") {
  const da::launch_config odd{{3, 2, 2}, {5, 3, 2}};
  CHECK(visits_once(count_strided<1>, da::shape(10007), odd));
  CHECK(visits_once(count_strided<2>, da::shape(1001, 37), da::saturate()));
  CHECK(visits_once(count_strided<2>, da::shape(4, 0), odd));
  CHECK(visits_once(count_strided<4>, da::shape(11, 3, 1, 17), odd));
}

TEST_CASE("cover picks a block that the kernel's registers allow") {
  auto out = da::zeros<unsigned>({1001, 37});
  da::launch(hungry, da::cover(out.shape()), out, 0);
  CHECK(out.to_vector() == tabulate(out.size(), [](index_t i) { return i == 0 ? 0 : 159U * 80; }));
  if (!da::is_simulated) {
    CHECK(da::kernel_info(hungry).registers > 128);
    CHECK_ERROR(launch_error, "registers a thread", da::launch(hungry, {1, 1024}, out, 0));
  }
}

TEST_CASE("an array converts to the parameter it meets") {
  const auto a = da::arange<int>(6).reshape({2, 3});
  auto out = da::zeros<int>(11);
  da::launch(every_parameter, {1, 1}, a, a.transpose(), a, a, a, a.transpose(), a[1][1], out);
  CHECK(out.to_vector() == ints{5, 3, 4, 2, 4, 3, 5, 5, 3, 1, 4});
  CHECK_ERROR(launch_error, "mdspan can't describe",
              da::launch(first_of, {1, 1}, a.transpose(), out));
  CHECK_ERROR(launch_error, "argument 2 has shape (11,) and strides (-1,)",
              da::launch(first_of, {1, 1}, a, out.flip()));
}

TEST_CASE("inout copies both ways, and integers must fit") {
  std::vector<float> host{1, 2, 3};
  da::launch(scale, {1, 2}, da::inout(host), 0.5, host.size());
  CHECK(host == std::vector{0.5F, 1.0F, 1.5F});
  CHECK_ERROR(launch_error, "argument 3 is 256, outside its parameter's range of 0 to 255",
              da::launch(scale, {1, 2}, da::inout(host), 1, 256));
  CHECK_ERROR(launch_error, "is -1", da::launch(scale, {1, 2}, da::inout(host), 1, -1));
}

TEST_CASE("a configuration that can't run names the limit, the value and the line") {
  auto out = da::zeros<unsigned>(4);
  const auto run = [&](const auto& config) { da::launch(report_config, config, out); };
  using config = da::launch_config;
  CHECK_ERROR(launch_error, "2048 threads, above the device's limit of 1024 (at launch.cu:",
              run(config{1, {64, 32}}));
  CHECK_ERROR(launch_error, "block (0, 1, 1) has an extent below 1", run(config{1, 0}));
  CHECK_ERROR(launch_error, "grid (-1, 1, 1)", run(config{-1, 1}));
  CHECK_ERROR(launch_error, "grid (4294967297, 1, 1) is above",
              run(config{(index_t{1} << 32) + 1, 1}));
  CHECK_ERROR(launch_error, "65535", run(config{{1, 65536}, 1}));
  CHECK_ERROR(launch_error, "grid_stride", run(da::cover({2'200'000, 3}, {16, 16})));
  CHECK_ERROR(launch_error, "grid_stride", run(da::cover({100'000'000, 3})));
  CHECK_ERROR(launch_error, "cooperative", run(config{.grid = 1'000'000, .cooperative = true}));
  CHECK(out.to_vector() == std::vector{0U, 0U, 0U, 0U});
}

TEST_CASE("shared memory above 48 KiB is opted into, up to the limit") {
  auto out = da::zeros<int>(16);
  const int limit = shared_limit();
  for (const int wanted : {49'100, 49'152, 100'000}) {
    const int bytes = std::min(wanted, limit - 64);
    da::launch(reverse_through_shared, da::cover(16, 16).with_shared(bytes), out);
    CHECK(out.to_vector() ==
          tabulate(16, [&](index_t i) { return bytes + 15 - static_cast<int>(i); }));
  }
  CHECK_ERROR(launch_error, "limit of " + std::to_string(limit),
              da::launch(reverse_through_shared, {.block = 16, .shared_bytes = limit + 1}, out));
}

TEST_CASE("for_each takes any shape, with a lambda or a generic functor") {
  auto a = da::zeros<int>({3, 2});
  da::for_each(
      a.shape(),
      [] DEVARRAY_LAMBDA(index_t i, index_t j, da::view<int, 2> out, int step) {
        da::atomic_add(out(i, j), static_cast<int>(step * i + j));
      },
      a, 10);
  da::for_each({2, 3}, add_indices(), a.transpose());
  da::for_each({0, 3}, add_indices(), a);
  const auto v = a.view();
  da::for_each(da::shape<0>(), [v] DEVARRAY_LAMBDA() { v(0, 0) += 7; });
  CHECK_ERROR(shape_error, "broadcast",
              da::for_each({3, 2}, add_indices(), a[0].broadcast_to({3, 2})));
  CHECK(a.to_vector() == ints{7, 101, 10, 111, 20, 121});
}

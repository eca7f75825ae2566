// The manual's code, which docs.cmake extracts. Each test gives a block the names that it uses.
#include "support.cuh"

#include "floyd_warshall/solver.cuh"
#include "heat/solver.cuh"

#include <devarray/dlpack.cuh>
#include <devarray/mdspan.cuh>
#include <devarray/random.cuh>
#include <devarray/thrust.cuh>

#include <thrust/functional.h>
#include <thrust/sort.h>

namespace manual {

#include "docs/arrays_1.inc"
#include "docs/kernels_3.inc"
#include "docs/kernels_4.inc"
#include "docs/porting_1.inc"
#include "docs/random_3.inc"

__global__ void count_launch(int* count) {
  if (da::global_index<3>() == da::indices(0, 0, 0)) ++*count;
}

__global__ void double_each(da::view<int> x) {
  for (auto i : da::grid_stride(x.size())) x[i] *= 2;
}

void launch_every_way(da::device_array<float, 2>& a, auto&... args) {
  const auto kernel = count_launch;
  const int blocks = 2, threads = 32, gx = 2, gy = 1, n = 64;
  const da::stream stream;
#include "docs/kernels_1.inc"
}

TEST_CASE("the manual's launches") {
  da::device_array<float, 2> a({2, 3});
  auto count = da::zeros<int>(1);
  launch_every_way(a, count);
  CHECK(count.item() == 5);
#include "docs/kernels_2.inc"
  CHECK(a.to_vector() == std::vector<float>{0, 1, 2, 1, 2, 3});
}

TEST_CASE("the manual's tools for kernel authors") {
  bodies some{da::ones<float>(2), da::to_device({2.0F, 4.0F}), 0.5};
  da::launch(drift, da::saturate(), some);
  CHECK(some.x.to_vector() == std::vector<float>{2, 3});

  const int n = 2;
  auto rows = da::to_device({1.0F, 3.0F, 6.0F, 2.0F}, {2, 2});
#include "docs/kernels_5.inc"
  CHECK(rows.to_vector() == std::vector<float>{0.25, 0.75, 0.75, 0.25});

  const auto& series = rows;
  auto smooth = da::empty_like(series);
#include "docs/ufuncs_3.inc"
  CHECK(smooth.to_vector() == std::vector<float>{0.25, 0.5, 0.75, 0.5});
}

TEST_CASE("the manual's parameters") {
  auto a = da::full(3, 2.0F);
  CHECK(rms(a) == 2);
  CHECK(rms(a - 5) == 3);
  const auto clear = [](da::device_array<float> part) { part(_) = 0; };
  clear(a({1, _}));
  CHECK(a.to_vector() == std::vector<float>{2, 0, 0});
}

TEST_CASE("the manual's slices, masks and rearrangements") {
  const auto a = da::to_device({1.0F, 2.0F, 5.0F, 8.0F});
  const auto picks = da::to_device({1, -2, 0});
  auto b = da::ones<float>(4);
#include "docs/indexing_1.inc"
  CHECK(picked.to_vector() == std::vector<float>{3, 0, 1});

  auto z = da::to_device({-2, 3});
  const auto c = da::to_device({1, 1});
  auto m = da::to_device({-1, 2, 3, -4}, {2, 2});
#include "docs/indexing_2.inc"
  CHECK(z.to_vector() == std::vector{5, 3});
  CHECK(m.to_vector() == std::vector{1, -2, 3, -4});

  const auto rows = da::to_device({1, 1, 0});
  const auto cols = da::to_device({0, 1, 0});
  auto tally = da::zeros<int>(2);
#include "docs/indexing_3.inc"
  CHECK(chosen.to_vector() == std::vector{3, -4, 1});
  CHECK(tally.to_vector() == std::vector{1, 2});
  CHECK(m.to_vector() == std::vector{2, -2, 6, -4});

  const auto u = da::to_device({1, 4, 9});
#include "docs/indexing_4.inc"
  CHECK(slope.to_vector() == std::vector{-5, 8, -3});
  CHECK(steps.to_vector() == std::vector{0, 3, 5});
}

TEST_CASE("the manual's fused formulas, and what they cost") {
  auto a = da::ones<float>({2, 4});
  const auto points = da::arange<float>(24).reshape({12, 2});
  const da::device_array centres = points({_, 8}).flip(0) + 0.25;
#include "docs/fuse_1.inc"
  CHECK(a.to_vector() == std::vector(8, 0.25F));
  CHECK(labels.to_vector() == std::vector<index_t>{7, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0, 0});
  CHECK_COST(2, 1, a -= mean(a, keepdims(1)));
  CHECK_COST(1, 0, a(_) = softmax(a));
  CHECK_COST(2, 2, argmin(sum(square(points(_, newaxis) - centres), axis(2)), axis(1)));
  CHECK_COST(1, 1, eval(nearest(points, centres)));

#include "docs/fuse_2.inc"
  CHECK(low.to_vector() == std::vector<float>{0, 1});
  CHECK(high.to_vector() == std::vector<float>{22, 23});
  CHECK_COST(1, 2, eval(extremes(points, axis(0))));

#include "docs/fuse_3.inc"
  CHECK(plan.find("3 kernels, 3 allocations") != std::string::npos);
}

TEST_CASE("the manual's ufuncs") {
  const auto t = da::to_device({0.0F, 3.14159265F});
  const float period = 2;
  const auto noise = da::ones<float>(2);
  const auto x = da::to_device({2.0F, 4.0F});
  const auto y = da::to_device({10.0F, 20.0F});
  auto out = da::empty_like(x);
#include "docs/ufuncs_1.inc"
  CHECK(da::norm(wave - da::to_device({1.0F, 71.0F})).item() < 1e-3);
  CHECK(out.to_vector() == std::vector<float>{16, 32});
#include "docs/ufuncs_2.inc"
  CHECK(out.to_vector() == std::vector<float>{11, 22});
}

TEST_CASE("the manual's reductions") {
  const auto a = da::to_device({1.0F, 5.0F});
  const auto b = da::to_device({3.0F, 2.0F});
  auto m = da::arange<float>(6).reshape({2, 3});
#include "docs/reductions_1.inc"
  CHECK(error == 5);
  CHECK(m.to_vector() == std::vector<float>{-1, 0, 1, -1, 0, 1});
}

TEST_CASE("the manual's streams") {
  da::pinned_array<int> pinned(1);
  pinned(0) = 21;
  da::device_array<int> x(1);
  const auto kernel = double_each;
#include "docs/streams_1.inc"
  CHECK(result(0) == 42);
}

TEST_CASE("the manual's graph") {
  auto x = da::ones<double>(1);
  const double dt = 1e-3;
#include "docs/streams_2.inc"
  CHECK(std::abs(x.item() - 2 * std::atan(std::exp(1) * std::tan(0.5))) < 1e-3);
}

TEST_CASE("the manual's Thrust calls") {
  auto a = da::to_device({2, 3, 1});
  thrust::device_vector<int> vector(std::vector{4});
#include "docs/thrust_1.inc"
  CHECK(a.to_vector() == std::vector{3, 2, 1});
  CHECK(vector[0] == 8);
}

TEST_CASE("the manual's random numbers") {
  const int rows = 20, cols = 50, n = 1000;
  auto v = da::zeros<float>(n);
#include "docs/random_1.inc"
#include "docs/random_2.inc"
#include "docs/random_4.inc"
  CHECK(std::abs(da::mean(u).item() - 0.5) < 0.05);
  CHECK(std::abs(da::stddev(z).item() - 1) < 0.1);
  CHECK(std::abs(da::stddev(v).item() - 1) < 0.1);
  CHECK(da::max(rolls).item() == 6);
}

TEST_CASE("the manual's mdspan and DLPack calls") {
  auto a = da::zeros<float>({2, 2});
#include "docs/dlpack_1.inc"
#include "docs/mdspan_1.inc"
  CHECK(dense.data_handle() == a.data());
  CHECK(b.to_vector() == std::vector<float>{7, 0, 7, 0});
}

TEST_CASE("the manual's solvers") {
  const int rows = 1, cols = 1, n = 3;
#include "docs/floyd_warshall_1.inc"
#include "docs/heat_1.inc"
  CHECK(d.at(0, 1) == examples::unreachable<int>);
  CHECK(std::abs(u(0, 0) - 0.5) < 1e-12);  // The mean of its four edges.
}

TEST_CASE("the manual's ports") {
#include "docs/porting_2.inc"
  CHECK(std::ranges::count(result, 2.5F) == 7000);
#include "docs/porting_3.inc"
  CHECK(truncated.to_vector() == std::vector{-3, 3});
  CHECK(floored.to_vector() == std::vector{-4, 3});
  CHECK(exact.to_vector() == std::vector{-3.5, 3.5});
  CHECK(wrapped.to_vector() == std::vector{3, 2});
#include "docs/porting_4.inc"
  CHECK(same.to_vector() == std::vector{2, 2, 2, 0, 0, 0});
  CHECK(other.to_vector() == std::vector{3, 3, 3, 1, 1, 1});
}

}  // namespace manual

// Bounds checks in kernels.
#include "checked_twin.cuh"
#include "support.cuh"

namespace {

__global__ void step(da::view<int, 2> u, index_t shift) {
  const auto [i, j] = da::global_index<2>();
  u(i + (i == 31 && j == 3 ? shift : 0), j) = 1;
  __syncthreads();
}

__global__ void read_at(da::strided_view<const int, 2> v, int how, index_t i, da::view<int> out) {
  __shared__ da::shared_array<int, 2, 3> tile;
  if (how == 0) out[0] = v.flat(i);
  if (how == 1) out[0] = v.row(i)[0];
  if (how == 2) tile(0, i) = 1;
  if (how == 3) da::dynamic_shared<int>()[i] = 1;
}

__global__ void forgets_shared(da::view<int> out) {
  da::shared_array<int, 4> tile;
  tile[0] = 1;
  out[0] = tile[0];
}

}  // namespace

TEST_CASE("an index out of range is named, touches nothing, and the next launch works") {
  auto padded = da::zeros<int>({33, 32});
  auto u = padded.slice(range(32));
  const int line = __LINE__ + 1;
  da::launch(step, da::cover(u.shape(), {8, 32}), u, 1);
  CHECK_ERROR(index_error,
              "index (32, 3) is outside shape (32, 32) in kernel step, block (0, 3, 0), thread "
              "(3, 7, 0), launched at checked.cu:" +
                  std::to_string(line),
              da::synchronize());
  CHECK(padded[32].to_vector() == std::vector<int>(32, 0));

  da::launch(step, da::cover(u.shape(), {8, 32}), u, 0);
  CHECK(u.to_vector() == std::vector<int>(1024, 1));
}

TEST_CASE("every way of indexing is checked") {
  const auto a = da::zeros<int>({2, 3});
  auto out = da::zeros<int>(1);
  const auto run = [&](int how, index_t i) {
    da::launch(read_at, {.shared_bytes = 8}, a, how, i, out);
    return out.item();
  };
  for (int how = 0; how < 4; ++how) CHECK(run(how, 1) == 0);
  CHECK_ERROR(index_error, "index 6 is outside shape (6,) in kernel read_at", run(0, 6));
  CHECK_ERROR(index_error, "index -1 is outside shape (2,)", run(1, -1));
  CHECK_ERROR(index_error, "index (0, 3) is outside shape (2, 3) in kernel read_at", run(2, 3));
  CHECK_ERROR(index_error, "index 2 is outside shape (2,)", run(3, 2));
}

TEST_CASE("a shared_array without __shared__ is reported") {
  auto out = da::zeros<int>(1);
  da::launch(forgets_shared, {1, 1}, out);
  CHECK_ERROR(launch_error, "without __shared__ in kernel forgets_shared", out.item());
}

TEST_CASE(
    "the fault is pinned on its own launch, among others, in graphs and through captured views") {
  auto u = da::zeros<int>({32, 32});
  const auto config = [&] { return da::cover(u.shape(), {8, 32}); };
  const int line = __LINE__ + 3;
  const auto three_steps = [&] {
    da::launch(step, config(), u, 0);
    da::launch(step, da::cover(u.shape(), {8, 32}), u.view(), 1);
    da::launch(step, config(), u, 0);
  };
  three_steps();
  CHECK_ERROR(index_error, "checked.cu:" + std::to_string(line), da::synchronize());

  const da::stream side;
  da::capture(three_steps).launch(side);
  CHECK_ERROR(index_error, "checked.cu:" + std::to_string(line), side.synchronize());
  CHECK_NOTHROW(da::synchronize());
}

TEST_CASE("a kernel that two source files share is checked from either") {
  auto a = da::zeros<int>(2);
  write_from_other_file(a, 2);
  CHECK_ERROR(index_error, "index 2 is outside shape (2,) in kernel write_at", da::synchronize());
  da::launch(write_at<int>, {1, 1}, a, 3);
  CHECK_ERROR(index_error, "index 3 is outside shape (2,) in kernel write_at", da::synchronize());
}

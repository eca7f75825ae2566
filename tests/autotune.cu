#include "support.cuh"

namespace {

/// It overruns `items` if `count` isn't put back between runs.
__global__ void append_once(da::view<int> count, da::view<int> items) {
  if (da::global_index() == 0) items[count[0]++] = 1;
}

/// Each fault is an index out of range. `seen` is `out` backwards, and starts as 0, 1, 2.
__global__ void inspect_copy(da::strided_view<int> out, da::strided_view<const int> seen,
                             std::uintptr_t original) {
  const auto address = reinterpret_cast<std::uintptr_t>(out.data());
  const bool is_faithful = address != original && address % 256 == original % 256 &&
                           out.strides()[0] == 2 && &out[0] == &seen[2] && seen[0] == 0 &&
                           seen[1] == 1;
  out[is_faithful ? 2 : 3] = 9;
}

struct counted_views {
  da::view<int> count, items;
};

__global__ void append_in_struct(counted_views all) { all.items[all.count[0]++] = 1; }

}  // namespace

TEST_CASE("autotune returns a candidate that runs, and leaves the arrays as they were") {
  auto count = da::zeros<int>(1);
  auto items = da::zeros<int>(1);
  const da::launch_config best =
      da::autotune(append_once, {{1, 2048}, {1, 64}, {-1, 32}}, count, items);
  CHECK(best.block.x == 64);

  const std::vector<da::launch_config> listed{{2, 4096}, {.grid = 3, .shared_bytes = 16}};
  CHECK(da::autotune(append_once, listed, count, items).grid.x == 3);
  const da::fitted_config fitted =
      da::autotune(append_once, {da::cover(9, 8), da::saturate()}, count, items);
  CHECK(da::autotune(append_in_struct, {{1, 1}}, std::tie(count, items)).grid.x == 1);
  CHECK(count.item() + items.item() == 0);

  da::launch(append_once, fitted, count, items);
  CHECK(count.item() + items.item() == 2);
}

TEST_CASE("autotune's copies keep strides, alignment and overlap") {
  auto all = da::to_device({7, 2, 7, 1, 7, 0});
  auto out = all({1, _, 2});
  CHECK_NOTHROW(da::autotune(inspect_copy, {{1, 1}}, out, out.flip(),
                             reinterpret_cast<std::uintptr_t>(out.data())));
  CHECK(all.to_vector() == std::vector{7, 2, 7, 1, 7, 0});
}

TEST_CASE("autotune says why it can't") {
  auto a = da::zeros<int>(4);
  CHECK_ERROR(launch_error, "no candidates",
              da::autotune(append_once, std::vector<da::launch_config>(), a, a));
  CHECK_LOCATED(launch_error, "none of the candidates. The first: block (2000, 1, 1)",
                da::autotune(append_once, {{1, 2000}, {1, 0}}, a, a));
  CHECK_ERROR(launch_error, "argument 2 has shape",
              da::autotune(append_once, {{1, 1}}, a, a.flip()));
  CHECK_ERROR(error, "autotune",
              da::capture([&] { static_cast<void>(da::autotune(append_once, {{1, 1}}, a, a)); }));
}

TEST_CASE("the fastest run wins through noise, and slow ones drop out") {
  const std::array<double, 4> seconds{1e-3, 1.1e-5, 1e-5, 1e-5};
  std::array<int, 4> runs{};
  const std::size_t best = da::detail::fastest(4, [&](std::size_t k) {
    const int run = runs[k]++;
    return seconds[k] * (k == 2 && run == 0 ? 100 : k == 2 && run < 5 ? 1.3 : k == 3 ? 1.01 : 1);
  });
  CHECK(best == 2);
  CHECK(runs == std::array{2, 15, 15, 15});
}

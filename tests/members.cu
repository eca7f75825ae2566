// Structs and tuples of arrays as a launch's arguments.
#include "stream_support.cuh"

#include <cuda/std/array>
#include <cuda/std/tuple>

namespace {

struct bodies {
  da::device_array<float> x, v;
  double dt;
};

struct body_views {
  da::view<float> x;
  da::strided_view<const float> v;
  float dt;
};

__global__ void drift(body_views b) {
  for (const auto i : da::grid_stride(b.x.size())) b.x[i] += b.v[i] * b.dt;
}

struct weights {
  int values[2];
};

struct nested_views {
  cuda::std::array<const int*, 2> terms;
  cuda::std::tuple<da::view<int>, std::uint8_t> result;
  weights by;
};

__global__ void weigh(nested_views all) {
  const auto [out, offset] = all.result;
  out[0] = all.terms[0][0] * all.by.values[0] + all.terms[1][0] * all.by.values[1] + offset;
}

}  // namespace

TEST_CASE("a struct's members convert one by one") {
  bodies b{da::to_device({1.0F, 2.0F}), da::to_device({10.0F, 20.0F}).flip(), 0.5};
  CHECK_COST(1, 0, da::launch(drift, {1, 32}, b));
  CHECK(b.x.to_vector() == std::vector{11.0F, 7.0F});

  struct borrowed {
    da::device_array<float>& x;
    const da::device_array<float>& v;
    int dt;
  };
  da::launch(drift, {1, 32}, borrowed{b.x, b.v, -1});
  CHECK(b.x.to_vector() == std::vector{-9.0F, -3.0F});
  da::launch(drift, {1, 32}, std::tuple(b.x({1, 2}), da::ones<float>(1), 4));
  da::for_each(1, [] DEVARRAY_LAMBDA(index_t i, body_views views) { views.x[i] = views.dt; }, b);
  CHECK(b.x.to_vector() == std::vector{0.5F, 1.0F});

  CHECK_ERROR(launch_error, "member 1 of argument 1 has shape (2,) and strides (-1,)",
              da::launch(drift, {1, 32}, std::tie(b.v, b.x, b.dt)));
}

TEST_CASE("structs and tuples nest, and a member may be inout") {
  std::array terms{da::full(1, 3), da::full(1, 5)};
  std::vector<int> out{0};
  const auto with_offset = [&](int offset) {
    da::launch(weigh, {1, 1},
               std::forward_as_tuple(terms, std::pair(da::inout(out), offset), weights{{10, 100}}));
  };
  with_offset(7);
  CHECK(out[0] == 537);
  CHECK_ERROR(launch_error, "member 2 of argument 1 is 256, outside", with_offset(256));
}

TEST_CASE("a struct's members are ordered across streams") {
  const da::stream first, second;
  bodies b{da::zeros<float>(1), da::zeros<float>(1), 1};
  da::launch(drift, {1, 1}, b);
  on(first, [&] { delay(), b.v(_) = 2; });
  on(second, [&] { delay(), da::launch(drift, {1, 1}, b); });
  on(first, [&] { b.v(_) = 100; });
  CHECK(on(first, [&] { return b.x.item(); }) == 2);
}

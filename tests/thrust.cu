#include "stream_support.cuh"

#include <devarray/thrust.cuh>

#include <thrust/reduce.h>
#include <thrust/reverse.h>

TEST_CASE("Thrust works on arrays, in the order of their streams") {
  const da::stream before;
  const da::stream during;
  auto a = da::arange<int>(1000);
  on(before, [&] { delay(), a += 1; });
  on(during, [&] { thrust::reverse(da::thrust_policy(), da::begin(a), da::end(a)); });
  CHECK(a.to_vector() == tabulate(1000, [](index_t i) { return int(1000 - i); }));

  da::synchronize();
  const std::size_t used = da::memory_info().pool_used;
  const auto tail = std::as_const(a).slice(range(-3, none));
  CHECK(thrust::reduce(da::thrust_policy(), da::begin(tail), da::end(tail)) == 6);
  da::synchronize();
  CHECK(da::memory_info().pool_used == used);

  CHECK_ERROR(shape_error, "isn't contiguous", da::begin(a.flip()));
  CHECK_ERROR(error, "can't be captured",
              da::capture([] { static_cast<void>(da::thrust_policy()); }));
}

TEST_CASE("a device_vector is wrapped with no copy") {
  thrust::device_vector<int> vector(std::vector{1, 2, 3});
  da::wrap(vector) += 1;
  CHECK(vector[2] == 4);
  const auto read_only = da::wrap(std::as_const(vector));
  CHECK(read_only.data() == thrust::raw_pointer_cast(vector.data()));

  thrust::device_vector<int> nothing;
  CHECK(da::wrap(nothing).empty());
}

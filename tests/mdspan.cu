#include <devarray/mdspan.cuh>

#include "support.cuh"

namespace {

template <class Mdspan>
__global__ void number_by_position(Mdspan m) {
  for (auto [i, j] : da::grid_stride({m.extent(0), m.extent(1)})) m(i, j) = int(10 * i + j);
}

}  // namespace

TEST_CASE("an mdspan of an array reaches the same elements") {
  auto a = da::zeros<int>({3, 4});
  const auto m = da::to_mdspan(a.slice(range(), range(0, none, 2)).transpose());
  da::launch(number_by_position<std::remove_const_t<decltype(m)>>, {1, 4}, m);
  CHECK(a.to_vector() == std::vector{0, 0, 10, 0, 1, 0, 11, 0, 2, 0, 12, 0});
  CHECK(da::wrap(m).to_vector() == std::vector{0, 1, 2, 10, 11, 12});

  STATIC_CHECK(std::same_as<decltype(da::to_mdspan(std::as_const(a)))::element_type, const int>);
  CHECK(da::wrap(da::to_mdspan(a.slice(2, 2))).item() == 12);
  CHECK(da::wrap(da::to_mdspan(a.slice(range(0)))).shape() == da::shape(0, 4));
}

TEST_CASE("to_mdspan refuses strides that the layout can't describe") {
  using cuda::std::layout_left;
  using cuda::std::layout_right;
  auto a = da::arange<int>(6).reshape({2, 3});
  CHECK(da::to_mdspan<layout_right>(a).data_handle() == a.data());
  CHECK(da::wrap(da::to_mdspan<layout_left>(a.transpose())).to_vector() ==
        std::vector{0, 3, 1, 4, 2, 5});
  CHECK_ERROR(shape_error, "(3, 2) and strides (1, 3)", da::to_mdspan<layout_right>(a.transpose()));
  CHECK_ERROR(shape_error, "strides (3, -1)", da::to_mdspan(a.flip(1)));
  CHECK_ERROR(shape_error, "strides (0, 1)", da::to_mdspan(a[0].broadcast_to({2, 3})));
}

TEST_CASE("a wrapped mdspan calls its deleter once, and must be on the device") {
  using fixed = cuda::std::mdspan<int, cuda::std::extents<int, 2, 3>>;
  auto a = da::arange<int>(6);
  int calls = 0;
  CHECK(da::wrap(fixed(a.data()), [&](int* /*memory*/) { ++calls; }).at(1, 0) == 3);
  CHECK(calls == 1);
  std::array<int, 6> host{};
  CHECK_ERROR(error, "needs device memory", da::wrap(fixed(host.data())));
}

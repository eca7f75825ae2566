#include "support.cuh"

#include <iomanip>

#include <list>

using ints = std::vector<int>;

TEST_CASE("arrays are made from any integers") {
  const std::size_t rows = 3;
  const short cols = 4;
  const da::device_array<float, 2> a({rows, cols});
  CHECK(a.shape() == da::shape(3, 4));
  CHECK(a.strides() == da::indices<2>(4, 1));
  CHECK(a.shape(-1) == 4);
  CHECK(a.nbytes() == 48);
  CHECK(a.device() == da::current_device().id);
  CHECK(printed(a.shape()) == "(3, 4)");
  CHECK(da::device_array<int>(rows).size() == 3);
  CHECK(da::device_array<int>({rows}).size() == 3);
  CHECK(da::empty<char>({1, 2, 1, 2, 1, 2, 1, 2}).size() == 16);
  CHECK_ERROR(shape_error, "axis 2 is out of range for rank 2", a.shape(2));
}

TEST_CASE("impossible shapes are refused, with the caller's line") {
  const index_t big = index_t{1} << 32;
  CHECK_ERROR(shape_error, "(4294967296, 4294967296) is too large", da::empty<char>({big, big}));
  CHECK_ERROR(shape_error, "too large", da::empty<double>({big, big, 0}));
  CHECK_ERROR(shape_error, "(3, -1) has a negative extent (at array.cu:", da::zeros<int>({3, -1}));
}

TEST_CASE("the creation functions give NumPy's values") {
  CHECK(da::zeros<int>({2, 2}).to_vector() == ints{0, 0, 0, 0});
  CHECK(da::ones<int>(3).to_vector() == ints{1, 1, 1});
  CHECK(da::full({1, 2}, 7).to_vector() == ints{7, 7});
  CHECK(da::full<double>(da::shape<0>(), 7).item() == 7.0);
  CHECK(da::zeros_like(da::ones<int>({2, 1})).shape() == da::shape(2, 1));
  CHECK(da::eye<int>(2).to_vector() == ints{1, 0, 0, 1});
  CHECK(da::eye<int>(2, 3).to_vector() == ints{1, 0, 0, 0, 1, 0});
  CHECK(da::eye<int>(4, 2).to_vector() == ints{1, 0, 0, 1, 0, 0, 0, 0});
  CHECK(da::eye<int>(0).empty());

  CHECK(da::arange<int>(4).to_vector() == ints{0, 1, 2, 3});
  CHECK(da::arange<int>(5, -4, -3).to_vector() == ints{5, 2, -1});
  CHECK(da::arange<int>(5, 2).empty());
  const index_t huge = index_t{1} << 60;
  CHECK(da::arange<index_t>(huge, huge + 2).to_vector() == std::vector{huge, huge + 1});
  CHECK(da::arange<double>(1, 2, 0.3).to_vector() ==
        std::vector{1.0, 1.3, 1.6, 1.9000000000000001});
  CHECK(da::linspace<double>(0, 1, 5).to_vector() == std::vector{0.0, 0.25, 0.5, 0.75, 1.0});
  CHECK(da::linspace<double>(0, 1, 50).at(-1) == 1);
  CHECK(da::linspace<double>(3, 9, 1).item() == 3);
  CHECK_ERROR(shape_error, "in steps of 0", da::arange<int>(0, 5, 0));
  CHECK_ERROR(shape_error, "negative", da::linspace<float>(0, 1, -2));
}

TEST_CASE("empty arrays keep their shape through every operation") {
  auto v = da::to_device(ints{});
  v += 1;
  CHECK(v.to_vector().empty());
  auto a = da::to_device(ints{}, {0, 7});
  a.assign(a + da::ones<int>(7));
  CHECK(a.transpose().copy().copy_to_host().shape() == da::shape(7, 0));
  CHECK(a.reshape({7, 0, 2}).empty());
}

TEST_CASE("an array that holds nothing says so") {
  da::device_array<int, 2> matrix;
  CHECK(matrix.empty());
  CHECK(matrix.copy().to_vector().empty());
  da::device_array<int, 0> scalar;
  CHECK(scalar.empty());
  CHECK_ERROR(shape_error, "holds nothing", scalar.item());
  CHECK_ERROR(shape_error, "holds nothing", scalar.assign(1));
  CHECK_ERROR(shape_error, "holds nothing", da::eval(scalar + 1));
}

TEST_CASE("handles share, copies don't, and const reaches the elements") {
  using writable = da::device_array<int>;
  using read_only = da::device_array<const int>;
  STATIC_CHECK(!std::is_copy_constructible_v<writable>);
  STATIC_CHECK(std::is_nothrow_move_assignable_v<writable>);
  STATIC_CHECK(std::is_copy_assignable_v<read_only>);
  STATIC_CHECK(!std::is_constructible_v<writable, read_only>);

  auto a = da::arange<int>(3);
  STATIC_CHECK(std::same_as<decltype(std::as_const(a).flip()), read_only>);
  STATIC_CHECK(std::same_as<decltype(std::as_const(a).view()), da::view<const int>>);
  const read_only seen = a;
  const auto copy = a.copy();
  auto tail = a.slice(range(1, none));
  a.share()[0].assign(9);
  a = {};
  tail.assign(5);
  CHECK(seen.to_vector() == ints{9, 5, 5});
  CHECK(copy.to_vector() == ints{0, 1, 2});
}

TEST_CASE("transfers take any range and any strides") {
  auto a = da::to_device(std::list{1, 2, 3, 4, 5, 6}, {2, 3});
  const auto host = a.transpose().copy_to_host();
  CHECK(host(2, 0) == 3);
  CHECK(da::to_device(host).shape() == da::shape(3, 2));
  CHECK_ERROR(index_error, "index (0, 2) is outside shape (3, 2)", host(0, 2));

  a.slice(range(), 1).copy_from_host(std::array{20, 50});
  std::list<int> out(6);
  a.copy_to_host(out);
  CHECK(out == std::list{1, 20, 3, 4, 50, 6});
  CHECK(a.at(-1, 1) == 50);

  CHECK_ERROR(shape_error, "has 5 elements, but shape (2, 3) has 6", a.copy_from_host(ints(5)));
  CHECK_ERROR(shape_error, "has 7 elements", a.copy_to_host(ints(7)));
  CHECK_ERROR(shape_error, "has 2 elements", da::to_device(ints(2), {2, 2}));
  CHECK_ERROR(shape_error, "one element, not shape (2, 3)", a.item());
  CHECK_ERROR(index_error, "index 3 is outside axis 1 of shape (2, 3)", a.at(0, 3));
}

TEST_CASE("reversed, stepped and broadcast arrays download in order") {
  const auto a = da::arange<int>(10, 17);
  CHECK(a.slice(range(none, none, -1)).to_vector() == ints{16, 15, 14, 13, 12, 11, 10});
  CHECK(a.slice(range(5, 0, -2)).to_vector() == ints{15, 13, 11});
  CHECK(da::to_device({7, 8, 9}).broadcast_to({4, 3}).to_vector() ==
        ints{7, 8, 9, 7, 8, 9, 7, 8, 9, 7, 8, 9});
}

TEST_CASE("vector<bool> makes the round trip") {
  std::vector<bool> flags(1000, true);
  flags[617] = false;
  CHECK(da::to_device(flags).to_vector() == flags);
}

namespace {
struct particle {
  particle(float at, short kind) : x(at), id(kind) {}
  float x;
  float y = 0;
  short id;
};
}  // namespace

TEST_CASE("elements may be structs with no default constructor") {
  auto a = da::full(5, particle(1.5F, 2));
  a[3].assign(particle(2.5F, 3));
  const auto reversed = a.flip().copy();
  CHECK(reversed.at(1).id == 3);
  CHECK(reversed.at(0).x == 1.5F);
}

TEST_CASE("wrap adopts foreign memory") {
  int* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, 6 * sizeof(int)) == cudaSuccess);
  int deleted = 0;
  {
    auto row = da::wrap(memory, {2, 3}, [&](int* p) { deleted += cudaFree(p) == cudaSuccess; })[1];
    da::wrap(memory, 6).assign(da::arange<int>(6));
    CHECK(da::wrap(memory + 5, {3, 2}, {-1, -3}).to_vector() == ints{5, 2, 4, 1, 3, 0});
    CHECK(row.to_vector() == ints{3, 4, 5});
    CHECK(deleted == 0);
  }
  CHECK(deleted == 1);
  CHECK_ERROR(error, "wrap needs device memory", da::wrap(&deleted, 1));
}

// The expected texts are NumPy's.
TEST_CASE("arrays print as NumPy's do") {
  CHECK(printed(da::to_device({3.F, 6.F, 9.F})) == "[3. 6. 9.]");
  std::ostringstream three;
  three << std::setprecision(3) << da::to_device({2 / 3.0, 0.5}) << da::to_device({1 / 7.0})[0];
  CHECK(three.str() == "[0.667 0.5  ]0.143");
  CHECK(printed(da::to_device({0.1F, -22.5F, NAN})) == "[  0.1 -22.5   nan]");
  CHECK(printed(da::to_device({1e-5, 1.5, 1e100})) == "[1.0e-005 1.5e+000 1.0e+100]");
  CHECK(printed(da::to_device({1.0 / 3, 2.0})) == "[0.33333333 2.        ]");
  CHECK(printed(da::arange<int>(3) > 1) == "[False False  True]");
  CHECK(printed(da::to_device({2.0})[0]) == "2.0");
  CHECK(printed(da::to_device({0.1234567890123})[0]) == "0.1234567890123");
  CHECK(printed(da::zeros<int>({0, 3})) == "[]");
  CHECK(printed(da::arange<int>(8).reshape({2, 2, 2})) ==
        "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
  CHECK(printed(da::arange<int>(26)) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25]");
  CHECK(printed(da::arange<int>(1600).reshape({40, 40})) ==
        "[[   0    1    2 ...   37   38   39]\n [  40   41   42 ...   77   78   79]\n"
        " [  80   81   82 ...  117  118  119]\n ...\n [1480 1481 1482 ... 1517 1518 1519]\n"
        " [1520 1521 1522 ... 1557 1558 1559]\n [1560 1561 1562 ... 1597 1598 1599]]");
  // Far larger than any memory, so only what is shown can have been fetched.
  CHECK(printed(da::ones<int>(1).broadcast_to(index_t{1} << 50)) == "[1 1 1 ... 1 1 1]");
}

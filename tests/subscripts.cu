// NumPy's subscripts, on arrays and on expressions, and what `=` means.
#include "model.cuh"

#include <algorithm>

namespace {

using int_model = host_model<int>;
using int_list = std::vector<int>;

da::device_array<float> blend_of_locals() {
  const auto t = da::to_device({1.0F, 2.0F});
  const auto c = da::to_device({3.0F, 4.0F});
  return (t + c) / t;
}

auto view_of_locals() {
  const auto t = da::arange<int>(6).reshape({2, 3});
  return roll((t + 1).transpose()[da::to_device({2, 0})], 1, axis(1))(_, {_, _, -1});
}

template <da::array_like_of<int, 1> X>
index_t sum_of_either(X&& x) {
  return da::sum(std::forward<X>(x)).item();
}

struct picks_first {
  __host__ __device__ int operator()(int a, int /*b*/) const { return a; }
};

}  // namespace

TEST_CASE("braces, _, newaxis and ellipsis pick what NumPy's do") {
  const auto a = da::arange<int>(24).reshape({2, 3, 4});
  CHECK(a(1, {1, -1}, {_, -2}).to_vector() == int_list{16, 17});
  CHECK(a(0, 0, {_, _, -1}).to_vector() == int_list{3, 2, 1, 0});
  CHECK(a(0, 0, {1, none, _}).to_vector() == int_list{1, 2, 3});
  CHECK(a(_, 2, range(1)).to_vector() == int_list{8, 20});
  CHECK(a(ellipsis, 0).to_vector() == int_list{0, 4, 8, 12, 16, 20});
  CHECK(a(1, ellipsis, 2, 3).item() == 23);
  CHECK(a(_, newaxis).shape() == da::shape(2, 1, 3, 4));
  CHECK(a(newaxis, ellipsis, {1, _}, newaxis).shape() == da::shape(1, 2, 3, 3, 1));
  CHECK(a(_, newaxis).is_contiguous());
  CHECK(a.shape()[-1] == 4);
  CHECK_ERROR(index_error, "axis 3 is out of range for rank 3", a.shape()[3]);
  STATIC_CHECK(std::same_as<decltype(a(1, 2, 3)), da::device_array<const int, 0>>);

  const auto deep = da::arange<int>(256).reshape({2, 2, 2, 2, 2, 2, 2, 2});
  CHECK((deep + 1)(1, 0, 0, 0, 0, 0, {1, _}, {_, _, -1}).to_vector() == int_list{132, 131});
}

TEST_CASE("a view of an expression is that view of its values") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s = random_place(roll);
    const auto x = int_model::random(roll, s, -99, 99);
    const auto y = int_model::random(roll, {roll.between(0, 1) == 0 ? 1 : s[1], s[2]}, -99, 99);
    const auto a = x.upload<3>(roll);
    const auto b = y.upload<2>(roll);
    const auto e = [&] { return 1000 * a - b; };
    const auto value = [&](const place& p) { return 1000 * x(p) - y(p); };

    const index_t from = roll.between(0, s[2]);
    const index_t step = roll.between(1, 3);
    const index_t row = roll.between(-s[1], s[1] - 1);
    REQUIRE(int_model::of({s[0], 1, (s[2] - from + step - 1) / step}, [&](place p) {
              return value({s[0] - 1 - p[0], wrapped(row, s[1]), from + step * p[2]});
            }).matches(e()({_, _, -1}, newaxis, row, {from, _, step})));
    REQUIRE(int_model::of({s[2], s[1], s[0]}, [&](place p) {
              return value({p[2], s[1] - 1 - p[1], p[0]});
            }).matches(e().transpose().flip(1)));
    REQUIRE(int_model::of({s[1], s[2], s[0]}, [&](place p) {
              return value({s[0] - 1 - p[2], s[1] - 1 - p[0], s[2] - 1 - p[1]});
            }).matches(e().permute({1, 2, 0}).expand_dims(1).flip().squeeze(-3)));
    REQUIRE(int_model::of({s[1], s[2]}, [&](place p) {
              return value({s[0] - 1, p[0], p[1]});
            }).matches(e()[-1]));
  }
}

TEST_CASE("shifted slices write what the model does, in place or not") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s{roll.between(3, 12), roll.between(3, 12),
                  seed % 4 == 0 ? roll.between(60, 132) : 9};
    const auto x = int_model::random(roll, s, -99, 99);
    auto a = seed % 8 == 0 ? da::to_device(x.values, x.shape<3>()) : x.upload<3>(roll);
    auto b = seed % 3 == 0 ? a.share() : a.copy();
    const range c(1, -1);
    b(c, c, c) = a({_, -2}, c, c) + 2 * a(c, {2, _}, c) + 3 * a(c, c, {_, -2}) - a(c, c, c);
    REQUIRE(int_model::of(s, [&](place p) {
              for (int k = 0; k < 3; ++k) {
                if (p[k] == 0 || p[k] == s[k] - 1) return x(p);
              }
              return x({p[0] - 1, p[1], p[2]}) + 2 * x({p[0], p[1] + 1, p[2]}) +
                     3 * x({p[0], p[1], p[2] - 1}) - x(p);
            }).matches(b));
  }
}

TEST_CASE("= on a subscript writes elements, and on a name rebinds it") {
  auto m = da::zeros<int>({2, 3});
  const auto same = m.share();
  m[0] = m[1] = 2;
  m(1, {1, _}) = da::to_device({5, 7});
  m(_, 0) += 1;
  m(0, 2) = m(1, 2) * 2;
  CHECK(same.to_vector() == int_list{3, 2, 14, 3, 5, 7});

  m = m({1, _}) + 1;
  CHECK(m.to_vector() == int_list{4, 6, 8});
  CHECK(same.at(1, 0) == 3);
  const da::device_array halves = m * 0.5;
  STATIC_CHECK(std::same_as<decltype(halves), const da::device_array<double, 2>>);
  const da::device_array<const float, 2> converted = m + m;
  CHECK(converted.to_vector() == std::vector<float>{8, 12, 16});
  CHECK(halves.at(0, 2) == 4);
}

TEST_CASE("containers of arrays move handles, and not elements") {
  std::vector<da::device_array<int>> arrays;
  for (const int size : {3, 1, 4, 2}) arrays.push_back(da::full(size, size));
  const auto four = arrays[2].share();
  CHECK_COST(0, 0, std::ranges::sort(arrays, {}, &da::device_array<int>::size),
             arrays.erase(arrays.begin()), std::swap(arrays[0], arrays[1]));
  CHECK(arrays[0].to_vector() == int_list(3, 3));
  CHECK(arrays[1].to_vector() == int_list(2, 2));
  CHECK(arrays[2].data() == four.data());
}

TEST_CASE("a function may return an expression of its locals, and take either kind") {
  CHECK(blend_of_locals().to_vector() == std::vector{4.0F, 3.0F});
  CHECK(view_of_locals().to_vector() == int_list{3, 6, 1, 4});
  const auto v = da::arange<int>(4);
  CHECK(sum_of_either(v) == 6);
  CHECK(sum_of_either(v * v) == 14);
  STATIC_CHECK(!da::array_like<int_list>);
  STATIC_CHECK(!da::array_like_of<decltype(v * 0.5), int>);
  STATIC_CHECK(!da::array_like_of<decltype(v), int, 2>);
}

TEST_CASE("every pair of kinds compares, either way round") {
  const auto a = da::to_device({1, 2});
  const da::device_array<const int> b = da::to_device({1, 3});
  const auto first = da::vectorize(picks_first());
  const std::vector<bool> expected{true, false};
  CHECK((a == b).to_vector() == expected);
  CHECK((b == a).to_vector() == expected);
  CHECK((a == a.flip() * 2 - 3).to_vector() == expected);
  CHECK((first(a, b) == b).to_vector() == expected);
  CHECK((2 != a).to_vector() == expected);
  CHECK((a[0] == b).to_vector() == expected);
  CHECK((a[a - 1] != b[1] - 1).to_vector() == expected);
  CHECK((a == 1 && true).to_vector() == expected);
  CHECK((a[0] == b[0]).item());

  const auto same = da::vectorize([] DEVARRAY_LAMBDA(int x) { return x; });
  const auto squared = da::vectorize([] DEVARRAY_LAMBDA(int x) { return x * x; });
  CHECK((same(a) == squared(a)).to_vector() == expected);
}

TEST_CASE("a shape or index error gives the caller's line") {
  auto m = da::zeros<int>({2, 3});
  const auto v = da::zeros<int>(4);
  const char* const clash = "can't be broadcast together";
  CHECK_LOCATED(shape_error, clash, m + v);
  CHECK_LOCATED(shape_error, clash, 2 * m - -v);
  CHECK_LOCATED(shape_error, clash, m == v);
  CHECK_LOCATED(shape_error, clash, v != m);
  CHECK_LOCATED(shape_error, clash, m[0] == da::zeros<int>(4));
  CHECK_LOCATED(shape_error, clash, m += v);
  CHECK_LOCATED(shape_error, clash, da::maximum(m, v));
  CHECK_LOCATED(shape_error, clash, da::where(v > 0, m, 0));
  CHECK_LOCATED(shape_error, "can't broadcast shape (4,) to (3,)", m[0] = v);
  CHECK_LOCATED(shape_error, "can't broadcast shape (4,) to (2, 2)", m(_, {1, _}) = v + 1);
  CHECK_LOCATED(index_error, "index 3 is outside axis 1", m(_, 3));
  CHECK_LOCATED(index_error, "index 3 is outside axis 1", (m + 1)(_, 3));
  CHECK_LOCATED(index_error, "index 3 is outside axis 1", m.slice(range(), 3));
  CHECK_LOCATED(index_error, "index 3 is outside axis 1", m.at(0, 3));
  CHECK_LOCATED(index_error, "step can't be 0", m({0, 1, 0}));
  CHECK_LOCATED(shape_error, "can't squeeze axis 0", (m + 1).squeeze(0));
}

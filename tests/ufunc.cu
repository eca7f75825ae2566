#include "support.cuh"

namespace {

using ints = std::vector<int>;

template <class Expression>
using element = typename Expression::value_type;

struct second {
  template <class A, class B>
  __host__ __device__ B operator()(A /*a*/, B b) const {
    return b;
  }
};

struct blend {
  template <class T>
  __host__ __device__ T operator()(T a, T b, T t) const {
    return a + (b - a) * t;
  }
};

}  // namespace

TEST_CASE("integer operators mean what they do in C++") {
  dice roll(1);
  const index_t n = 1003;
  const auto x = roll.values<int>(n, -1000, 1000);
  const auto y = roll.values<int>(n, 1, 20);
  const auto a = da::to_device(x);
  const auto b = da::to_device(y);
  // One source text, applied to whole arrays and to each pair of elements.
  const auto agrees = [&](auto formula) {
    return formula(a, b).to_vector() == tabulate(n, [&](index_t i) { return formula(x[i], y[i]); });
  };
  CHECK(agrees([](auto& p, auto& q) { return (p + q) * (3 - q) + p / q - p % q + -p + +q; }));
  CHECK(agrees([](auto& p, auto& q) { return ((p & q) | (~p ^ 5)) + (q << 3) + (p >> q); }));
  CHECK(agrees([](auto& p, auto& q) {
    return (p < q) + 2 * (p % 20 <= q) + 4 * (p > 0) + 8 * (q >= 9) + 16 * (q == 3) + 32 * (q != 4);
  }));
  CHECK(agrees([](auto& p, auto& q) { return (p % 3 && q > 5) || !(p % 7); }));
}

TEST_CASE("compound assignment works on arrays and on slices") {
  auto a = da::to_device({10, 20, 30});
  a += 5;
  a[0] -= a[2];
  a.slice(range(1, 3)) *= 2;
  a /= 2;
  CHECK(a.to_vector() == ints{-10, 25, 35});
  a %= 9;
  a <<= 2;
  a |= 1;
  a ^= 8;
  a &= 31;
  a >>= 1;
  CHECK(a.to_vector() == ints{10, 10, 4});
}

TEST_CASE("signed integers wrap, and no divisor traps") {
  const auto a = da::to_device({INT32_MAX, INT32_MIN, 7});
  const auto b = da::to_device({1, -1, 0});
  CHECK((a + b).to_vector() == ints{INT32_MIN, INT32_MAX, 7});
  CHECK((a / b + a % b).to_vector() == ints{INT32_MAX, INT32_MIN, 0});
}

TEST_CASE("element types follow C++, but for host scalars and bool") {
  const da::device_array<float> floats;
  const da::device_array<double> doubles;
  const da::device_array<std::int8_t> bytes;
  const da::device_array<bool> flags;
  STATIC_CHECK(std::same_as<element<decltype(floats * 0.5)>, float>);
  STATIC_CHECK(std::same_as<element<decltype(da::pow(floats, 2))>, float>);
  STATIC_CHECK(std::same_as<element<decltype(da::where(doubles > 0, floats, 0.0))>, float>);
  STATIC_CHECK(std::same_as<element<decltype(floats * doubles)>, double>);
  STATIC_CHECK(std::same_as<element<decltype(bytes + bytes)>, int>);
  STATIC_CHECK(std::same_as<element<decltype(bytes * 0.5)>, double>);
  STATIC_CHECK(std::same_as<element<decltype(da::sqrt(bytes))>, double>);
  STATIC_CHECK(std::same_as<element<decltype(flags + flags)>, int>);
  STATIC_CHECK(std::same_as<element<decltype(~(flags & flags) ^ flags)>, bool>);
  CHECK((~da::to_device({true, false})).to_vector() == std::vector{false, true});
  CHECK((da::to_device({0.1F}) == 0.1).item());
}

TEST_CASE("where, clip, minimum, maximum and astype") {
  const auto x = da::to_device({-2.5F, NAN, 0.5F, 7.9F});
  CHECK(printed(da::where(x > 0, x, -1)) == "[-1.  -1.   0.5  7.9]");
  CHECK(printed(da::clip(x, 0, 1)) == "[0.  nan 0.5 1. ]");
  CHECK(printed(da::minimum(0, x)) == "[-2.5  nan  0.   0. ]");
  CHECK(printed(da::maximum(x, x.flip())) == "[7.9 nan nan 7.9]");
  CHECK(da::astype<int>(da::where(da::isnan(x), 0, x)).to_vector() == ints{-2, 0, 0, 7});
}

TEST_CASE("an output that overlaps an input gets the result of reading first") {
  const index_t n = 1500;
  auto a = da::arange<int>(n).expand_dims(1).broadcast_to({n, n}).copy();
  a += a.transpose();
  const auto sums = a.copy_to_host();
  CHECK(first_wrong(n * n, [&](index_t i) { return sums[i] == i / n + i % n; }) == -1);

  auto v = da::ones<int>(5000);
  v.slice(range(1, none)) += v.slice(range(none, -1));
  CHECK(v.to_vector() == tabulate(5000, [](index_t i) { return i == 0 ? 1 : 2; }));
}

TEST_CASE("shapes that don't fit are refused") {
  auto row = da::zeros<int>(3);
  CHECK_ERROR(shape_error, "can't write to a broadcast array", row.broadcast_to({4, 3}).assign(1));
  CHECK_ERROR(shape_error, "shapes (3,) and (2, 4) can't be broadcast",
              row + da::zeros<int>({2, 4}));
  CHECK_ERROR(shape_error, "can't broadcast shape (4,) to (3,)", row.assign(da::zeros<int>(4)));
}

TEST_CASE("every alignment and tail is right, and nothing beside it is written") {
  const auto ones = da::ones<float>(1003);
  CHECK((ones.slice(range(1, 1001)) + ones.slice(range(2, 1002))).to_vector() ==
        std::vector<float>(1000, 2));

  const auto source = da::arange<short>(9000);
  for (const index_t n : {1, 7, 8, 9, 2047, 2048, 4097, 8200}) {
    for (const index_t shift : {0, 1, 8}) {
      auto out = da::full<short>(9000, -1);
      out.slice(range(shift, shift + n)).assign(source.slice(range(8, 8 + n)) + source[2]);
      CAPTURE(n, shift);
      REQUIRE(out.to_vector() == tabulate(9000, [&](index_t i) {
                return static_cast<short>(i >= shift && i < shift + n ? i - shift + 10 : -1);
              }));
    }
  }
}

TEST_CASE("an expression keeps its operands alive") {
  const auto doubled = [] { return da::arange<int>(3) * 2; };
  CHECK((doubled() + da::ones<int>(3)).to_vector() == ints{1, 3, 5});
}

TEST_CASE("vectorize converts its operands to the function's parameters") {
  const float offset = 0.25F;
  const auto axpy = da::vectorize(
      [offset] DEVARRAY_LAMBDA(float a, float x, float y) { return a * x + y + offset; });
  const auto result = da::eval(axpy(0.5, da::arange<int>(3), 2));
  STATIC_CHECK(std::same_as<decltype(result)::value_type, float>);
  CHECK(result.to_vector() == std::vector{2.25F, 2.75F, 3.25F});
  CHECK(axpy(2, 3, 4).item() == 10.25F);
  CHECK(da::vectorize(blend())(result, result * 3, 0.5).to_vector() ==
        std::vector{4.5F, 5.5F, 6.5F});
}

TEST_CASE("a generic functor gets integer scalars as they are") {
  CHECK(da::vectorize(second())(da::ones<float>(1), 16'777'217).item() == 16'777'217);
}

TEST_CASE("an integer scalar must fit") {
  CHECK_ERROR(error, "300 is outside the element type's range of 0 to 255",
              da::full<std::uint8_t>(2, 300));
}

TEST_CASE("any shift count is defined") {
  const auto counts = da::to_device({1, 32, -1});
  CHECK((5 << counts).to_vector() == ints{10, 0, 0});
  CHECK((-8 >> counts).to_vector() == ints{-4, -1, -1});
}

TEST_CASE("a user's overloads tell a number from an array of rank 0") {
  struct scale {
    static std::string of(double /*number*/) { return "number"; }
    static std::string of(const da::device_array<const double, 0>& /*array*/) { return "array"; }
  };
  auto a = da::to_device({1.0, 2.0, 3.0});
  CHECK(scale::of(sum(a)) == "array");
  CHECK(scale::of(a[1]) == "array");
  CHECK(scale::of(sum(a).item()) == "number");
  STATIC_CHECK(std::same_as<decltype(max(a)), da::device_array<double, 0>>);
  STATIC_CHECK(!std::constructible_from<double, decltype(max(a))>);
}

TEST_CASE("an operator can be named, and still gives its line") {
  auto a = da::to_device({1, 2, 3});
  const auto b = da::to_device({1, 2});
  CHECK(da::operator-(da::operator*(2, a)).to_vector() == std::vector{-2, -4, -6});
  da::operator+=(a, 1);
  CHECK(a.to_vector() == std::vector{2, 3, 4});
  CHECK_LOCATED(shape_error, "(3,) and (2,)", da::operator+(a, b));
  using namespace devarray;
  CHECK_LOCATED(shape_error, "(3,) and (2,)", a == b);
  CHECK_LOCATED(shape_error, "(3,) and (2,)", a *= b);
}

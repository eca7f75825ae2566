// The corners of arithmetic: mixed signs, conversions, counts, and NumPy's own ufuncs.
#include "support.cuh"

#include <cuda_fp16.h>
#include <cuda/std/complex>

#include <cfloat>

namespace {

using flags = std::vector<bool>;
using unsigneds = std::vector<unsigned>;
constexpr double inf = HUGE_VAL;
constexpr double not_a_number = NAN;

}  // namespace

TEST_CASE("integers compare by value, whatever their signs") {
  const auto u = da::to_device({0U, 7U});
  const auto n = da::to_device({-3, 3});
  CHECK((u > -1).to_vector() == flags{true, true});
  CHECK((n < std::size_t{5}).to_vector() == flags{true, true});
  CHECK((sum(da::ones<std::uint8_t>(2)) > -1).item());
  CHECK((n <= u && u >= n && !(n > u) && n != u).to_vector() == flags{true, true});
  CHECK((n == UINT32_MAX - 2).to_vector() == flags{false, false});
}

TEST_CASE("minimum, maximum and clip choose by value, or say that they can't") {
  const auto u = da::to_device({3U, 50U});
  const auto n = da::to_device({-3, 3});
  CHECK(da::clip(u, -5, 10).to_vector() == unsigneds{3, 10});
  CHECK(da::maximum(n, 0U).to_vector() == unsigneds{0, 3});
  CHECK(da::clip(n, 0U, u - 1).to_vector() == unsigneds{0, 3});
  CHECK(da::minimum(n + 7, u).to_vector() == unsigneds{3, 10});
  CHECK_LOCATED(error, "-5 is outside the element type's range", da::minimum(u, -5));
  CHECK_LOCATED(error, "-1 is outside the element type's range", da::clip(u, -5, -1));
  CHECK_LOCATED(error, "the result -3 doesn't fit its unsigned type",
                da::minimum(n, u).to_vector());
}

TEST_CASE("arange counts as NumPy does, and its values must fit") {
  CHECK(da::arange<float>(0.F, 1.F, 0.01F).size() == 100);
  CHECK(da::arange<float>(0.F, 0.3F, 0.1F).size() == 3);
  CHECK(da::arange<double>(0, 1, inf).to_vector() == std::vector{0.0});
  CHECK(da::arange<double>(0, 1, -inf).empty());
  CHECK(da::arange<std::uint8_t>(254, 256).size() == 2);
  CHECK(da::arange<unsigned>(1, -1, -1).to_vector() == unsigneds{1, 0});
  CHECK(da::arange<std::uint64_t>(UINT64_MAX, 0, INT64_MIN).size() == 2);
  CHECK(da::linspace<std::uint8_t>(0, 255.5, 2).at(1) == 255);
  CHECK_LOCATED(error, "-2 is outside the element type's range", da::arange<std::uint32_t>(-2, 2));
  CHECK_LOCATED(error, "-1 is outside the element type's range",
                da::arange<std::uint64_t>(2, -2, -1));
  CHECK_LOCATED(error, "256 is outside the element type's range", da::arange<std::uint8_t>(257));
  CHECK_LOCATED(error, "1e+10 is outside the element type's range", da::linspace<int>(0, 1e10, 3));
}

TEST_CASE("a floating value saturates as an integer, and a NaN gives 0") {
  const auto x = da::to_device({3e9F, NAN, -3.F, -3e19F, 2.9F});
  CHECK(da::astype<int>(x).to_vector() == std::vector{INT32_MAX, 0, -3, INT32_MIN, 2});
  CHECK(da::astype<unsigned>(x).to_vector() == unsigneds{3'000'000'000, 0, 0, 0, 2});
  CHECK(da::astype<std::int8_t>(x).to_vector() == std::vector<std::int8_t>{127, 0, -3, -128, 2});
  CHECK(da::astype<index_t>(da::astype<double>(x)).to_vector() ==
        std::vector<index_t>{3'000'000'000, 0, -3, INT64_MIN, 2});
}

TEST_CASE("complex roots and powers are exact on the axes") {
  using z64 = cuda::std::complex<double>;
  using z32 = cuda::std::complex<float>;
  const auto z = da::to_device({z64(0), z64(-4), z64(-4, -0.0), z64(0, 1)});
  CHECK((da::pow(z, 0).to_vector() == std::vector(4, z64(1))));
  CHECK((da::pow(z, 2).to_vector() == std::vector{z64(0), z64(16), z64(16), z64(-1)}));
  CHECK((da::pow(z, -1)[3].item() == z64(0, -1)));
  CHECK((da::pow(z, 2.5)[0].item() == z64(0)));
  CHECK(abs(da::pow(z, z)[3].item() - std::exp(-M_PI / 2)) < 1e-15);
  CHECK((da::sqrt(z)({_, 3}).to_vector() == std::vector{z64(0), z64(0, 2), z64(0, -2)}));
  CHECK((da::sqrt(da::full(1, z32(-1e16F))).item() == z32(0, 1e8F)));
  CHECK(abs(da::sqrt(da::full(1, z64(3e307, 4e307))).item() / std::sqrt(1e307) - z64(2, 1)) <
        1e-15);
}

TEST_CASE("mod and floor_divide are Python's") {
  CHECK(da::mod(da::to_device({350., -10.}), 360).to_vector() == std::vector{350., 350.});
  CHECK(da::mod(-7, 3) == 2);
  CHECK(da::floor_divide(-7, 2) == -4);

  const auto n = da::arange<int>(-20, 21)(_, newaxis);
  const auto d = da::to_device({-7, -2, -1, 1, 3, 8});
  const auto quotients = tabulate(41 * 6, [&](index_t i) {
    return int(
        // NOLINTNEXTLINE(bugprone-integer-division)
        std::floor(double(i / 6 - 20) / std::array{-7, -2, -1, 1, 3, 8}[i % 6]));
  });
  CHECK(floor_divide(n, d).to_vector() == quotients);
  CHECK(da::astype<int>(floor_divide(n * 0.25, d * 0.25)).to_vector() == quotients);
  CHECK(all_of(floor_divide(n, d) * d + mod(n, d) == n && mod(n * 0.25, d * 0.25) * 4 == mod(n, d))
            .item());

  CHECK(mod(d, std::size_t{5}).to_vector() == std::vector<index_t>{3, 3, 4, 1, 3, 3});
  CHECK(floor_divide(da::full(1, UINT64_MAX), 1).item() == UINT64_MAX);
  CHECK(floor_divide(da::to_device({INT32_MIN, 5}), da::to_device({-1, 0})).to_vector() ==
        std::vector{INT32_MIN, 0});
  CHECK(same_values(
      mod(da::to_device({1.0, -1.0, 2.0, 1.0}), da::to_device({inf, inf, -1.0, 0.0})).to_vector(),
      {1, inf, -0.0, not_a_number}));
  CHECK(da::floor_divide(1.0, 0.1) == 9);
}

TEST_CASE("square, sign, reciprocal, logaddexp, isclose and nan_to_num") {
  const auto x = da::to_device({-2.0, 0.0, inf, -inf, not_a_number});
  CHECK(square(da::full(1, index_t{3'037'000'499})).item() == 9'223'372'030'926'249'001);
  CHECK(same_values(sign(x).to_vector(), {-1, 0, 1, -1, not_a_number}));
  CHECK(sign(da::to_device({0U, 9U})).to_vector() == unsigneds{0, 1});
  CHECK((da::sign(cuda::std::complex<double>(0, -3)) == cuda::std::complex<double>(0, -1)));
  CHECK(same_values(reciprocal(x).to_vector(), {-0.5, inf, 0, -0.0, not_a_number}));
  CHECK(same_values(logaddexp(x, -inf).to_vector(), {-2, 0, inf, -inf, not_a_number}));
  CHECK(std::abs(logaddexp(x + 1002, 1001)[0].item() - (1000 + std::log(1 + M_E))) < 1e-12);
  CHECK(isclose(x + 1e-9, x).to_vector() == flags{true, true, true, true, false});
  CHECK(isclose(x, -2.1, 0.05).to_vector() == flags{true, false, false, false, false});
  CHECK(isclose(x, inf).to_vector() == flags{false, false, true, false, false});
  CHECK(nan_to_num(x).to_vector() == std::vector{-2.0, 0.0, DBL_MAX, -DBL_MAX, 0.0});
  CHECK(nan_to_num(x, 7, 8, 9).to_vector() == std::vector{-2.0, 0.0, 8.0, 9.0, 7.0});
  CHECK(float(nan_to_num(da::astype<__half>(x))[3].item()) == -65504);
}

TEST_CASE("what differs from NumPy, as the manual says, stays so") {
  CHECK(da::round(da::full(1, 2.5)).item() == 3);
  CHECK(da::remainder(da::full(1, 350.), 360).item() == -10);
  STATIC_CHECK(std::same_as<decltype(da::pow(2, 3) + da::floor(1)), double>);
  auto bytes = da::ones<std::uint8_t>(1);
  bytes += 300;
  CHECK(bytes.item() == 45);
  CHECK(sum(da::to_device({1e8F, 1.F, -1e8F})).item() == 0);
  CHECK(da::sum<double>(da::to_device({1e8F, 1.F, -1e8F})).item() == 1);
}

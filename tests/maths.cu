// The maths functions, and every element type.
#include "support.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/std/complex>

#include <complex>

namespace {

using complex = cuda::std::complex<float>;

// clang-format off
#define UNARY_FUNCTIONS(X)                                                                       \
  X(sqrt) X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) X(sin) X(cos) \
  X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(atanh) X(erf) X(erfc)        \
  X(tgamma) X(lgamma)
#define ROUNDINGS(X) X(abs) X(fabs) X(floor) X(ceil) X(trunc) X(round) X(rint) X(nearbyint)
#define BINARY_FUNCTIONS(X) \
  X(pow) X(atan2) X(hypot) X(fmod) X(remainder) X(fmin) X(fmax) X(fdim) X(copysign) X(nextafter)
// clang-format on

// One kernel for all the functions compiles far faster than one for each.
__global__ void every_function(da::view<const float> xs, da::view<const float> ys,
                               da::view<float, 2> out) {
  for (const index_t i : da::grid_stride(xs.size())) {
    const float x = xs[i];
    const float y = ys[i];
    int k = 0;
#define UNARY(name) out(i, k++) = da::name(x);
#define ROUNDING(name) out(i, k++) = da::name(-9 * x);
#define BINARY(name) out(i, k++) = da::name(x, y);
    UNARY_FUNCTIONS(UNARY);
    ROUNDINGS(ROUNDING);
    BINARY_FUNCTIONS(BINARY);
    out(i, k++) = da::acosh(1 + x);
    out(i, k++) = da::fma(x, y, x);
  }
}

std::vector<double> every_reference(float x, float y) {
#define UNARY_REFERENCE(name) std::name(double{x}),
#define ROUNDING_REFERENCE(name) std::name(double{-9 * x}),
#define BINARY_REFERENCE(name) std::name(double{x}, double{y}),
  return {UNARY_FUNCTIONS(UNARY_REFERENCE) ROUNDINGS(ROUNDING_REFERENCE)
              BINARY_FUNCTIONS(BINARY_REFERENCE) std::acosh(double{1 + x}),
          double{x} * y + x};
}

}  // namespace

TEST_CASE("each maths function matches the host's in double") {
  dice roll(1);
  const index_t n = 200;
  const auto x = roll.values<float>(n, 0.01, 0.95);
  const auto y = roll.values<float>(n, -3, 3);
  da::device_array<float, 2> out({n, every_reference(0.5F, 1).size()});
  da::launch(every_function, da::cover(n), da::to_device(x), da::to_device(y), out);
  const auto results = out.copy_to_host();
  for (index_t i = 0; i < n; ++i) {
    const auto expected = every_reference(x[i], y[i]);
    CAPTURE(x[i], y[i]);
    REQUIRE(first_wrong(out.shape(1), [&](index_t k) {
              return std::abs(results(i, k) - expected[k]) <= 2e-6 * std::abs(expected[k]) + 1e-7;
            }) == -1);
  }
}

TEST_CASE("maths functions build expressions") {
  const auto x = da::to_device({-0.0, 4.0, HUGE_VAL, double{NAN}});
  CHECK(printed(da::ldexp(da::hypot(da::sqrt(x), 0), 2)) == "[ 0.  8. inf nan]");
  CHECK(printed(da::isnan(x) + 2 * da::isinf(x) + 4 * da::isfinite(x) + 8 * da::signbit(x)) ==
        "[12  4  2  1]");
  CHECK(printed(da::abs(da::arange<int>(-2, 1))) == "[2 1 0]");
}

TEMPLATE_TEST_CASE("arithmetic is right in each real type", "", bool, std::int8_t, std::uint16_t,
                   std::uint32_t, std::int64_t, float, double, __half, __nv_bfloat16) {
  using T = TestType;
  dice roll(2);
  const index_t n = 4099;
  // Small whole numbers, so that every type holds every result exactly.
  const int top = std::same_as<T, bool> ? 2 : 11;
  const auto x = roll.values<int>(n, 0, top);
  const auto y = roll.values<int>(n, 0, top);
  const auto upload = [&](const std::vector<int>& values) {
    return da::to_device(tabulate(n, [&](index_t i) { return T(static_cast<float>(values[i])); }));
  };
  auto a = upload(x);
  const auto b = upload(y);
  a.assign(da::where(a > b, a * b + 1, da::maximum(a, b)));
  const auto result = a.copy_to_host();
  CHECK(first_wrong(n, [&](index_t i) {
          return static_cast<double>(result[i]) == (x[i] > y[i] ? x[i] * y[i] + 1 : y[i]);
        }) == -1);
}

TEST_CASE("half and bfloat16 stay narrow, and round at each step") {
  const auto h = da::full<__half>(1, 2048);
  const auto b = da::full<__nv_bfloat16>(1, 2);
  STATIC_CHECK(std::same_as<decltype(da::sqrt(h * 0.5))::value_type, __half>);
  STATIC_CHECK(std::same_as<decltype(h + b)::value_type, float>);
  CHECK(static_cast<float>((h + 1 + 1).item()) == 2048);
  CHECK(static_cast<float>(da::sqrt(b).item()) == 1.4140625F);
}

TEST_CASE("complex numbers mix with real ones") {
  dice roll(3);
  const index_t n = 301;
  const auto parts = roll.values<float>(3 * n, 0.5, 2);
  const auto z =
      da::to_device(tabulate(n, [&](index_t i) { return complex(parts[i], -parts[n + i]); }));
  const auto r = da::to_device(parts).slice(range(2 * n, none));
  const auto result = (da::exp(z) * da::conj(z) / r + 0.5 / z - da::abs(z) * complex(0, 1) +
                       da::real(z) * da::imag(z) + da::arg(z) + da::sqrt(z))
                          .copy_to_host();
  STATIC_CHECK(std::same_as<decltype(result)::value_type, complex>);
  CHECK(first_wrong(n, [&](index_t i) {
          const std::complex<double> w(parts[i], -parts[n + i]);
          const auto expected = std::exp(w) * std::conj(w) / double{parts[2 * n + i]} + 0.5 / w -
                                std::complex(0.0, std::abs(w)) + w.real() * w.imag() + std::arg(w) +
                                std::sqrt(w);
          return std::abs(std::complex<double>(result[i].real(), result[i].imag()) - expected) <
                 1e-4;
        }) == -1);
  CHECK(printed(da::to_device({complex(1, 2), complex(-0.5F, -1.25F)})) ==
        "[ 1. +2.j   -0.5-1.25j]");
}

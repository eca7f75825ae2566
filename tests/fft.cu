// What tests/numpy doesn't: known values, many axes, plans, threads and graphs.
#include "stream_support.cuh"

#include <devarray/fft.cuh>

#include <thread>

namespace {

using complex = cuda::std::complex<double>;

template <da::array_like X>
bool is_near(X&& found, const std::vector<complex>& expected) {
  const auto values = std::forward<X>(found).to_vector();
  return std::ranges::equal(values, expected,
                            [](auto a, complex b) { return abs(complex(a) - b) < 1e-3; });
}

}  // namespace

TEST_CASE("irfft leaves its input as it is") {
  const std::vector<complex> given{10, {-2, 2}, -2};
  const auto spectrum = da::to_device(given);
  for (int round = 0; round < 2; ++round) {
    CHECK(is_near(da::fft::irfft(spectrum), {1, 2, 3, 4}));
    CHECK(is_near(da::fft::irfft2(spectrum(newaxis)), {1, 2, 3, 4}));
  }
  CHECK(spectrum.to_vector() == given);
}

TEST_CASE("a plan for one layout isn't taken for another") {
  const auto x = da::arange<float>(1, 9);
  CHECK(
      is_near(da::fft::fft2(x({0, 6}).reshape({2, 3})), {21, {-3, 1.732}, {-3, -1.732}, -9, 0, 0}));
  CHECK(is_near(da::fft::fft(x({0, 4})), {10, {-2, 2}, -2, {-2, -2}}));
  CHECK(is_near(da::fft::fft(x({_, _, 2})), {16, {-4, 4}, -4, {-4, -4}}));
  CHECK(is_near(da::fft::rfft(x({1, 5})),
                {14, {-2, 2}, -2}));  // It isn't aligned as a complex number.
}

TEST_CASE("a transform of four axes is that of each in turn") {
  const auto x = da::to_device(dice(1).values<double>(3 * 2 * 5 * 4, -1, 1), {3, 2, 5, 4});
  const auto expected = da::fft::fft2(da::fft::fft2(x), da::axes(0, 1));
  CHECK(is_near(da::fft::fftn(x), expected.to_vector()));
  CHECK(is_near(da::fft::rfftn(x), expected(ellipsis, {0, 3}).to_vector()));
  CHECK(max(abs(da::fft::irfftn(expected(ellipsis, {0, 3})) - x)).item() < 1e-14);
}

TEST_CASE("threads and streams share more plans than are kept, and a graph keeps its own") {
  auto x = da::ones<double>(6);
  const da::graph square =
      da::capture([&] { x(_) = da::fft::irfft(da::square(da::fft::rfft(x))); });
  std::atomic<int> wrong = 0;
  const auto transform_many = [&] {
    const da::stream own;
    const da::stream_scope scope(own);
    for (int n = 1; n < 50; ++n)
      wrong += abs(da::fft::rfft(da::ones<double>(n)).at(0) - double(n)) < 1e-12 ? 0 : 1;
  };
  {
    const std::jthread other(transform_many);
    transform_many();
  }
  CHECK(wrong == 0);
  square.launch();
  CHECK(is_near(x, std::vector<complex>(6, 6)));
}

TEST_CASE("a transform says what is wrong") {
  const auto x = da::ones<double>({1, 2});
  CHECK_LOCATED(shape_error, "can't transform 0 points along axis 0", da::fft::irfft(x, axis(0)));
  CHECK_LOCATED(shape_error, "name axis 1 twice", da::fft::fftn(x, da::axes(1, -1)));
  CHECK_LOCATED(shape_error, "1 lengths for 2 axes", da::fft::fft2(x, {.n = 4}));
}

TEST_CASE("the manual's transforms") {
  const auto image = da::ones<double>({2, 3});
  const auto signals = image.transpose();
#include "docs/fft_1.inc"
  CHECK(is_near(same, std::vector<complex>(6, 1)));
  CHECK(padded.shape() == da::shape(512, 2));
}

// What tests/numpy doesn't: errors, extremes, the other element types, and streams.
#include "stream_support.cuh"

#include <devarray/linalg.cuh>

#include <cuda/std/complex>

TEST_CASE("a singular or indefinite matrix is named, and its inputs stay as they were") {
  const auto singular = da::to_device({2.0, 4.0, 1.0, 2.0}, {2, 2});
  const auto b = da::ones<double>(2);
  CHECK_LOCATED(linalg_error, "the matrix is singular", solve(singular, b));
  auto three = da::eye<double>(2).broadcast_to({3, 2, 2}).copy();
  three[1] = singular;
  CHECK_LOCATED(linalg_error, "the matrix at (1,) in the batch is singular", solve(three, b));
  CHECK_LOCATED(linalg_error, "at (0, 1) in the batch is singular", inv(three(newaxis)));
  CHECK(det(three).to_vector() == std::vector<double>{1, 0, 1});
  CHECK(slogdet(singular).logabsdet.item() == -HUGE_VAL);
  CHECK(three[1].to_vector() == std::vector<double>{2, 4, 1, 2});

  three(2, 1, 1) = -1;
  CHECK_LOCATED(linalg_error, "at (2,) in the batch isn't positive definite", cholesky(three));
  three(2, 1, 0) = NAN;
  CHECK_LOCATED(linalg_error, "at (2,) in the batch has a NaN", svd(three));
  CHECK_LOCATED(linalg_error, "at (2,) in the batch has a NaN", eigh(three));
  CHECK_LOCATED(linalg_error, "at (1,) in the batch",
                cholesky(da::to_device({1.0, double{NAN}}, {2, 1, 1})));
  CHECK_LOCATED(shape_error, "(1, 2) isn't square", det(singular({0, 1})));
  CHECK_LOCATED(shape_error, "can't solve shape (2, 2) for shape (1,)", solve(singular, b({0, 1})));
}

TEST_CASE("norms and determinants don't leave the range on the way") {
  CHECK(std::abs(vector_norm(da::to_device({3e200, 4e200})).item() / 5e200 - 1) < 1e-15);
  CHECK(std::abs(vector_norm(da::to_device({3e-200, 4e-200})).item() / 5e-200 - 1) < 1e-15);
  const da::device_array wide = da::eye<double>(4) * da::to_device({1e200, 1e200, -1e-200, 1e-200});
  CHECK(std::abs(det(wide).item() + 1) < 1e-12);
}

TEMPLATE_TEST_CASE("the other element types solve and factor", "", float,
                   cuda::std::complex<double>) {
  const auto a = da::to_device({TestType(4), TestType(2), TestType(2), TestType(10)}, {2, 2});
  const auto error_of = [&](const auto& product) { return max(abs(product - a)).item(); };
  CHECK(error_of(matmul(a, solve(a, a))) < 1e-5);
  CHECK(error_of(matmul(cholesky(a), cholesky(a).transpose())) < 1e-5);
  const auto [q, r] = qr(a);
  CHECK(error_of(matmul(q, r)) < 1e-5);
  const auto [u, s, vh] = svd(a);
  CHECK(error_of(matmul(u * s, vh)) < 1e-5);
  CHECK(max(abs(eigvalsh(a).flip() - s)).item() < 1e-5);
}

TEMPLATE_TEST_CASE("a batch's QR is that of each of its matrices", "", double,
                   cuda::std::complex<float>) {
  dice roll(3);
  const double tolerance = std::same_as<TestType, double> ? 1e-12 : 1e-4;
  for (const da::shape<3>& extents :
       std::vector<da::shape<3>>{{70, 5, 3}, {9, 3, 7}, {12, 33, 33}, {5, 1, 1}}) {
    const auto a = da::to_device(tabulate(extents.size(), [&](index_t) {
                     const auto part = [&] { return float(roll.between(-99, 99)) / 64 + 0x1p-8F; };
                     if constexpr (std::same_as<TestType, double>)
                       return double{part()};
                     else
                       return TestType(part(), part());
                   })).reshape(extents);
    for (const auto size : {da::factors::reduced, da::factors::full}) {
      CAPTURE(extents, size);
      const auto all = qr(a, size);
      const auto last = qr(a[-1], size);
      CHECK(max(abs(matmul(all.q, all.r) - a)).item() < tolerance);
      CHECK(max(abs(abs(all.q[-1]) - abs(last.q))).item() < tolerance);
    }
  }
}

TEST_CASE("lstsq gives its residual and rank, and solvers are ordered across streams") {
  const da::stream writer, reader;
  auto a = da::zeros<double>({3, 2});
  on(writer, [&] { delay(), a += da::to_device({1.0, 0.0, 1.0, 1.0, 1.0, 2.0}, {3, 2}); });
  const auto b = da::to_device({0.0, 3.0, 0.0});
  const auto fit = on(reader, [&] { return lstsq(a, b); });
  CHECK(max(abs(fit.solution - da::to_device({1.0, 0.0}))).item() < 1e-14);
  CHECK(std::abs(fit.residuals.item() - 6) < 1e-13);
  CHECK(fit.rank.item() == 2);
}

TEST_CASE("the manual's solvers") {
  const auto a = da::to_device({2.0, 1.0, 1.0, 2.0}, {2, 2});
  const auto b = da::to_device({3.0, 3.0});
#include "docs/linalg_2.inc"
  CHECK(max(abs(x - 1)).item() + max(abs(values - da::to_device({1.0, 3.0}))).item() < 1e-14);
}

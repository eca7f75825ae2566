// What `fuse` means, whichever schedule runs it.
#include "model.cuh"
#include "stream_support.cuh"

namespace {

using reals = host_model<double>;
using kernels = std::vector<std::string>;

struct doubled {
  __device__ float operator()(float x) const { return da::atomic_add(calls, 1), 2 * x; }
  int* calls;
};

const auto centred = da::fuse([](auto x, auto along) { return x - mean(x, along); });

}  // namespace

TEST_CASE("an argument is one operand, however often it is named") {
  const auto cubic = da::fuse([](auto x, float c) {
    auto y = c * x;
    return y * y * x + x(newaxis)[0];
  });
  const auto a = da::to_device({1.0F, 2.0F});
  STATIC_CHECK(std::remove_cvref_t<decltype(cubic(a, 1.0F).parts())>::arity ==
               2);  // x, and its view.
  CHECK(explained({"map"}, [&] { return cubic(a, 2.0F); }).to_vector() == std::vector{5.0F, 34.0F});
  // Two calls have one type, and different arrays.
  CHECK((cubic(a, 1.0F) - cubic(a.flip(), 1.0F)).to_vector() == std::vector{-8.0F, 8.0F});
  CHECK(cubic(cubic(a, 0.0F) + 1, 1.0F).to_vector() == std::vector{10.0F, 30.0F});
  CHECK(explain(a + a) ==
        "1. map over (2,): 1 x 256 threads, reads 8 bytes, writes 8 bytes\n"
        "1 kernel, 1 allocation: reads 8 bytes, writes 8 bytes, allocates 8 bytes\n");
}

TEST_CASE("fused functions nest, capture arrays, and may return their locals' expressions") {
  const auto make = [] {
    const auto m = da::arange<float>(6).reshape({2, 3});
    const auto weight = da::to_device({1.0F, 2.0F, 3.0F});
    const auto scaled = da::fuse([](auto x, auto w) { return x * w; });
    return da::fuse([&](auto x) {
      return scaled(centred(x, keepdims(1)), weight) + scaled(x, weight.flip());
    })(m);
  };
  CHECK(make().to_vector() == std::vector<float>{-1, 2, 5, 8, 8, 8});
}

TEST_CASE("a named reduction runs once, in one kernel or in several") {
  auto calls = da::zeros<int>(1);
  const auto twice = da::vectorize(doubled{calls.data()});
  const auto formula = da::fuse([&](auto x, int k) {
    auto s = sum(twice(x), keepdims(1));
    return x + s + sum(x * s, keepdims(k)) - s * s;
  });
  const auto a = da::ones<float>({3, 5});
  CHECK(explained({"rows"}, [&] { return formula(a, 1); }).at(2, 4) == 1 + 10 + 50 - 100);
  CHECK(calls.item() == 15);
  CHECK(explained({"reduce", "reduce", "map"}, [&] { return formula(a, 0); }).at(2, 4) ==
        1 + 10 + 30 - 100);
  CHECK(calls.item() == 30);
}

TEST_CASE("reductions of one type stay apart if their scalars, axes or views differ") {
  const auto a = da::arange<float>(4).reshape({2, 2});
  const auto scalars =
      da::fuse([](auto x) { return x + sum(x * 2, keepdims(1)) - sum(x * 3, keepdims(1)); });
  CHECK(explained({"rows"}, [&] { return scalars(a); }).to_vector() ==
        std::vector<float>{-1, 0, -3, -2});
  CHECK(centred(centred(a * a, keepdims(0)), keepdims(1)).to_vector() ==
        std::vector<float>{1, -1, -1, 1});
  CHECK(centred(a, axis(1)).to_vector() == std::vector{-0.5F, -1.5F, 1.5F, 0.5F});
  CHECK((centred(a, keepdims(1)) + centred(a.transpose(), keepdims(1))).to_vector() ==
        std::vector{-1.5F, 1.5F, -1.5F, 1.5F});
  CHECK(centred(a, keepdims(1))({1, _}).to_vector() == std::vector{-0.5F, 0.5F});
}

TEST_CASE("a reduction writes through an epilogue, into any output") {
  dice roll(1);
  const auto x = random_reals(roll, {5, 70, 9}, 0, 1);
  const auto w = random_reals(roll, {9, 5}, 1, 2);
  const auto a = as_floats<3>(roll, x);
  const auto weights = as_floats<2>(roll, w);
  const auto formula =
      da::fuse([](auto v, auto s) { return sqrt(sum(v, axis(1))).transpose() * s; });
  auto out = da::zeros<double>({5, 18});
  auto target = out(_, {_, _, -2}).transpose();
  CHECK_COST(1, 0, target(_) = formula(a, weights));
  const auto sums = x.reduced({1}, total_of<double>);
  CHECK(reals::of({9, 5}, [&](place p) {
          return std::sqrt(sums({p[1], 0, p[0]})) * w(p);
        }).is_near(target, 1e-6));
  CHECK(count_nonzero(out).item() == 45);
}

TEST_CASE("an output may overlap what is reduced, or be larger than the formula") {
  auto a = da::arange<float>(9).reshape({3, 3});
  const auto row_sums = da::fuse([](auto x) { return sum(x, axis(1)); });
  a[2] = row_sums(a);
  CHECK(a[2].to_vector() == std::vector<float>{3, 12, 21});
  a(_, 0) = 2 * row_sums(a.flip(0));
  CHECK(a(_, 0).to_vector() == std::vector<float>{72, 24, 6});
  a(_) = row_sums(a);
  CHECK(a[1].to_vector() == std::vector<float>{75, 33, 39});
  CHECK_COST(1, 0, a(_) = centred(a, keepdims(1)));
  a[0] += 49;
  a.flip(0) = centred(a, keepdims(0));
  CHECK(std::abs(a.at(2, 0) - 98 / 3.0) < 1e-5);
}

TEST_CASE("a reduction's result can be gathered, rolled and scattered") {
  const auto a = da::arange<int>(6).reshape({3, 2});
  const auto formula = da::fuse([](auto x) {
    auto sums = sum(x, axis(1));
    return da::roll(sums, 1) * 100 + x[argmax(x.flip(0), axis(0))[1]][0] +
           sums[2 - argmin(x, axis(1))];
  });
  CHECK(formula(a).to_vector() == std::vector<index_t>{909, 109, 509});
  auto out = da::zeros<index_t>(3);
  out[da::to_device({2, 0, 1})] = formula(a);
  CHECK(out.to_vector() == std::vector<index_t>{109, 509, 909});
}

TEST_CASE("a tuple of results takes one pass") {
  const auto a = da::to_device({3.0F, 1.0F, 2.0F, 8.0F, 4.0F, 0.0F}, {2, 3});
  const auto both = da::fuse([](auto x) { return std::tuple(x + 1, x > 2); });
  const auto [more, large] = explained({"map"}, [&] { return both(a); });
  CHECK(more.at(1, 2) == 1);
  CHECK(large.to_vector() == std::vector{true, false, false, true, true, false});

  const auto extremes = da::fuse([](auto x) { return std::tuple(min(x), argmax(x), mean(x)); });
  const auto [least, where_most, average] = explained({"reduce"}, [&] { return extremes(a); });
  CHECK((least.item() == 0 && where_most.item() == 3 && average.item() == 3));

  const auto with_parts = da::fuse([](auto x) {
    auto centre = mean(x, axis(1));
    auto y = x - centre(_, newaxis);
    return std::tuple(y, centre, max(y, keepdims(1)));
  });
  const auto [y, centre, top] = explained({"rows"}, [&] { return with_parts(a); });
  CHECK(y.to_vector() == std::vector<float>{1, -1, 0, 4, 0, -4});
  CHECK(centre.to_vector() == std::vector<float>{2, 4});
  CHECK(top.to_vector() == std::vector<float>{1, 4});

  const auto apart = da::fuse([](auto x) { return std::tuple(x[0] * 2, x(_, 0)); });
  CHECK(std::get<1>(explained({"map", "map"}, [&] { return apart(a); })).to_vector() ==
        std::vector<float>{3, 8});
}

TEST_CASE("a fused formula's errors come before anything runs, with their line") {
  const auto a = da::ones<float>({2, 3});
  const int line = __LINE__ + 1;
  const auto clash = da::fuse([](auto x) { return x - sum(x, axis(1)); });
  CHECK_COST(
      0, 0,
      CHECK_ERROR(shape_error,
                  "(2, 3) and (2,) can't be broadcast together (at fuse.cu:" + std::to_string(line),
                  clash(a)));
  CHECK_LOCATED(shape_error, "is empty",
                da::fuse([](auto x) { return max(x, axis(1)); })(a(_, {0, 0})));
  CHECK(da::eval(centred(a({0, 0}), keepdims(1))).shape() == da::shape(0, 3));
}

TEST_CASE("fused formulas are ordered across streams, and can be captured") {
  auto a = da::arange<float>(8).reshape({2, 4});
  const da::stream side;
  const da::graph step =
      da::capture([&] { a(_) = 2 * centred(centred(a, keepdims(1)), keepdims()); });
  on(side, [&] { delay(), a *= 2; });
  step.launch();
  step.launch(side);
  CHECK(a[1].to_vector() == std::vector<float>{-12, -4, 4, 12});
}

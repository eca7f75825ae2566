// The rows schedule, against the unfused forms and a host model.
#include "model.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace {

const auto softmax = da::fuse([](auto x, auto along) {
  auto e = exp(x - max(x, along));
  return e / sum(e, along);
});

const auto layer_norm = da::fuse([](auto x, auto weight, auto along) {
  auto c = x - mean(x, along);
  return c / sqrt(mean(square(c), along) + 1e-5) * weight;
});

host_model<double> softmax_of(const host_model<double>& x, const std::vector<int>& along) {
  const auto e = host_model<double>::of(x.extents, [&](const place& p) { return std::exp(x(p)); });
  const auto sums = e.reduced(along, total_of<double>);
  return host_model<double>::of(x.extents, [&](const place& p) { return e(p) / sums(p); });
}

host_model<double> layer_norm_of(const host_model<double>& x, const host_model<double>& weight,
                                 const std::vector<int>& along) {
  const auto average = [](const std::vector<double>& row) {
    return total_of(row) / double(row.size());
  };
  const auto centre = x.reduced(along, average);
  const auto spread = host_model<double>::of(x.extents, [&](const place& p) {
                        return std::pow(x(p) - centre(p), 2);
                      }).reduced(along, average);
  return host_model<double>::of(x.extents, [&](const place& p) {
    return (x(p) - centre(p)) / std::sqrt(spread(p) + 1e-5) * weight(p);
  });
}

/// Each result is within a share of its own size, however small.
template <class Array>
bool is_softmax(const Array& found, const host_model<double>& x, const std::vector<int>& along,
                double tolerance) {
  const auto expected = softmax_of(x, along).values;
  const auto values = found.to_vector();
  return first_wrong(std::ssize(expected), [&](index_t i) {
           return std::abs(static_cast<double>(values.at(i)) / expected[i] - 1) < tolerance;
         }) == -1;
}

__global__ void idle_kernel() {}

/// It goes by what the code was built for, which may be older than the card.
int blocks_in_cluster() {
  cudaFuncAttributes built{};
  REQUIRE(cudaFuncGetAttributes(&built, idle_kernel) == cudaSuccess);
  return !da::is_simulated && built.ptxVersion >= 90 ? 8 : 1;
}

/// The softmax of `count` rows of each width, and of as many columns.
void check_widths(index_t count, std::initializer_list<index_t> widths) {
  const int blocks = blocks_in_cluster();
  dice roll(1);
  for (const index_t width : widths) {
    for (const int k : {0, 1}) {
      const auto x = random_reals(roll, k == 1 ? place{count, width} : place{width, count}, -3, 3);
      const auto a = as_floats<2>(roll, x);
      CAPTURE(width, k);
      const auto result = da::eval(softmax(a, keepdims(k)));
      CHECK(is_softmax(result, x, {k}, 2e-6));
      CHECK(all_of(result == da::eval(softmax(a, keepdims(k)))).item());
      if (k == 0) continue;
      // A block takes 8,192 in a turn. Between these widths, the number of rows decides.
      const index_t turns = 1 + shared_limit() / 32'768;
      const std::string plan = explain(softmax(a, keepdims(k)));
      if (width <= blocks * std::min<index_t>(turns, 3) * 8'192) CHECK(plan.starts_with("1. rows"));
      if (width > blocks * (turns + 1) * 8'192) CHECK(plan.starts_with("1. reduce"));
    }
  }
}

}  // namespace

TEST_CASE("a chain along any axes, of any strides, is one kernel and matches the model") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s = random_place(roll);
    const auto x = random_reals(roll, s, -3, 3);
    const auto w = random_reals(roll, {s[2]}, 1, 2);
    const auto a = as_floats<3>(roll, x);
    const auto weight = as_floats<1>(roll, w);
    const auto k = static_cast<int>(roll.between(0, 2));
    const auto other = (k + 1 + int(seed % 2)) % 3;
    REQUIRE(is_softmax(explained({"rows"}, [&] { return softmax(a, keepdims(k)); }), x, {k}, 2e-6));
    REQUIRE(
        layer_norm_of(x, w, {k, other})
            .is_near(explained({"rows"}, [&] { return layer_norm(a, weight, keepdims(k, other)); }),
                     2e-5));
  }
}

TEST_CASE("rows of every width, in registers, in shared memory, in a cluster, or read again") {
  check_widths(37, {1, 2, 3, 4, 5, 9, 16, 17, 32, 33, 61, 100, 163, 511});
  check_widths(2, {1024, 1100, 4600, 8192, 8193, 20'001, 70'000});
}

TEST_CASE("more long rows than the card has multiprocessors, and rows of millions", "[large]") {
  if (da::is_simulated) SKIP("too large for the simulator");
  check_widths(150, {1024, 8192, 8193, 20'001, 32'768, 70'000});
  check_widths(2, {131'073, 262'144, 400'000, 3'000'001});
  check_widths(9, {400'001});
}

TEST_CASE("a row's block has only the warps that it needs") {
  const auto plan_for = [](index_t width) {
    return explain(softmax(da::zeros<float>({200, width}), keepdims(1)));
  };
  CHECK(plan_for(4096).find(" x 256 threads") != std::string::npos);
  CHECK(plan_for(4100).find(" x 288 threads") != std::string::npos);
  CHECK(plan_for(8196).find(" x 288 threads") != std::string::npos);  // In two turns.
}

TEST_CASE("columns are read again where holding them would be slower") {
  const auto centre = da::fuse([](auto x) { return x - mean(x, keepdims(0)); });
  const auto schedule_for = [&](index_t height, index_t width) {
    return explain(centre(da::zeros<float>({height, width}))).substr(3, 4);
  };
  CHECK(schedule_for(200, 1001) == "rows");
  CHECK(schedule_for(20'000, 64) == "redu");  // A block would take too little of each row,
  CHECK(schedule_for(28'000, 7) == "redu");   // or too few blocks would do all the work.
}

TEST_CASE("short columns of halves along two axes that can't be merged") {
  dice roll(3);
  const auto whole =
      da::eval(da::astype<__half>(as_floats<3>(roll, random_reals(roll, {32, 3, 40}, -1, 1))));
  for (const index_t height : {8, 32}) {
    const auto a = whole({_, height}, {_, 2});
    const host_model<double> x{{height, 2, 40}, da::astype<double>(a).to_vector()};
    CHECK(is_softmax(explained({"rows"}, [&] { return softmax(a, keepdims(0, 1)); }), x, {0, 1},
                     0.02));
  }
}

TEST_CASE("a chain along an empty axis gives its last reduction's identity") {
  const auto spread =
      da::fuse([](auto x) { return sum(square(x - sum(x, keepdims(1))), axis(1)); });
  CHECK(eval(spread(da::zeros<float>({3, 0}))).to_vector() == std::vector<float>(3, 0));
}

TEMPLATE_TEST_CASE("rows in every floating type", "", __half, __nv_bfloat16, double) {
  dice roll(2);
  for (const index_t width : {7, 200, shared_limit() < 200'000 ? 7'000 : 17'000}) {
    const da::device_array a =
        da::astype<TestType>(as_floats<2>(roll, random_reals(roll, {3, width}, -0.1, 0.1)));
    const host_model<double> x{{3, width}, da::astype<double>(a).to_vector()};
    const double tolerance = sizeof(TestType) == 8 ? 1e-13 : 0.02;
    CHECK(is_softmax(explained({"rows"}, [&] { return softmax(a, keepdims(1)); }), x, {1},
                     tolerance));
  }
}

TEST_CASE("a chain that ends in a reduction, with positions and a variance in it") {
  const auto formula = [](auto evaluate, const auto& x, const auto& w) {
    auto z = evaluate((x * w - mean(x, keepdims(-1))) / stddev(x, keepdims(-1)));
    auto top = evaluate(max(z, keepdims(-1)));
    return log(sum(exp(tril(z - top, 40)), axis(-1))) + argmin(z, axis(-1)) + top(ellipsis, 0);
  };
  const auto fused =
      da::fuse([&](auto x, auto w) { return formula([](auto e) { return e; }, x, w); });
  const index_t long_row = shared_limit() < 200'000 ? 5000 : 9000;
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s{roll.between(1, 3), roll.between(1, 4),
                  seed == 0 ? long_row : roll.between(2, 300)};
    const auto a = as_floats<3>(roll, random_reals(roll, s, -3, 3));
    const auto w = as_floats<1>(roll, random_reals(roll, {s[2]}, 1, 2));
    const da::device_array unfused = formula([](auto e) { return da::eval(std::move(e)); }, a, w);
    CHECK(all_of(isclose(explained({"rows"}, [&] { return fused(a, w); }), unfused, 1e-5)).item());
  }
}

TEST_CASE("rows follow NumPy on infinities, and keep a large mean's digits") {
  const auto of = [](const std::vector<float>& row) {
    return softmax(da::to_device(row), keepdims(0)).to_vector();
  };
  CHECK(of({1000, 1000}) == std::vector{0.5F, 0.5F});
  CHECK(of({-INFINITY, -INFINITY, 3}) == std::vector<float>{0, 0, 1});
  std::vector<float> masked(5003, -INFINITY);
  masked.back() = 3;
  CHECK(of(masked) == tabulate(5003, [](index_t i) { return i == 5002 ? 1.0F : 0.0F; }));
  CHECK(same_values(of({INFINITY, 1}), {NAN, NAN}));
  CHECK(same_values(of({1, NAN, 2}), {NAN, NAN, NAN}));

  const host_model<double> x{{4}, {1e6, 1e6 + 1, 1e6 + 2, 1e6 + 3}};
  dice roll(0);
  CHECK(layer_norm_of(x, {{}, {1}}, {0})
            .is_near(da::eval(layer_norm(as_floats<1>(roll, x), 1, keepdims(0))), 1e-3));
  CHECK(layer_norm(da::full(777, 1234.5F), 1, keepdims(0)).to_vector() ==
        std::vector<float>(777, 0));
}

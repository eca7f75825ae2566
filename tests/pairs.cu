// The pairs schedule, against a host model.
#include "model.cuh"

#include <cuda_fp16.h>

namespace {

using table = host_model<double>;

const auto distances =
    da::fuse([](auto p, auto c) { return sum(square(p(_, newaxis) - c), axis(2)); });
const auto nearest =
    da::fuse([](auto p, auto c, int k) { return argmin(distances(p, c), axis(k)); });

table distances_of(const table& p, const table& c) {
  return table::of({p.extents[0], c.extents[0]}, [&](const place& at) {
    const index_t terms = p.extents[1];
    return total_of(tabulate(terms, [&](index_t k) {
      return std::pow(p.values[at[0] * terms + k] - c.values[at[1] * terms + k], 2);
    }));
  });
}

/// Points, centres and coordinates: ragged tiles, long and short inner axes, and few against many.
const std::array<place, 7> pair_shapes{{{130, 133, 3},
                                        {40, 17, 100},
                                        {9, 12, 127},
                                        {2100, 8, 2},
                                        {3, 2500, 5},
                                        {8, 8, 1},
                                        {64, 128, 33}}};

/// The pairs kernel, and so many reductions after it.
std::vector<std::string> pairs_then(std::size_t reductions) {
  std::vector<std::string> all(1 + reductions, "reduce");
  all[0] = "pairs";
  return all;
}

struct counted_gap {
  __device__ float operator()(float a, float b) const {
    return da::atomic_add(calls, 1), da::abs(a - b);
  }
  int* calls;
};

}  // namespace

TEST_CASE("distances, and a second reduction on top, match the model and store nothing between") {
  for (unsigned seed = 0; seed < pair_shapes.size(); ++seed) {
    const place& s = pair_shapes.at(seed);
    CAPTURE(s);
    dice roll(seed);
    const auto x = random_reals(roll, {s[0], s[2]}, -1, 1);
    const auto y = random_reals(roll, {s[1], s[2]}, -1, 1);
    const auto p = as_floats<2>(roll, x);
    const auto c = seed % 2 == 0 ? as_floats<2>(roll, y)
                                 : as_floats<2>(roll, y).transpose().copy().transpose();
    const table d = distances_of(x, y);
    const auto stored = sum(square(p(_, newaxis) - c), axis(2));
    CHECK(d.is_near(stored, 1e-6));
    CHECK(d.is_near(explained({"pairs"}, [&] { return distances(p, c); }), 1e-6));

    for (const int k : {0, 1}) {
      const auto chosen = explained({"pairs"}, [&] { return nearest(p, c, k); }).to_vector();
      const auto least =
          d.reduced({k}, [](const std::vector<double>& row) { return std::ranges::min(row); });
      CHECK(first_wrong(std::ssize(least.values), [&](index_t i) {
              return d(k == 0 ? place{chosen[i], i} : place{i, chosen[i]}) <=
                     least.values[i] * (1 + 1e-6);
            }) == -1);
    }

    const auto total = da::fuse([](auto a, auto b) { return mean(sqrt(distances(a, b))); });
    CHECK(table::of(d.extents,
                    [&](const place& at) { return std::sqrt(d(at)) / double(s[0] * s[1]); })
              .reduced({0, 1}, total_of<double>)
              .is_near(explained({"pairs"}, [&] { return total(p, c); }), 1e-6));
  }
}

TEST_CASE(
    "log-sum-exp with weights, cosines and two results of the nearest take the pairs schedule") {
  dice roll(1);
  const auto x = random_reals(roll, {37, 6}, -1, 1);
  const auto y = random_reals(roll, {150, 6}, -1, 1);
  const auto w = random_reals(roll, {150}, 1, 2);
  const auto p = as_floats<2>(roll, x);
  const auto c = as_floats<2>(roll, y);
  const auto weights = as_floats<1>(roll, w);
  const table d = distances_of(x, y);

  const auto log_density = da::fuse([](auto a, auto b, auto mass) {
    auto z = -3 * distances(a, b);
    auto top = max(z, keepdims(1));
    return log(sum(mass * exp(z - top), axis(1))) + top(_, 0);
  });
  CHECK(
      table::of(d.extents, [&](const place& at) { return w(at) * std::exp(-3 * d(at)); })
          .reduced({1}, [](const std::vector<double>& row) { return std::log(total_of(row)); })
          .is_near(explained({"pairs", "pairs", "map"}, [&] { return log_density(p, c, weights); }),
                   1e-5));

  const auto cosines = da::fuse([](auto a, auto b) {
    return (dot(a(_, newaxis), b, axis(2)) / (norm(a, keepdims(1)) * norm(b, axis(1)))).transpose();
  });
  const auto product = [](const table& a, index_t i, const table& b, index_t j) {
    return total_of(tabulate(6, [&](index_t k) { return a({i, k}) * b({j, k}); }));
  };
  CHECK(table::of({150, 37}, [&](place at) {
          return product(x, at[1], y, at[0]) /
                 std::sqrt(product(x, at[1], x, at[1]) * product(y, at[0], y, at[0]));
        }).is_near(explained({"reduce", "reduce", "pairs"}, [&] { return cosines(p, c); }), 1e-6));

  const auto both = da::fuse([](auto a, auto b) {
    auto all = distances(a, b);
    return std::tuple(argmin(all, axis(1)), min(all, axis(1)));
  });
  const auto schedules = pairs_then(shared_limit() > 64 << 10 ? 0 : 1);
  const auto [labels, least] = explained(schedules, [&] { return both(p, c); });
  CHECK(table::of({37}, [&, at = labels.to_vector()](place i) {
          return d({i[0], at[i[0]]});
        }).is_near(least, 1e-6));
  CHECK(all_of(labels == nearest(p, c, 1)).item());
}

TEST_CASE("pairs in batches, along a middle axis, and with other types and reducers") {
  using whole = host_model<int>;
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const bool is_split = seed >= 6;  // Few pairs of many terms, in which extremes often tie.
    const auto side = [&] { return is_split ? roll.between(12, 15) : roll.between(8, 70); };
    const place s{roll.between(1, 3), side(),
                  is_split ? roll.between(300, 600) : roll.between(2, 40), side()};
    const auto x = whole::random(roll, {s[0], s[1], s[2]}, -99, 99);
    const auto y = whole::random(roll, {s[0], s[2], s[3]}, -99, 99);
    auto a = x.upload<3>(roll);
    auto b = y.upload<3>(roll);
    if (is_split) {  // So few terms are split only if they don't lie side by side.
      a = a.permute({0, 2, 1}).copy().permute({0, 2, 1});
      b = b.copy();
    }
    const auto sums =
        whole::of(s, [&](place p) { return x({p[0], p[1], p[2]}) + y({p[0], p[2], p[3]}); });
    const auto least =
        sums.reduced({2}, [](const std::vector<int>& row) { return std::ranges::min(row); });
    const auto first = sums.reduced({2}, [](const std::vector<int>& row) {
      return std::ranges::max_element(row) - row.begin();
    });
    const auto min_plus = da::fuse(
        [](auto u, auto v) { return min(u(ellipsis, newaxis) + v(_, newaxis), keepdims(2)); });
    REQUIRE(least.matches(explained(pairs_then(is_split ? 1 : 0), [&] { return min_plus(a, b); })));
    REQUIRE(first.matches(da::astype<int>(
        argmax(da::eval(da::astype<__half>(a))(ellipsis, newaxis) + b(_, newaxis), keepdims(2)))));
  }
}

TEST_CASE("each of many terms counts once, whether or not few pairs share them out") {
  // From one block's threads, to several tiles' blocks, to tiles enough for the whole chip. Small
  // integers add up exactly.
  const index_t scale = da::is_simulated ? 1 : 37;
  const place unsplit = da::is_simulated ? place{260, 140, 170} : place{1300, 1300, 5};
  for (const place& s : std::initializer_list<place>{{14, 13, 1501},
                                                     {3, 70, 1333},
                                                     {41, 40, 513},
                                                     {131, 100, 257},
                                                     {10, 530, 300},
                                                     unsplit}) {
    CAPTURE(s);
    dice roll(1);
    const index_t terms = s[2] * scale;
    const auto x = roll.values<int>(s[0] * terms, -5, 5);
    const auto y = roll.values<int>(s[1] * terms, -5, 5);
    const da::device_array p = da::astype<float>(da::to_device(x, {s[0], terms}));
    const da::device_array c = da::astype<float>(da::to_device(y, {s[1], terms}));
    const auto d = table::of({s[0], s[1]}, [&](const place& at) {
      int all = 0;
      for (index_t k = 0; k < terms; ++k) {
        const int gap = x[at[0] * terms + k] - y[at[1] * terms + k];
        all += gap * gap;
      }
      return all;
    });
    CHECK(
        d.is_near(explained(pairs_then(s == unsplit ? 0 : 1), [&] { return distances(p, c); }), 0));
    CHECK(d.is_near(eval(distances(p.transpose().copy().transpose(), c)), 0));
    for (const int k : {0, 1}) {
      const auto first = d.reduced({k}, [](const std::vector<double>& row) {
        return std::ranges::min_element(row) - row.begin();
      });
      CHECK(first.is_near(
          explained(pairs_then(s == unsplit ? 0 : 2), [&] { return nearest(p, c, k); }), 0));
    }
  }
}

TEST_CASE("a formula of split pairs is left to the merge, and may read what it writes") {
  const index_t terms = da::is_simulated ? 1024 : 4096;
  const auto p = da::ones<float>({64, terms});
  auto w = da::full({64, 64}, 0.5F);
  const auto update = da::fuse([](auto a, auto b, auto old) { return old + distances(a, 2 * b); });
  const std::string inputs = da::detail::bytes_text(2 * p.nbytes());  // Once on each side.
  const std::string plan = explain(update(p, p, w));
  CHECK(plan.substr(0, plan.find('\n')).find("reads " + inputs) != std::string::npos);
  w(_) = update(p, p, w);
  CHECK(w.to_vector() == std::vector(4096, float(terms) + 0.5F));
}

TEST_CASE("a formula of few results from large inputs is left to a map") {
  const auto weighted = da::fuse([](auto a, auto b, auto w) { return w * distances(a, b); });
  const auto few = da::ones<float>({4, 64});
  for (const index_t m : {1'000, 140'000}) {
    const da::device_array w = da::arange<float>(m);
    const auto many = da::full({m, 64}, 3.0F);
    const std::string plan = explain(weighted(few, many, w));
    CHECK(plan.starts_with("1. pairs"));
    CHECK((plan.find("2. map") != std::string::npos) == (m > 1'000));
    if (m == 1'000 || !da::is_simulated)
      CHECK(all_of(eval(weighted(few, many, w)) == 256 * w).item());
  }
}

TEST_CASE("a large batch of matrices that need few threads runs in small blocks") {
  const auto batched = da::fuse(
      [](auto p, auto c) { return sum(square(p(_, _, newaxis) - c(_, newaxis)), axis(3)); });
  const auto labels =
      da::fuse([=](auto p, auto c, int k) { return argmin(batched(p, c), axis(k)); });
  const auto total = da::fuse([=](auto p, auto c) { return sum(batched(p, c)); });
  for (const auto& [threads, n, m, terms] :
       {std::array<index_t, 4>{32, 23, 25, 35}, {64, 61, 43, 3}, {128, 70, 81, 2}}) {
    CAPTURE(threads);
    const index_t batch = 256 / threads * da::current_device().multiprocessors + 3;
    dice roll(1);
    const auto x = roll.values<int>(batch * n * terms, -3, 3);
    const auto y = roll.values<int>(batch * m * terms, -3, 3);
    const da::device_array p = da::astype<float>(da::to_device(x, {batch, n, terms}));
    const da::device_array rows = da::astype<float>(da::to_device(y, {batch, m, terms}));
    const auto c = rows.permute({0, 2, 1}).copy().permute({0, 2, 1});
    const auto d = table::of({batch, n, m}, [&](const place& at) {
      int all = 0;
      for (index_t k = 0; k < terms; ++k) {
        const int gap = x[(at[0] * n + at[1]) * terms + k] - y[(at[0] * m + at[2]) * terms + k];
        all += gap * gap;
      }
      return all;
    });
    const std::string block = " x " + std::to_string(threads) + " threads";
    CHECK(explain(batched(p, c)).find(" x 256 threads") == std::string::npos);
    CHECK(explain(labels(p, c, 2)).find(block) != std::string::npos);
    CHECK(d.is_near(explained({"pairs"}, [&] { return batched(p, c); }), 0));
    CHECK(d.reduced({0, 1, 2}, total_of<double>).is_near(eval(total(p, c)), 1e-6));
    for (const int k : {1, 2}) {
      const auto first = d.reduced({k}, [](const std::vector<double>& row) {
        return std::ranges::min_element(row) - row.begin();
      });
      CHECK(first.is_near(explained({"pairs"}, [&] { return labels(p, c, k); }), 0));
    }
  }
}

TEST_CASE("blocks that share a second reduction merge any number of rows") {
  const index_t m = da::is_simulated ? 6'001 : 70'001;
  for (const index_t n : {2, 4, 5, 9, 37, 94}) {
    CAPTURE(n);
    dice roll(1);
    const auto x = roll.values<int>(n * 2, -90, 90);
    const auto y = roll.values<int>(m * 2, -90, 90);
    const da::device_array p = da::astype<float>(da::to_device(x, {n, 2}));
    const da::device_array c = da::astype<float>(da::to_device(y, {m, 2}));
    const auto first = table::of({n, m}, [&](const place& at) {
                         return std::pow(x[2 * at[0]] - y[2 * at[1]], 2) +
                                std::pow(x[2 * at[0] + 1] - y[2 * at[1] + 1], 2);
                       }).reduced({1}, [](const std::vector<double>& row) {
      return std::ranges::min_element(row) - row.begin();
    });
    CHECK(first.is_near(explained({"pairs"}, [&] { return nearest(p, c, 1); }), 0));
  }
}

TEST_CASE("a large batch of small matrices is left to the reduce schedule") {
  dice roll(1);
  const auto x = random_reals(roll, {2000, 5, 3}, -1, 1);
  const auto p = as_floats<3>(roll, x);
  const auto gram = da::fuse([](auto a) { return dot(a(_, _, newaxis), a(_, newaxis), axis(3)); });
  CHECK(table::of({2000, 5, 5}, [&](place at) {
          return total_of(
              tabulate(3, [&](index_t k) { return x({at[0], at[1], k}) * x({at[0], at[2], k}); }));
        }).is_near(explained({"reduce"}, [&] { return gram(p); }), 1e-6));
}

TEST_CASE("terms that are shared out give the same bits on every run") {
  dice roll(1);
  const auto x = table::random(roll, {20, da::is_simulated ? 800 : 30'000}, -1, 1);
  const auto p = x.upload<2>(roll);
  const auto first = explained(pairs_then(1), [&] { return distances(p, p); });
  CHECK(distances_of(x, x).is_near(first, 1e-12));
  for (int run = 0; run < (da::is_simulated ? 1 : 20); ++run)
    CHECK(eval(distances(p, p)).to_vector() == first.to_vector());
}

TEST_CASE("a sum over bodies tells a named value from two of one type") {
  const auto pull = da::fuse([](auto p, float first, float second) {
    auto d = p - p(_, newaxis);
    auto r2 = sum(square(d), keepdims(2));
    return sum(d * ((r2 + first) * (r2 + second)), axis(1));
  });
  const auto p = da::to_device({0.0F, 0.0F, 1.0F, 2.0F}, {2, 2});
  CHECK(eval(pull(p, 1.0F, 1.0F)).to_vector() == std::vector<float>{36, 72, -36, -72});
  CHECK(eval(pull(p, 1.0F, 2.0F)).to_vector() == std::vector<float>{42, 84, -42, -84});
}

TEST_CASE("a sum over bodies keeps its components, along either axis") {
  const auto pulls = da::fuse([](auto p, auto m, int k) {
    auto d = p - p(_, newaxis);
    auto r2 = sum(square(d), keepdims(2)) + 0.1;
    return sum(d * (m(_, newaxis) / (r2 * sqrt(r2))), axis(k));
  });
  for (const place& s : std::initializer_list<place>{{300, 3}, {131, 2}, {20, 7}, {12, 9}}) {
    CAPTURE(s);
    dice roll(1);
    const auto x = random_reals(roll, s, -1, 1);
    const auto w = random_reals(roll, {s[0]}, 0, 1.0 / double(s[0]));
    const auto p = as_floats<2>(roll, x);
    const auto m = as_floats<1>(roll, w);
    const table d = distances_of(x, x);
    const auto terms = table::of({s[0], s[0], s[1]}, [&](place at) {
      return (x({at[1], at[2]}) - x({at[0], at[2]})) * w({at[1]}) *
             std::pow(d({at[0], at[1]}) + 0.1, -1.5);
    });
    const auto schedules = pairs_then(s[1] <= 8 ? 0 : 1);
    for (const int k : {0, 1}) {
      CHECK(terms.reduced({k}, total_of<double>)
                .is_near(explained(schedules, [&] { return pulls(p, m, k); }), 1e-6));
    }
  }
}

TEST_CASE("equal points are exactly 0 apart, the first of two equals is nearest, and a NaN wins") {
  dice roll(1);
  auto c = as_floats<2>(roll, random_reals(roll, {700, 5}, 1e4, 1e4 + 1));
  c[650] = c[3];
  const auto p = c({_, 20}).copy();
  CHECK(count_nonzero(distances(p, c) == 0).item() == 21);
  CHECK(nearest(p, c, 1).to_vector() == da::arange<index_t>(20).to_vector());
  c(600, 2) = NAN;
  CHECK(nearest(p, c, 1).to_vector() == std::vector<index_t>(20, 600));
  CHECK_ERROR(shape_error, "axis 1 of shape (20, 0) is empty", nearest(p, c({0, 0}), 1));
  CHECK(distances(p(_, {0, 0}), c(_, {0, 0})).to_vector() == std::vector<float>(14'000, 0));
}

TEST_CASE("an eager reduction over pairs calls a user's function once for each element") {
  auto calls = da::zeros<int>(1);
  const auto p = da::arange<float>(33).reshape({11, 3});
  CHECK(sum(da::vectorize(counted_gap{calls.data()})(p(_, newaxis), p), axis(2)).at(10, 0) == 90);
  CHECK(calls.item() == 11 * 11 * 3);
}

TEST_CASE("a long sum over pairs is as accurate as a plain one", "[large]") {
  const auto products = da::fuse([](auto a) { return dot(a(_, newaxis), a, axis(2)); });
  for (const bool is_split : {true, false}) {
    const index_t rows = is_split ? 96 : da::is_simulated ? 192 : 2048;
    const auto p = da::full({rows, da::is_simulated ? 600 : 100'000}, 0.1F);
    const auto all = explained(pairs_then(is_split ? 1 : 0), [&] { return products(p); });
    CHECK(da::max(abs(all / (0.1 * 0.1 * double(p.shape(1))) - 1)).item() < 2e-6);
  }
}

TEST_CASE("the nearest of 100,000 centres for a million points needs no memory but its result",
          "[alone]") {
  if (da::is_simulated) SKIP("too large for the simulator");
  const da::device_array c =
      da::arange<float>(100'000)(_, newaxis) * da::to_device({1.0F, -2.0F, 0.5F});
  const da::device_array wanted = da::arange<index_t>(1'000'000) * 7919 % 100'000;
  const da::device_array p = c[wanted] + 0.125;
  da::trim_pool();
  const std::size_t before = da::memory_info().pool_reserved;
  const da::device_array labels = nearest(p, c, 1);
  CHECK(da::memory_info().pool_reserved - before < (64 << 20));
  CHECK(all_of(labels == wanted).item());
}

// What a line costs: its launches and allocations, which the simulator counts.
#include "stream_support.cuh"

namespace {

struct counted_double {
  __device__ int operator()(int x) const { return da::atomic_add(calls, 1), 2 * x; }
  int* calls;
};

}  // namespace

TEST_CASE("the notation fuses: one launch, and no memory but the result's") {
  auto a = da::ones<float>({40, 60});
  auto b = da::ones<float>({40, 60});
  const auto picks = da::arange<int>(40);
  static_cast<void>(sum(da::ones<float>(50'000)));  // The stream makes its scratch once.
  CHECK_COST(0, 0, pad((a[picks] + b)({1, _}, newaxis).transpose().flip(), 1));
  CHECK_COST(1, 0, b({1, -1}) = 0.5 * (a({_, -2}) + a({2, _})));
  CHECK_COST(1, 0, a += a * b);
  CHECK_COST(1, 1, a = a + b);
  CHECK_COST(1, 0, a[a > b] = square(a) + b);
  CHECK_COST(1, 0, b(_) = (a + 1)[39 - picks] * 2);
  CHECK_COST(1, 0, b[picks] = a * 2);
  CHECK_COST(1, 0, add_at(b, picks / 2, a));
  CHECK_COST(
      1, 0,
      b(_) = da::roll(a, 1, axis(0)) + tril(diff(pad(a, {{0, 0}, {1, 0}}, da::boundary::edge))));
  CHECK_COST(1, 0, b(_) = tile(repeat(a({_, 20}, {_, 30}), 2, axis(0)), {1, 2}));
  CHECK_COST(1, 1, sum(abs(a - b[0])));
  CHECK_COST(1, 1, var(a[picks] * da::roll(b, 1), keepdims(-1)));
  CHECK_COST(1, 1, dot(a({_, 40}, {_, 40}), b({_, 40}, {_, 40}).transpose()));
}

TEST_CASE("only an output that overlaps an input takes a temporary") {
  auto a = da::arange<int>(48).reshape({6, 8});
  const auto picks = da::to_device({1, 0, 3, 2, 5, 4});
  CHECK_COST(1, 0, a(_, 0) = a(_, 1) + a(_, -1));
  CHECK_COST(1, 0, a({_, _, 2}, {_, 3}) = a({1, _, 2}, {_, 3}) + a({_, _, 2}, {3, 6}));
  CHECK_COST(1, 0, a[0] = a[1]);
  CHECK_COST(2, 1, a({1, _}) = a({_, -1}));
  CHECK_COST(2, 1, a(_, {1, 5}) = a(_, {4, _}));
  CHECK_COST(2, 1, a(_) = a[picks]);
  CHECK_COST(2, 1, a(_) = da::roll(a, 1, axis(1)));
}

TEST_CASE("any two slices of one array can be assigned to each other") {
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    auto whole = da::arange<int>(9 * 12).reshape({9, 12});
    const da::shape<2> s(roll.between(1, 4), roll.between(1, 4));
    const auto random_slice = [&] {
      const auto pick = [&](int k) {
        const index_t step = roll.between(1, 2);
        const index_t first = roll.between(0, whole.shape(k) - step * s[k]);
        return range(first, first + step * s[k], step);
      };
      auto part = whole(pick(0), pick(1));
      return roll.between(0, 1) == 0 ? part.flip(int(roll.between(0, 1))) : part.share();
    };
    auto to = random_slice();
    const auto from = random_slice();
    auto expected = whole.to_vector();
    const auto targets = to.to_vector();
    const auto sources = from.to_vector();
    for (std::size_t i = 0; i < targets.size(); ++i) expected[targets[i]] = sources[i];
    to(ellipsis) = from;
    REQUIRE(whole.to_vector() == expected);
  }
}

TEST_CASE("the notation can be captured, and is ordered across streams") {
  auto a = da::arange<int>(6);
  auto picks = da::zeros<int>(2);
  const da::stream side;
  const da::graph step = da::capture([&] {
    a(_) = da::roll(a, 1, axis(0));
    a[a > 4] = -1;
    add_at(a, picks, pad(a, 1)[picks + 2]);
  });
  on(side, [&] { delay(), picks(_) = 1; });
  step.launch();
  CHECK(a.to_vector() == std::vector{-1, 2, 1, 2, 3, 4});

  on(side, [&] { delay(), a[picks] = 9; });
  CHECK(a[picks].to_vector() == std::vector{9, 9});
  CHECK_ERROR(error, "rebinds or swaps", da::capture([&] { a = a + 1; }));
}

TEST_CASE("a user's function is called once for each element") {
  auto calls = da::zeros<int>(1);
  const auto twice = da::vectorize(counted_double{calls.data()});
  const auto a = da::ones<int>({67, 67});
  CHECK(sum(da::eval(twice(a)) + twice(a.transpose()), axis(0)).at(0) == 4 * 67);
  CHECK(da::eval(twice(a) + a.transpose()).at(66, 66) == 3);
  CHECK(calls.item() == 3 * 67 * 67);
}

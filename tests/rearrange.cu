// roll, pad, tile, repeat, diff, tril and triu.
#include "model.cuh"

namespace {

using moved = host_model<int>;
namespace boundary = da::boundary;

/// Where a walk of `i` steps from index 0 ends. At an end it turns, at once or after a step in
/// place.
index_t bounced(index_t i, index_t n, bool lingers) {
  index_t at = 0;
  index_t way = i < 0 ? -1 : 1;
  for (index_t left = std::abs(i); left > 0 && n > 1; --left) {
    const bool turns = at + way < 0 || at + way >= n;
    if (turns) way = -way;
    if (!turns || !lingers) at += way;
  }
  return at;
}

}  // namespace

TEST_CASE("roll, repeat, tile, diff and the triangles match the model") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s = random_place(roll);
    const auto x = moved::random(roll, s, -99, 99);
    const auto row = moved::random(roll, {s[2]}, -99, 99);
    const auto a = x.upload<3>(roll);
    const auto r = row.upload<1>(roll);
    const auto k = static_cast<std::size_t>(roll.between(0, 2));
    const index_t shift = roll.between(-200, 200);
    const index_t count = roll.between(0, 3);
    const index_t size = std::ssize(x.values);
    const auto with = [&](place p, index_t i) { return p[k] = i, p; };

    REQUIRE(moved::of(s, [&](place p) {
              p = with(p, wrapped(p[k] - shift, s[k]));
              p[2] = wrapped(p[2] + 1, s[2]);
              return x(p) - row(p);
            }).matches(da::roll(da::roll(a - r, -1, axis(-1)), shift, axis(k))));
    REQUIRE(moved::of(s, [&](place p) {
              return x.values[wrapped(index_t(x.flat(p)) - shift, size)];
            }).matches(da::roll(a, shift)));
    REQUIRE(moved::of(with(s, s[k] * count), [&](place p) {
              return x(with(p, p[k] / count));
            }).matches(repeat(a, count, axis(k))));
    REQUIRE(moved::of({size * count}, [&](place p) {
              return x.values[p[0] / count];
            }).matches(repeat(a, count)));
    REQUIRE(moved::of({s[0], s[1] * count, s[2] * 2}, [&](place p) {
              return x({p[0], p[1] % s[1], p[2] % s[2]});
            }).matches(tile(a, {count, 2})));
    REQUIRE(moved::of({2, s[2] * count}, [&](place p) {
              return row({p[1] % s[2]});
            }).matches(tile(r, {2, count})));
    REQUIRE(moved::of(with(s, s[k] - 1), [&](place p) {
              return 2 * (x(with(p, p[k] + 1)) - x(p));
            }).matches(diff(2 * a, axis(k))));
    REQUIRE(moved::of(s, [&](place p) {
              return (p[2] - p[1] <= shift / 20 ? x(p) : 0) +
                     (p[2] - p[1] >= count ? 100 * x(p) : 0);
            }).matches(tril(a, shift / 20) + triu(100 * a, count)));
  }
}

TEST_CASE("pad matches the model for every boundary, however wide") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const place s{roll.between(1, 3), roll.between(1, 4), roll.between(1, 20)};
    const auto x = moved::random(roll, s, -99, 99);
    const auto a = x.upload<3>(roll);
    const auto w = roll.values<index_t>(6, 0, seed % 4 == 0 ? 12 : 3);
    const auto padded = [&](const auto& outside) {
      return pad(a, {{w[0], w[1]}, {w[2], w[3]}, {w[4], w[5]}}, outside);
    };
    const place t{s[0] + w[0] + w[1], s[1] + w[2] + w[3], s[2] + w[4] + w[5]};
    const auto folding = [&](const auto& fold) {
      return moved::of(t, [&](place p) {
        for (std::size_t k = 0; k < 3; ++k) p[k] = fold(p[k] - w[2 * k], s[k]);
        return x(p);
      });
    };
    REQUIRE(folding([](index_t i, index_t n) {
              return std::clamp<index_t>(i, 0, n - 1);
            }).matches(padded(boundary::edge)));
    REQUIRE(folding(wrapped).matches(padded(boundary::wrap)));
    REQUIRE(folding([](index_t i, index_t n) {
              return bounced(i, n, false);
            }).matches(padded(boundary::reflect)));
    REQUIRE(folding([](index_t i, index_t n) {
              return bounced(i, n, true);
            }).matches(padded(boundary::symmetric)));
    REQUIRE(moved::of(t, [&](place p) {
              for (int k = 2; k >= 0; --k) {
                p[k] -= w[2 * k];
                if (p[k] < 0 || p[k] >= s[k]) return 100 + 2 * k + (p[k] < 0 ? 0 : 1);
              }
              return x(p);
            }).matches(padded(boundary::constant({{100, 101}, {102, 103}, {104, 105}}))));
  }
}

TEST_CASE("NumPy's own examples, and the empty cases") {
  using list = std::vector<int>;
  const auto v = da::to_device({1, 2, 3});
  CHECK(da::roll(v, -7).to_vector() == list{2, 3, 1});
  CHECK(da::roll(v, INT64_MIN, axis(0)).to_vector() == list{3, 1, 2});
  CHECK(da::eval(da::roll(da::zeros<int>({3, 0}), -1, axis(-1))).shape() == da::shape(3, 0));
  CHECK(pad(v, 1).to_vector() == list{0, 1, 2, 3, 0});
  CHECK(pad(v, {1, 2}, boundary::constant(4, 6)).to_vector() == list{4, 1, 2, 3, 6, 6});
  CHECK(pad(v, 2, boundary::reflect).to_vector() == list{3, 2, 1, 2, 3, 2, 1});
  CHECK(pad(v, 2, boundary::symmetric).to_vector() == list{2, 1, 1, 2, 3, 3, 2});
  CHECK(pad(v({0, 0}), 1, boundary::constant(9)).to_vector() == list{9, 9});
  CHECK(diff(v != 1).to_vector() == std::vector{true, false});
  CHECK(diff(v({0, 0})).size() == 0);
  CHECK(tile(v, 2).to_vector() == list{1, 2, 3, 1, 2, 3});
  CHECK(repeat(v[1], 2).to_vector() == list{2, 2});

  CHECK_LOCATED(shape_error, "can't pad axis 0 by (1, -1)", pad(v, {1, -1}));
  CHECK_LOCATED(shape_error, "only a constant can pad it", pad(v({0, 0}), 1, boundary::wrap));
  CHECK_LOCATED(shape_error, "sides for 2 axes, but the array has 1", pad(v, {{1, 1}, {1, 1}}));
  CHECK_LOCATED(shape_error, "repeats is negative", tile(v, -1));
  CHECK_LOCATED(shape_error, "too large", repeat(v, INT64_MAX));
  CHECK_LOCATED(shape_error, "axis 1 is out of range", da::roll(v, 1, axis(1)));
}

TEST_CASE("an array can be rolled onto itself") {
  const int n = da::is_simulated ? 10'000 : 1'000'000;
  auto a = da::arange<int>(n);
  a(_) = da::roll(a, 1, axis(0));
  CHECK(a.to_vector() == tabulate(n, [](index_t i) { return int(wrapped(i - 1, n)); }));
}

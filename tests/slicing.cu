// Random chains of slicing and broadcasting, against a model that knows nothing of strides.
#include "support.cuh"

#include <optional>

namespace {

using position = std::array<index_t, 3>;

/// Which element of the original array lies at each position.
struct model {
  position extents{};
  std::vector<int> ids;

  /// A model of shape `to` whose position `p` shows this one's `source(p)`.
  template <class Source>
  [[nodiscard]] model gather(position to, Source source) const {
    return {to, tabulate(to[0] * to[1] * to[2], [&](index_t i) {
              const position p =
                  source(position{i / (to[1] * to[2]), i / to[2] % to[1], i % to[2]});
              return ids.at((p[0] * extents[1] + p[1]) * extents[2] + p[2]);
            })};
  }

  [[nodiscard]] model broadcast(position to) const {
    return gather(to, [&](position p) {
      return position{p[0] % extents[0], p[1] % extents[1], p[2] % extents[2]};
    });
  }
};

/// A random range, and the indices that Python picks with it.
std::pair<range, std::vector<index_t>> random_range(dice& roll, index_t extent) {
  if (roll.between(0, 1) == 0) return {range(), tabulate(extent, [](index_t i) { return i; })};
  const index_t step = roll.between(1, 3) * (roll.between(0, 1) == 0 ? 1 : -1);
  const auto random_end = [&]() -> std::optional<index_t> {
    if (roll.between(0, 1) == 0) return std::nullopt;
    return roll.between(-extent - 2, extent + 2);
  };
  const auto start = random_end();
  const auto stop = random_end();
  const auto place = [&](index_t end) { return end < 0 ? end + extent : end; };

  std::vector<index_t> picked;
  index_t seen = 0;
  for (index_t k = 0; k < extent; ++k) {
    const index_t i = step > 0 ? k : extent - 1 - k;
    if (start && (i - place(*start)) * step < 0) continue;
    if (stop && (i - place(*stop)) * step >= 0) break;
    if (seen++ % step == 0) picked.push_back(i);
  }
  const auto end_of = [](std::optional<index_t> end) { return end ? range::end(*end) : none; };
  return {range(end_of(start), end_of(stop), step), picked};
}

/// An array of 0, 1, 2, ... seen through some random steps.
struct subject {
  subject(dice& roll, position extents)
      : base(da::arange<int>(extents[0] * extents[1] * extents[2])),
        array(base.reshape({extents[0], extents[1], extents[2]})),
        expected{extents, tabulate(base.size(), [](index_t i) { return static_cast<int>(i); })} {
    for (index_t steps = roll.between(0, 3); steps > 0; --steps) {
      const index_t kind = roll.between(0, 2);
      kind == 0 ? slice(roll) : kind == 1 ? permute(roll) : flip(roll);
    }
  }

  void slice(dice& roll) {
    const std::array picks{random_range(roll, array.shape(0)), random_range(roll, array.shape(1)),
                           random_range(roll, array.shape(2))};
    array = array.slice(picks[0].first, picks[1].first, picks[2].first);
    expected = expected.gather(
        {std::ssize(picks[0].second), std::ssize(picks[1].second), std::ssize(picks[2].second)},
        [&](position p) {
          return position{picks[0].second[p[0]], picks[1].second[p[1]], picks[2].second[p[2]]};
        });
  }

  void permute(dice& roll) {
    position order{0, 1, 2};
    for (index_t n = roll.between(1, 5); n > 0; --n) std::ranges::next_permutation(order);
    array = array.permute({order[0], order[1], order[2]});
    const position old = expected.extents;
    expected = expected.gather({old[order[0]], old[order[1]], old[order[2]]}, [&](position p) {
      position source{};
      for (int axis = 0; axis < 3; ++axis) source[order[axis]] = p[axis];
      return source;
    });
  }

  void flip(dice& roll) {
    const auto axis = static_cast<int>(roll.between(0, 2));
    array = array.flip(axis);
    expected = expected.gather(expected.extents, [&](position p) {
      p[axis] = expected.extents[axis] - 1 - p[axis];
      return p;
    });
  }

  da::device_array<int> base;
  da::device_array<int, 3> array;
  model expected;
};

/// Often a multiple of 4, so that packs are used, and sometimes over a tile.
position random_extents(dice& roll) {
  position extents{roll.between(1, 5), roll.between(1, 9), roll.between(1, 9)};
  if (roll.between(0, 1) == 0) extents[2] *= 4;
  if (roll.between(0, 7) == 0) extents[1] += 70;
  return extents;
}

}  // namespace

TEST_CASE("random slices read what the model does, and reshape keeps the order or throws") {
  int reshaped = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    subject s(roll, random_extents(roll));
    const auto [a, b, c] = s.expected.extents;
    REQUIRE(s.array.shape() == da::shape(a, b, c));
    REQUIRE(s.array.to_vector() == s.expected.ids);
    REQUIRE(s.array.expand_dims(2).squeeze(-2).to_vector() == s.expected.ids);
    if (c % 2 == 0) REQUIRE(s.array.reshape({a, b, 2, c / 2}).to_vector() == s.expected.ids);

    // One axis can describe the elements exactly when they are evenly spaced.
    const auto& ids = s.expected.ids;
    const index_t uneven = first_wrong(
        std::ssize(ids) - 2, [&](index_t i) { return ids[i + 2] - ids[i + 1] == ids[1] - ids[0]; });
    if (uneven >= 0) {
      CHECK_ERROR(shape_error, "needs a copy", s.array.ravel());
    } else {
      REQUIRE(s.array.ravel().to_vector() == ids);
      reshaped += s.array.is_contiguous() ? 0 : 1;
    }
  }
  CHECK(reshaped > 5);
}

TEST_CASE("random broadcast expressions write what the model does, and nothing else") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    subject out(roll, random_extents(roll));
    if (out.array.empty()) continue;
    const position extents = out.expected.extents;

    // One input is a corner of the output itself, reversed, so it overlaps.
    position corner = extents;
    position other = extents;
    for (int axis = 0; axis < 3; ++axis) {
      if (roll.between(0, 2) == 0) corner[axis] = 1;
      if (roll.between(0, 2) == 0) other[axis] = 1;
    }
    const bool reverse = roll.between(0, 1) == 0;
    const auto x = out.array.slice(range(corner[0]), range(corner[1]), range(corner[2]));
    const model x_model = out.expected.gather(corner, [&](position p) {
      return position{reverse ? corner[0] - 1 - p[0] : p[0], p[1], p[2]};
    });
    const model y_model{other, roll.values<int>(other[0] * other[1] * other[2], -99, 99)};
    const auto y = da::to_device(y_model.ids, {other[0], other[1], other[2]});

    std::vector<int> expected = out.base.to_vector();
    const auto xs = x_model.broadcast(extents).ids;
    const auto ys = y_model.broadcast(extents).ids;
    for (std::size_t i = 0; i < xs.size(); ++i)
      expected[out.expected.ids[i]] = 1000 * xs[i] - ys[i];
    out.array.assign(1000 * (reverse ? x.flip(0) : x.share()) - y);
    REQUIRE(out.base.to_vector() == expected);
  }
}

TEST_CASE("integers drop axes, and the other members follow NumPy") {
  auto a = da::arange<int>(24).reshape({2, -1, 4});
  CHECK(a[1][-1].to_vector() == std::vector{20, 21, 22, 23});
  CHECK(a.slice(range(), 2, -1).to_vector() == std::vector{11, 23});
  CHECK(a.transpose().shape() == da::shape(4, 3, 2));
  CHECK(a.flip().ravel().at(1) == 22);
  CHECK(a.slice(range(1, SIZE_MAX)).shape(0) == 1);
  CHECK(a.slice(range(0, 2, INT64_MAX)).shape(0) == 1);
}

TEST_CASE("a slice that can't be made says why") {
  auto a = da::zeros<int>({2, 3});
  CHECK_ERROR(index_error, "index -3 is outside axis 0 of shape (2, 3) (at slicing.cu:", a[-3]);
  CHECK_ERROR(index_error, "is outside axis 0", a[SIZE_MAX]);
  CHECK_ERROR(index_error, "step can't be 0", range(0, 1, 0));
  CHECK_ERROR(shape_error, "can't reshape (2, 3) into (4, -1)", a.reshape({4, -1}));
  CHECK_ERROR(shape_error, "can't reshape", a.reshape({-1, -1}));
  CHECK_ERROR(shape_error, "needs a copy", a.transpose().ravel());
  CHECK_ERROR(shape_error, "name axis 1 twice", a.permute({1, -1}));
  CHECK_ERROR(shape_error, "can't squeeze axis 0", a.squeeze(0));
  CHECK_ERROR(shape_error, "can't broadcast shape (2, 3) to (2, 4)", a.broadcast_to({2, 4}));
  CHECK_ERROR(shape_error, "isn't contiguous", a.transpose().view());
}

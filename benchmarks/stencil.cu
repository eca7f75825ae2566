#include <devarray/stencil.cuh>

#include "harness.cuh"

#include <cuda/std/tuple>

namespace bench {
namespace {

template <class T>
struct line {
  __device__ T operator()(da::window<T, 1> u) const {
    return T(0.5) * u(0) + T(0.25) * (u(-1) + u(1));
  }
};

template <class T>
struct star1 {
  __device__ T operator()(da::window<T, 2> u) const {
    return T(0.2) * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

template <class T>
struct box1 {
  __device__ T operator()(da::window<T, 2> u) const {
    T sum = 0;
    for (int k = 0; k < 9; ++k) sum += T(k + 1) / 45 * u(k / 3 - 1, k % 3 - 1);
    return sum;
  }
};

template <class T, int Radius>
struct star {
  __device__ T operator()(da::window<T, 2, Radius> u) const {
    T sum = T(0.2) * u(0, 0);
    for (int k = 1; k <= Radius; ++k)
      sum += T(0.4) * T(k) / (Radius * (Radius + 1)) * (u(-k, 0) + u(k, 0) + u(0, -k) + u(0, k));
    return sum;
  }
};

template <class T>
struct star3d {
  __device__ T operator()(da::window<T, 3> u) const {
    return T(0.4) * u(0, 0, 0) + T(0.1) * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) +
                                           u(0, 0, -1) + u(0, 0, 1));
  }
};

struct wave {
  using floats = da::window<float, 2>;
  __device__ cuda::std::tuple<float, float> operator()(floats u, floats before,
                                                       floats speed) const {
    const float curvature = u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0);
    return {2 * u(0, 0) - before(0, 0) + 0.4F * speed(0, 0) * speed(0, 0) * curvature, u(0, 0)};
  }
};

struct life {
  __device__ std::uint8_t operator()(da::window<std::uint8_t, 2> cell) const {
    int around = -cell(0, 0);
    for (int k = 0; k < 9; ++k) around += cell(k / 3 - 1, k % 3 - 1);
    return (around | cell(0, 0)) == 3;
  }
};

/// What one would write by hand: a thread for each cell, and a star of radius 1 that wraps.
template <class T, int N>
__global__ void simple_step(da::view<const T, N> from, da::view<T, N> to) {
  const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= from.size()) return;
  T sum = from.data()[cell];
  unsigned stride = 1;
  for (int k = N - 1; k >= 0; --k) {
    const auto extent = static_cast<unsigned>(from.shape()[k]);
    const unsigned i = k == 0 ? cell / stride : cell / stride % extent;
    sum += from.data()[i == 0 ? cell + (extent - 1) * stride : cell - stride];
    sum += from.data()[i == extent - 1 ? cell - (extent - 1) * stride : cell + stride];
    stride *= extent;
  }
  to.data()[cell] = sum * (T{1} / (2 * N + 1));
}

/// A rule on random arrays, of which the first `Fields` are updated.
template <class T, int N, std::size_t Arrays, std::size_t Fields, class Rule>
class problem {
  using array = da::device_array<T, N>;

 public:
  problem(const da::stencil<Rule>& rule, const da::shape<N>& extents) : rule_(rule) {
    for (array& each : arrays_)
      each = random_array<T>(extents.size(), std::integral<T> ? 2 : 1).reshape(extents);
  }

  /// Against the time to copy the fields once for each step.
  result iterated(int steps) {
    check_against_single_steps();
    const result timed =
        compare_with_copy([&] { iterate(steps); }, 2 * bytes() * Fields * steps, sweep_rounds);
    return {timed.seconds, timed.against_seconds};
  }

  /// Against the time to copy what it reads and writes.
  result stepped() {
    check_against_single_steps();
    return compare_with_copy([&] { static_cast<void>(next()); }, bytes() * (Arrays + Fields),
                             sweep_rounds);
  }

  /// Against as many launches of `simple_step`, which may be replayed from a graph.
  result against_launches(int steps, bool replayed) {
    check_against_single_steps();
    array spare = da::empty_like(arrays_[0]);
    const auto singly = [&] {
      for (int k = 0; k < steps; k += 2) {
        da::launch(simple_step<T, N>, {(spare.size() + 255) / 256, 256}, arrays_[0], spare);
        da::launch(simple_step<T, N>, {(spare.size() + 255) / 256, 256}, spare, arrays_[0]);
      }
    };
    const da::graph graph = replayed ? da::capture(singly) : da::graph();
    return compare([&] { iterate(steps); }, [&] { replayed ? graph.launch() : singly(); },
                   sweep_rounds);
  }

 private:
  [[nodiscard]] double bytes() const { return static_cast<double>(arrays_[0].nbytes()); }

  void iterate(int steps) {
    std::apply([&](auto&... each) { rule_.iterate(steps, each...); }, arrays_);
  }

  std::array<array, Fields> next() {
    auto stepped = std::apply([&](auto&... each) { return da::eval(rule_(each...)); }, arrays_);
    if constexpr (Fields == 1) {
      return {std::move(stepped)};
    } else {
      return std::apply([](auto&... each) { return std::array{std::move(each)...}; }, stepped);
    }
  }

  void check_against_single_steps() {
    constexpr int steps = 23;
    std::array<array, Fields> other;
    for (std::size_t n = 0; n < Fields; ++n) other[n] = arrays_[n].copy();
    iterate(steps);
    std::swap_ranges(other.begin(), other.end(), arrays_.begin());
    for (int k = 0; k < steps; ++k) std::ranges::move(next(), arrays_.begin());
    examples::verify("iterate", Fields, [&](da::index_t n) {
      return da::all_of(da::abs(other[n].ravel() - arrays_[n].ravel()) <= 1e-4).item();
    });
  }

  da::stencil<Rule> rule_;
  std::array<array, Arrays> arrays_;
};

template <class T, std::size_t Arrays = 1, std::size_t Fields = 1, class Rule, class Boundary,
          int N>
problem<T, N, Arrays, Fields, Rule> on(Rule rule, const Boundary& outside,
                                       const da::shape<N>& extents) {
  return {{rule, outside}, extents};
}

}  // namespace

std::vector<row> stencil_rows() {
  namespace boundary = da::boundary;
  static constexpr da::shape<2> plate(16384, 16384);
  static constexpr da::shape<3> cube(1024, 1024, 1024);
  const std::string copies = "a device copy of the updated fields for each step";
  std::vector<row> rows;
  std::vector<std::function<result()>> steps;

  const auto add = [&](const std::string& name, int count, auto make) {
    const bool is_sweep = name.starts_with("sweep");
    rows.push_back({name, copies, [=] { return make().iterated(count); }});
    rows.push_back({(is_sweep ? "" : "sweep/") + name + "/step", copy_bandwidth,
                    [=] { return make().stepped(); }});
    if (!is_sweep) steps.push_back(rows.back().run);
  };
  add("stencil/star1/f64/16384", 256,
      [] { return on<double>(star1<double>(), boundary::fixed, plate); });
  add("stencil/box1/f64/16384", 256,
      [] { return on<double>(box1<double>(), boundary::wrap, plate); });
  add("stencil/star2/f64/16384", 256,
      [] { return on<double>(star<double, 2>(), boundary::fixed, plate); });
  add("stencil/star1/f32/1024^3", 64,
      [] { return on<float>(star3d<float>(), boundary::fixed, cube); });
  add("stencil/wave/f32/16384", 256,
      [] { return on<float, 3, 2>(wave(), boundary::constant(0), plate); });
  rows.push_back({"stencil/step/worst", copy_bandwidth, [=] {
                    std::vector<result> all;
                    for (const auto& step : steps) all.push_back(step());
                    return slowest(all);
                  }});

  add("sweep/stencil/star1/f32", 120,
      [] { return on<float>(star1<float>(), boundary::constant(0), plate); });
  add("sweep/stencil/star1/f32/reflect", 120,
      [] { return on<float>(star1<float>(), boundary::reflect, plate); });
  add("sweep/stencil/star4/f32", 120,
      [] { return on<float>(star<float, 4>(), boundary::wrap, plate); });
  add("sweep/stencil/life", 120, [] { return on<std::uint8_t>(life(), boundary::wrap, plate); });
  add("sweep/stencil/line/f32", 120,
      [] { return on<float>(line<float>(), boundary::edge, da::shape(large)); });
  add("sweep/stencil/3d/f32/reflect", 24,
      [] { return on<float>(star3d<float>(), boundary::reflect, da::shape(640, 640, 640)); });
  add("sweep/stencil/3d/f64", 24,
      [] { return on<double>(star3d<double>(), boundary::wrap, da::shape(640, 640, 640)); });

  const auto add_size = [&]<class T, int N>(T /*type*/, auto rule, auto outside,
                                            const da::shape<N>& extents) {
    const std::string name = "sweep/stencil/size/" + name_of(extents);
    const int count = extents.size() > 1 << 22 ? 60 : 2000;
    rows.push_back({name, "one launch a step",
                    [=] { return on<T>(rule, outside, extents).against_launches(count, false); }});
    rows.push_back({name + "/graph", "the same, replayed from a graph",
                    [=] { return on<T>(rule, outside, extents).against_launches(count, true); }});
  };
  for (const da::index_t side : {16, 64, 256, 512, 1000, 1448, 2000, 3000, 4096, 8191})
    add_size(0.0, star1<double>(), boundary::constant(0), da::shape(side, side));
  for (const da::shape<2> thin :
       {da::shape(3, 1 << 22), {1 << 22, 3}, {1 << 18, 100}, {100, 1 << 18}, {1500, 1500}})
    add_size(0.0F, star1<float>(), boundary::reflect, thin);
  for (const da::index_t side : {16, 40, 64, 100, 128, 200, 256, 400})
    add_size(0.0F, star3d<float>(), boundary::wrap, da::shape(side, side, side));
  for (const da::index_t length : {1000, 100'000, 10'000'000})
    add_size(0.0F, line<float>(), boundary::wrap, da::shape(length));
  return rows;
}

}  // namespace bench

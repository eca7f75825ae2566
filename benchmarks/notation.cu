// Formulas written with slices, masks, rolls and several axes, against the device copy.
#include "harness.cuh"

#include <cuda_fp16.h>

#include <numeric>

namespace bench {
namespace {

using da::index_t;

template <class T = float, int N>
da::device_array<T, N> random_of(const da::shape<N>& extents) {
  return random_array<T>(extents.size(), 1).reshape(extents);
}

template <class T, int N>
double bytes_of(const da::device_array<T, N>& a, int times = 1) {
  return static_cast<double>(a.nbytes()) * times;
}

template <da::array_like X>
double host_sum(X&& x) {
  const auto values = std::forward<X>(x).copy_to_host();
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// `sum(m * m.transpose())`, whole if `along` is negative.
template <class T>
result trace_product(index_t n, int along, int rounds) {
  const auto m = random_of<T>(da::shape(n, n));
  const auto host = m.copy_to_host();
  double expected = 0;
  for (index_t i = along < 0 ? 0 : n - 1; i < n; ++i) {
    for (index_t j = 0; j <= i; ++j) {
      expected += double{host[i * n + j]} * host[j * n + i] * (along < 0 && j < i ? 2 : 1);
    }
  }
  const auto ours = [&] {
    return along < 0 ? sum(m * m.transpose()) : sum(m * m.transpose(), axis(along))[-1];
  };
  require_near("devarray", ours().item(), expected);
  return compare_with_copy(ours, bytes_of(m, 2), rounds);
}

template <class T>
result variance(const da::shape<2>& extents, int along, int rounds) {
  const auto m = random_of<T>(extents);
  const auto line = (along == 0 ? m(_, -1) : m[-1]).to_vector();
  const double mean = std::accumulate(line.begin(), line.end(), 0.0) / double(line.size());
  double squares = 0;
  for (const T x : line) squares += (x - mean) * (x - mean);
  const auto ours = [&] { return var(m, axis(along)); };
  require_near("devarray", ours().at(-1), squares / double(line.size()));
  return compare_with_copy(ours, bytes_of(m) + bytes_of(ours()), rounds);
}

std::vector<result> sums_over_axes(int rounds) {
  const auto a = random_of(da::shape(64, 256, 128, 128));
  require_near("devarray", sum(a, da::axes(0, 2)).at(5, 7), host_sum(a(_, 5, _, 7)));
  require_near("devarray", sum(a, da::axes(1, 3)).at(5, 7), host_sum(a(5, _, 7)));
  require_near("devarray", sum(a, da::axes(0, 2, 3)).at(5), host_sum(a(_, 5)));
  const auto m = a.reshape({16384, 16384});
  const da::device_array column = -random_of(da::shape(16384, 1));
  require_near("devarray", sum(m - column, axis(1)).at(9),
               host_sum(m[9]) - 16384.0 * column.at(9, 0));
  const auto time = [&](const call& ours) { return compare_with_copy(ours, bytes_of(a), rounds); };
  return {time([&] { return sum(a, da::axes(0, 2)); }),
          time([&] { return sum(a, da::axes(1, 3)); }),
          time([&] { return sum(a, da::axes(0, 2, 3)); }),
          time([&] { return sum(m - column, axis(1)); })};
}

template <class T>
result seven_points(const da::shape<3>& extents, int rounds) {
  const auto a = random_of<T>(extents);
  auto b = da::full<T>(extents, -1);
  const auto ours = [&] {
    const da::range c(1, -1);
    b(c, c, c) = 0.4 * a(c, c, c) + 0.1 * (a({_, -2}, c, c) + a({2, _}, c, c) + a(c, {_, -2}, c) +
                                           a(c, {2, _}, c) + a(c, c, {_, -2}) + a(c, c, {2, _}));
  };
  ours();
  const index_t z = extents[0] - 2;
  verify_samples({extents[1] - 2, extents[2] - 2}, [&](index_t y, index_t x) {
    const auto near = a({z - 1, _}, {y, y + 3}, {x, x + 3}).copy_to_host();
    const double around = double{near(0, 1, 1)} + near(2, 1, 1) + near(1, 0, 1) + near(1, 2, 1) +
                          near(1, 1, 0) + near(1, 1, 2);
    return examples::is_close(b.at(z, y + 1, x + 1), 0.4 * near(1, 1, 1) + 0.1 * around, 1e-6);
  });
  return compare_with_copy(ours, bytes_of(a, 2), rounds);
}

result five_points(const da::shape<2>& extents) {
  const auto a = random_of(extents);
  auto b = da::full(extents, -1.0F);
  const auto ours = [&] {
    b({1, -1}, {1, -1}) = 0.25 * (a({_, -2}, {1, -1}) + a({2, _}, {1, -1}) + a({1, -1}, {_, -2}) +
                                  a({1, -1}, {2, _}));
  };
  ours();
  verify_samples({extents[0] - 2, extents[1] - 2}, [&](index_t i, index_t j) {
    const float around = a.at(i, j + 1) + a.at(i + 2, j + 1) + a.at(i + 1, j) + a.at(i + 1, j + 2);
    return examples::is_close(b.at(i + 1, j + 1), around / 4, 1e-6);
  });
  return compare_with_copy(ours, bytes_of(a, 2), sweep_rounds);
}

template <class T>
result gelu(int rounds) {
  const da::device_array h = da::astype<T>(8 * random_of(da::shape(large)) - 4);
  auto out = da::full<T>(large, NAN);
  const auto ours = [&] { out(_) = h * 0.5 * (1 + erf(h * 0.7071)); };
  ours();
  verify_samples({large, 1}, [&](index_t i, index_t) {
    const double x = static_cast<float>(h.at(i));
    return examples::is_close(static_cast<float>(out.at(i)), x / 2 * (1 + std::erf(x * 0.7071)),
                              6e-3);
  });
  return compare_with_copy(ours, bytes_of(h, 2), rounds);
}

template <class T>
result rolled(const da::shape<2>& extents, int along, int rounds) {
  const auto a = random_of<T>(extents);
  auto b = da::full<T>(extents, -1);
  const auto ours = [&] { b.assign(roll(a, 1, axis(along))); };
  ours();
  verify_samples(extents, [&](index_t i, index_t j) {
    return b.at(i, j) == a.at(i - (along == 0), j - (along == 1));
  });
  return compare_with_copy(ours, bytes_of(a, 2), rounds);
}

result rolled_laplacian() {
  const auto a = random_of(da::shape(16384, 16384));
  auto b = da::full(a.shape(), -1.0F);
  const auto ours = [&] {
    b(_) = roll(a, 1, axis(0)) + roll(a, -1, axis(0)) + roll(a, 1, axis(1)) + roll(a, -1, axis(1));
  };
  ours();
  require_near("devarray", b.at(0, 0), double{a.at(-1, 0)} + a.at(1, 0) + a.at(0, -1) + a.at(0, 1));
  return compare_with_copy(ours, bytes_of(a, 2), sweep_rounds);
}

result padded() {
  const auto a = random_of(da::shape(16380, 16380));
  auto b = da::full({16384, 16384}, -1.0F);
  const auto ours = [&] { b(_) = pad(a, 2, da::boundary::reflect); };
  ours();
  verify_samples(a.shape(), [&](index_t i, index_t j) {
    return b.at(i + 2, j + 2) == a.at(i, j) && b.at(0, j + 2) == a.at(2, j);
  });
  return compare_with_copy(ours, bytes_of(a, 2), sweep_rounds);
}

result gathered_rows() {
  const auto a = random_of(da::shape(1 << 20, 256));
  const auto picks = random_array<int>(1 << 20, 1 << 20);
  auto b = da::full(a.shape(), -1.0F);
  const auto ours = [&] { b(_) = a[picks]; };
  ours();
  verify_samples(a.shape(),
                 [&](index_t i, index_t j) { return b.at(i, j) == a.at(picks.at(i), j); });
  return compare_with_copy(ours, bytes_of(a, 2), sweep_rounds);
}

result masked() {
  const auto before = random_of(da::shape(large));
  const da::device_array b = random_of(da::shape(large)) + 0.6;  // So that the mask stays the same.
  auto a = before.copy();
  const auto ours = [&] { a[a > 0.5] = b; };
  ours();
  verify_samples({large, 1}, [&](index_t i, index_t) {
    return a.at(i) == (before.at(i) > 0.5 ? b : before).at(i);
  });
  return compare_with_copy(ours, bytes_of(a, 3));
}

}  // namespace

std::vector<row> notation_rows() {
  static constexpr da::shape<2> square(16384, 16384);
  std::vector<row> rows;
  const auto add = [&](const std::string& id, const std::function<result()>& run) {
    rows.push_back({id, copy_bandwidth, run});
  };
  add("trace-product/f32/16384", [] { return trace_product<float>(16384, -1, usual_rounds); });
  add("var-axis0/f32/16384", [] { return variance<float>(square, 0, usual_rounds); });
  add("sum-axes/f32/worst", [] { return slowest(sums_over_axes(usual_rounds)); });
  add("slices3d/f32/512", [] { return seven_points<float>({512, 512, 512}, usual_rounds); });
  add("gelu/f16/2^28", [] { return gelu<__half>(usual_rounds); });
  add("roll/f32/16384", [] {
    return slowest(
        {rolled<float>(square, 0, usual_rounds), rolled<float>(square, 1, usual_rounds)});
  });
  add("masked/f32/2^28", masked);

  const std::string sweep = "sweep/notation/";
  for (const int k : {0, 1}) {
    const std::string along = "-axis" + std::to_string(k);
    add(sweep + "trace" + along + "/f32",
        [=] { return trace_product<float>(16384, k, sweep_rounds); });
    add(sweep + "var" + along + "/f64",
        [=] { return variance<double>({8192, 16384}, k, sweep_rounds); });
    add(sweep + "var" + along + "/f32/100",
        [=] { return variance<float>({large / 100, 100}, k, sweep_rounds); });
    add(sweep + "roll" + along + "/f64/odd",
        [=] { return rolled<double>({11'111, 11'111}, k, sweep_rounds); });
    add(sweep + "roll" + along + "/f32/3",
        [=] { return rolled<float>({large / 3, 3}, k, sweep_rounds); });
  }
  add(sweep + "trace/f32/odd", [] { return trace_product<float>(15'001, -1, sweep_rounds); });
  add(sweep + "trace/f64", [] { return trace_product<double>(11'000, -1, sweep_rounds); });
  add(sweep + "slices3d/f64/400",
      [] { return seven_points<double>({400, 400, 400}, sweep_rounds); });
  add(sweep + "slices3d/f32/100",
      [] { return seven_points<float>({10'000, 100, 100}, sweep_rounds); });
  add(sweep + "slices2d/f32", [] { return five_points(square); });
  add(sweep + "gelu/f32", [] { return gelu<float>(sweep_rounds); });
  add(sweep + "four-rolls/f32", rolled_laplacian);
  add(sweep + "pad/f32", padded);
  add(sweep + "gather-rows/f32", gathered_rows);
  return rows;
}

}  // namespace bench

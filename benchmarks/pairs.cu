// Reductions over pairs, against a matrix product of the same shape or a kernel written by hand.
#include "harness.cuh"

namespace bench {
namespace {

using da::index_t;
using matrix = da::device_array<float, 2>;

matrix random_matrix(index_t height, index_t width) {
  return random_array<float>(height * width, 1).reshape({height, width});
}

/// `n` points and `m` centres, with `k` coordinates each.
struct two_sets {
  two_sets(index_t n, index_t m, index_t k) : p(random_matrix(n, k)), c(random_matrix(m, k)) {}

  /// The sum of `term` over the coordinates, from the last point to each centre.
  template <std::invocable<double, double> Term>
  [[nodiscard]] std::vector<double> from_last(Term term) const {
    const auto point = p[-1].to_vector();
    const auto centres = c.to_vector();
    std::vector<double> sums(static_cast<std::size_t>(c.shape(0)));
    for (std::size_t i = 0; i < centres.size(); ++i)
      sums[i / point.size()] += term(point[i % point.size()], centres[i]);
    return sums;
  }

  [[nodiscard]] std::vector<double> squared_from_last() const {
    return from_last([](double x, double y) { return (x - y) * (x - y); });
  }

  /// The quickest of cuBLAS's products of this shape, with the second operand transposed or not.
  [[nodiscard]] result against_product(const call& ours) const {
    const int n = int(p.shape(0)), m = int(c.shape(0)), k = int(p.shape(1));
    matrix product({n, m});
    const cublas_handle cublas = make_cublas();
    std::vector<result> both;
    for (const bool turned : {true, false}) {
      both.push_back(compare(ours, [&, a = p.data(), b = c.data(), to = product.data()] {
        const float one = 1, zero = 0;
        check(cublasSgemm(cublas.get(), turned ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, m, n, k,
                          &one, b, turned ? k : m, a, k, &zero, to, m));
      }));
    }
    return slowest(both);
  }

  matrix p;
  matrix c;
};

const auto squared_distances =
    da::fuse([](auto p, auto c) { return sum(square(p(_, newaxis) - c), axis(2)); });

const auto nearest_labels =
    da::fuse([](auto p, auto c) { return argmin(squared_distances(p, c), axis(1)); });

void require_nearest(const char* side, const two_sets& s, index_t last_label) {
  const auto all = s.squared_from_last();
  require_near(side, all.at(static_cast<std::size_t>(last_label)), std::ranges::min(all));
}

result distances() {
  const two_sets s(32768, 1024, 64);
  const auto ours = [&] { return sum(square(s.p(_, newaxis) - s.c), axis(2)); };
  require_near("devarray", ours().at(-1, -1), s.squared_from_last().back());
  return s.against_product(ours);
}

result nearest() {
  const two_sets s(1'000'000, 100, 100);
  const auto ours = [&] { return da::eval(nearest_labels(s.p, s.c)); };
  require_nearest("devarray", s, ours().at(-1));
  return s.against_product(ours);
}

result min_plus() {
  const two_sets s(4096, 4096, 4096);
  const auto ours = [&] { return min(s.p(_, _, newaxis) + s.c, axis(1)); };
  const auto row = s.p[-1].to_vector();
  const auto column = s.c(_, -1).to_vector();
  float least = INFINITY;
  for (std::size_t k = 0; k < row.size(); ++k) least = std::min(least, row[k] + column[k]);
  require_near("devarray", ours().at(-1, -1), least, 0);
  return s.against_product(ours);
}

constexpr int tile_bodies = 256;
constexpr float softening = 1e-2F;

/// Each body is x, y, z and its mass. Their count must be a multiple of the tile.
__global__ void __launch_bounds__(tile_bodies)
    tiled_accelerations(const float4* bodies, int n, float* out) {
  __shared__ float4 tile[tile_bodies];
  const int i = blockIdx.x * tile_bodies + threadIdx.x;
  const float4 own = bodies[i];
  float3 total{};
  for (int first = 0; first < n; first += tile_bodies) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (const float4 other : tile) {
      const float3 d{other.x - own.x, other.y - own.y, other.z - own.z};
      const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + softening);
      const float pull = other.w * inverse * inverse * inverse;
      total = {total.x + d.x * pull, total.y + d.y * pull, total.z + d.z * pull};
    }
    __syncthreads();
  }
  out[3 * i] = total.x, out[3 * i + 1] = total.y, out[3 * i + 2] = total.z;
}

/// With the peer's `rsqrt`, or else a square root and a division, both correctly rounded.
template <bool UsesRsqrt>
result n_body() {
  constexpr int n = 65536;
  const matrix bodies = random_matrix(n, 4);
  const auto positions = bodies(_, {_, 3}).copy();
  const auto masses = bodies(_, 3).copy();
  const auto accelerations = da::fuse([](auto p, auto m) {
    auto d = p - p(_, newaxis);
    auto r2 = sum(square(d), keepdims(2)) + softening;
    if constexpr (UsesRsqrt) {
      return sum(d * (m(_, newaxis) * rsqrt(r2 * r2 * r2)), axis(1));
    } else {
      return sum(d * (m(_, newaxis) / (r2 * sqrt(r2))), axis(1));
    }
  });
  matrix out({n, 3});
  const auto ours = [&] { out(_) = accelerations(positions, masses); };
  const auto theirs = [from = reinterpret_cast<const float4*>(bodies.data()), to = out.data()] {
    tiled_accelerations<<<n / tile_bodies, tile_bodies>>>(from, n, to);
  };

  const auto host = bodies.copy_to_host();
  std::array<double, 3> expected{};
  for (int j = 0; j < n; ++j) {
    double r2 = softening;
    for (int k = 0; k < 3; ++k) r2 += std::pow(double{host(j, k)} - host(n - 1, k), 2);
    for (int k = 0; k < 3; ++k)
      expected[k] += (double{host(j, k)} - host(n - 1, k)) * host(j, 3) * std::pow(r2, -1.5);
  }
  for (const call& side : {call(ours), call(theirs)}) {
    out(_) = NAN;
    side();
    examples::verify("a side", 3, [&](index_t k) {
      return examples::is_close(out.at(-1, k), expected[k], 1e-5 * n);
    });
  }
  return compare(ours, theirs);
}

// Formulas over many shapes, against their unfused forms. Those store the distances, by the same
// schedule.

result labels(const two_sets& s) {
  const auto ours = [&] { return da::eval(nearest_labels(s.p, s.c)); };
  const auto theirs = [&] { return argmin(sum(square(s.p(_, newaxis) - s.c), axis(2)), axis(1)); };
  require_nearest("devarray", s, ours().at(-1));
  require_nearest("the unfused form", s, theirs().at(-1));
  return compare(ours, theirs);
}

/// The same for each of `batch` sets of points, with centres of its own.
result batched_labels(index_t batch, index_t n, index_t m, index_t k) {
  const two_sets s(batch * n, batch * m, k);
  const auto p = s.p.reshape({batch, n, k});
  const auto c = s.c.reshape({batch, m, k});
  const auto formula = da::fuse([](auto a, auto b) {
    return argmin(sum(square(a(_, _, newaxis) - b(_, newaxis)), axis(3)), axis(2));
  });
  const auto ours = [&] { return da::eval(formula(p, c)); };
  const auto theirs = [&] {
    return argmin(sum(square(p(_, _, newaxis) - c(_, newaxis)), axis(3)), axis(2));
  };
  const auto all = s.squared_from_last();
  const auto own = std::span(all).last(static_cast<std::size_t>(m));
  require_near("devarray", own[ours().at(-1, -1)], std::ranges::min(own));
  require_near("the unfused form", own[theirs().at(-1, -1)], std::ranges::min(own));
  return compare(ours, theirs);
}

result l1_nearest(const two_sets& s) {
  const auto formula =
      da::fuse([](auto p, auto c) { return min(sum(abs(p(_, newaxis) - c), axis(2)), axis(1)); });
  const auto ours = [&] { return da::eval(formula(s.p, s.c)); };
  const auto theirs = [&] { return min(sum(abs(s.p(_, newaxis) - s.c), axis(2)), axis(1)); };
  const double expected =
      std::ranges::min(s.from_last([](double x, double y) { return std::abs(x - y); }));
  require_near("devarray", ours().at(-1), expected, 1e-5);
  require_near("the unfused form", theirs().at(-1), expected, 1e-5);
  return compare(ours, theirs);
}

result gaussian_sum(const two_sets& s) {
  const float scale = -1.0F / float(s.p.shape(1));
  const auto formula =
      da::fuse([=](auto p, auto c) { return sum(exp(scale * squared_distances(p, c)), axis(1)); });
  const auto ours = [&] { return da::eval(formula(s.p, s.c)); };
  const auto theirs = [&] {
    return sum(exp(scale * sum(square(s.p(_, newaxis) - s.c), axis(2))), axis(1));
  };
  double expected = 0;
  for (const double squared : s.squared_from_last()) expected += std::exp(scale * squared);
  require_near("devarray", ours().at(-1), expected, 1e-5);
  require_near("the unfused form", theirs().at(-1), expected, 1e-5);
  return compare(ours, theirs);
}

result cosine(const two_sets& s) {
  const auto formula = da::fuse([](auto p, auto c) {
    return dot(p(_, newaxis), c, axis(2)) / (norm(p, keepdims(1)) * norm(c, axis(1)));
  });
  const auto ours = [&] { return da::eval(formula(s.p, s.c)); };
  const auto theirs = [&] {
    return da::eval(dot(s.p(_, newaxis), s.c, axis(2)) /
                    (norm(s.p, keepdims(1)) * norm(s.c, axis(1))));
  };
  const double expected = s.from_last(std::multiplies()).back() /
                          std::sqrt(s.from_last([](double x, double) { return x * x; }).back() *
                                    s.from_last([](double, double y) { return y * y; }).back());
  require_near("devarray", ours().at(-1, -1), expected, 1e-5);
  require_near("the unfused form", theirs().at(-1, -1), expected, 1e-5);
  return compare(ours, theirs);
}

}  // namespace

std::vector<row> pair_rows() {
  const std::string product = "cublasSgemm, no TF32";
  const std::string tiled = "a kernel that tiles 256 bodies";
  std::vector<row> rows{{"distances/f32/32768x1024x64", product, distances},
                        {"nearest/f32/1000000x100x100", product, nearest},
                        {"min-plus/f32/4096", product, min_plus},
                        {"n-body/f32/65536", tiled, n_body<true>},
                        {"n-body/f32/65536/divided", tiled, n_body<false>}};
  for (const auto& [name, run] : {std::pair("nearest", &labels),
                                  {"l1-nearest", l1_nearest},
                                  {"gaussian-sum", gaussian_sum},
                                  {"cosine", cosine}}) {
    for (const da::shape<3> s : {da::shape(16384, 16384, 3),
                                 {8192, 8191, 33},
                                 {2048, 2048, 2000},
                                 {1'000'000, 8, 16},
                                 {4, 1'000'000, 64},
                                 {100, 100, 100'000},
                                 {24, 24, 1'000'000},
                                 {300, 300, 8},
                                 {94, 55'544, 4},
                                 {4696, 1136, 222}}) {
      rows.push_back({std::string("sweep/pairs/") + name + "/" + name_of(s), "the unfused form",
                      [s, time = run] { return time(two_sets(s[0], s[1], s[2])); }});
    }
  }
  for (const da::shape<4> s : {da::shape(20'000, 24, 24, 3),
                               {10'000, 32, 32, 16},
                               {5000, 48, 40, 100},
                               {4000, 64, 64, 8},
                               {500, 80, 80, 32},
                               {100, 500, 300, 16}}) {
    rows.push_back({"sweep/pairs/batched-nearest/" + name_of(s), "the unfused form",
                    [s] { return batched_labels(s[0], s[1], s[2], s[3]); }});
  }
  return rows;
}

}  // namespace bench

// Chains of reductions under `fuse`, against the device copy and against their unfused forms.
#include "harness.cuh"

#include <cuda_fp16.h>

#include <numeric>

namespace bench {
namespace {

using da::index_t;

// Each formula runs on arrays as it is written, a reduction at a time, or under `fuse`.

struct softmax {
  static constexpr const char* name = "softmax";
  static auto fused(auto x, const auto& /*weight*/, const auto& /*bias*/, int k) {
    auto e = exp(x - max(x, keepdims(k)));
    return e / sum(e, keepdims(k));
  }
  static auto unfused(const auto& x, const auto& /*weight*/, const auto& /*bias*/, int k) {
    const auto top = max(x, keepdims(k));
    return exp(x - top) / sum(exp(x - top), keepdims(k));
  }
  static double expected(const std::vector<double>& row, double /*weight*/, double /*bias*/) {
    double total = 0;
    for (const double x : row) total += std::exp(x);
    return std::exp(row.back()) / total;
  }
};

struct log_softmax {
  static constexpr const char* name = "log-softmax";
  static auto fused(auto x, const auto& /*weight*/, const auto& /*bias*/, int k) {
    auto shifted = x - max(x, keepdims(k));
    return shifted - log(sum(exp(shifted), keepdims(k)));
  }
  static auto unfused(const auto& x, const auto& /*weight*/, const auto& /*bias*/, int k) {
    const auto top = max(x, keepdims(k));
    return x - top - log(sum(exp(x - top), keepdims(k)));
  }
  static double expected(const std::vector<double>& row, double weight, double bias) {
    return std::log(softmax::expected(row, weight, bias));
  }
};

struct layer_norm {
  static constexpr const char* name = "layernorm";
  static auto fused(auto x, auto weight, auto bias, int k) {
    auto centred = x - mean(x, keepdims(k));
    return centred / sqrt(mean(square(centred), keepdims(k)) + 1e-5) * weight + bias;
  }
  static auto unfused(const auto& x, const auto& weight, const auto& bias, int k) {
    const auto centre = mean(x, keepdims(k));
    return (x - centre) / sqrt(mean(square(x - centre), keepdims(k)) + 1e-5) * weight + bias;
  }
  static double expected(const std::vector<double>& row, double weight, double bias) {
    const double centre = std::accumulate(row.begin(), row.end(), 0.0) / double(row.size());
    double squares = 0;
    for (const double x : row) squares += (x - centre) * (x - centre);
    return (row.back() - centre) / std::sqrt(squares / double(row.size()) + 1e-5) * weight + bias;
  }
};

struct rms_norm {
  static constexpr const char* name = "rms-norm";
  static auto fused(auto x, auto weight, const auto& /*bias*/, int k) {
    return x / sqrt(mean(square(x), keepdims(k))) * weight;
  }
  static auto unfused(const auto& x, const auto& weight, const auto& /*bias*/, int k) {
    return x / sqrt(mean(square(x), keepdims(k))) * weight;
  }
  static double expected(const std::vector<double>& row, double weight, double /*bias*/) {
    return row.back() /
           std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0) /
                     double(row.size())) *
           weight;
  }
};

enum class peer : std::uint8_t { copy, unfused };

template <class Formula, class T = float>
result rows(const da::shape<2>& extents, int k, peer against, int rounds) {
  const auto random = [](const auto& s) {
    return da::eval(da::astype<T>(random_array<float>(s.size(), 4).reshape(s) + 1));
  };
  const auto x = random(extents);
  const auto weight = random(da::shape(extents[1]));
  const auto bias = random(da::shape(extents[1]));
  auto out = da::full<T>(extents, NAN);
  const auto formula = da::fuse([k](auto... arguments) { return Formula::fused(arguments..., k); });
  const auto ours = [&] { out(_) = formula(x, weight, bias); };
  const auto verify = [&](const char* side) {
    const auto real = [](T value) { return static_cast<double>(value); };
    const double expected =
        Formula::expected(da::astype<double>(k == 0 ? x(_, -1) : x(-1, _)).to_vector(),
                          real(weight.at(-1)), real(bias.at(-1)));
    examples::verify(side, 1, [&](index_t) {
      return examples::is_close(
          real(out.at(-1, -1)), expected,
          sizeof(T) == 2 ? 0.02 * std::abs(expected) + 1e-7 : 1e-4 * std::abs(expected));
    });
    out(-1, -1) = NAN;
  };
  ours();
  verify("devarray");
  if (against == peer::copy) return compare_with_copy(ours, 2.0 * double(x.nbytes()), rounds);
  const auto theirs = [&] { out(_) = Formula::unfused(x, weight, bias, k); };
  theirs();
  verify("the unfused form");
  return compare(ours, theirs, rounds).moving(2 * x.nbytes());
}

template <class Formula>
result slowest_width() {
  std::vector<result> all;
  for (const index_t width : {16, 100, 128, 1000, 1024, 4096, 32768}) {
    all.push_back(rows<Formula>({large / width, width}, 1, peer::copy, usual_rounds));
  }
  return slowest(all);
}

template <class Formula, class T = float>
void add_widths(std::vector<row>& to, const std::string& type,
                std::initializer_list<index_t> widths) {
  const std::string name = std::string("sweep/rows/") + Formula::name + "/" + type + "/";
  for (const index_t width : widths) {
    to.push_back({name + std::to_string(width), "the unfused form", [=] {
                    return rows<Formula, T>({large / width, width}, 1, peer::unfused, sweep_rounds);
                  }});
  }
  for (const index_t height : {21, 100, 4096, 20'000}) {
    to.push_back({name + "axis0/" + std::to_string(height), "the unfused form", [=] {
                    return rows<Formula, T>({height, large / height}, 0, peer::unfused,
                                            sweep_rounds);
                  }});
  }
}

}  // namespace

std::vector<row> chain_rows() {
  std::vector<row> all{
      {"softmax/f32/worst", copy_bandwidth, slowest_width<softmax>},
      {"layernorm/f32/worst", copy_bandwidth, slowest_width<layer_norm>},
      {"softmax/f32/262144", copy_bandwidth,
       [] { return rows<softmax>({1024, 262'144}, 1, peer::copy, usual_rounds); }},
      {"softmax/f32/axis0", copy_bandwidth,
       [] { return rows<softmax>({16384, 16384}, 0, peer::copy, usual_rounds); }},
  };
  const std::initializer_list<index_t> widths{1,    3,    7,      16,    17,      21,
                                              61,   100,  128,    600,   1001,    1024,
                                              4096, 4600, 10'000, 32768, 100'003, 400'000};
  add_widths<log_softmax>(all, "f32", widths);
  add_widths<rms_norm>(all, "f32", widths);
  add_widths<layer_norm>(all, "f32", {16, 100, 1000, 4096, 32768});
  add_widths<softmax>(all, "f32", {16, 100, 1000, 4096, 32768});
  add_widths<softmax, __half>(all, "f16", {16, 100, 1024, 9010, 32768});
  add_widths<rms_norm, double>(all, "f64", {16, 1024, 32768});
  return all;
}

}  // namespace bench

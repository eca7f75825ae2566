#include "exact.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace examples {
namespace {

double frequency(std::int64_t k, std::int64_t n) {
  return std::numbers::pi * static_cast<double>(k + 1) / static_cast<double>(n + 1);
}

/// Mode `k` at each of `n` cells, which is also every mode at cell `k`. Each has length 1. The
/// phase is reduced in integers, where it loses nothing.
std::vector<double> mode(std::int64_t k, std::int64_t n) {
  std::vector<double> values(static_cast<std::size_t>(n),
                             std::sqrt(2 / static_cast<double>(n + 1)));
  for (std::int64_t at = 0; at < n; ++at) {
    values[at] *= std::sin(frequency((k + 1) * (at + 1) % (2 * (n + 1)) - 1, n));
  }
  return values;
}

/// For each mode of one axis: how fast it decays, how much of it is in a line of ones, and how much
/// the two edges feed it.
struct spectrum {
  spectrum(std::int64_t n, double before, double after) : fed(mode(0, n)) {
    for (std::int64_t k = 0; k < n; ++k) {
      const double half = frequency(k, n) / 2;
      const bool is_even = k % 2 == 0;
      decay.push_back(4 * std::sin(half) * std::sin(half));
      in_ones.push_back(is_even ? std::sqrt(2 / static_cast<double>(n + 1)) / std::tan(half) : 0);
      fed[k] *= is_even ? before + after : before - after;
    }
  }

  std::vector<double> fed;
  std::vector<double> decay;
  std::vector<double> in_ones;
};

}  // namespace

exact_plate::exact_plate(std::int64_t rows, std::int64_t columns, double alpha, std::int64_t steps,
                         const std::array<double, 4>& edges,
                         const std::function<double(std::int64_t, std::int64_t)>& start)
    : rows_(rows), columns_(columns), amplitudes_(static_cast<std::size_t>(rows * columns)) {
  const spectrum down(rows, edges[0], edges[1]);
  const spectrum across(columns, edges[2], edges[3]);
  std::vector<std::vector<double>> modes_across(static_cast<std::size_t>(columns));

  for (std::int64_t p = 0; p < rows; ++p) {
    std::vector<double> folded;  // The start's columns, each weighed by mode `p`.
    for (std::int64_t q = 0; q < columns; ++q) {
      const double rate = down.decay[p] + across.decay[q];
      const double kept = std::pow(1 - alpha * rate, static_cast<double>(steps));
      double& amplitude = amplitudes_[p * columns + q];
      amplitude =
          (down.fed[p] * across.in_ones[q] + down.in_ones[p] * across.fed[q]) * (1 - kept) / rate;

      // After many steps, only a few dozen modes of the start are left on each axis.
      if (!start || std::abs(kept) < 1e-18) continue;
      if (folded.empty()) {
        folded.resize(static_cast<std::size_t>(columns));
        const std::vector<double> weights = mode(p, rows);
        for (std::int64_t k = 0; k < rows * columns; ++k) {
          folded[k % columns] += weights[k / columns] * start(k / columns, k % columns);
        }
      }
      if (modes_across[q].empty()) modes_across[q] = mode(q, columns);
      amplitude +=
          kept * std::inner_product(folded.begin(), folded.end(), modes_across[q].begin(), 0.0);
    }
  }
}

double exact_plate::operator()(std::int64_t i, std::int64_t j) const {
  const std::vector<double> down = mode(i, rows_);
  const std::vector<double> across = mode(j, columns_);
  double sum = 0;
  for (std::int64_t p = 0; p < rows_; ++p) {
    sum +=
        down[p] * std::inner_product(across.begin(), across.end(), &amplitudes_[p * columns_], 0.0);
  }
  return sum;
}

std::int64_t exact_plate::reach(double alpha, std::int64_t steps) {
  const double deviation = std::sqrt(2 * alpha * static_cast<double>(steps));
  return std::min(steps, static_cast<std::int64_t>(8 * deviation) + 16) + 1;
}

}  // namespace examples

#pragma once

#include "product.cuh"

#include <random>

namespace examples {

/// The worst error over the corners and `samples` other elements, against sums in long double. Each
/// is relative to the sum of its terms' magnitudes. It is infinite where only one side is a number.
template <std::floating_point T>
double sampled_error(const da::host_array<T, 2>& a, const da::host_array<T, 2>& b,
                     const da::host_array<T, 2>& c, int samples = 1000) {
  std::mt19937_64 engine(2);
  double worst = 0;
  for (int sample = 0; sample < samples + 4 && c.size() > 0; ++sample) {
    const auto pick = [&](int k) {
      if (sample < 4) return (sample >> k & 1) * (c.shape(k) - 1);
      return std::uniform_int_distribution<da::index_t>(0, c.shape(k) - 1)(engine);
    };
    const da::index_t row = pick(0);
    const da::index_t column = pick(1);
    long double sum = 0;
    long double magnitude = std::numeric_limits<T>::min();  // Below it, rounding is absolute.
    for (da::index_t k = 0; k < a.shape(1); ++k) {
      const long double term = static_cast<long double>(a(row, k)) * b(k, column);
      sum += term;
      magnitude += std::abs(term);
    }
    const T found = c(row, column);
    if (!std::isfinite(found) && !(magnitude <= std::numeric_limits<T>::max())) continue;
    const auto error = static_cast<double>(std::abs(found - sum) / magnitude);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

/// What rounding can do to a sum of this many terms, in any order.
template <std::floating_point T>
double error_bound(da::index_t terms) {
  return static_cast<double>(terms + 1) * std::numeric_limits<T>::epsilon();
}

}  // namespace examples

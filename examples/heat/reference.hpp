// The exact result of the steps for a plate that starts at 0 and is heated along its bottom edge.
// It shares no method with the kernels: sine modes are the eigenvectors of a step, so each mode's
// amplitude is a geometric series, whatever the number of steps.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace examples {

class heated_plate {
 public:
  heated_plate(std::int64_t rows, std::int64_t cols, double alpha, std::int64_t steps)
      : rows_(rows), cols_(cols), amplitudes_(static_cast<std::size_t>(rows * cols)) {
    std::vector<double> decay_across;
    std::vector<double> source_across;
    for (std::int64_t q = 0; q < cols; ++q) {
      decay_across.push_back(decay(q, cols));
      // The sum of the mode along the edge: 0 for those that are odd about its middle.
      source_across.push_back(q % 2 == 0 ? 1 / std::tan(frequency(q, cols) / 2) : 0);
    }
    const double norm = 4 / (static_cast<double>(rows + 1) * static_cast<double>(cols + 1));
    for (std::int64_t p = 0; p < rows; ++p) {
      const double source_down = norm * mode(p, rows - 1, rows);
      const double decay_down = decay(p, rows);
      for (std::int64_t q = 0; q < cols; q += 2) {
        const double rate = decay_down + decay_across[q];
        const double reached = 1 - std::pow(1 - alpha * rate, static_cast<double>(steps));
        amplitudes_[p * cols + q] = source_down * source_across[q] * reached / rate;
      }
    }
  }

  double operator()(std::int64_t i, std::int64_t j) const {
    std::vector<double> across;
    across.reserve(static_cast<std::size_t>(cols_));
    for (std::int64_t q = 0; q < cols_; ++q) across.push_back(mode(q, j, cols_));
    double sum = 0;
    for (std::int64_t p = 0; p < rows_; ++p) {
      double row = 0;
      for (std::int64_t q = 0; q < cols_; q += 2) row += amplitudes_[p * cols_ + q] * across[q];
      sum += row * mode(p, i, rows_);
    }
    return sum;
  }

 private:
  static double frequency(std::int64_t k, std::int64_t n) {
    return std::numbers::pi * static_cast<double>(k + 1) / static_cast<double>(n + 1);
  }

  /// The phase is reduced in integers, where it loses nothing.
  static double mode(std::int64_t k, std::int64_t at, std::int64_t n) {
    return std::sin(frequency((k + 1) * (at + 1) % (2 * (n + 1)) - 1, n));
  }

  static double decay(std::int64_t k, std::int64_t n) {
    return 4 * std::pow(std::sin(frequency(k, n) / 2), 2);
  }

  std::int64_t rows_;
  std::int64_t cols_;
  std::vector<double> amplitudes_;
};

}  // namespace examples

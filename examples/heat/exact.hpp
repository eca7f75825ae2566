// The exact result of the steps. It shares no method with the kernels: sine modes are the
// eigenvectors of a step, so each one's amplitude has a closed form, whatever the number of steps.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace examples {

class exact_plate {
 public:
  /// `edges` are top, bottom, left and right. An empty `start` is a plate of zeros.
  exact_plate(std::int64_t rows, std::int64_t columns, double alpha, std::int64_t steps,
              const std::array<double, 4>& edges,
              const std::function<double(std::int64_t, std::int64_t)>& start = {});

  double operator()(std::int64_t i, std::int64_t j) const;

  /// Nothing farther from a cell than this changes it by more than rounding.
  static std::int64_t reach(double alpha, std::int64_t steps);

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::vector<double> amplitudes_;
};

}  // namespace examples

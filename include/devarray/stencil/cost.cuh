// Estimates of a pass's time, in nanoseconds, fitted on an H100. They only rank the ways to take a
// step, and know nothing of a rule's arithmetic.
#pragma once

#include <devarray/stencil/grid.cuh>
#include <devarray/stencil/tuning.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

/// What the estimates know of a rule.
struct rule_weight {
  int rank;
  int radius;
  int moved_bytes;  ///< Read and written for a cell in a pass.
  int words;        ///< Of 32 bits, in a cell of every array.
};

/// The cells to be stepped, and all else that decides how.
template <int N>
struct stencil_job {
  [[nodiscard]] stencil_job on(const box<N>& other) const {
    stencil_job part = *this;
    part.cells = other;
    return part;
  }

  box<N> cells;
  shape<N> whole;
  boundary_kind boundary;
  rule_weight weight;
  int multiprocessors;
  int shared_bytes;  ///< The most that a block can have.
};

namespace stencil_cost {

inline constexpr double launch = 1500;  ///< Between two kernels.
inline constexpr double host_launch = 4000;
inline constexpr double host_bound = 12000;  ///< A pass that gains from being in a graph.
inline constexpr double bytes_per_multiprocessor = 21;  ///< In a nanosecond.

inline double of_passes(double each, index_t passes) {
  return std::max(each, passes < stencil_tuning::least_passes_for_graph ? host_launch : 0) *
         static_cast<double>(passes);
}

template <int N>
double of_step(const stencil_job<N>& job) {
  const double cells = static_cast<double>(job.cells.size()) / job.multiprocessors;
  return launch + cells * (job.weight.moved_bytes / bytes_per_multiprocessor +
                           (N == 3 && cells < 20e3 ? 0.65 : 0.1));
}

/// One block that loads `loaded` cells, and then steps `stepped` in all.
inline double of_tile(const rule_weight& weight, double loaded, double stepped, int steps) {
  const double accesses = weight.words * (2 + weight.radius * (2 * weight.rank - 1.6));
  const double per_cell = 0.018 * accesses + (weight.rank == 1   ? 0
                                              : weight.rank == 2 ? 0.05
                                                                 : 0.33);
  return 1500 +
         loaded * (0.11 * weight.rank + weight.moved_bytes / (2 * bytes_per_multiprocessor)) +
         stepped * per_cell + steps * 200;
}

inline double of_sheet(const rule_weight& weight, int steps) {
  return 1000 + 80 * weight.moved_bytes + steps * (50 + 90 * weight.words * (1 + weight.radius));
}

/// A multiprocessor streams one plane of `cells`, and writes `owned` of them.
inline double of_plane(const rule_weight& weight, double cells, double owned, int depth) {
  const double per_word = weight.rank == 3 ? 0.1 : 0.035;
  return std::max(owned * weight.moved_bytes / bytes_per_multiprocessor,
                  cells * depth * weight.words * (0.5 + 0.5 * weight.radius) * per_word);
}

}  // namespace stencil_cost

}  // namespace devarray::inline DEVARRAY_ABI::detail

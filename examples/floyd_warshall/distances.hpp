// The solver behind a type that is chosen at run time.
#pragma once

#include "common/progress.hpp"
#include "graph.hpp"

#include <memory>

namespace examples {

/// Over the ordered pairs of different nodes that have a path.
struct distance_summary {
  std::int64_t pairs;
  std::string sum;       ///< In decimal. A sum of integers is exact, even past 64 bits.
  long double diameter;  ///< 0 if there are no pairs.
};

/// Solved distances, on the device.
class distance_matrix {
 public:
  virtual ~distance_matrix() = default;

  [[nodiscard]] virtual distance_row row(node from) const = 0;
  [[nodiscard]] virtual distance_summary summary() = 0;

  /// No path is infinity, or an integer type's largest value.
  virtual void save(const std::string& path) const = 0;

  std::string dtype;
  double seconds = 0;  ///< In the solver, with any runs that overflowed.
};

struct solve_options {
  std::string dtype = "auto";
  bool classic = false;
  progress_fn report = {};
};

/// Throws, with the bytes needed and free, unless the device has room for a matrix of `dtype`.
void require_room(std::int64_t nodes, const std::string& dtype);

/// Throws for a negative cycle, or a type that can't hold the distances. "auto" takes the narrowest
/// that can.
std::unique_ptr<distance_matrix> solve(const graph& source, const adjacency& arcs,
                                       const solve_options& options);

}  // namespace examples
